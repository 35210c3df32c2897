// Builds one function of the scanfold dialect from Python, op by op.

#ifndef SCANFOLD_PYTHON_GRAPHBUILDER_H
#define SCANFOLD_PYTHON_GRAPHBUILDER_H

#include "Errors.h"

namespace mlir::scanfold::python {

void bindGraphBuilder(nb::module_ &module);

} // namespace mlir::scanfold::python

#endif // SCANFOLD_PYTHON_GRAPHBUILDER_H
