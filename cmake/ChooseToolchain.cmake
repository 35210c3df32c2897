# Chooses clang 22 and an optimized build, unless the user has chosen.

find_program(SCANFOLD_CLANG NAMES clang-22 clang HINTS ${MLIR_DIR}/../../../bin
             $ENV{MLIR_DIR}/../../../bin)
# Under pip, CXX names the compiler that built Python, which is rarely clang.
if(SCANFOLD_CLANG AND NOT CMAKE_CXX_COMPILER AND NOT "$ENV{CXX}" MATCHES clang)
  string(REGEX REPLACE "clang(-22)?$" "clang++\\1" CMAKE_CXX_COMPILER ${SCANFOLD_CLANG})
  set(CMAKE_C_COMPILER ${SCANFOLD_CLANG})
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo")
