// RUN: scanfold-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @no_ops
// CHECK-NEXT: return %arg0
func.func @no_ops(%x: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  scanfold.require %true, "holds"
  %0 = scanfold.cast %x : tensor<?x2xi32> -> tensor<?x2xi32>
  %1 = scanfold.round %0 mode = ceil {decimals = 3} : tensor<?x2xi32>
  %2 = scanfold.rearrange %1 axes = [0, 1] : tensor<?x2xi32> -> tensor<?x2xi32>
  %3 = scanfold.concat %2 axis = 1 : tensor<?x2xi32> -> tensor<?x2xi32>
  %n = tensor.dim %3, %c0 : tensor<?x2xi32>
  %4 = scanfold.slice %3 axis = 0 [%c0, %n, %c1] : tensor<?x2xi32> -> tensor<?x2xi32>
  return %4 : tensor<?x2xi32>
}

// CHECK-LABEL: @roundings_stay
// CHECK-COUNT-2: scanfold.cast
// CHECK: scanfold.round
func.func @roundings_stay(%x: f32, %n: i32) -> (f32, i32) {
  %0 = scanfold.cast %x : f32 -> bf16
  %1 = scanfold.cast %0 : bf16 -> f32
  %2 = scanfold.round %n {decimals = -1} : i32
  return %1, %2 : f32, i32
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: scanfold.reshape %arg0 : tensor<?xf32> -> tensor<6x2xf32>
// CHECK-NEXT: return
func.func @reshapes(%x: tensor<?xf32>, %n: index) -> tensor<6x2xf32> {
  %0 = scanfold.reshape %x sizes(%n) : tensor<?xf32> -> tensor<?x4xf32>
  %1 = scanfold.reshape %0 : tensor<?x4xf32> -> tensor<6x2xf32>
  return %1 : tensor<6x2xf32>
}

// CHECK-LABEL: @mirrored_scan
// CHECK-NEXT: %[[SQUARE:.*]] = scanfold.apply square %arg0
// CHECK-NEXT: %[[SCAN:.*]] = scanfold.cumsum %[[SQUARE]] axis = 0 {exclusive, reverse}
// CHECK-NEXT: return %[[SCAN]]
func.func @mirrored_scan(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %back = arith.constant -1 : index
  %0 = scanfold.apply square %x : tensor<?xf32> -> tensor<?xf32>
  %n = tensor.dim %0, %c0 : tensor<?xf32>
  %last = arith.subi %n, %c1 : index
  %1 = scanfold.slice %0 axis = 0 [%last, %n, %back] : tensor<?xf32> -> tensor<?xf32>
  %2 = scanfold.cumsum %1 axis = 0 {exclusive} : tensor<?xf32> -> tensor<?xf32>
  %m = tensor.dim %2, %c0 : tensor<?xf32>
  %end = arith.subi %m, %c1 : index
  %3 = scanfold.slice %2 axis = 0 [%end, %m, %back] : tensor<?xf32> -> tensor<?xf32>
  return %3 : tensor<?xf32>
}

// CHECK-LABEL: @flips
// CHECK: %[[FORWARD:.*]] = scanfold.cummax %arg0 axis = 1 :
// CHECK: %[[ACROSS:.*]] = scanfold.cummax %{{.*}} axis = 0 :
// CHECK: %[[FLIPPED:.*]] = scanfold.slice %[[ACROSS]]
// CHECK: return %arg0, %[[FORWARD]], %[[FLIPPED]]
!square = tensor<4x4xf32>
func.func @flips(%x: !square) -> (!square, !square, !square) {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -1 : index
  %flip = scanfold.slice %x axis = 1 [%c3, %c4, %back] : !square -> !square
  %0 = scanfold.slice %flip axis = 1 [%c3, %c4, %back] : !square -> !square
  %along = scanfold.cummax %flip axis = 1 {reverse} : !square -> !square
  %1 = scanfold.slice %along axis = 1 [%c3, %c4, %back] : !square -> !square
  %across = scanfold.cummax %flip axis = 0 : !square -> !square
  %2 = scanfold.slice %across axis = 1 [%c3, %c4, %back] : !square -> !square
  return %0, %1, %2 : !square, !square, !square
}

// CHECK-LABEL: @slice_moves_to_the_arguments
// CHECK-DAG: scanfold.require %{{.*}}, "the operands do not broadcast together"
// CHECK-DAG: %[[X:.*]] = scanfold.slice %arg0 axis = 1
// CHECK-DAG: %[[Y:.*]] = scanfold.slice %arg1 axis = 0
// CHECK: %[[SUM:.*]] = scanfold.apply add %[[X]], %[[Y]]
// CHECK: %[[RESULT:.*]] = scanfold.apply multiply %[[SUM]], %arg2
// CHECK: return %[[RESULT]]
func.func @slice_moves_to_the_arguments(%x: tensor<?x?xf32>, %y: tensor<?xf32>, %z: tensor<?x1xf32>, %n: index) -> tensor<?x?xf32> {
  %0 = scanfold.apply add %x, %y : tensor<?x?xf32>, tensor<?xf32> -> tensor<?x?xf32>
  %1 = scanfold.apply multiply %0, %z : tensor<?x?xf32>, tensor<?x1xf32> -> tensor<?x?xf32>
  %2 = scanfold.slice %1 axis = 1 [%n, %n, %n] : tensor<?x?xf32> -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// CHECK-LABEL: @shared_work_is_not_repeated
// CHECK-NEXT: %[[EXP:.*]] = scanfold.apply exp
// CHECK-NEXT: scanfold.slice %[[EXP]]
func.func @shared_work_is_not_repeated(%x: tensor<?xf32>, %n: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = scanfold.apply exp %x : tensor<?xf32> -> tensor<?xf32>
  %1 = scanfold.slice %0 axis = 0 [%n, %n, %n] : tensor<?xf32> -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}
