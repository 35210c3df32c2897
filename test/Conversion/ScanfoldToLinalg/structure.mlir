// RUN: scanfold-opt %s --convert-scanfold-to-linalg | mlir-opt | FileCheck %s

// CHECK-LABEL: @among_other_ops
// CHECK: linalg.matmul
// CHECK: scf.if
// CHECK:   cf.assert %{{.*}}, "max of an empty axis needs an initial value"
// CHECK:   linalg.reduce
// CHECK: } else {
func.func @among_other_ops(%x: tensor<?x?xf32>, %fallback: tensor<?xf32>, %wanted: i1) -> tensor<?xf32> {
  %0 = linalg.matmul ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = scf.if %wanted -> tensor<?xf32> {
    %2 = scanfold.max %0 axes = [1] : tensor<?x?xf32> -> tensor<?xf32>
    scf.yield %2 : tensor<?xf32>
  } else {
    scf.yield %fallback : tensor<?xf32>
  }
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @order_matters
// CHECK-NOT: linalg.reduce
// CHECK: scf.for {{.*}} iter_args(%[[EARLIER:.*]] = %arg1)
// CHECK:   %[[LATER:.*]] = tensor.extract %arg0
// CHECK:   arith.select %{{.*}}, %[[LATER]], %[[EARLIER]]
func.func @order_matters(%x: tensor<?xi32>, %zero: i32) -> tensor<i32> {
  %0 = scanfold.reduce(%x : tensor<?xi32>) identity(%zero : i32) axes = [0] -> tensor<i32> {
  ^bb0(%earlier: i32, %later: i32):
    %is_set = arith.cmpi ne, %later, %zero : i32
    %last = arith.select %is_set, %later, %earlier : i32
    scanfold.yield %last : i32
  }
  return %0 : tensor<i32>
}
