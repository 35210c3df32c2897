add_scanfold_component(ScanfoldCAPI
  CAPI.cpp
  DLPack.cpp
)
