// Loads a tool's program, reports its errors, and writes its files atomically.

#include "Support/Tool.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

#include <csignal>

namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

namespace mlir::scanfold {

cl::OptionCategory &getToolOptions() {
  static cl::OptionCategory category("Scanfold options");
  return category;
}

int runTool(int argc, char **argv, StringRef overview,
            function_ref<llvm::Error(const Program &, StringRef entry)> body) {
  llvm::InitLLVM init(argc, argv);
  // A file that passes the user's size limit is then an ordinary write error.
  std::signal(SIGXFSZ, SIG_IGN);
  cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("FILE.mlir"),
                            cl::cat(getToolOptions()));
  cl::opt<std::string> entry("entry", cl::init("main"), cl::value_desc("name"),
                             cl::desc("The function to use (default: main)"),
                             cl::cat(getToolOptions()));
  cl::HideUnrelatedOptions(getToolOptions());
  cl::SetVersionPrinter(
      [](raw_ostream &stream) { stream << "Scanfold " SCANFOLD_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, overview);

  auto run = [&]() -> llvm::Error {
    auto text = llvm::MemoryBuffer::getFileOrSTDIN(path);
    if (!text)
      return llvm::createFileError(path, text.getError());
    auto program = Program::parse((*text)->getBuffer(), entry,
                                  (*text)->getBufferIdentifier());
    return program ? body(**program, entry) : program.takeError();
  };
  llvm::Error error = run();
  if (!error)
    return 0;
  Failure failure = takeFailure(std::move(error));
  // The compiler's messages start with their own location.
  if (failure.kind != ErrorKind::Compile)
    llvm::errs() << llvm::sys::path::filename(argv[0]) << ": error: ";
  llvm::errs() << failure.message << '\n';
  return 1;
}

static llvm::Error writeTo(llvm::raw_fd_ostream &stream,
                           const OutputFile &file) {
  file.write(stream);
  stream.flush();
  std::error_code problem = stream.error();
  stream.clear_error();
  return problem ? llvm::createFileError(file.path, problem)
                 : llvm::Error::success();
}

/// Devices and pipes cannot be replaced.
static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" ||
         (!fs::status(path, status) && !fs::is_regular_file(status));
}

/// The file that a path leads to, through any links.
static std::string resolve(StringRef path) {
  SmallString<256> resolved;
  if (!fs::real_path(path, resolved))
    return resolved.str().str();
  StringRef folder = llvm::sys::path::parent_path(path);
  if (fs::real_path(folder.empty() ? "." : folder, resolved))
    return path.str();
  llvm::sys::path::append(resolved, llvm::sys::path::filename(path));
  return resolved.str().str();
}

namespace {
/// A file in the making, beside the one that it will replace.
struct Draft {
  std::string path, destination;
};
} // namespace

static llvm::Error writeDraft(const OutputFile &file,
                              std::vector<Draft> &drafts) {
  std::string destination = resolve(file.path);
  if (llvm::any_of(drafts, [&](const Draft &draft) {
        return draft.destination == destination;
      }))
    return llvm::createStringError("'" + file.path + "' is named twice");
  llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(destination);
  if (permissions)
    if (std::error_code problem =
            fs::access(destination, fs::AccessMode::Write))
      return llvm::createFileError(file.path, problem);

  // Not TempFile, which would take a '%' in the user's path for a pattern.
  SmallString<256> path(llvm::sys::path::parent_path(destination));
  llvm::sys::path::append(
      path, ".scanfold-" + Twine(llvm::sys::Process::GetRandomNumber()));
  std::error_code problem;
  llvm::raw_fd_ostream stream(path, problem, fs::CD_CreateNew);
  if (problem)
    return llvm::createFileError(file.path, problem);
  llvm::sys::RemoveFileOnSignal(path);
  drafts.push_back({path.str().str(), destination});
  if (permissions)
    std::ignore = fs::setPermissions(path, *permissions);
  return writeTo(stream, file);
}

static llvm::Error writeStream(const OutputFile &file) {
  std::error_code problem;
  llvm::raw_fd_ostream stream(file.path, problem);
  return problem ? llvm::createFileError(file.path, problem)
                 : writeTo(stream, file);
}

llvm::Error writeFiles(ArrayRef<OutputFile> files) {
  std::vector<Draft> drafts;
  llvm::scope_exit removeDrafts([&] {
    for (const Draft &draft : drafts)
      std::ignore = fs::remove(draft.path);
  });
  for (const OutputFile &file : files)
    if (llvm::Error error =
            isStream(file.path) ? writeStream(file) : writeDraft(file, drafts))
      return error;
  for (const Draft &draft : drafts)
    if (std::error_code problem = fs::rename(draft.path, draft.destination))
      return llvm::createFileError(draft.destination, problem);
  return llvm::Error::success();
}

} // namespace mlir::scanfold
