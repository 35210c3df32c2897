// A callable that finds the plan for its arguments without running any Python.

#ifndef SCANFOLD_PYTHON_DISPATCHER_H
#define SCANFOLD_PYTHON_DISPATCHER_H

#include "Errors.h"

namespace mlir::scanfold::python {

void bindDispatcher(nb::module_ &module);

} // namespace mlir::scanfold::python

#endif // SCANFOLD_PYTHON_DISPATCHER_H
