// RUN: scanfold-opt %s --convert-stablehlo-to-scanfold -o %t
// RUN: scanfold-run %t | FileCheck %s

!vector = tensor<4xf32>

// CHECK: [true, true, true, false]
// CHECK: [nan, 0, 1, -1]
func.func @main() -> (tensor<4xi1>, !vector) {
  %x = "stablehlo.constant"() <{value = dense<[0xFFC00000, -0.0, 1.0, -1.0]> : !vector}> : () -> !vector
  %y = "stablehlo.constant"() <{value = dense<[-1.0, 0.0, 0x7FC00000, -2.0]> : !vector}> : () -> !vector
  %0 = "stablehlo.compare"(%x, %y) <{compare_type = #stablehlo<comparison_type TOTALORDER>,
      comparison_direction = #stablehlo<comparison_direction LT>}> : (!vector, !vector) -> tensor<4xi1>

  %z = "stablehlo.constant"() <{value = dense<[0x7FC00000, 0.0, 5.0, -5.0]> : !vector}> : () -> !vector
  %one = "stablehlo.constant"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  %low = "stablehlo.negate"(%one) : (tensor<f32>) -> tensor<f32>
  %1 = "stablehlo.clamp"(%low, %z, %one) : (tensor<f32>, !vector, tensor<f32>) -> !vector
  return %0, %1 : tensor<4xi1>, !vector
}
