// GPUs, real or simulated, as devices.

#ifndef SCANFOLD_LIB_JIT_GPUDEVICE_H
#define SCANFOLD_LIB_JIT_GPUDEVICE_H

#include "scanfold/JIT/Device.h"
#include "scanfold/Runtime/Driver.h"

namespace mlir::scanfold {

/// Takes any name of `Device::get` but "cpu".
llvm::Expected<std::unique_ptr<Device>> createGpuDevice(llvm::StringRef name);

llvm::Expected<std::unique_ptr<Device>>
createGpuDevice(std::unique_ptr<sfrt::Driver> driver, Device::Memory memory,
                int ordinal = 0);

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_GPUDEVICE_H
