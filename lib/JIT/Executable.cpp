// Links objects with ORC, each in a library of its own so that it can be freed.

#include "Executable.h"

#include "Locks.h"
#include "scanfold/JIT/Error.h"
#include "scanfold/Runtime/Gpu.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

#include <gnu/lib-names.h>

namespace orc = llvm::orc;

namespace mlir::scanfold {

// Guarded by Lock::Linker. Never destroyed, as code may run until the very end.
static orc::LLJIT *linker = nullptr;
static int64_t numLoaded = 0, numEverLoaded = 0;

static llvm::Expected<std::unique_ptr<orc::LLJIT>> createLinker() {
  llvm::InitializeNativeTarget();
  auto jit =
      orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create();
  if (!jit)
    return jit.takeError();
  // Code may call libm, and through it libc, whatever the host has loaded.
  auto libm = orc::DynamicLibrarySearchGenerator::Load(LIBM_SO, '\0');
  if (!libm)
    return libm.takeError();
  (*jit)->getMainJITDylib().addGenerator(std::move(*libm));
  return jit;
}

static void unload(orc::JITDylib &library) {
  orc::ExecutionSession &session = linker->getExecutionSession();
  llvm::consumeError(session.removeJITDylib(library));
  session.getSymbolStringPool()->clearDeadEntries();
}

static llvm::Expected<orc::ExecutorAddr>
link(orc::JITDylib &library, llvm::StringRef object, llvm::StringRef symbol) {
  library.addToLinkOrder(linker->getMainJITDylib());
  if (llvm::Error error = linker->addObjectFile(
          library, llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return linker->lookup(library, symbol);
}

llvm::Expected<std::shared_ptr<Executable>>
Executable::load(llvm::StringRef object, llvm::StringRef symbol) {
  auto lock = acquire(Lock::Linker);
  if (!linker) {
    auto created = createLinker();
    if (!created)
      return created.takeError();
    linker = created->release();
  }
  orc::JITDylib &library = linker->getExecutionSession().createBareJITDylib(
      std::to_string(++numEverLoaded));
  llvm::Expected<orc::ExecutorAddr> address = link(library, object, symbol);
  if (!address) {
    // The error refers to the library, so it must go first.
    std::string message = toString(address.takeError());
    unload(library);
    return makeError(ErrorKind::Compile, "cannot load the code: " + message);
  }
  ++numLoaded;
  return std::make_shared<Executable>(library, address->toPtr<sfrt::Entry>());
}

Executable::~Executable() {
  sfrt::Gpu::forget(entry);
  auto lock = acquire(Lock::Linker);
  --numLoaded;
  if (!isExiting())
    unload(library);
}

int64_t Executable::count() {
  auto lock = acquire(Lock::Linker);
  return numLoaded;
}

} // namespace mlir::scanfold
