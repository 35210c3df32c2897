// The threads that run CPU kernels. Internal.

#ifndef SCANFOLD_RUNTIME_THREADS_H
#define SCANFOLD_RUNTIME_THREADS_H

#include <cstdint>

namespace sfrt {

/// The most threads that one call uses, the caller's included.
int getNumThreads();
void setNumThreads(int count);

/// Calls `body(state, task)` for each task in [0, tasks), on at most `threads`
/// threads, and returns when all are done. The caller's thread takes part.
void parallelFor(int64_t tasks, int threads,
                 void (*body)(void *state, int64_t task), void *state);

} // namespace sfrt

#endif // SCANFOLD_RUNTIME_THREADS_H
