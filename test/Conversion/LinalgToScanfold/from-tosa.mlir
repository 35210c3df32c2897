// What MLIR's own lowering of TOSA writes is raised whole.

// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))' \
// RUN:   | scanfold-opt --convert-linalg-to-scanfold -o %t
// RUN: FileCheck %s --input-file %t --implicit-check-not=linalg.
// RUN: scanfold-run %t | FileCheck %s --check-prefix=VALUES

// CHECK: scanfold.argmax
// CHECK: scanfold.max {{.*}} {skip_nan}
// CHECK: scanfold.all
// VALUES: [1, 2]
// VALUES: 7
// VALUES: 4
func.func @main() -> (tensor<2xi32>, tensor<2x1xf32>) {
  %x = arith.constant dense<[[1.0, 7.0, 7.0], [2.0, 4.0, 0x7FC00000]]> : tensor<2x3xf32>
  %0 = tosa.argmax %x {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi32>
  %1 = tosa.reduce_max %x {axis = 1 : i32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  return %0, %1 : tensor<2xi32>, tensor<2x1xf32>
}
