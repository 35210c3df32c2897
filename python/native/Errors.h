// Turns LLVM's errors into the exceptions that NumPy would raise.

#ifndef SCANFOLD_PYTHON_ERRORS_H
#define SCANFOLD_PYTHON_ERRORS_H

#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>

namespace mlir::scanfold::python {

namespace nb = nanobind;

[[noreturn]] void raise(PyObject *type, const llvm::Twine &message);
[[noreturn]] void raise(llvm::Error error);

inline void check(llvm::Error error) {
  if (error)
    raise(std::move(error));
}

template <typename T>
T check(llvm::Expected<T> value) {
  check(value.takeError());
  return std::forward<T>(*value);
}

/// Takes a new reference from Python's C API, where null means an exception.
inline nb::object take(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

void bindErrors(nb::module_ &module);

} // namespace mlir::scanfold::python

#endif // SCANFOLD_PYTHON_ERRORS_H
