add_scanfold_component(ScanfoldDialect
  Dialect.cpp
  Inference.cpp
  KernelOps.cpp
  Layout.cpp
  Ops.cpp
  Verifiers.cpp
)
