#pragma once

#include <nanobind/nanobind.h>

#include "framework.hpp"

// The parts of a call with torch tensors that DLPack does not cover, and that are too hot for the adapter.

namespace warploom::python::torch {

/// Whether that is the host or PyTorch's current GPU.
bool can_allocate_directly(int gpu);

/// A row-major tensor from PyTorch's allocator, without the cost of its dispatcher. The exchange API's
/// allocator would not do: its tensors only wrap their memory, so `record_stream` on them silently does
/// nothing.
nb::object allocate_directly(const Shape& shape, dlpack::DataType type, int gpu);

/// Throws while a tracer records PyTorch's operations.
void refuse_tracing();

/// Whether autograd has to record an operation on some tensors.
class GradientNeeds {
 public:
  GradientNeeds();

  /// Throws if it carries a forward-mode tangent.
  void add(const Tensor& tensor);
  bool must_be_recorded() const { return must_be_recorded_; }

 private:
  bool may_have_tangents_;
  bool is_grad_enabled_;
  bool must_be_recorded_ = false;
};

/// Whether its values are the negatives of those in its memory.
bool is_lazily_negated(const Tensor& tensor);

/// Tells autograd that its values change, so that a backward pass which saved the old ones fails.
void mark_modified(const Tensor& tensor);

}  // namespace warploom::python::torch
