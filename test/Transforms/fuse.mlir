// RUN: scanfold-opt %s --scanfold-decompose --cse --scanfold-fuse --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=scanfold.kernel --implicit-check-not=linalg.

// Every kernel is named by a check, so each test asserts how many there are.

!matrix = tensor<?x?xf32>
!column = tensor<?x1xf32>
!vector = tensor<?xf32>

// CHECK-LABEL: @producer_and_consumer
// CHECK: scanfold.kernel{{.*}} swept = [1]{{.*}} -> tensor<?xf32>
// CHECK:   arith.mulf
// CHECK:   scanfold.fold
// CHECK:   math.sqrt
func.func @producer_and_consumer(%x: !matrix, %y: !matrix) -> !vector {
  %p = scanfold.apply multiply %x, %y : !matrix, !matrix -> !matrix
  %s = scanfold.sum %p axes = [1] : !matrix -> !vector
  %r = scanfold.apply sqrt %s : !vector -> !vector
  return %r : !vector
}

// CHECK-LABEL: @siblings
// CHECK: scanfold.kernel{{.*}} swept = [0](%arg0
// CHECK-COUNT-5: scanfold.fold
func.func @siblings(%x: !matrix) -> (!vector, !vector, !vector, !vector, tensor<?xi64>) {
  %a = scanfold.min %x axes = [0] : !matrix -> !vector
  %b = scanfold.max %x axes = [0] : !matrix -> !vector
  %c = scanfold.mean %x axes = [0] : !matrix -> !vector
  %d = scanfold.std %x axes = [0] : !matrix -> !vector
  %e = scanfold.argmax %x axes = [0] : !matrix -> tensor<?xi64>
  return %a, %b, %c, %d, %e : !vector, !vector, !vector, !vector, tensor<?xi64>
}

// CHECK-LABEL: @softmax
// CHECK: scanfold.kernel{{.*}} : (tensor<?x?xf32>) -> tensor<?x?xf32>
// CHECK:   scanfold.fold
// CHECK:   %[[EXP:.*]] = math.exp
// CHECK:   scanfold.fold
// CHECK:   arith.divf %[[EXP]]
func.func @softmax(%x: !matrix) -> !matrix {
  %m = scanfold.max %x axes = [1] {keepdims} : !matrix -> !column
  %d = scanfold.apply subtract %x, %m : !matrix, !column -> !matrix
  %e = scanfold.apply exp %d : !matrix -> !matrix
  %s = scanfold.sum %e axes = [1] {keepdims} : !matrix -> !column
  %r = scanfold.apply divide %e, %s : !matrix, !column -> !matrix
  return %r : !matrix
}

// CHECK-LABEL: @layer_norm
// CHECK: scanfold.kernel{{.*}} -> tensor<?x?xf32>
func.func @layer_norm(%x: !matrix, %gain: !vector) -> !matrix {
  %m = scanfold.mean %x axes = [1] {keepdims} : !matrix -> !column
  %s = scanfold.std %x axes = [1] {keepdims} : !matrix -> !column
  %d = scanfold.apply subtract %x, %m : !matrix, !column -> !matrix
  %n = scanfold.apply divide %d, %s : !matrix, !column -> !matrix
  %r = scanfold.apply multiply %n, %gain : !matrix, !vector -> !matrix
  return %r : !matrix
}

// CHECK-LABEL: @quantize
// CHECK: scanfold.kernel{{.*}} -> (tensor<?x1xf32>, tensor<?x?xi8>)
func.func @quantize(%x: !matrix) -> (tensor<?x?xi8>, !column) {
  %a = scanfold.apply abs %x : !matrix -> !matrix
  %m = scanfold.max %a axes = [1] {keepdims} : !matrix -> !column
  %d = scanfold.apply divide %x, %m : !matrix, !column -> !matrix
  %r = scanfold.round %d : !matrix
  %q = scanfold.cast %r : !matrix -> tensor<?x?xi8>
  return %q, %m : tensor<?x?xi8>, !column
}

// CHECK-LABEL: @cumulative_share
// CHECK: scanfold.kernel{{.*}} -> tensor<?x?xf32>
// CHECK:   scanfold.prefix
// CHECK:   scanfold.fold
func.func @cumulative_share(%x: !matrix) -> !matrix {
  %c = scanfold.cumsum %x axis = 1 : !matrix -> !matrix
  %s = scanfold.sum %x axes = [1] {keepdims} : !matrix -> !column
  %r = scanfold.apply divide %c, %s : !matrix, !column -> !matrix
  return %r : !matrix
}

// CHECK-LABEL: @through_a_transpose
// CHECK: scanfold.kernel{{.*}}(%arg0)
func.func @through_a_transpose(%x: !matrix) -> !vector {
  %e = scanfold.apply square %x : !matrix -> !matrix
  %t = scanfold.rearrange %e axes = [1, 0] : !matrix -> !matrix
  %s = scanfold.sum %t axes = [1] : !matrix -> !vector
  return %s : !vector
}

// CHECK-LABEL: @flat_index
// CHECK: scanfold.kernel
// CHECK:   scanfold.index [0, 1, 2]
func.func @flat_index(%x: tensor<?x?x?xf32>) -> tensor<i64> {
  %i = scanfold.argmin %x axes = [0, 1, 2] : tensor<?x?x?xf32> -> tensor<i64>
  return %i : tensor<i64>
}

// What must not fuse.

// CHECK-LABEL: @other_rows
// CHECK: scanfold.kernel{{.*}} swept = [0]
// CHECK: scanfold.kernel{{.*}} swept = [1]
func.func @other_rows(%x: !matrix) -> (!vector, !vector) {
  %a = scanfold.sum %x axes = [0] : !matrix -> !vector
  %b = scanfold.sum %x axes = [1] : !matrix -> !vector
  return %a, %b : !vector, !vector
}

// The differences are computed again, not stored.
// CHECK-LABEL: @columns_then_rows
// CHECK: %[[MEAN:.*]] = scanfold.kernel{{.*}} swept = [0]{{.*}} -> tensor<?xf32>
// CHECK: scanfold.kernel{{.*}} swept = [1](%arg0, %[[MEAN]])
func.func @columns_then_rows(%x: !matrix) -> !vector {
  %m = scanfold.mean %x axes = [0] : !matrix -> !vector
  %d = scanfold.apply subtract %x, %m : !matrix, !vector -> !matrix
  %r = scanfold.max %d axes = [1] : !matrix -> !vector
  return %r : !vector
}

// Each row of a square matrix needs the sums of all rows.
// CHECK-LABEL: @row_sums_along_columns
// CHECK: scanfold.kernel{{.*}} swept = [1]
// CHECK: scanfold.kernel{{.*}} swept = []
func.func @row_sums_along_columns(%x: !matrix) -> !matrix {
  %s = scanfold.sum %x axes = [1] : !matrix -> !vector
  %r = scanfold.apply divide %x, %s : !matrix, !vector -> !matrix
  return %r : !matrix
}

// CHECK-LABEL: @opposite_scans
// CHECK: scanfold.kernel
// CHECK: scanfold.kernel{{.*}} reverse
func.func @opposite_scans(%x: !matrix) -> !matrix {
  %a = scanfold.cumsum %x axis = 1 : !matrix -> !matrix
  %b = scanfold.cumsum %a axis = 1 {reverse} : !matrix -> !matrix
  return %b : !matrix
}

// Nothing shows that the extents are equal.
// CHECK-LABEL: @unrelated_inputs
// CHECK-COUNT-2: scanfold.kernel
func.func @unrelated_inputs(%x: !matrix, %y: !matrix) -> (!vector, !vector) {
  %a = scanfold.sum %x axes = [1] : !matrix -> !vector
  %b = scanfold.sum %y axes = [1] : !matrix -> !vector
  return %a, %b : !vector, !vector
}

// Joining the first kernel would close a cycle through the second.
// CHECK-LABEL: @sibling_behind_another_kernel
// CHECK: scanfold.kernel{{.*}} swept = [1]
// CHECK: scanfold.kernel{{.*}} swept = [0]
// CHECK: scanfold.kernel{{.*}} swept = [1]
func.func @sibling_behind_another_kernel(%x: !matrix) -> !vector {
  %a = scanfold.sum %x axes = [1] : !matrix -> !vector
  %t = scanfold.max %a axes = [0] : !vector -> tensor<f32>
  %d = scanfold.apply divide %x, %t : !matrix, tensor<f32> -> !matrix
  %r = scanfold.sum %d axes = [1] : !matrix -> !vector
  return %r : !vector
}
