// A test double of libamdhip64, backed by the simulator.

#ifndef SCANFOLD_TEST_UNIT_GPU_FAKEHIP_H
#define SCANFOLD_TEST_UNIT_GPU_FAKEHIP_H

#include <cstddef>

extern "C" {
int hipGetDevice(int *device);
int hipGetLastError();

struct FakeHipCounts {
  long allocations, bytes, modules, launches, queued;
};
FakeHipCounts *fakeHipCounts();
/// Allocations fail beyond this many bytes in all.
void fakeHipSetCapacity(long bytes);
/// The next call of this function returns this code.
void fakeHipFail(const char *function, int code);
}

#endif // SCANFOLD_TEST_UNIT_GPU_FAKEHIP_H
