add_executable(scanfold-opt scanfold-opt/scanfold-opt.cpp)
target_link_libraries(scanfold-opt PRIVATE Scanfold)
