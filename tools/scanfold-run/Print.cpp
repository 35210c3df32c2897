// Floats are printed with the fewest digits that read back the same.

#include "Print.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <charconv>
#include <cmath>
#include <cstring>

using llvm::APFloat;
using llvm::raw_ostream;

namespace mlir::scanfold {

template <typename T>
static T load(const char *data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

template <typename T>
static std::string format(T value) {
  if (std::isnan(value))
    return "nan";
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

static std::string formatNarrow(const llvm::fltSemantics &semantics,
                                const char *data) {
  return format(APFloat(semantics, llvm::APInt(16, load<uint16_t>(data)))
                    .convertToFloat());
}

template <typename T>
static std::string formatComplex(const char *data) {
  std::string imaginary = format(load<T>(data + sizeof(T)));
  return format(load<T>(data)) + (imaginary[0] == '-' ? "" : "+") + imaginary +
         "j";
}

static std::string formatElement(ElementType element, const char *data) {
  uint64_t bits = 0;
  std::memcpy(&bits, data, std::min<size_t>(getBytes(element), sizeof bits));
  switch (element) {
  case ElementType::Bool:
    return bits ? "true" : "false";
  case ElementType::Int8:
  case ElementType::Int16:
  case ElementType::Int32:
  case ElementType::Int64:
    return std::to_string(llvm::SignExtend64(bits, 8 * getBytes(element)));
  case ElementType::Float16:
    return formatNarrow(APFloat::IEEEhalf(), data);
  case ElementType::BFloat16:
    return formatNarrow(APFloat::BFloat(), data);
  case ElementType::Float32:
    return format(load<float>(data));
  case ElementType::Float64:
    return format(load<double>(data));
  case ElementType::Complex64:
    return formatComplex<float>(data);
  case ElementType::Complex128:
    return formatComplex<double>(data);
  default:
    return std::to_string(bits);
  }
}

static void printFrom(const Array &array, const char *data, int axis,
                      raw_ostream &stream) {
  if (axis == array.rank) {
    stream << formatElement(array.element, data);
    return;
  }
  stream << '[';
  for (int64_t index : llvm::seq(array.sizes[axis])) {
    if (index > 0)
      axis == array.rank - 1 ? stream << ", "
                             : (stream << ",\n").indent(axis + 1);
    printFrom(array, data + index * array.strides[axis], axis + 1, stream);
  }
  stream << ']';
}

void printArray(const Array &array, raw_ostream &stream) {
  llvm::ArrayRef<int64_t> sizes(array.sizes, array.rank);
  stream << getName(array.element) << '[';
  llvm::interleaveComma(sizes, stream);
  stream << "]\n";
  if (llvm::is_contained(sizes, 0))
    stream << "[]";
  else
    printFrom(array, static_cast<const char *>(array.data), 0, stream);
  stream << '\n';
}

} // namespace mlir::scanfold
