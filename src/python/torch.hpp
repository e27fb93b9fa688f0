#pragma once

#include <nanobind/nanobind.h>

#include <initializer_list>

#include "framework.hpp"

// What a torch tensor holds beyond its memory, which DLPack does not show and a product must not lose.

namespace warploom::python::torch {

/// Whether autograd has to record an operation on these tensors, of which any may be null. Throws for one
/// that carries a forward-mode tangent.
bool needs_recording(std::initializer_list<const Tensor*> tensors);

/// Whether its values are the negatives of those in its memory.
bool is_lazily_negated(const Tensor& tensor);

/// Tells autograd that its values change, so that a backward pass which saved the old ones fails.
void mark_modified(const Tensor& tensor);

}  // namespace warploom::python::torch
