// What `scanfold.jax` needs: the importer, and a handler for XLA to call.

#ifndef SCANFOLD_PYTHON_XLA_H
#define SCANFOLD_PYTHON_XLA_H

#include "Errors.h"

namespace mlir::scanfold::python {

void bindXla(nb::module_ &module);

} // namespace mlir::scanfold::python

#endif // SCANFOLD_PYTHON_XLA_H
