// NumPy's C API, with one table of its functions for the whole module.

#ifndef SCANFOLD_PYTHON_NUMPY_H
#define SCANFOLD_PYTHON_NUMPY_H

#define PY_ARRAY_UNIQUE_SYMBOL scanfoldNumPyApi
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#ifndef SCANFOLD_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif

#include <numpy/arrayobject.h>

#endif // SCANFOLD_PYTHON_NUMPY_H
