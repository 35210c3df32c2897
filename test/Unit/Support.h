// What the unit tests share.

#ifndef SCANFOLD_TEST_UNIT_SUPPORT_H
#define SCANFOLD_TEST_UNIT_SUPPORT_H

#include <filesystem>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT_CONTAINS(text, part)                                            \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

/// Whether `body` returns true in a forked child. A hang counts as false.
template <typename Body>
bool holdsInChild(Body body) {
  pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

struct TemporaryFolder {
  TemporaryFolder() {
    std::string pattern = testing::TempDir() + "scanfold-XXXXXX";
    path = mkdtemp(pattern.data());
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path;
};

#endif // SCANFOLD_TEST_UNIT_SUPPORT_H
