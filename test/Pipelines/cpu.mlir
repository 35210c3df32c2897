// RUN: scanfold-opt %s --scanfold-cpu-pipeline -o %t
// RUN: FileCheck %s --input-file %t --implicit-check-not=scanfold. --implicit-check-not=arith. --implicit-check-not=scf.
// RUN: mlir-translate --mlir-to-llvmir %t | opt -passes=verify -disable-output

// CHECK: llvm.func @main(
// CHECK-COUNT-2: llvm.func internal @main_kernel
func.func @main(%x: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>) {
  %v = scanfold.var %x axes = [1] {correction = 1.0} : tensor<?x?xf32> -> tensor<?xf32>
  %c = call @product(%x) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = scanfold.round %c {decimals = 2} : tensor<?x?xf32>
  return %v, %r : tensor<?xf32>, tensor<?x?xf32>
}

func.func private @product(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = scanfold.cumprod %x axis = 0 {exclusive, reverse} : tensor<?x?xf32> -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
