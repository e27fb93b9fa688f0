#include "framework.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <string>
#include <unordered_map>
#include <utility>

#include "support/fail.hpp"
#include "torch.hpp"

namespace warploom::python {
namespace {

const dlpack::ExchangeApi* find_exchange_api(nb::handle type) {
  constexpr const char* capsule_name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), capsule_name)) return nullptr;
  const auto* api =
      static_cast<const dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  while (api && api->version.major != dlpack::major_version) api = api->older;
  return api;
}

Tensor from_managed(const dlpack::ManagedTensor& managed, std::string_view argument) {
  if (managed.version.major != dlpack::major_version) {
    fail<LimitError>("{} is in DLPack version {}, but Warploom reads version {}", argument,
                     managed.version.major, dlpack::major_version);
  }
  Tensor tensor{View(argument, managed.tensor)};
  // What is written to a copy never reaches the caller.
  tensor.read_only =
      (managed.flags & (dlpack::ManagedTensor::read_only | dlpack::ManagedTensor::copied)) != 0;
  return tensor;
}

void release_managed(void* pointer) noexcept {
  auto* managed = static_cast<dlpack::ManagedTensor*>(pointer);
  if (managed->deleter) managed->deleter(managed);
}

}  // namespace

Framework::Framework(nb::handle type, nb::object adapter)
    : type_(nb::borrow(type)),
      adapter_(std::move(adapter)),
      exchange_(find_exchange_api(type)),
      is_torch_(nb::cast<std::string_view>(adapter_.attr("name")) == "PyTorch"),
      is_stream_ordered_(nb::cast<bool>(adapter_.attr("is_stream_ordered"))),
      is_immutable_(nb::cast<bool>(adapter_.attr("is_immutable"))) {}

const Framework& Framework::of(nb::handle array, std::string_view argument) {
  // Guarded by the GIL, and never destroyed, because the interpreter is gone by then.
  static auto& known = *new std::unordered_map<PyObject*, Framework>;
  static const Framework* latest = nullptr;
  const nb::handle type = array.type();
  if (latest && latest->type_.is(type)) return *latest;
  if (const auto found = known.find(type.ptr()); found != known.end()) return *(latest = &found->second);
  nb::object adapter = nb::module_::import_("warploom._frameworks").attr("adapter_for")(array, argument);
  return known.emplace(type.ptr(), Framework(type, std::move(adapter))).first->second;
}

Tensor read_tensor(nb::handle array, std::string_view argument) {
  return Framework::of(array, argument).read(array, argument);
}

Tensor Framework::read(nb::handle array, std::string_view argument) const {
  try {
    Tensor tensor =
        exchange_ ? read_through_exchange(array, argument) : read_through_capsule(array, argument);
    tensor.framework = this;
    tensor.array = nb::borrow(array);
    tensor.read_only |= is_immutable_;
    return tensor;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    // PyTorch appends a stack trace of its own C++.
    const std::string cause = nb::str(error.value()).c_str();
    fail<InputTypeError>("{} cannot be read as a dense array: {}", argument,
                         cause.substr(0, cause.find('\n')));
  }
}

Tensor Framework::read_through_exchange(nb::handle array, std::string_view argument) const {
  // Borrowing is faster, but does not tell whether the array is read-only. A torch tensor never is.
  if (is_torch_ && exchange_->borrow) {
    dlpack::Tensor borrowed;
    if (exchange_->borrow(array.ptr(), &borrowed) != 0) throw nb::python_error();
    return {View(argument, borrowed)};
  }
  dlpack::ManagedTensor* managed = nullptr;
  if (exchange_->share(array.ptr(), &managed) != 0) throw nb::python_error();
  nb::capsule owner(managed, release_managed);
  Tensor tensor = from_managed(*managed, argument);
  tensor.capsule = std::move(owner);
  return tensor;
}

Tensor Framework::read_through_capsule(nb::handle array, std::string_view argument) const {
  const nb::tuple exported(adapter_.attr("export")(array));
  // The capsule stays unconsumed, so it frees the tensor itself.
  auto capsule = nb::cast<nb::capsule>(exported[0]);
  Tensor tensor =
      PyCapsule_IsValid(capsule.ptr(), "dltensor")
          ? Tensor{View(argument, *static_cast<const dlpack::Tensor*>(capsule.data()))}
          : from_managed(*static_cast<dlpack::ManagedTensor*>(capsule.data("dltensor_versioned")), argument);
  tensor.type = dtype_named(nb::cast<std::string_view>(exported[1]), tensor.type);
  tensor.capsule = std::move(capsule);
  return tensor;
}

Tensor Framework::allocate(const Tensor& like, const Shape& shape, dlpack::DataType type) const {
  nb::object array;
  if (is_torch_ && torch::can_allocate_directly(like.gpu)) {
    array = torch::allocate_directly(shape, type, like.gpu);
  } else if (exchange_ && !is_stream_ordered_ && !is_immutable_) {
    array = allocate_through_exchange(like, shape, type);
  } else {
    array = adapter_.attr("empty")(like.array, to_tuple(shape), dtype_name(type), like.gpu != View::host);
  }
  Tensor tensor = read_tensor(array, "the result");
  if (tensor.gpu != like.gpu || tensor.type != type || tensor.shape() != shape) {
    fail<InputTypeError>("the library of {} gave a {} {} array on {} when asked for a {} {} one on {}",
                         like.name, to_string(tensor.shape()), dtype_name(tensor.type), tensor.device(),
                         to_string(shape), dtype_name(type), like.device());
  }
  return tensor;
}

nb::object Framework::allocate_through_exchange(const Tensor& like, const Shape& shape,
                                                dlpack::DataType type) const {
  dlpack::Tensor prototype{.device = like.gpu == View::host
                                         ? dlpack::Device{dlpack::DeviceType::cpu, 0}
                                         : dlpack::Device{dlpack::DeviceType::cuda, like.gpu},
                           .rank = static_cast<int32_t>(shape.size()),
                           .type = type,
                           .shape = shape.begin()};
  dlpack::ManagedTensor* managed = nullptr;
  std::string cause;
  const auto report = [](void* context, const char* /*kind*/, const char* message) {
    *static_cast<std::string*>(context) = message;
  };
  if (exchange_->allocate(&prototype, &managed, &cause, report) != 0) {
    fail<EnvironmentError>("cannot allocate a {} array on {}: {}", to_string(shape), like.device(), cause);
  }
  void* array = nullptr;
  if (exchange_->wrap(managed, &array) != 0) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(array));
}

Stream Framework::stream(const Tensor& tensor) const {
  if (!exchange_) return PyLong_AsVoidPtr(nb::int_(adapter_.attr("stream")(tensor.array)).ptr());
  Stream current = nullptr;
  if (exchange_->current_stream(dlpack::DeviceType::cuda, tensor.gpu, &current) != 0)
    throw nb::python_error();
  return current;
}

nb::tuple to_tuple(const Shape& shape) {
  auto sizes = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  if (!sizes.is_valid()) throw nb::python_error();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SetItem(sizes.ptr(), static_cast<Py_ssize_t>(axis), nb::int_(shape[axis]).release().ptr());
  }
  return sizes;
}

}  // namespace warploom::python
