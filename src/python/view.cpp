#include "view.hpp"

#include <algorithm>
#include <array>

#include "support/fail.hpp"

namespace warploom::python {
namespace {

using enum dlpack::TypeCode;

struct Dtype {
  Element element;
  dlpack::DataType type;
  std::string_view name;
};

constexpr std::array<Dtype, 10> dtypes{{
    {Element::bf16, {bfloat, 16}, "bfloat16"},
    {Element::f16, {ieee_float, 16}, "float16"},
    {Element::f32, {ieee_float, 32}, "float32"},
    {Element::f64, {ieee_float, 64}, "float64"},
    {Element::f8e4m3, {float8_e4m3fn, 8}, "float8_e4m3fn"},
    {Element::f8e5m2, {float8_e5m2, 8}, "float8_e5m2"},
    {Element::f8e8m0, {float8_e8m0fnu, 8}, "float8_e8m0fnu"},
    {Element::i8, {signed_integer, 8}, "int8"},
    {Element::u8, {unsigned_integer, 8}, "uint8"},
    {Element::i32, {signed_integer, 32}, "int32"},
}};

template <typename Key>
const Dtype* find_dtype(Key Dtype::* column, Key key) {
  const auto* row = std::ranges::find(dtypes, key, column);
  return row == dtypes.end() ? nullptr : row;
}

int gpu_of(dlpack::Device device, std::string_view argument) {
  using enum dlpack::DeviceType;
  if (device.type == cuda || device.type == cuda_managed) return device.index;
  if (device.type == cpu || device.type == cuda_host) return View::host;
  fail("{} must be on the CPU or on an NVIDIA GPU, but is on DLPack device type {}", argument,
       static_cast<int>(device.type));
}

}  // namespace

View::View(std::string_view name, const dlpack::Tensor& tensor)
    : name(name),
      data(static_cast<std::byte*>(tensor.data) + tensor.byte_offset),
      gpu(gpu_of(tensor.device, name)),
      type(tensor.type) {
  if (static_cast<size_t>(tensor.rank) > most_axes) {
    fail<LimitError>("{} has {} dimensions, but at most {} are supported", name, tensor.rank, most_axes);
  }
  for (int axis = 0; axis < tensor.rank; ++axis) axes.push_back({tensor.shape[axis], 0});
  int64_t dense_stride = 1;
  for (int axis = tensor.rank - 1; axis >= 0; --axis) {
    axes[axis].stride = tensor.strides ? tensor.strides[axis] : dense_stride;
    dense_stride *= tensor.shape[axis];
  }
  if (!tensor.data && !empty()) fail("{} has shape {}, but no memory", name, to_string(shape()));
}

Shape View::shape() const {
  Shape sizes;
  for (const Axis& axis : axes) sizes.push_back(axis.size);
  return sizes;
}

bool View::empty() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.size == 0; });
}

bool View::is_dense() const {
  int64_t items = 1;
  for (size_t index = axes.size(); index-- > 0; items *= axes[index].size) {
    if (axes[index].size != 1 && axes[index].stride != items) return false;
  }
  return true;
}

std::span<std::byte> View::extent() const {
  if (empty()) return {};
  int64_t lowest = 0;
  int64_t highest = 0;
  for (const Axis& axis : axes) (axis.stride < 0 ? lowest : highest) += (axis.size - 1) * axis.stride;
  return {data + lowest * item_bytes(), data + (highest + 1) * item_bytes()};
}

Element View::element() const {
  if (const Dtype* row = find_dtype(&Dtype::type, type)) return row->element;
  fail<InputTypeError>("{} has dtype {}, which is not one of Warploom's formats", name, dtype_name(type));
}

std::string View::device() const { return gpu == host ? "cpu" : fmt::format("cuda:{}", gpu); }

std::string to_string(const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", size);
  return fmt::format("({}{})", sizes, shape.size() == 1 ? "," : "");
}

std::string dtype_name(dlpack::DataType type) {
  if (const Dtype* row = find_dtype(&Dtype::type, type)) return std::string(row->name);
  switch (type.code) {
    case signed_integer: return fmt::format("int{}", type.bits);
    case unsigned_integer: return fmt::format("uint{}", type.bits);
    case ieee_float: return fmt::format("float{}", type.bits);
    case complex: return fmt::format("complex{}", type.bits);
    case boolean: return "bool";
    default: return fmt::format("<{} bits of DLPack type {}>", type.bits, static_cast<int>(type.code));
  }
}

dlpack::DataType dtype_of(Element element, std::string_view argument) {
  if (const Dtype* row = find_dtype(&Dtype::element, element)) return row->type;
  fail<InputTypeError>("{} is {}, which no array has as its dtype", argument, warploom::name(element));
}

dlpack::DataType dtype_named(std::string_view name, dlpack::DataType otherwise) {
  const Dtype* row = find_dtype(&Dtype::name, name);
  return row ? row->type : otherwise;
}

}  // namespace warploom::python
