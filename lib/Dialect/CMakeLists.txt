add_scanfold_component(ScanfoldDialect
  Dialect.cpp
  KernelOps.cpp
  Layout.cpp
  Ops.cpp
)
