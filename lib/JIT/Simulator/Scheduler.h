// Runs the threads of a launch, in an order that a seed decides.

#ifndef SCANFOLD_LIB_JIT_SIMULATOR_SCHEDULER_H
#define SCANFOLD_LIB_JIT_SIMULATOR_SCHEDULER_H

#include "Thread.h"
#include "scanfold/Runtime/Driver.h"

namespace mlir::scanfold::simulator {

struct Kernel {
  Advance advance;
  size_t numArguments;
  uint32_t waveSize;
  uint64_t workgroupBytes;
};

/// Fails if threads that should be together are not.
sfrt::Failure runGrid(const Kernel &kernel, sfrt::Grid grid,
                      const int64_t *arguments, uint32_t seed);

} // namespace mlir::scanfold::simulator

#endif // SCANFOLD_LIB_JIT_SIMULATOR_SCHEDULER_H
