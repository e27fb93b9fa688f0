#pragma once

#include <cstdint>

#include "view.hpp"

// torch.matmul's rules for vectors, batches and broadcasting.

namespace warploom::python {

/// An array as a batch of matrices. An axis that it lacks, or along which it has one item, has a stride of 0.
struct Matrices {
  /// Its last dimensions are those of rows and columns that it has, as far as it has dimensions at all.
  Matrices(const View& view, bool has_rows, bool has_columns);

  /// Axis `index` of `count` broadcast ones.
  Axis batch(size_t index, size_t count) const;

  const View* view;
  size_t batch_rank;
  Axis rows;
  Axis columns;
};

/// Which axes of the product one of an epilogue's arrays has.
struct Extent {
  bool keeps_rows = true;
  bool keeps_columns = true;
  bool is_paired = false;  ///< It has half the columns.
};

/// The product `a @ b`, or `a @ b.T` for a linear layer's weights.
class Geometry {
 public:
  /// Throws an InputError that names both operands if they do not fit each other.
  Geometry(const View& a, const View& b, bool transpose_b);

  const Matrices& a() const { return a_; }
  const Matrices& b() const { return b_; }
  const Shape& batch() const { return batch_; }

  Shape shape(Extent extent) const;
  /// For an array that has, or broadcasts to, `shape(extent)`.
  Matrices matrices(const View& view, Extent extent) const {
    return {view, has_rows_ && extent.keeps_rows, has_columns_ && extent.keeps_columns};
  }

 private:
  bool has_rows_;
  bool has_columns_;
  Matrices a_;
  Matrices b_;
  Shape batch_;
};

/// As in NumPy, but `to` may not grow.
bool broadcasts(const View& view, const Shape& to);

}  // namespace warploom::python
