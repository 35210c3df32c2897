// What a simulated thread and its scheduler share.

#ifndef SCANFOLD_LIB_JIT_SIMULATOR_THREAD_H
#define SCANFOLD_LIB_JIT_SIMULATOR_THREAD_H

#include <cstdint>

namespace mlir::scanfold::simulator {

/// Why a thread has stopped.
enum class Request : uint32_t {
  Exit,
  Barrier,
  // Exchanges. Each lane offers `words[0]`, and gets the answer there.
  Dpp,
  Swizzle,
  Permute,
  PermlaneX16,
  // These offer and get both words. `control[0]` is 16 or 32.
  PermlaneSwap
};

struct Thread {
  /// Set before the thread starts. It calls `allocateFrame` once.
  const int64_t *arguments;
  void *workgroupMemory;
  void *(*allocateFrame)(Thread *, uint64_t bytes, uint64_t alignment);
  void *scheduler;
  uint32_t id, workgroup[2];

  Request request;
  /// Tells the places where a kernel stops apart.
  uint32_t site;
  uint32_t words[2], control[2];
  /// Where the thread keeps its registers; null until it has started.
  void *frame;
};

/// Runs a thread up to its next request.
using Advance = void (*)(Thread *);

} // namespace mlir::scanfold::simulator

#endif // SCANFOLD_LIB_JIT_SIMULATOR_THREAD_H
