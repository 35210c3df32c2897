# A stand-alone MLIR project that uses Scanfold's dialect, passes and JIT. Build
# it with clang, and with -DCMAKE_PREFIX_PATH set to the prefix of `cmake --install`.
cmake_minimum_required(VERSION 3.20)
project(ScanfoldPipeline LANGUAGES C CXX)
find_package(Scanfold REQUIRED COMPONENTS Compiler)

add_executable(pipeline pipeline.cpp)
target_link_libraries(pipeline PRIVATE Scanfold::Compiler)

enable_testing()
add_test(NAME pipeline COMMAND pipeline)
set_tests_properties(pipeline PROPERTIES PASS_REGULAR_EXPRESSION
                     "scanfold.reduce.*mean = 2.5")
