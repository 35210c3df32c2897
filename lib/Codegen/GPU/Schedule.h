// Chooses how a kernel maps to a GPU's threads.

#ifndef SCANFOLD_CODEGEN_GPU_SCHEDULE_H
#define SCANFOLD_CODEGEN_GPU_SCHEDULE_H

#include "../Common/LoopNest.h"

namespace mlir::scanfold {

ScheduleAttr chooseGpuSchedule(const LoopNest &nest);

} // namespace mlir::scanfold

#endif // SCANFOLD_CODEGEN_GPU_SCHEDULE_H
