# Finds MLIR 22 and DLPack, or says how to get them.

set(advice "On Debian, `make setup` installs what is missing.")

if(NOT MLIR_DIR AND DEFINED ENV{MLIR_DIR})
  set(MLIR_DIR $ENV{MLIR_DIR} CACHE PATH "The folder of MLIRConfig.cmake" FORCE)
endif()
if(MLIR_DIR AND NOT EXISTS ${MLIR_DIR}/MLIRConfig.cmake)
  message(FATAL_ERROR "MLIR_DIR is '${MLIR_DIR}', which holds no MLIRConfig.cmake. "
                      "Set it to lib/cmake/mlir in an install of MLIR 22.")
endif()
find_package(MLIR CONFIG QUIET HINTS /usr/lib/llvm-22)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "MLIR 22 was not found. ${advice} Elsewhere, set MLIR_DIR to "
                      "lib/cmake/mlir in an install of it.")
endif()

# With g++, MLIR's trait checks silently fail across shared libraries.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "Scanfold needs clang, not ${CMAKE_CXX_COMPILER}. ${advice} "
                      "Elsewhere, set CC and CXX.")
endif()

find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "dlpack/dlpack.h was not found. ${advice} Elsewhere, set "
                      "DLPACK_INCLUDE_DIR.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
