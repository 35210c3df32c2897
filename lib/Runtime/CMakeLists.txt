# Needs neither LLVM nor the C++ library: compiled objects link against it alone.
add_library(ScanfoldRuntime STATIC
  AheadOfTime.cpp
  HostContext.cpp
  Launch.cpp
  Memory.cpp
  ThreadCount.cpp
  Threads.cpp
)
target_compile_options(ScanfoldRuntime PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(Scanfold PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,ScanfoldRuntime>)
