// Makes fork and exit wait until no other thread is inside LLVM.

#include "Locks.h"

#include <cstdlib>
#include <pthread.h>

namespace mlir::scanfold {

static constinit std::mutex mutexes[size_t(Lock::Linker) + 1];
static constinit bool hasExitBegun = false;

static void lockAll() {
  for (std::mutex &mutex : mutexes)
    mutex.lock();
}

static void unlockAll() {
  for (std::mutex &mutex : mutexes)
    mutex.unlock();
}

static void beginExit() {
  lockAll();
  hasExitBegun = true;
  unlockAll();
}

/// Exit handlers run in reverse, so this must come after LLVM's constructors.
static void installHandlers() {
  pthread_atfork(lockAll, unlockAll, unlockAll);
  std::atexit(beginExit);
}

std::unique_lock<std::mutex> acquire(Lock lock) {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, installHandlers);
  return std::unique_lock(mutexes[size_t(lock)]);
}

bool isExiting() { return hasExitBegun; }

} // namespace mlir::scanfold
