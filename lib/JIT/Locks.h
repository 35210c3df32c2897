// The JIT's process-wide locks, which are safe across fork and exit.

#ifndef SCANFOLD_LIB_JIT_LOCKS_H
#define SCANFOLD_LIB_JIT_LOCKS_H

#include <cstdint>
#include <mutex>

namespace mlir::scanfold {

/// A thread that holds one lock may take only later ones.
enum class Lock : uint8_t { Devices, Compiler, Cache, Linker };

[[nodiscard]] std::unique_lock<std::mutex> acquire(Lock lock);

/// Whether LLVM's globals may have been destroyed. It does not change while the
/// caller holds a lock.
bool isExiting();

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_LOCKS_H
