add_library(Scanfold SHARED)
target_link_libraries(Scanfold PUBLIC MLIR LLVM)

add_subdirectory(Dialect)
add_subdirectory(Transforms)
add_subdirectory(Pipelines)
