// Keeps freed device memory, because allocating and freeing it stall the GPU.

#include "scanfold/Runtime/Gpu.h"

#include <algorithm>

namespace sfrt {

constexpr int64_t kGranuleBytes = 512;
/// Beyond any GPU, and far from overflow.
constexpr int64_t kImpossibleBytes = int64_t(1) << 60;

/// Stream 2 means another stream on each thread, in HIP and in CUDA.
static const void *getQueue(void *stream) {
  static thread_local char thisThread;
  return reinterpret_cast<uintptr_t>(stream) == 2 ? &thisThread : stream;
}

Failure GpuPool::allocate(void *&data, int64_t bytes, void *stream) {
  bytes = std::clamp<int64_t>(bytes, 1, kImpossibleBytes);
  Block block{nullptr, (bytes + kGranuleBytes - 1) & -kGranuleBytes,
              getQueue(stream)};
  std::unique_lock lock(mutex);
  auto fitting = std::find_if(spare.rbegin(), spare.rend(), [&](Block other) {
    return other.queue == block.queue && other.bytes >= block.bytes &&
           other.bytes <= block.bytes + block.bytes / 2;
  });
  if (fitting != spare.rend()) {
    block = *fitting;
    spare.erase(std::next(fitting).base());
    spareBytes -= block.bytes;
  } else {
    lock.unlock();
    Failure failure = driver.allocate(block.data, block.bytes);
    if (failure.status == Status::OutOfMemory) {
      shrink(0, 0);
      failure = driver.allocate(block.data, block.bytes);
    }
    if (failure)
      return failure;
    lock.lock();
  }
  data = block.data;
  used.emplace(data, block);
  return {};
}

void GpuPool::release(void *data) {
  std::unique_lock lock(mutex);
  auto node = used.extract(data);
  if (!node)
    return;
  // A block that is too large to keep must not push out the others first.
  Block block = node.mapped();
  spare.insert(block.bytes > kMaxBytes ? spare.begin() : spare.end(), block);
  spareBytes += block.bytes;
  lock.unlock();
  shrink(kMaxBytes, kMaxBlocks);
}

void GpuPool::shrink(int64_t maxBytes, size_t maxBlocks) {
  std::unique_lock lock(mutex);
  while (spareBytes > maxBytes || spare.size() > maxBlocks) {
    Block oldest = spare.front();
    spare.erase(spare.begin());
    spareBytes -= oldest.bytes;
    lock.unlock();
    driver.release(oldest.data);
    lock.lock();
  }
}

} // namespace sfrt
