// Divides a kernel's work among a GPU's threads.

#ifndef SCANFOLD_RUNTIME_GPU_PLAN_H
#define SCANFOLD_RUNTIME_GPU_PLAN_H

#include "scanfold/Runtime/Kernel.h"

namespace sfrt {

/// Fills in the team, the columns and the chunks. There must be some tile.
Task planGpuLaunch(const Kernel &kernel, const Work &work);

/// The task for one phase of a plan.
Task planGpuPhase(const Kernel &kernel, Task plan, int64_t phase);

} // namespace sfrt

#endif // SCANFOLD_RUNTIME_GPU_PLAN_H
