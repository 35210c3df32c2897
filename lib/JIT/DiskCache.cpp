// One file for each object: a checksum, then the bytes. Files appear by rename,
// so readers and writers need no lock.

#include "DiskCache.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;

namespace mlir::scanfold {

constexpr uint64_t kMaxCacheBytes = 256 << 20, kMaxCacheFiles = 8192;

/// Empty if the user has no home.
static std::string getFolder() {
  if (StringRef chosen = std::getenv("SCANFOLD_CACHE_DIR"); !chosen.empty())
    return chosen.str();
  SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder))
    return {};
  llvm::sys::path::append(folder, "scanfold", "kernels");
  return folder.str().str();
}

/// `pruneCache` removes only files that have this prefix.
static std::string getPath(const std::string &folder, const Digest &key) {
  return folder + "/llvmcache-" + llvm::toHex(key, /*LowerCase=*/true);
}

/// It covers the key, so that an entry is invalid under any other name.
static std::string getChecksum(const Digest &key, StringRef object) {
  llvm::BLAKE3 hasher;
  hasher.update(key);
  hasher.update(object);
  return llvm::toStringRef(hasher.final()).str();
}

std::optional<std::string> readFromDisk(const Digest &key) {
  std::string folder = getFolder();
  if (folder.empty())
    return std::nullopt;
  std::string path = getPath(folder, key);
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return std::nullopt;
  llvm::scope_exit closer([&] { close(file); });

  // We are about to run this code, so no one else may have been able to write
  // it.
  fs::file_status status;
  if (fs::status(file, status) || !fs::is_regular_file(status) ||
      status.getUser() != geteuid() || status.getSize() > kMaxCacheBytes ||
      (status.permissions() & (fs::group_write | fs::others_write)))
    return std::nullopt;
  auto contents = llvm::MemoryBuffer::getOpenFile(
      file, path, status.getSize(), /*RequiresNullTerminator=*/true,
      /*IsVolatile=*/true);
  if (!contents)
    return std::nullopt;
  StringRef bytes = (*contents)->getBuffer();
  StringRef object = bytes.substr(sizeof(Digest));
  if (!bytes.starts_with(getChecksum(key, object)))
    return std::nullopt;
  return object.str();
}

void writeToDisk(const Digest &key, StringRef object) {
  std::string folder = getFolder();
  if (folder.empty() ||
      fs::create_directories(folder, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  // LLVM's TempFile would install signal handlers in the host.
  std::string path = getPath(folder, key), temporary = path + ".XXXXXX";
  int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0)
    return;
  std::string bytes = getChecksum(key, object) + object.str();
  bool isWritten = write(file, bytes.data(), bytes.size()) == ssize(bytes);
  if (close(file) != 0 || !isWritten || fs::rename(temporary, path))
    unlink(temporary.c_str());

  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(10);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = kMaxCacheBytes;
  policy.MaxSizeFiles = kMaxCacheFiles;
  llvm::pruneCache(folder, policy);
}

} // namespace mlir::scanfold
