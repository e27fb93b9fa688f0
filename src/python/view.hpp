#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "dlpack.hpp"
#include "per_axis.hpp"
#include "support/overlap.hpp"
#include "warploom/element.hpp"
#include "warploom/error.hpp"

namespace warploom::python {

/// An argument of the wrong type or dtype. In Python it is a TypeError too.
class InputTypeError : public InputError {
 public:
  using InputError::InputError;
};

using Axis = StridedAxis;
using Axes = PerAxis<Axis>;
using Shape = PerAxis<int64_t>;

/// Where the items of one argument lie.
struct View {
  static constexpr int host = -1;

  /// Throws if the tensor is neither in the host's memory nor in an NVIDIA GPU's.
  View(std::string_view name, const dlpack::Tensor& tensor);

  std::string_view name;  ///< The argument's, for messages.
  std::byte* data;        ///< The item whose indices are all 0.
  int gpu;                ///< Its ordinal, or `host`.
  dlpack::DataType type;
  Axes axes;
  bool read_only = false;

  Shape shape() const;
  bool empty() const;
  /// Whether it is row-major, with no gaps.
  bool is_dense() const;
  int item_bytes() const { return (type.bits * type.lanes + 7) / 8; }
  StridedMemory memory() const { return {data, item_bytes(), axes}; }
  /// From its lowest byte to its highest.
  std::span<std::byte> extent() const;
  /// Throws an InputTypeError if its dtype is none of our elements.
  Element element() const;
  /// "cpu" or "cuda:0".
  std::string device() const;
};

/// "(2, 3)", as Python prints a tuple.
std::string to_string(const Shape& shape);

/// The name that NumPy, PyTorch and JAX share: "bfloat16".
std::string dtype_name(dlpack::DataType type);

/// Throws an InputTypeError that names `argument` if arrays have no such dtype.
dlpack::DataType dtype_of(Element element, std::string_view argument);

/// The dtype of that name, if it is one of our elements; else `otherwise`.
dlpack::DataType dtype_named(std::string_view name, dlpack::DataType otherwise);

}  // namespace warploom::python
