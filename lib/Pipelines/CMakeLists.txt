add_scanfold_component(ScanfoldPipelines
  Pipelines.cpp
  Registration.cpp
)
