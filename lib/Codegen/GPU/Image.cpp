// Builds the image that a GPU's driver loads, with no vendor's toolkit.

#include "lld/Common/Driver.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "scanfold/Codegen/GpuImage.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileOutputBuffer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

LLD_HAS_DRIVER(elf)

namespace mlir::scanfold {

/// A section with this prefix stays in the file, and is not loaded on the GPU.
constexpr StringLiteral kBitcodeSection = ".AMDGPU.comment.scanfold";

/// This is what the simulator runs.
static void embedBitcode(llvm::Module &module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  llvm::Constant *bytes =
      llvm::ConstantDataArray::getString(module.getContext(), bitcode, false);
  auto *global = new llvm::GlobalVariable(
      module, bytes->getType(), /*isConstant=*/true,
      llvm::GlobalValue::PrivateLinkage, bytes, "bitcode");
  global->setSection(kBitcodeSection);
}

llvm::Expected<StringRef> findBitcode(const void *codeObject) {
  // Like a driver, this learns the size from the section table at the end.
  using File = llvm::object::ELF64LEFile;
  const auto *header = static_cast<const File::Elf_Ehdr *>(codeObject);
  size_t size = header->e_shoff + size_t(header->e_shnum) * header->e_shentsize;
  llvm::Expected<File> file =
      File::create({static_cast<const char *>(codeObject), size});
  if (!file)
    return file.takeError();
  for (const File::Elf_Shdr &section : cantFail(file->sections()))
    if (cantFail(file->getSectionName(section)) == kBitcodeSection)
      return llvm::toStringRef(cantFail(file->getSectionContents(section)));
  return llvm::createStringError("the code object holds no bitcode");
}

namespace {
/// lld resets every command-line option in the process that it can see.
class HiddenOptions {
public:
  HiddenOptions() { swap(); }
  ~HiddenOptions() { swap(); }

private:
  void swap() {
    llvm::cl::SubCommand &command = llvm::cl::SubCommand::getTopLevel();
    std::swap(command.OptionsMap, named);
    std::swap(command.PositionalOpts, positional);
  }

  decltype(llvm::cl::SubCommand::OptionsMap) named;
  decltype(llvm::cl::SubCommand::PositionalOpts) positional;
};
} // namespace

/// lld works on files only.
static llvm::Expected<std::string> link(StringRef object) {
  SmallString<128> folder;
  if (std::error_code error =
          llvm::sys::fs::createUniqueDirectory("scanfold", folder))
    return llvm::createFileError("cannot make a temporary folder", error);
  llvm::scope_exit remove(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.o").str();
  std::string output = (folder + "/kernels.hsaco").str();

  auto file = llvm::FileOutputBuffer::create(input, object.size());
  if (!file)
    return llvm::createFileError(input, file.takeError());
  llvm::copy(object, (*file)->getBufferStart());
  if (llvm::Error error = (*file)->commit())
    return llvm::createFileError(input, std::move(error));

  std::string problems;
  llvm::raw_string_ostream log(problems);
  HiddenOptions hidden;
  if (lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--threads=1",
                    input.c_str(), "-o", output.c_str()},
                   log, log, {{lld::Gnu, lld::elf::link}})
          .retCode)
    return llvm::createStringError(problems);
  auto linked = llvm::MemoryBuffer::getFile(output);
  if (!linked)
    return llvm::createFileError(output, linked.getError());
  return (*linked)->getBuffer().str();
}

llvm::Expected<std::string> buildImage(Backend &backend,
                                       llvm::Module &kernels) {
  if (backend.getMachine().getTargetTriple().isNVPTX())
    return backend.emit(kernels, Backend::Output::Assembly);
  embedBitcode(kernels);
  llvm::Expected<std::string> object =
      backend.emit(kernels, Backend::Output::Object);
  return object ? link(*object) : object.takeError();
}

void embedImage(ModuleOp host, StringRef image) {
  auto global = host.lookupSymbol<LLVM::GlobalOp>(kImageName);
  if (!global)
    return;
  Builder builder(host);
  global.setGlobalType(
      LLVM::LLVMArrayType::get(builder.getI8Type(), image.size() + 1));
  global.setValueAttr(builder.getStringAttr(image.str() + '\0'));
  global.setLinkage(LLVM::Linkage::Private);
}

} // namespace mlir::scanfold
