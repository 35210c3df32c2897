// Carries an error's kind inside an llvm::Error.

#include "scanfold/JIT/Error.h"

namespace mlir::scanfold {
namespace {

struct KindedError : llvm::ErrorInfo<KindedError> {
  explicit KindedError(Failure failure) : failure(std::move(failure)) {}
  void log(llvm::raw_ostream &stream) const override {
    stream << failure.message;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static inline char ID = 0; // NOLINT: LLVM's name
  Failure failure;
};

} // namespace

llvm::Error makeError(ErrorKind kind, const llvm::Twine &message) {
  return llvm::make_error<KindedError>(Failure{kind, message.str()});
}

Failure takeFailure(llvm::Error error) {
  Failure failure{ErrorKind::Value, {}};
  llvm::handleAllErrors(
      std::move(error),
      [&](const KindedError &kinded) { failure = kinded.failure; },
      [&](const llvm::ErrorInfoBase &other) {
        failure.message = other.message();
      });
  return failure;
}

} // namespace mlir::scanfold
