// Runs the threads of a launch. A wavefront goes as far as it can before the
// next one starts, which is the order that a missing barrier is least able to
// survive.

#include "Scheduler.h"

#include "scanfold/Runtime/Kernel.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Allocator.h"

#include <numeric>
#include <random>

namespace mlir::scanfold::simulator {

constexpr uint32_t kMaxWaveSize = 64, kNoLane = ~0u;

/// The lane that a DPP control word reads from. Controls that leave some lanes
/// with no source are not modelled.
static uint32_t getDppSource(uint32_t lane, uint32_t control) {
  uint32_t row = lane & ~15u, amount = control & 15;
  if (control < 0x100) // quad_perm
    return (lane & ~3u) + (control >> 2 * (lane & 3) & 3);
  if (control > 0x120 && control < 0x130) // row_ror
    return row + ((lane - amount) & 15);
  if (control == 0x141) // row_half_mirror
    return (lane & ~7u) + 7 - (lane & 7);
  if (control >= 0x160 && control < 0x170) // row_xmask
    return lane ^ amount;
  return kNoLane;
}

static uint32_t getSource(const Thread &thread, uint32_t lane) {
  uint32_t control = thread.control[0];
  switch (thread.request) {
  case Request::Dpp:
    return getDppSource(lane, control);
  case Request::Swizzle:
    if (control >> 15)
      return kNoLane;
    return (lane & 32) +
           ((((lane & control) | control >> 5) ^ control >> 10) & 31);
  case Request::Permute:
    return control / 4;
  case Request::PermlaneX16:
    return ((lane & ~15u) ^ 16) +
           (thread.control[lane / 8 % 2] >> 4 * (lane % 8) & 15);
  default:
    return kNoLane;
  }
}

static bool exchange(Thread *wave, uint32_t size) {
  if (wave->request == Request::PermlaneSwap) {
    // Odd rows of the first word change places with even rows of the second.
    for (uint32_t lane = 0, width = wave->control[0]; lane < size; ++lane)
      if (lane & width)
        std::swap(wave[lane].words[0], wave[lane - width].words[1]);
    return true;
  }
  uint32_t offered[kMaxWaveSize];
  for (uint32_t lane = 0; lane < size; ++lane)
    offered[lane] = wave[lane].words[0];
  for (uint32_t lane = 0; lane < size; ++lane) {
    uint32_t source = getSource(wave[lane], lane);
    if (source >= size)
      return false;
    wave[lane].words[0] = offered[source];
  }
  return true;
}

namespace {

class Scheduler {
public:
  Scheduler(const Kernel &kernel, const int64_t *arguments, uint32_t seed);

  /// These return null, or what went wrong.
  const char *runWorkgroup(uint32_t x, uint32_t y);

  std::vector<uint32_t> getShuffled(size_t count) {
    std::vector<uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    llvm::shuffle(numbers.begin(), numbers.end(), random);
    return numbers;
  }

private:
  const char *runWave(Thread *wave);

  const Kernel &kernel;
  std::minstd_rand random;
  std::vector<uint32_t> laneOrder, waveOrder;
  std::vector<char> memory;
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 20> frames;
  Thread threads[sfrt::kWorkgroupSize];
};

} // namespace

Scheduler::Scheduler(const Kernel &kernel, const int64_t *arguments,
                     uint32_t seed)
    : kernel(kernel), random(seed), laneOrder(getShuffled(kernel.waveSize)),
      waveOrder(getShuffled(sfrt::kWorkgroupSize / kernel.waveSize)),
      memory(kernel.workgroupBytes) {
  auto allocateFrame = [](Thread *thread, uint64_t bytes, uint64_t alignment) {
    return static_cast<Scheduler *>(thread->scheduler)
        ->frames.Allocate(bytes, alignment);
  };
  for (auto [id, thread] : llvm::enumerate(threads))
    thread = {arguments, memory.data(), allocateFrame, this, uint32_t(id)};
}

const char *Scheduler::runWave(Thread *wave) {
  const uint32_t *order = laneOrder.data(), size = kernel.waveSize;
  for (;;) {
    // An XOR turns one random order into another, for next to nothing.
    uint32_t twist = random() % size;
    for (uint32_t turn = 0; turn < size; ++turn)
      kernel.advance(wave + (order[turn] ^ twist));
    for (uint32_t lane = 0; lane < size; ++lane)
      if (wave[lane].site != wave->site)
        return "the lanes of a wavefront diverged at an exchange or a barrier";
    if (wave->request == Request::Exit || wave->request == Request::Barrier)
      return nullptr;
    if (!exchange(wave, size))
      return "an exchange has no lane to read from";
  }
}

const char *Scheduler::runWorkgroup(uint32_t x, uint32_t y) {
  frames.Reset();
  llvm::fill(memory, char(random()));
  for (Thread &thread : threads) {
    thread.workgroup[0] = x;
    thread.workgroup[1] = y;
    thread.frame = nullptr;
  }
  do {
    llvm::shuffle(waveOrder.begin(), waveOrder.end(), random);
    const Thread *first = &threads[waveOrder.front() * kernel.waveSize];
    for (uint32_t number : waveOrder) {
      Thread *wave = &threads[number * kernel.waveSize];
      if (const char *problem = runWave(wave))
        return problem;
      if (wave->site != first->site)
        return "the wavefronts of a workgroup are not at the same barrier";
    }
  } while (threads->request != Request::Exit);
  return nullptr;
}

sfrt::Failure runGrid(const Kernel &kernel, sfrt::Grid grid,
                      const int64_t *arguments, uint32_t seed) {
  auto scheduler = std::make_unique<Scheduler>(kernel, arguments, seed);
  for (uint32_t number : scheduler->getShuffled(grid.x * grid.y))
    if (const char *problem =
            scheduler->runWorkgroup(number % grid.x, number / grid.x))
      return {sfrt::Status::DeviceFailure, problem};
  return {};
}

} // namespace mlir::scanfold::simulator
