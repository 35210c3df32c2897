// RUN: scanfold-opt %s | scanfold-opt | FileCheck %s
// RUN: scanfold-opt %s --emit-bytecode | scanfold-opt | FileCheck %s

// CHECK-LABEL: @named
func.func @named(%x: tensor<?x?xf32>, %mask: tensor<?xi1>, %start: f32) {
  // CHECK: scanfold.sum %arg0 axes = [1, 0] initial(%arg2 : f32) where(%arg1 : tensor<?xi1>) {keepdims, skip_nan} : tensor<?x?xf32> -> tensor<1x1xf32>
  %0 = scanfold.sum %x axes = [1, 0] initial(%start : f32) where(%mask : tensor<?xi1>) {keepdims, skip_nan} : tensor<?x?xf32> -> tensor<1x1xf32>
  // CHECK: scanfold.var %arg0 axes = [1] {correction = 1.000000e+00 : f64}
  %1 = scanfold.var %x axes = [1] {correction = 1.0} : tensor<?x?xf32> -> tensor<?xf64>
  // CHECK: scanfold.cumprod %arg0 axis = 0 {exclusive, reverse}
  %2 = scanfold.cumprod %x axis = 0 {exclusive, reverse} : tensor<?x?xf32> -> tensor<?x?xf32>
  // CHECK: scanfold.cumsum %arg0 {include_initial} : tensor<?x?xf32> -> tensor<?xf32>
  %3 = scanfold.cumsum %x {include_initial} : tensor<?x?xf32> -> tensor<?xf32>
  // CHECK: scanfold.round %arg0 mode = floor {decimals = -2 : i64, exact}
  %4 = scanfold.round %x mode = floor {decimals = -2, exact} : tensor<?x?xf32>
  return
}

// CHECK-LABEL: @moves
func.func @moves(%x: tensor<?x1xui8>, %y: tensor<4xui8>, %n: index) {
  // CHECK: scanfold.apply less %arg0, %arg1 : tensor<?x1xui8>, tensor<4xui8> -> tensor<?x4xi1>
  %0 = scanfold.apply less %x, %y : tensor<?x1xui8>, tensor<4xui8> -> tensor<?x4xi1>
  // CHECK: scanfold.rearrange %arg0 axes = [-1, 0] sizes(%arg2)
  %1 = scanfold.rearrange %x axes = [-1, 0] sizes(%n) : tensor<?x1xui8> -> tensor<?x?xui8>
  // CHECK: scanfold.slice %arg1 axis = 0[%arg2, %arg2, %arg2]
  %2 = scanfold.slice %y axis = 0 [%n, %n, %n] : tensor<4xui8> -> tensor<?xui8>
  // CHECK: scanfold.concat %arg1, %2 axis = 0
  %3 = scanfold.concat %y, %2 axis = 0 : tensor<4xui8>, tensor<?xui8> -> tensor<?xui8>
  // CHECK: scanfold.iota axis = 1 sizes(%arg2) : tensor<2x?xf16>
  %4 = scanfold.iota axis = 1 sizes(%n) : tensor<2x?xf16>
  return
}
