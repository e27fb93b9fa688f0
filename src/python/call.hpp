#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>
#include <vector>

#include "framework.hpp"
#include "geometry.hpp"
#include "recipe.hpp"

namespace warploom::python {

/// What `matmul` or `linear` was given. Each but the last may be None.
struct Arguments {
  nb::handle a;
  nb::handle b;
  nb::handle bias;
  nb::handle epilogue;
  nb::handle operands;
  nb::handle out;
  nb::handle out_dtype;
  nb::handle batch_invariant;
  nb::handle max_workspace_bytes;
  bool is_linear;
};

/// One of an epilogue's arrays, which has or broadcasts to its extent.
struct Attached : Tensor {
  Extent extent;
};

/// The arguments of a product, read and checked. It refers to its own members, so it stays where it is made.
class Call {
 public:
  /// Checks all but the outputs, and allocates nothing.
  explicit Call(const Arguments& arguments);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  /// Whether PyTorch's autograd has to record it.
  bool needs_recording() const;

  /// Checks the outputs that were given, and allocates the others.
  void settle_outputs(nb::handle out_dtype);

  /// D, or a tuple of D and the epilogue's other outputs.
  nb::object result() const;

  const Framework& framework() const { return *a.framework; }

  const Tensor a;
  const Tensor b;
  const Geometry geometry;
  const std::shared_ptr<const Recipe> recipe;  ///< Null for the plain product.
  const PlanLimits limits;
  std::vector<Attached> inputs;
  std::vector<std::pair<std::string_view, float>> scalars;
  /// Those that were not given are empty until `settle_outputs`.
  std::optional<Attached> d;
  std::vector<std::optional<Attached>> outputs;

 private:
  Tensor read_beside_a(nb::handle array, std::string_view name) const;
  void attach_operands(nb::handle bias, nb::handle operands);
  void attach_input(nb::handle value, std::string_view name, Extent extent);
  void check_given_output(const Attached& output) const;
  template <typename Visit>
  void for_each_output(Visit&& visit) const;
};

}  // namespace warploom::python
