// RUN: scanfold-opt %s --convert-stablehlo-to-scanfold --split-input-file | FileCheck %s --implicit-check-not=stablehlo.

// The call is inlined, so its constant is seen to be the identity.
// CHECK-LABEL: func @main
// CHECK-NEXT: scanfold.sum %arg0 axes = [1] : tensor<?x?xi8> -> tensor<?xi8>
// CHECK-NEXT: return
// CHECK-NOT: private
func.func @main(%x: tensor<?x?xi8>) -> tensor<?xi8> {
  %zero = "stablehlo.constant"() <{value = dense<0> : tensor<i8>}> : () -> tensor<i8>
  %0 = "stablehlo.composite"(%x, %zero) <{name = "my.sum", decomposition = @sum}>
      : (tensor<?x?xi8>, tensor<i8>) -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

func.func private @sum(%x: tensor<?x?xi8>, %start: tensor<i8>) -> tensor<?xi8> {
  %0 = "stablehlo.reduce"(%x, %start) <{dimensions = array<i64: 1>}> ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>):
    %1 = func.call @add(%a, %b) : (tensor<i8>, tensor<i8>) -> tensor<i8>
    "stablehlo.return"(%1) : (tensor<i8>) -> ()
  }) : (tensor<?x?xi8>, tensor<i8>) -> tensor<?xi8>
  return %0 : tensor<?xi8>
}

func.func private @add(%a: tensor<i8>, %b: tensor<i8>) -> tensor<i8> {
  %0 = "stablehlo.add"(%b, %a) : (tensor<i8>, tensor<i8>) -> tensor<i8>
  return %0 : tensor<i8>
}

// -----

// Older versions have attributes and dense lists in place of properties.
// CHECK-LABEL: func @independent_results
// CHECK: scanfold.max %arg0 axes = [0] initial(%arg1 : tensor<f32>)
// CHECK: scanfold.prod %arg0 axes = [0] initial(%arg1 : tensor<f32>)
func.func @independent_results(%x: tensor<8xf32>, %start: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = "stablehlo.reduce"(%x, %x, %start, %start) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>, %b0: tensor<f32>, %b1: tensor<f32>):
    %1 = "stablehlo.maximum"(%a0, %b0) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %2 = "stablehlo.multiply"(%a1, %b1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%1, %2) : (tensor<f32>, tensor<f32>) -> ()
  }) {dimensions = dense<0> : tensor<1xi64>}
      : (tensor<8xf32>, tensor<8xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func @suffixes
// CHECK-NEXT: scanfold.cummin %arg0 axis = 1 {reverse}
func.func @suffixes(%x: tensor<2x8xui8>) -> tensor<2x8xui8> {
  %top = "stablehlo.constant"() <{value = dense<255> : tensor<ui8>}> : () -> tensor<ui8>
  %0 = "stablehlo.reduce_window"(%x, %top) <{window_dimensions = array<i64: 1, 8>,
      padding = dense<[[0, 0], [0, 7]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %1 = "stablehlo.minimum"(%a, %b) : (tensor<ui8>, tensor<ui8>) -> tensor<ui8>
    "stablehlo.return"(%1) : (tensor<ui8>) -> ()
  }) : (tensor<2x8xui8>, tensor<ui8>) -> tensor<2x8xui8>
  return %0 : tensor<2x8xui8>
}

// The index of the last maximum is not an argmax.
// CHECK-LABEL: func @last_maximum
// CHECK-NOT: argmax
// CHECK: scanfold.reduce(%arg0, {{.*}} : tensor<8xi32>, tensor<8xi32>, tensor<8xi1>)
// CHECK-NOT: commutative
func.func @last_maximum(%x: tensor<8xi32>, %start: tensor<i32>) -> tensor<i32> {
  %i = "stablehlo.iota"() <{iota_dimension = 0 : i64}> : () -> tensor<8xi32>
  %0:2 = "stablehlo.reduce"(%x, %i, %start, %start) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<i32>, %ai: tensor<i32>, %b: tensor<i32>, %bi: tensor<i32>):
    %1 = "stablehlo.compare"(%a, %b) <{comparison_direction = #stablehlo<comparison_direction GT>}>
        : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %2 = "stablehlo.maximum"(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %3 = "stablehlo.select"(%1, %ai, %bi) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
    "stablehlo.return"(%2, %3) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<8xi32>, tensor<8xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#1 : tensor<i32>
}

// A reshape that only adds axes can fuse.
// CHECK-LABEL: func @shapes
// CHECK-NEXT: scanfold.rearrange %arg0 axes = [1, -1, 0]
// CHECK: %[[STEP:.*]] = arith.constant -1 : index
// CHECK: scanfold.slice {{.*}} axis = 2[{{.*}}, %[[STEP]]]
// CHECK: scanfold.round {{.*}} mode = half_away
func.func @shapes(%x: tensor<2x3xf32>) -> tensor<3x1x2xf32> {
  %0 = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 0>}> : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = "stablehlo.reshape"(%0) : (tensor<3x2xf32>) -> tensor<3x1x2xf32>
  %2 = "stablehlo.reverse"(%1) <{dimensions = array<i64: 2>}> : (tensor<3x1x2xf32>) -> tensor<3x1x2xf32>
  %3 = "stablehlo.round_nearest_afz"(%2) : (tensor<3x1x2xf32>) -> tensor<3x1x2xf32>
  return %3 : tensor<3x1x2xf32>
}
