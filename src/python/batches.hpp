#pragma once

#include <cstdint>

#include "view.hpp"
#include "warploom/matmul.hpp"

// torch.matmul's rules for vectors, batches and broadcasting, reduced to products of two matrices.

namespace warploom::python {

/// The operands of `a @ b`, or of `a @ b.T` for a linear layer's weights.
struct Factors {
  const View& a;
  const View& b;
  bool transpose_b = false;
};

/// Throws an InputError that names both operands if they do not fit each other.
Shape result_shape(const Factors& factors);

/// An axis along which the same problem repeats, with each matrix's stride in elements.
struct BatchAxis {
  int64_t size;
  int64_t a;
  int64_t b;
  int64_t d;
};

struct Batches {
  Problem problem;  ///< Its alignments hold for every batch.
  Operands first;
  ShortList<BatchAxis> axes;

  int64_t count() const;
  Operands operands(int64_t batch) const;
};

/// The fewest batches that compute `d`, which has the `result_shape`. A batch axis that only one operand
/// varies along becomes more of that operand's rows or columns, wherever the strides allow.
Batches split_into_batches(const Factors& factors, const View& d);

}  // namespace warploom::python
