add_scanfold_component(
    ScanfoldJIT Cache.cpp Checks.cpp Compiler.cpp Device.cpp DiskCache.cpp Error
        .cpp Executable.cpp GpuDevice.cpp Import.cpp Locks.cpp Overlap
        .cpp Program.cpp Simulator /
    Retarget.cpp Simulator / Scheduler.cpp Simulator / Simulator.cpp Source.cpp)
