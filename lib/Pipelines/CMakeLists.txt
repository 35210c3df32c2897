add_scanfold_component(ScanfoldPipelines
  Registration.cpp
)
