#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "view.hpp"
#include "warploom/matmul.hpp"

namespace warploom::python {

namespace nb = nanobind;

class Framework;

/// An array argument, whose memory stays where it is while this lives. Destroy it with the GIL held.
struct Tensor : View {
  const Framework* framework;
  nb::object array;
  nb::object capsule;  ///< None was needed if it is null.
};

/// Reads any DLPack array. Throws an InputTypeError that names `argument` if it is none.
Tensor read_tensor(nb::handle array, std::string_view argument);

/// What it takes to work with one Python type of array. All that differs between array libraries stands in an
/// adapter from `warploom._frameworks`; DLPack's exchange API and a few lines for PyTorch bypass it for
/// speed.
class Framework {
 public:
  static const Framework& of(nb::handle array, std::string_view argument);

  Tensor read(nb::handle array, std::string_view argument) const;

  /// An uninitialised row-major array of the same kind as `like`, and on the same device.
  Tensor allocate(const Tensor& like, const Shape& shape, dlpack::DataType type) const;

  /// The stream on which `tensor`, on a GPU, is ready and a result is expected.
  Stream stream(const Tensor& tensor) const;

  /// Whether the library orders its own work and its reuse of memory behind what is queued on `stream`.
  bool is_stream_ordered() const { return is_stream_ordered_; }
  bool is_torch() const { return is_torch_; }
  nb::handle adapter() const { return adapter_; }

 private:
  explicit Framework(nb::handle type, nb::object adapter);

  Tensor read_through_exchange(nb::handle array, std::string_view argument) const;
  Tensor read_through_capsule(nb::handle array, std::string_view argument) const;
  nb::object allocate_through_exchange(const Tensor& like, const Shape& shape, dlpack::DataType type) const;

  nb::object type_;
  nb::object adapter_;
  const dlpack::ExchangeApi* exchange_;
  bool is_torch_;
  bool is_stream_ordered_;
  bool is_immutable_;
};

nb::tuple to_tuple(const Shape& shape);

}  // namespace warploom::python
