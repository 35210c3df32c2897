find_package(Python REQUIRED COMPONENTS Interpreter)
find_package(GTest REQUIRED)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# lit runs this through Unit/unit.test.
add_executable(scanfold-unit-tests
  Unit/CAPI/CAPITest.cpp
  Unit/JIT/CacheTest.cpp
  Unit/JIT/ProgramTest.cpp
  Unit/JIT/SourceTest.cpp
  Unit/Runtime/MemoryTest.cpp
  Unit/Runtime/ThreadsTest.cpp
)
target_include_directories(scanfold-unit-tests PRIVATE Unit)
target_link_libraries(scanfold-unit-tests PRIVATE Scanfold GTest::gtest_main)

add_custom_target(check-scanfold USES_TERMINAL
  COMMAND ${Python_EXECUTABLE} -c "import lit.main; lit.main.main()" -sv . VERBATIM)
add_dependencies(check-scanfold scanfold-unit-tests ScanfoldTools)
