// Sorts arrays into the few classes of layout that code is compiled for.

#include "scanfold/Dialect/Layout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <cstdlib>

namespace mlir::scanfold {

/// Below this many elements, code for short inner axes cannot repay its
/// compilation. Code for other short or brief axes gains less.
constexpr uint64_t kLarge = 1 << 15, kVeryLarge = 1 << 18;

Layout getDenseLayout(ArrayRef<int64_t> order) {
  Layout layout;
  for (int64_t axis : order)
    layout.push_back({uint8_t(axis), Stride::Packed});
  if (!layout.empty())
    layout.back().stride = Stride::Unit;
  return layout;
}

Layout getRowMajorLayout(int64_t rank) {
  return getDenseLayout(llvm::to_vector<8>(llvm::seq(rank)));
}

/// Sorts by falling stride. Axes that do not move through memory say nothing
/// about order, so they keep their places.
static void sortAxes(Layout &layout, ArrayRef<int64_t> sizes,
                     ArrayRef<int64_t> strides) {
  auto distance = [&](AxisLayout axis) {
    return sizes[axis.axis] > 1 ? std::abs(strides[axis.axis]) : 0;
  };
  for (size_t outer = 0; outer < layout.size(); ++outer)
    for (size_t inner = outer + 1; inner < layout.size(); ++inner)
      if (distance(layout[outer]) &&
          distance(layout[outer]) < distance(layout[inner]))
        std::swap(layout[outer], layout[inner]);
}

static void classifyStrides(Layout &layout, ArrayRef<int64_t> sizes,
                            ArrayRef<int64_t> strides, int64_t elementBytes) {
  // The stride that continues the axes seen so far.
  int64_t next = elementBytes;
  for (AxisLayout &axis : llvm::reverse(layout)) {
    int64_t size = sizes[axis.axis];
    int64_t stride = size == 1 ? next : strides[axis.axis];
    if (stride == next)
      axis.stride = &axis == &layout.back() ? Stride::Unit : Stride::Packed;
    else if (stride == 0)
      axis.stride = Stride::Zero;
    else if (stride == elementBytes)
      axis.stride = Stride::Unit;
    else if (stride == -elementBytes)
      axis.stride = Stride::Reversed;
    next = int64_t(uint64_t(stride) * uint64_t(size));
  }
}

/// The outermost axis is the one that varies most from call to call.
static void classifySizes(Layout &layout, ArrayRef<int64_t> sizes,
                          uint64_t total) {
  if (total < kLarge)
    return;
  uint64_t inside = 1;
  for (AxisLayout &axis : llvm::reverse(llvm::drop_begin(layout))) {
    int64_t size = sizes[axis.axis];
    inside = llvm::SaturatingMultiply<uint64_t>(inside, size);
    if (inside > kShortAxes && total < kVeryLarge)
      return;
    if (inside > kShortAxes && inside <= kBriefAxes)
      axis.bound = inside <= kBriefAxes / 2 ? kBriefAxes / 2 : kBriefAxes;
    else if (size <= kShortAxes)
      axis.size = size;
  }
}

Layout classifyLayout(ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides,
                      int64_t elementBytes) {
  uint64_t elements = 1;
  Layout layout;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    layout.push_back({uint8_t(axis), Stride::Any});
    elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
  }
  if (elements == 0)
    return getRowMajorLayout(std::ssize(sizes));
  sortAxes(layout, sizes, strides);
  classifyStrides(layout, sizes, strides, elementBytes);
  classifySizes(layout, sizes, elements);
  return layout;
}

} // namespace mlir::scanfold
