// Recognizes what the combiner of another dialect's reduction computes.

#ifndef SCANFOLD_CONVERSION_RAISE_COMBINER_H
#define SCANFOLD_CONVERSION_RAISE_COMBINER_H

#include "Raiser.h"

namespace mlir::scanfold::raising {

/// Builds the combination of two states, which hold scalars or tensors.
using Combine = function_ref<Values(ValueRange earlier, ValueRange later)>;

/// A part of the state that is `function(earlier, later)`.
struct Fold {
  /// Associative and commutative.
  Function function;
  /// Whether it reads signless integers as unsigned.
  bool isUnsigned = false;
};

/// A combiner, built on scalars to be looked at.
class Combiner {
public:
  Combiner(Raiser &b, ValueRange inputs, Combine combine);

  std::optional<Fold> matchFold(unsigned part) const;

  /// If the part is a value that the combiner keeps the extreme of, by any
  /// comparisons and selections, gives Maximum, Minimum, Fmax or Fmin. The
  /// part `index`, if any, must go with the first such value.
  std::optional<Function> matchChoice(unsigned part,
                                      std::optional<unsigned> index) const;

private:
  enum class Side : uint8_t { Earlier, Later, Neither };

  std::optional<Fold> matchOperands(Function function, unsigned part, Value lhs,
                                    Value rhs) const;
  Side choose(unsigned part, std::optional<unsigned> index, double earlierValue,
              double laterValue, double laterIndex) const;

  std::unique_ptr<Block> block = std::make_unique<Block>();
  Values earlier, later, results;
};

} // namespace mlir::scanfold::raising

#endif // SCANFOLD_CONVERSION_RAISE_COMBINER_H
