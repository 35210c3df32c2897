// RUN: scanfold-opt %s --scanfold-decompose --cse --scanfold-fuse --canonicalize --scanfold-plan-layouts \
// RUN:   | FileCheck %s --implicit-check-not=scanfold.kernel

!cube = tensor<?x?x?xf32>
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>
#fortran = #scanfold.layout<1: packed, 0: unit>

// CHECK-LABEL: @contiguous_axes_merge
// CHECK: scanfold.kernel{{.*}} loops = [array<i64: 0>, array<i64: 1, 2>]
func.func @contiguous_axes_merge(%x: !cube) -> !vector {
  %s = scanfold.sum %x axes = [1, 2] : !cube -> !vector
  return %s : !vector
}

// CHECK-LABEL: @a_gap_keeps_axes_apart
// CHECK: scanfold.kernel{{.*}} loops = [array<i64: 0>, array<i64: 1>]
func.func @a_gap_keeps_axes_apart(%x: !matrix {scanfold.layout = #scanfold.layout<0: any, 1: unit>}) -> tensor<f32> {
  %s = scanfold.sum %x axes = [0, 1] : !matrix -> tensor<f32>
  return %s : tensor<f32>
}

// CHECK-LABEL: @results_follow_the_input
// CHECK: scanfold.kernel{{.*}}layouts = [#scanfold.layout<1: packed, 0: unit>, #scanfold.layout<1: packed, 0: unit>], loops = [array<i64: 1, 0>]
func.func @results_follow_the_input(%x: !matrix {scanfold.layout = #fortran}) -> !matrix {
  %r = scanfold.round %x : !matrix
  return %r : !matrix
}

// CHECK-LABEL: @a_scan_keeps_logical_order
// CHECK: scanfold.kernel{{.*}} loops = [array<i64: 0>, array<i64: 1>]
func.func @a_scan_keeps_logical_order(%x: !matrix {scanfold.layout = #fortran}) -> !vector {
  %c = scanfold.cumsum %x : !matrix -> !vector
  return %c : !vector
}

// CHECK-LABEL: @an_index_keeps_transposed_axes_apart
// CHECK: scanfold.kernel{{.*}} loops = [array<i64: 1>, array<i64: 0>]
func.func @an_index_keeps_transposed_axes_apart(%x: !matrix {scanfold.layout = #fortran}) -> tensor<i64> {
  %i = scanfold.argmax %x axes = [0, 1] : !matrix -> tensor<i64>
  return %i : tensor<i64>
}

// CHECK-LABEL: @opposite_layouts_are_blocked
// CHECK: scanfold.kernel{{.*}} swept = [0]
func.func @opposite_layouts_are_blocked(%x: !matrix, %y: !matrix {scanfold.layout = #fortran}) -> !matrix {
  %r = scanfold.apply add %x, %y : !matrix, !matrix -> !matrix
  return %r : !matrix
}

// CHECK-LABEL: @a_flip_is_a_stride
// CHECK: scanfold.kernel{{.*}}layouts = [#scanfold.layout<0: reversed>
func.func @a_flip_is_a_stride(%x: !vector, %last: index, %size: index) -> tensor<f32> {
  %back = arith.constant -1 : index
  %f = scanfold.slice %x axis = 0 [%last, %size, %back] : !vector -> !vector
  %s = scanfold.sum %f axes = [0] : !vector -> tensor<f32>
  return %s : tensor<f32>
}

// CHECK-LABEL: @only_a_strided_reshape_copies
// CHECK: %[[COPY:.*]] = scanfold.kernel{{.*}}(%arg0)
// CHECK: scanfold.reshape %[[COPY]]
// CHECK: scanfold.reshape %arg1
// CHECK: scanfold.kernel
func.func @only_a_strided_reshape_copies(%x: !matrix {scanfold.layout = #fortran}, %y: !matrix, %n: index) -> !vector {
  %a = scanfold.reshape %x sizes(%n) : !matrix -> !vector
  %b = scanfold.reshape %y sizes(%n) : !matrix -> !vector
  %r = scanfold.apply add %a, %b : !vector, !vector -> !vector
  return %r : !vector
}

// CHECK-LABEL: @each_result_has_its_own_memory
// CHECK-COUNT-3: scanfold.kernel
func.func @each_result_has_its_own_memory(%x: !vector) -> (!vector, !vector, !vector) {
  %r = scanfold.round %x : !vector
  return %x, %r, %r : !vector, !vector, !vector
}
