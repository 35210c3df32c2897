// Lets the stock mlir-opt load Scanfold's dialect and passes.

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "scanfold/Pipelines/Pipelines.h"

#include <mutex>

using namespace mlir;

/// Either flag alone gives the passes, and both together give them once.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, scanfold::registerPasses);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Scanfold", SCANFOLD_VERSION,
          [](DialectRegistry *registry) {
            scanfold::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Scanfold", SCANFOLD_VERSION,
          registerPassesOnce};
}
