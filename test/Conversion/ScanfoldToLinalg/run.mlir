// RUN: scanfold-opt %s --convert-scanfold-to-linalg | mlir-opt %{stock-lowering} > %t
// RUN: %{stock-runner} %t | FileCheck %s
// RUN: not --crash %{stock-runner} %t -e no_candidate

func.func private @printMemrefF32(tensor<*xf32> {bufferization.access = "read"})

func.func private @print(%x: tensor<2xf32>) {
  %0 = tensor.cast %x : tensor<2xf32> to tensor<*xf32>
  call @printMemrefF32(%0) : (tensor<*xf32>) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[[1.0, 2.0, 6.0], [3.0e30, -3.0e30, 0.0]]> : tensor<2x3xf32>

  // CHECK: [2.64575, 3e+30]
  %std = scanfold.std %x axes = [1] {correction = 1.0} : tensor<2x3xf32> -> tensor<2xf32>
  call @print(%std) : (tensor<2xf32>) -> ()

  // CHECK: [12, -0]
  %prod = scanfold.prod %x axes = [1] : tensor<2x3xf32> -> tensor<2xf32>
  call @print(%prod) : (tensor<2xf32>) -> ()

  // CHECK: [6.02, 3e+30]
  %lse = scanfold.logsumexp %x axes = [1] : tensor<2x3xf32> -> tensor<2xf32>
  %rounded = scanfold.round %lse {decimals = 2} : tensor<2xf32>
  call @print(%rounded) : (tensor<2xf32>) -> ()

  // The bytes are [[1, 2, 6], [255, 0, 0]].
  // CHECK: [14, 0]
  %bytes = scanfold.cast %x : tensor<2x3xf32> -> tensor<2x3xui8>
  %after = scanfold.cumsum %bytes axis = 1 {exclusive, reverse} : tensor<2x3xui8> -> tensor<2x3xui64>
  %total = scanfold.sum %after axes = [1] : tensor<2x3xui64> -> tensor<2xf32>
  call @print(%total) : (tensor<2xf32>) -> ()

  // CHECK: [0, 2]
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %back = arith.constant -1 : index
  %arg = scanfold.argmax %x axes = [1] : tensor<2x3xf32> -> tensor<2xi64>
  %flipped = scanfold.slice %arg axis = 0 [%c1, %c2, %back] : tensor<2xi64> -> tensor<2xi64>
  %complex = scanfold.cast %flipped : tensor<2xi64> -> tensor<2xcomplex<f32>>
  %length = scanfold.apply abs %complex : tensor<2xcomplex<f32>> -> tensor<2xf32>
  call @print(%length) : (tensor<2xf32>) -> ()
  return
}

func.func @no_candidate() {
  %nan = arith.constant dense<0x7FC00000> : tensor<3xf32>
  %0 = scanfold.argmax %nan axes = [0] {skip_nan} : tensor<3xf32> -> tensor<i64>
  return
}
