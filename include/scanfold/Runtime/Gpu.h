// Runs entries on a GPU, and keeps its modules and freed memory. Internal.

#ifndef SCANFOLD_RUNTIME_GPU_H
#define SCANFOLD_RUNTIME_GPU_H

#include "scanfold/Runtime/Driver.h"

#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace sfrt {

/// Device memory. A freed block is reused only on the stream that it was
/// allocated for, where later work cannot overtake the work that used it.
class GpuPool {
public:
  /// The most that is kept for reuse.
  static constexpr int64_t kMaxBytes = int64_t(2) << 30;
  static constexpr size_t kMaxBlocks = 64;

  explicit GpuPool(Driver &driver) : driver(driver) {}
  ~GpuPool() { shrink(0, 0); }

  Failure allocate(void *&data, int64_t bytes, void *stream);
  /// Takes null too.
  void release(void *data);

private:
  struct Block {
    void *data;
    int64_t bytes;
    const void *queue;
  };
  void shrink(int64_t maxBytes, size_t maxBlocks);

  Driver &driver;
  std::mutex mutex;
  std::unordered_map<void *, Block> used;
  /// The oldest comes first.
  std::vector<Block> spare;
  int64_t spareBytes = 0;
};

/// Safe to use from many threads.
class Gpu {
public:
  explicit Gpu(std::unique_ptr<Driver> driver);
  ~Gpu();

  /// Queues an entry's kernels, and waits only for those that check their data.
  /// The caller gives new results back to `pool`; a failure leaves none.
  Failure run(Entry entry, const Tensor *arguments, Tensor *results,
              void *stream);

  /// Unloads the entry's module from every GPU. Call it before the entry's code
  /// goes.
  static void forget(Entry entry);

  const std::unique_ptr<Driver> driver;
  GpuPool pool;

private:
  class Call;
  struct Module;
  Failure getFunction(void *&function, Entry entry, const Kernel &kernel);

  /// Guarded by one mutex for all GPUs.
  std::map<Entry, std::unique_ptr<Module>> modules;
};

} // namespace sfrt

#endif // SCANFOLD_RUNTIME_GPU_H
