#include "kernel_arguments.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>

#include "support/fail.hpp"

namespace warploom::python {
namespace {

/// Host allocators promise no more, so only an offset below this can be the doing of a view.
constexpr uintptr_t host_alignment = 16;

int64_t integer_bits(nb::handle value, const std::string& name) {
  int64_t as_signed = 0;
  if (nb::try_cast(value, as_signed)) return as_signed;
  fail("{} is {}, which does not fit in a signed 64-bit integer: pass a numpy.uint64", name,
       nb::str(value).c_str());
}

/// `typed` is what `warploom._emulate.typed_bytes` gives: "i", "f" or "" for anything else, and the bytes.
Argument from_typed_bytes(const nb::tuple& typed) {
  const auto kind = nb::cast<std::string>(typed[0]);
  const nb::bytes bytes(typed[1]);
  const auto* first = static_cast<const std::byte*>(bytes.data());
  if (kind.empty() || bytes.size() > sizeof(Scalar::bits)) return std::vector(first, first + bytes.size());
  Scalar scalar{kind == "f" ? Scalar::Kind::floating : Scalar::Kind::integer, static_cast<int>(bytes.size())};
  std::memcpy(&scalar.bits, first, bytes.size());
  return scalar;
}

/// TMA only moves an element, so any of the right size serves for a dtype that is none of ours.
Element element_to_move(const Tensor& tensor) {
  switch (tensor.item_bytes()) {
    case 1: return Element::u8;
    case 2: return tensor.type == dtype_of(Element::bf16, "") ? Element::bf16 : Element::f16;
    case 4: return tensor.type == dtype_of(Element::f32, "") ? Element::f32 : Element::i32;
    case 8: return Element::f64;
    default:
      fail<InputTypeError>("{} has dtype {}, which TMA cannot move", tensor.name, dtype_name(tensor.type));
  }
}

}  // namespace

KernelArguments::KernelArguments(const nb::tuple& arguments, const nb::dict& variables, HostLaunch& launch)
    : python_(nb::module_::import_("warploom._emulate")) {
  convert_all(arguments, "args", launch.arguments);
  launch.buffers = place_in_buffers();
  for (const auto& [key, array] : variables) {
    const std::string name = nb::str(key).c_str();
    const Tensor& tensor =
        variables_.emplace_back(read_host_tensor(array, fmt::format("variables['{}']", name)));
    if (tensor.read_only) fail("{} is read-only, but receives the variable's last value", tensor.name);
    if (!tensor.is_dense()) fail("{} must be contiguous", tensor.name);
    launch.variables.push_back({.name = name, .bytes = tensor.extent(), .set = true});
  }
}

Tensor KernelArguments::read_host_tensor(nb::handle array, const std::string& name) {
  Tensor tensor = read_tensor(array, names_.emplace_back(name));
  if (tensor.gpu != View::host) fail("{} is on {}, but the emulator runs on the CPU", name, tensor.device());
  return tensor;
}

void KernelArguments::convert_all(const nb::tuple& values, const std::string& name,
                                  std::vector<Argument>& arguments) {
  // Sized first, so that the pointers inside stay where they are.
  arguments.resize(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    convert(values[index], fmt::format("{}[{}]", name, index), arguments[index]);
  }
}

void KernelArguments::convert(nb::handle value, const std::string& name, Argument& argument) {
  // Typed scalars come first, since NumPy's speak DLPack too.
  if (const nb::object typed = python_.attr("typed_bytes")(value); !typed.is_none()) {
    argument = from_typed_bytes(nb::tuple(typed));
  } else if (nb::hasattr(value, "__dlpack__")) {
    pointed_at_.push_back({read_host_tensor(value, name), &argument.emplace<Pointer>()});
  } else if (nb::isinstance(value, python_.attr("TensorMap"))) {
    convert_tensor_map(value, name, argument.emplace<TensorMapArgument>());
  } else if (nb::isinstance<nb::tuple>(value)) {
    convert_all(nb::borrow<nb::tuple>(value), name, argument.emplace<Struct>().members);
  } else if (value.is_none()) {
    argument = Scalar{.kind = Scalar::Kind::integer, .bytes = 8};
  } else if (PyLong_Check(value.ptr())) {
    argument = integer_bits(nb::int_(value.attr("real")), name);
  } else if (PyFloat_Check(value.ptr())) {
    argument = nb::cast<double>(value);
  } else {
    fail<InputTypeError>(
        "{} must be an array, a number, a TensorMap, a tuple of those, bytes or None, not {}", name,
        nb::inst_name(value).c_str());
  }
}

void KernelArguments::convert_tensor_map(nb::handle value, const std::string& name,
                                         TensorMapArgument& argument) {
  const Tensor tensor = read_host_tensor(nb::getattr(value, "array"), name);
  const auto box = nb::cast<std::vector<uint32_t>>(value.attr("box"));
  const Axes& axes = tensor.axes;
  if (box.size() != axes.size() || box.empty()) {
    fail("{} needs a box with one size for each of its array's {} dimensions, but has {}", name, axes.size(),
         box.size());
  }
  const Axis& innermost = axes[axes.size() - 1];
  if ((innermost.stride != 1 && innermost.size != 1) ||
      std::ranges::any_of(axes, [](Axis each) { return each.stride < 0; })) {
    fail("{} needs an array whose last dimension is contiguous, and that has no negative stride", name);
  }
  TensorMap& map = argument.map;
  map.element = element_to_move(tensor);
  map.box.assign(box.rbegin(), box.rend());
  map.swizzle_bytes = nb::cast<int>(value.attr("swizzle"));
  for (size_t index = axes.size(); index-- > 0;) {
    if (!map.dims.empty()) map.strides.push_back(axes[index].stride * tensor.item_bytes());
    map.dims.push_back(axes[index].size);
  }
  pointed_at_.push_back({tensor, &argument.base});
}

std::vector<HostBuffer> KernelArguments::place_in_buffers() {
  // Views whose extents meet become one buffer, or a race through two pointers to one array would go unseen.
  std::ranges::stable_sort(pointed_at_, {}, [](const Placed& each) { return each.tensor.extent().data(); });
  std::vector<HostBuffer> buffers;
  for (const auto& [tensor, pointer] : pointed_at_) {
    const std::span<std::byte> extent = tensor.extent();
    if (buffers.empty() || extent.data() >= std::to_address(buffers.back().bytes.end())) {
      buffers.push_back({.name = std::string(tensor.name),
                         .bytes = extent,
                         .misalignment = static_cast<uint8_t>(reinterpret_cast<uintptr_t>(extent.data()) %
                                                              host_alignment)});
    }
    HostBuffer& buffer = buffers.back();
    buffer.bytes = {buffer.bytes.data(),
                    std::max(std::to_address(buffer.bytes.end()), std::to_address(extent.end()))};
    buffer.read_only |= tensor.read_only;
    *pointer = {.buffer = buffers.size() - 1,
                .offset = extent.empty() ? 0 : tensor.data - buffer.bytes.data()};
  }
  return buffers;
}

}  // namespace warploom::python
