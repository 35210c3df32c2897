add_scanfold_component(ScanfoldConversion
  ScanfoldToLinalg/ScanfoldToLinalg.cpp
)
