// RUN: scanfold-opt %s --scanfold-expand-math > %t
// RUN: FileCheck %s --check-prefixes=CHECK,SOFT < %t
// RUN: FileCheck %s --check-prefix=LEFT < %t
// RUN: scanfold-opt %s --scanfold-expand-math=native-half | FileCheck %s --check-prefixes=CHECK,NATIVE

// What is left is an instruction on every target.
// LEFT-NOT: {{arith.remf|call|scf\.|math\.(a[^b]|c|e|i|l|p|rs|round |si|ta)}}

// CHECK-LABEL: @exp
// CHECK-NOT: {{f64|divf}}
// CHECK-COUNT-9: math.fma
// CHECK-NOT: {{f64|divf|math.fma}}
// CHECK: return
func.func @exp(%x: f32) -> f32 {
  %0 = math.exp %x : f32
  return %0 : f32
}

// CHECK-LABEL: @others
func.func @others(%x: f64, %y: f32, %h: f16) -> (f64, f32, f16, i1) {
  %0 = math.log1p %x : f64
  %1 = math.powf %0, %x : f64
  %2 = math.tan %1 : f64
  %3 = arith.remf %2, %x : f64
  %4 = math.erf %y : f32
  %5 = math.atan2 %4, %y : f32
  %6 = math.round %5 : f32
  %7 = math.tanh %h : f16
  %8 = math.isnan %x : f64
  return %3, %6, %7, %8 : f64, f32, f16, i1
}

// CHECK-LABEL: @brain_floats
// CHECK-NOT: {{extf|truncf}}
// CHECK: return
func.func @brain_floats(%x: f32) -> f32 {
  %0 = arith.truncf %x : f32 to bf16
  %1 = arith.extf %0 : bf16 to f32
  return %1 : f32
}

// CHECK-LABEL: @double_to_half
// CHECK: arith.ori {{.*}} : i64
// CHECK: arith.truncf %{{.*}} : f64 to f32
// NATIVE: arith.truncf %{{.*}} : f32 to f16
// SOFT-NOT: arith.truncf
// SOFT: arith.bitcast %{{.*}} : i16 to f16
func.func @double_to_half(%x: f64) -> f16 {
  %0 = arith.truncf %x : f64 to f16
  return %0 : f16
}
