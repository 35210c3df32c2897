// Chooses how a kernel maps to a CPU's vectors.

#ifndef SCANFOLD_CODEGEN_CPU_SCHEDULE_H
#define SCANFOLD_CODEGEN_CPU_SCHEDULE_H

#include "../Common/LoopNest.h"
#include "scanfold/Codegen/Target.h"

namespace mlir::scanfold {

ScheduleAttr chooseCpuSchedule(const LoopNest &nest, const Target &target);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_CPU_SCHEDULE_H
