// The compiled variants of one program, found without a lock.

#ifndef SCANFOLD_LIB_JIT_VARIANTS_H
#define SCANFOLD_LIB_JIT_VARIANTS_H

#include "Executable.h"

#include <atomic>

namespace mlir::scanfold {

class Device;

/// A list that only grows, so that a call in progress never loses its code.
/// Once it is full, further variants live in the shared cache alone.
class Variants {
public:
  Variants() = default;
  Variants(const Variants &) = delete;
  Variants &operator=(const Variants &) = delete;
  ~Variants() {
    for (Node *node = newest; node;)
      delete std::exchange(node, node->older);
  }

  sfrt::Entry find(const Device &device, llvm::StringRef layoutKey) const {
    for (Node *node = newest.load(std::memory_order_acquire); node;
         node = node->older)
      if (node->device == &device && node->layoutKey == layoutKey)
        return node->executable->entry;
    return nullptr;
  }

  void add(const Device &device, llvm::StringRef layoutKey,
           const std::shared_ptr<Executable> &executable) {
    if (count >= kMaxVariants || find(device, layoutKey))
      return;
    ++count;
    auto *node = new Node{&device, layoutKey.str(), executable, newest};
    while (!newest.compare_exchange_weak(node->older, node))
      continue;
  }

private:
  static constexpr int kMaxVariants = 32;

  struct Node {
    const Device *device;
    std::string layoutKey;
    std::shared_ptr<Executable> executable;
    Node *older;
  };

  std::atomic<Node *> newest = nullptr;
  std::atomic<int> count = 0;
};

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_VARIANTS_H
