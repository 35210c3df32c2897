// What scanfold-run and scanfold-compile share: options, input and output.

#ifndef SCANFOLD_TOOLS_SUPPORT_TOOL_H
#define SCANFOLD_TOOLS_SUPPORT_TOOL_H

#include "mlir/Support/LLVM.h"
#include "scanfold/JIT/Program.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::scanfold {

llvm::cl::OptionCategory &getToolOptions();

/// Parses the command line, loads the program that it names, and runs `body`.
/// Returns the exit status.
int runTool(int argc, char **argv, StringRef overview,
            function_ref<llvm::Error(const Program &, StringRef entry)> body);

struct OutputFile {
  /// "-" is the standard output.
  std::string path;
  std::function<void(raw_ostream &)> write;
};

/// Replaces no file until all are written in full.
llvm::Error writeFiles(ArrayRef<OutputFile> files);

} // namespace mlir::scanfold

#endif // SCANFOLD_TOOLS_SUPPORT_TOOL_H
