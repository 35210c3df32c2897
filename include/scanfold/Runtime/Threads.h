// The threads that run CPU kernels. Internal.

#ifndef SCANFOLD_RUNTIME_THREADS_H
#define SCANFOLD_RUNTIME_THREADS_H

#include <cstdint>

namespace sfrt {

constexpr int kMaxThreads = 1024;

/// The most threads that one call uses, the caller's included.
int getNumThreads();
/// Clamps the count to [1, kMaxThreads].
void setNumThreads(int count);

/// The value of `SCANFOLD_NUM_THREADS`: 0 if it is unset or empty, and -1 if it
/// is not a number from 1 to kMaxThreads.
int getRequestedThreads();

/// The processors that the affinity mask and the control groups allow. Tests
/// pass a `root` that stands for "/".
int countUsableProcessors(const char *root = "");

/// Calls `body(state, task)` for each task in [0, tasks), on at most `threads`
/// threads, and returns when all are done. The caller's thread takes part.
/// While another call has the pool, the caller runs all.
void parallelFor(int64_t tasks, int threads,
                 void (*body)(void *state, int64_t task), void *state);

} // namespace sfrt

#endif // SCANFOLD_RUNTIME_THREADS_H
