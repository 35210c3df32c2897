// Keeps compiled objects from one process to the next.

#ifndef SCANFOLD_LIB_JIT_DISKCACHE_H
#define SCANFOLD_LIB_JIT_DISKCACHE_H

#include "Source.h"

#include <optional>

namespace mlir::scanfold {

/// Returns nothing for an entry that is missing, damaged or someone else's.
std::optional<std::string> readFromDisk(const Digest &key);

/// A failure costs only a later compilation, so it is not reported.
void writeToDisk(const Digest &key, StringRef object);

} // namespace mlir::scanfold

#endif // SCANFOLD_LIB_JIT_DISKCACHE_H
