// A callable that finds the plan for its arguments without running any Python.
//
// A subclass supplies the two slow paths, which take the call's arguments:
// `_trace` returns a new plan, and `_adapt` handles a call whose arrays are not
// all plain NumPy arrays, most often by converting them and calling `_run`.

#include "Dispatcher.h"

#include "Gil.h"
#include "NumPy.h"
#include "Plan.h"
#include "Tree.h"
#include "llvm/ADT/SmallString.h"

#include <structmember.h>

namespace mlir::scanfold::python {
namespace {

/// The most plans that one function keeps. The oldest goes first.
constexpr Py_ssize_t kMaxPlans = 256;

struct Dispatcher {
  PyObject base;
  vectorcallfunc vectorcall;
  /// A dict from keys to plans.
  PyObject *plans;
  /// Whether the first argument is an array, and a plan for that array alone
  /// holds for all its sizes.
  bool isEager;
};

struct Arguments {
  size_t getCount() const {
    return positional + (names ? PyTuple_GET_SIZE(names) : 0);
  }

  PyObject *const *values;
  size_t positional;
  PyObject *names;
};

bool isArrayLike(nb::handle object) {
  static PyObject *const protocols[] = {
      PyUnicode_InternFromString("__array__"),
      PyUnicode_InternFromString("__dlpack__")};
  return llvm::any_of(protocols, [&](PyObject *name) {
    return _PyType_Lookup(Py_TYPE(object.ptr()), name);
  });
}

/// Whether an eager call has a tuple that stands for an array: any but `axis`.
bool hasTupleOfElements(const Arguments &arguments) {
  for (size_t i = 0; i < arguments.getCount(); ++i) {
    if (!PyTuple_Check(arguments.values[i]))
      continue;
    if (i < arguments.positional
            ? i != 1
            : PyUnicode_CompareWithASCIIString(
                  PyTuple_GET_ITEM(arguments.names, i - arguments.positional),
                  "axis"))
      return true;
  }
  return false;
}

/// All that a trace may depend on: the nesting of the arguments, the types and
/// shapes of the arrays, and the value of everything else.
class Key {
public:
  Key(const Arguments &arguments, bool isEager) : isEager(isEager) {
    append(arguments.positional);
    for (nb::handle value :
         llvm::ArrayRef(arguments.values, arguments.getCount()))
      add(value, 0);
    if (arguments.names)
      for (nb::handle name : nb::borrow<nb::tuple>(arguments.names))
        add(name, 0);

    bool needsSizes =
        !isEager || arrays.size() > 1 || hasTupleOfElements(arguments);
    for (nb::handle array : arrays) {
      Array view = viewArray(array);
      append(view.element);
      append(uint8_t(view.rank));
      if (needsSizes)
        append(view.sizes, view.rank * sizeof(int64_t));
    }
  }

  nb::object toPython() const {
    nb::bytes packed(bytes.data(), bytes.size());
    if (objects.empty())
      return packed;
    nb::list parts;
    parts.append(packed);
    for (nb::handle object : objects)
      parts.append(object);
    return nb::tuple(parts);
  }

  llvm::SmallVector<nb::object, 8> arrays;
  /// Whether something must be converted first.
  bool isForeign = false;

private:
  enum class Tag : uint8_t {
    Array,
    None,
    False,
    True,
    Int,
    Float,
    Text,
    Bits,
    Slice,
    Tuple,
    Container,
    Object
  };

  void append(const void *data, size_t size) {
    bytes.append(llvm::StringRef(static_cast<const char *>(data), size));
  }

  template <typename T>
  void append(T value) {
    append(&value, sizeof(value));
  }

  void appendText(Tag tag, const char *text, Py_ssize_t size) {
    append(tag);
    append(size);
    append(text, size);
  }

  void add(nb::handle value, size_t depth) {
    PyObject *object = value.ptr();
    if (PyArray_CheckExact(object) || getTensor(value)) {
      append(Tag::Array);
      arrays.push_back(nb::borrow(value));
    } else if (isContainer(value)) {
      addContainer(value, depth);
    } else if (!addCommonValue(object)) {
      addObject(value, depth);
    }
  }

  /// Floats go by their bits, which tells the zeros apart and finds NaN again.
  bool addCommonValue(PyObject *object) {
    if (object == Py_None) {
      append(Tag::None);
    } else if (PyBool_Check(object)) {
      append(object == Py_True ? Tag::True : Tag::False);
    } else if (PyFloat_CheckExact(object)) {
      append(Tag::Float);
      append(PyFloat_AS_DOUBLE(object));
    } else if (PyLong_CheckExact(object)) {
      int overflow = 0;
      int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
      if (overflow)
        return false;
      append(Tag::Int);
      append(number);
    } else if (PyUnicode_CheckExact(object) && PyUnicode_IS_ASCII(object)) {
      appendText(Tag::Text, static_cast<const char *>(PyUnicode_DATA(object)),
                 PyUnicode_GET_LENGTH(object));
    } else {
      return false;
    }
    return true;
  }

  void addContainer(nb::handle container, size_t depth) {
    if (isEager && PyList_Check(container.ptr())) {
      isForeign = true;
      return;
    }
    bool isTuple = PyTuple_CheckExact(container.ptr());
    append(isTuple ? Tag::Tuple : Tag::Container);
    if (!isTuple)
      objects.push_back(nb::borrow(container.type()));
    nb::tuple children = getChildren(container, depth);
    append(children.size());
    for (nb::handle child : children)
      add(child, depth + 1);
  }

  void addObject(nb::handle value, size_t depth) {
    PyObject *object = value.ptr();
    objects.push_back(nb::borrow(value.type()));
    if (PyComplex_CheckExact(object)) {
      append(Tag::Bits);
      append(PyComplex_AsCComplex(object));
    } else if (PyArray_IsScalar(object, Inexact) ||
               (PyArray_IsScalar(object, Generic) &&
                !PyArray_IsScalar(object, Number))) {
      nb::object array = take(PyArray_FromScalar(object, nullptr));
      auto *scalar = (PyArrayObject *)array.ptr();
      appendText(Tag::Bits, PyArray_BYTES(scalar), PyArray_NBYTES(scalar));
    } else if (PySlice_Check(object)) {
      append(Tag::Slice);
      for (const char *part : {"start", "stop", "step"})
        add(value.attr(part), depth + 1);
    } else {
      isForeign |= !PyArray_IsScalar(object, Generic) && isArrayLike(value);
      append(Tag::Object);
      objects.push_back(nb::borrow(value));
    }
  }

  bool isEager;
  llvm::SmallString<128> bytes;
  /// Values that Python hashes and compares.
  llvm::SmallVector<nb::object, 4> objects;
};

nb::object callMethod(PyObject *self, const char *name,
                      const Arguments &arguments) {
  return take(callPython(nb::getattr(self, name).ptr(), arguments.values,
                         arguments.positional, arguments.names));
}

nb::object getPlan(Dispatcher *self, const Key &key,
                   const Arguments &arguments) {
  nb::object packed = key.toPython();
  if (PyObject *plan = PyDict_GetItemWithError(self->plans, packed.ptr()))
    return nb::borrow(plan);
  if (PyErr_Occurred()) {
    nb::python_error cause;
    nb::raise_from(cause, PyExc_TypeError,
                   "an argument that is not an array must be hashable: %s",
                   nb::str(cause.value()).c_str());
  }

  nb::object plan = callMethod(&self->base, "_trace", arguments);
  if (!nb::isinstance<Plan>(plan))
    raise(PyExc_TypeError, "_trace must return a Plan");
  auto plans = nb::borrow<nb::dict>(self->plans);
  if (PyDict_GET_SIZE(self->plans) >= kMaxPlans)
    nb::del(plans[nb::borrow((*plans.begin()).first)]);
  plans[packed] = plan;
  return plan;
}

nb::object dispatch(Dispatcher *self, const Arguments &arguments,
                    bool mayAdapt) {
  if (mayAdapt && self->isEager &&
      !(arguments.positional && PyArray_CheckExact(arguments.values[0])))
    return callMethod(&self->base, "_adapt", arguments);

  Key key(arguments, self->isEager);
  if (key.isForeign && mayAdapt)
    return callMethod(&self->base, "_adapt", arguments);
  if (key.isForeign)
    raise(PyExc_TypeError, "a list or an array stands where it has no meaning");
  nb::object plan = getPlan(self, key, arguments);
  return nb::inst_ptr<Plan>(plan)->run(key.arrays);
}

/// nanobind's own functions cannot be a type's vectorcall.
template <bool mayAdapt>
PyObject *call(PyObject *self, PyObject *const *values, size_t count,
               PyObject *names) noexcept {
  try {
    Arguments arguments{values, size_t(PyVectorcall_NARGS(count)), names};
    return dispatch((Dispatcher *)self, arguments, mayAdapt).release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

PyObject *create(PyTypeObject *type, PyObject *, PyObject *) {
  // Before Python 3.12, a subclass does not inherit this.
  if (type->tp_call == PyVectorcall_Call)
    type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
  nb::object object = nb::steal(type->tp_alloc(type, 0));
  if (!object.is_valid())
    return nullptr;
  auto *self = (Dispatcher *)object.ptr();
  self->vectorcall = call<true>;
  self->plans = PyDict_New();
  return self->plans ? object.release().ptr() : nullptr;
}

int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(((Dispatcher *)self)->plans);
  return 0;
}

void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  Py_XDECREF(((Dispatcher *)self)->plans);
  type->tp_free(self);
  Py_DECREF(type);
}

} // namespace

void bindDispatcher(nb::module_ &module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(Dispatcher, vectorcall),
       READONLY},
      {"_plans", T_OBJECT, offsetof(Dispatcher, plans), READONLY},
      {"_is_eager", T_BOOL, offsetof(Dispatcher, isEager)},
      {}};
  static PyMethodDef methods[] = {
      {"_run", (PyCFunction)(void *)call<false>, METH_FASTCALL | METH_KEYWORDS},
      {}};
  static PyType_Slot slots[] = {{Py_tp_new, (void *)create},
                                {Py_tp_dealloc, (void *)destroy},
                                {Py_tp_traverse, (void *)traverse},
                                {Py_tp_call, (void *)PyVectorcall_Call},
                                {Py_tp_members, members},
                                {Py_tp_methods, methods},
                                {}};
  static PyType_Spec spec = {
      "scanfold._native.Dispatcher", sizeof(Dispatcher), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
          Py_TPFLAGS_HAVE_VECTORCALL,
      slots};
  module.attr("Dispatcher") = take(PyType_FromSpec(&spec));
}

} // namespace mlir::scanfold::python
