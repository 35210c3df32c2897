// Small programs on vectors of int64, and a way to call them.

#ifndef SCANFOLD_TEST_UNIT_JIT_PROGRAMS_H
#define SCANFOLD_TEST_UNIT_JIT_PROGRAMS_H

#include "Support.h"
#include "scanfold/JIT/Program.h"

namespace mlir::scanfold {

using Numbers = std::vector<int64_t>;

/// Writes `T` for a vector's type.
inline std::unique_ptr<Program> parseVectors(const std::string &text) {
  return llvm::ExitOnError()(Program::parse("!T = tensor<?xi64>\n" + text));
}

/// A running sum that starts from `initial`.
inline std::unique_ptr<Program> parseCumsum(int initial) {
  return parseVectors("func.func @main(%x: !T) -> !T { %c = arith.constant " +
                      std::to_string(initial) + R"( : i64
    %y = scanfold.cumsum %x axis = 0 initial(%c : i64) : !T -> !T
    return %y : !T })");
}

struct View {
  View(int64_t *data, int64_t size, int64_t step = 1)
      : data(data), size(size), stride(8 * step) {}
  explicit View(Numbers &numbers) : View(numbers.data(), ssize(numbers)) {}

  Array in() { return {data, &size, &stride, 1, ElementType::Int64}; }
  Result out() { return {in(), /*isProvided=*/data != nullptr}; }

  int64_t *data, size, stride;
};

/// The message, which is empty after a success.
inline std::string explain(llvm::Error error) {
  return takeFailure(std::move(error)).message;
}

/// Whether the program is a running sum from `initial`.
inline bool sumsFrom(const Program &program, int initial) {
  Numbers x = {1, 2, 3}, y(3);
  View input(x), output(y);
  Result result = output.out();
  return explain(program.call(input.in(), result)).empty() &&
         y == Numbers{initial + 1, initial + 3, initial + 6};
}

} // namespace mlir::scanfold

#endif // SCANFOLD_TEST_UNIT_JIT_PROGRAMS_H
