// Syntax and verifiers of the kernel level.

#include "scanfold/Dialect/KernelOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

// The inputs and the identity have the types of the results.
static ParseResult parseStateTypes(OpAsmParser &, ArrayRef<Type> results,
                                   SmallVectorImpl<Type> &inputs,
                                   SmallVectorImpl<Type> &identity) {
  llvm::append_range(inputs, results);
  llvm::append_range(identity, results);
  return success();
}
static void printStateTypes(OpAsmPrinter &, Operation *, TypeRange, TypeRange,
                            TypeRange) {}

#define GET_ATTRDEF_CLASSES
#include "scanfold/Dialect/KernelAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "scanfold/Dialect/KernelOps.cpp.inc"

namespace mlir::scanfold {

void ScanfoldDialect::registerKernelLevel() {
  addOperations<
#define GET_OP_LIST
#include "scanfold/Dialect/KernelOps.cpp.inc"
      >();
  addAttributes< // NOLINT(clang-analyzer-core.StackAddressEscape)
#define GET_ATTRDEF_LIST
#include "scanfold/Dialect/KernelAttrs.cpp.inc"
      >();
}

static bool areDistinctAxes(ArrayRef<int64_t> axes, int64_t rank) {
  llvm::SmallBitVector seen(rank);
  for (int64_t axis : axes) {
    if (axis < 0 || axis >= rank || seen[axis])
      return false;
    seen.set(axis);
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

static constexpr StringRef kStrideNames[] = {"unit", "reversed", "zero",
                                             "packed", "any"};

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Layout axes;
  auto parseAxis = [&]() -> ParseResult {
    AxisLayout &axis = axes.emplace_back();
    StringRef name;
    if (parser.parseInteger(axis.axis) || parser.parseColon())
      return failure();
    if (parser.parseOptionalKeyword(&name, kStrideNames))
      return parser.emitError(loc, "expected a class of stride: ")
             << ArrayRef(kStrideNames);
    axis.stride = Stride(llvm::find(kStrideNames, name) - kStrideNames);
    if (succeeded(parser.parseOptionalKeyword("within")))
      return parser.parseInteger(axis.bound);
    if (parser.parseOptionalKeyword("x"))
      return success();
    return parser.parseInteger(axis.size);
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseAxis))
    return {};
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(), axes);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getAxes(), printer, [&](AxisLayout axis) {
    printer << unsigned(axis.axis) << ": " << kStrideNames[int(axis.stride)];
    if (axis.bound)
      printer << " within " << unsigned(axis.bound);
    if (axis.size)
      printer << " x " << unsigned(axis.size);
  });
  printer << '>';
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<AxisLayout> axes) {
  auto order = llvm::map_to_vector(
      axes, [](AxisLayout axis) -> int64_t { return axis.axis; });
  if (!areDistinctAxes(order, order.size()))
    return emitError() << "a layout must list each axis once";
  if (!axes.empty() && axes.back().stride == Stride::Packed)
    return emitError() << "the innermost axis cannot be packed";
  return success();
}

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   int64_t vectorLoop, int64_t lanes,
                                   int64_t unrolled, int64_t burst,
                                   int64_t panel, int64_t rowLanes,
                                   bool staged) {
  if (staged && (unrolled > 1 || panel > 1))
    return emitError() << "a staged kernel has no unrolled loop and no panel";
  for (int64_t count : {lanes, rowLanes})
    if (!llvm::isPowerOf2_64(count) || count > 128)
      return emitError() << "lanes must be a power of two, at most 128";
  if (!llvm::isPowerOf2_64(burst) || burst > 64)
    return emitError() << "burst must be a power of two, at most 64";
  if (vectorLoop < 0 || unrolled < 1 || panel < 1 || panel > 4096)
    return emitError() << "vector_loop, unrolled or panel is out of range";
  return success();
}

static LogicalResult verifyBoundaryAttribute(Operation *op, Type type,
                                             NamedAttribute attribute) {
  if (attribute.getName() != kLayoutAttrName)
    return op->emitError("unknown attribute ") << attribute.getName();
  auto layout = dyn_cast<LayoutAttr>(attribute.getValue());
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!layout || !tensor || tensor.getRank() != std::ssize(layout.getAxes()))
    return op->emitError() << attribute.getValue() << " is not a layout for "
                           << type;
  return success();
}

LogicalResult ScanfoldDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                        unsigned index,
                                                        NamedAttribute attr) {
  return verifyBoundaryAttribute(
      op, cast<FunctionOpInterface>(op).getArgumentTypes()[index], attr);
}

LogicalResult ScanfoldDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attr) {
  return verifyBoundaryAttribute(
      op, cast<FunctionOpInterface>(op).getResultTypes()[index], attr);
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Value KernelOp::getInputOrResult(unsigned index) {
  unsigned numInputs = getInputs().size();
  return index < numInputs ? getInputs()[index] : getResult(index - numInputs);
}

bool KernelOp::isPerElement(unsigned index) {
  return llvm::any_of(getSwept(), [&](int64_t axis) {
    return getMap(index).isFunctionOfDim(axis);
  });
}

bool selectsAxes(AffineMap map) {
  return map.dropZeroResults().isProjectedPermutation();
}

static int64_t getRankOf(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  return tensor ? tensor.getRank() : 0;
}

static LogicalResult verifyPlan(KernelOp kernel) {
  std::optional<ArrayAttr> loops = kernel.getLoops();
  std::optional<ArrayAttr> layouts = kernel.getLayouts();
  if (!loops && !layouts && !kernel.getSchedule())
    return success();
  if (!loops || !layouts || layouts->size() != kernel.getMaps().size())
    return kernel.emitOpError("needs loops, and a layout for each map");
  for (auto [index, layout] :
       llvm::enumerate(layouts->getAsRange<LayoutAttr>()))
    if (std::ssize(layout.getAxes()) !=
        getRankOf(kernel.getInputOrResult(index)))
      return kernel.emitOpError("layout ") << index << " has the wrong rank";

  SmallVector<int64_t> axes;
  for (auto loop : loops->getAsRange<DenseI64ArrayAttr>())
    llvm::append_range(axes, loop.asArrayRef());
  if (!areDistinctAxes(axes, kernel.getNumAxes()))
    return kernel.emitOpError("loops must list distinct axes");

  ScheduleAttr schedule = kernel.getScheduleAttr();
  int64_t vectorLoops =
      std::ssize(*loops) - (schedule && schedule.getUnrolled() > 1);
  if (schedule && schedule.getVectorLoop() >= vectorLoops)
    return kernel.emitOpError("has no loop for the schedule's vector_loop");
  return success();
}

LogicalResult KernelOp::verify() {
  if (!areDistinctAxes(getSwept(), getNumAxes()))
    return emitOpError("swept must list distinct axes");
  if (getMaps().size() != getInputs().size() + getNumResults())
    return emitOpError("needs a map for each input and result");
  for (unsigned index : llvm::seq<unsigned>(getMaps().size())) {
    AffineMap map = getMap(index);
    if (map.getNumDims() != getNumAxes() ||
        map.getNumResults() != getRankOf(getInputOrResult(index)) ||
        !selectsAxes(map))
      return emitOpError("map ")
             << index << " must give each axis of its operand an axis or 0";
  }
  return verifyPlan(*this);
}

static LogicalResult verifySignature(Operation *op, Region &region,
                                     TypeRange arguments, TypeRange results) {
  auto yield = dyn_cast<YieldOp>(region.front().back());
  if (TypeRange(region.getArguments()) != arguments || !yield ||
      TypeRange(yield.getValues()) != results)
    return op->emitOpError("region must take (")
           << arguments << ") and yield (" << results << ")";
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  auto elementTypes = [](ValueRange values) {
    return llvm::map_to_vector(
        values, [](Value value) { return getElementTypeOrSelf(value); });
  };
  return verifySignature(*this, getBody(), elementTypes(getInputs()),
                         elementTypes(getResults()));
}

static LogicalResult verifyCombiners(Operation *op) {
  SmallVector<Type> twoStates(op->getResultTypes());
  llvm::append_range(twoStates, op->getResultTypes());
  if (TypeRange(op->getOperands()) != TypeRange(twoStates))
    return op->emitOpError("inputs and identity must have the results' types");
  for (Region &region : op->getRegions())
    if (!region.empty() &&
        failed(verifySignature(op, region, twoStates, op->getResultTypes())))
      return failure();
  return success();
}

LogicalResult FoldOp::verifyRegions() { return verifyCombiners(*this); }
LogicalResult PrefixOp::verifyRegions() { return verifyCombiners(*this); }

LogicalResult IndexOp::verify() {
  if (!areDistinctAxes(getAxes(),
                       cast<KernelOp>((*this)->getParentOp()).getNumAxes()))
    return emitOpError("must list distinct axes of its kernel");
  return success();
}

} // namespace mlir::scanfold
