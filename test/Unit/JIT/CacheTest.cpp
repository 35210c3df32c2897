// The caches of compiled code, in memory and on disk.

#include "Programs.h"

#include <csignal>
#include <fstream>
#include <sys/resource.h>

using namespace mlir::scanfold;
namespace fs = std::filesystem;

namespace {
class Cache : public testing::Test {
protected:
  Cache() { setenv("SCANFOLD_CACHE_DIR", folder.c_str(), 1); }
  ~Cache() override { setenv("SCANFOLD_CACHE_DIR", saved.c_str(), 1); }

  /// Whether a process that has not seen the program compiles so many times.
  static bool childCompiles(int times, int initial = 400) {
    return holdsInChild([=] {
      int64_t before = getCacheInfo().compiles;
      return sumsFrom(*parseCumsum(initial), initial) &&
             getCacheInfo().compiles - before == times;
    });
  }

  std::vector<fs::path> getEntries() const {
    std::vector<fs::path> entries;
    for (const fs::path &path : fs::directory_iterator(folder))
      if (path.filename().string().starts_with("llvmcache-"))
        entries.push_back(path);
    return entries;
  }

  TemporaryFolder root;
  fs::path folder = root.path / "a 100% new" / "cache";
  std::string saved = llvm::StringRef(getenv("SCANFOLD_CACHE_DIR")).str();
};
} // namespace

TEST_F(Cache, SharesCodeBetweenEqualPrograms) {
  const char *text = "func.func @main(%x: !T) -> !T { %y = scanfold.cumsum %x "
                     "axis = 0 {cached} : !T -> !T return %y : !T }";
  CacheInfo before = getCacheInfo();
  EXPECT_TRUE(sumsFrom(*parseVectors(text), 0));
  EXPECT_TRUE(sumsFrom(*parseVectors(std::string("// Moved.\n") + text), 0));
  EXPECT_EQ(getCacheInfo().compiles - before.compiles, 1);
  EXPECT_EQ(getCacheInfo().memoryHits - before.memoryHits, 1);
}

TEST_F(Cache, FreesOnlyCodeThatNothingUses) {
  auto kept = parseCumsum(401);
  EXPECT_TRUE(sumsFrom(*kept, 401));
  for (int index = 0; index < 520; ++index) {
    auto program = parseVectors("func.func @main() attributes {index = " +
                                std::to_string(index) + "} { return }");
    ASSERT_EQ(explain(program->call({}, {})), "");
  }
  CacheInfo before = getCacheInfo();
  EXPECT_LT(before.entries, 520);
  EXPECT_TRUE(sumsFrom(*kept, 401));
  kept.reset();
  EXPECT_EQ(getCacheInfo().entries, before.entries - 1);
}

TEST_F(Cache, SparesASecondProcessAndIsPrivate) {
  EXPECT_TRUE(childCompiles(1));
  EXPECT_TRUE(childCompiles(0));
  ASSERT_EQ(getEntries().size(), 1U);
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(getEntries()[0]).permissions(), fs::perms(0600));
}

TEST_F(Cache, ReplacesDamagedEntries) {
  ASSERT_TRUE(childCompiles(1));
  fs::path entry = getEntries().at(0);
  std::fstream(entry).seekp(200) << "damage";
  EXPECT_TRUE(childCompiles(1));
  for (int size : {100, 5, 0}) {
    fs::resize_file(entry, size);
    EXPECT_TRUE(childCompiles(1));
  }
  EXPECT_TRUE(childCompiles(0));
}

TEST_F(Cache, DistrustsEntriesThatOthersCouldWrite) {
  ASSERT_TRUE(childCompiles(1));
  fs::permissions(getEntries().at(0), fs::perms(0666));
  EXPECT_TRUE(childCompiles(1));
}

TEST_F(Cache, DistrustsAnEntryUnderAnotherName) {
  ASSERT_TRUE(childCompiles(1));
  fs::path first = getEntries().at(0);
  fs::remove(first);
  ASSERT_TRUE(childCompiles(1, 402));
  fs::rename(getEntries().at(0), first);
  EXPECT_TRUE(childCompiles(1));
}

TEST_F(Cache, WorksWithoutAFolder) {
  std::ofstream(folder.parent_path()) << "a file is in the way";
  EXPECT_TRUE(childCompiles(1));
}

TEST_F(Cache, LeavesNothingOnAFullDisk) {
  EXPECT_TRUE(holdsInChild([] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit limit = {100, 100};
    return setrlimit(RLIMIT_FSIZE, &limit) == 0 && childCompiles(1);
  }));
  EXPECT_TRUE(getEntries().empty());
}

TEST_F(Cache, PrunesItsOwnFilesOnly) {
  fs::create_directories(folder);
  for (const char *name : {"llvmcache-large", "notes"}) {
    std::ofstream(folder / name) << name;
    fs::resize_file(folder / name, 300 << 20);
  }
  EXPECT_TRUE(childCompiles(1));
  EXPECT_FALSE(fs::exists(folder / "llvmcache-large"));
  EXPECT_TRUE(fs::exists(folder / "notes"));
}
