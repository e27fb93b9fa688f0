#include "problem/validate.hpp"

#include <cmath>

#include "formats/element.hpp"
#include "problem/matrix.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom {
namespace {

void validate_size(char dimension, int64_t size) {
  if (size < 0) fail("{} cannot be negative, got {}", dimension, size);
  if (size > largest_size) fail<LimitError>("{} can be at most {}, got {}", dimension, largest_size, size);
}

void validate_matrix(char operand, const Matrix& matrix) {
  const MatrixFormat& format = matrix.format;
  if (static_cast<size_t>(format.element) >= element_table().size()) {
    fail("{}'s format is no Element: it has the number {}", operand, static_cast<int>(format.element));
  }
  if (bits(format.element) % 8 != 0) {
    fail<LimitError>("{} is {}, and formats narrower than a byte have no kernel", operand,
                     name(format.element));
  }
  const int size = bytes(format.element);
  if (!is_power_of_two(format.alignment) || format.alignment < size) {
    fail("{}'s alignment must be a power of two, and at least the {} bytes of one {}, got {}", operand, size,
         name(format.element), format.alignment);
  }
  // In doubles, since the integers could overflow.
  const auto reach = [size](int64_t count, int64_t stride) {
    return static_cast<double>(std::max<int64_t>(count - 1, 1)) * std::abs(static_cast<double>(stride)) *
           size;
  };
  if (reach(matrix.rows, format.row_stride) + reach(matrix.columns, format.column_stride) >
      largest_footprint_bytes) {
    fail<LimitError>("a matrix can span at most 2^48 bytes, but {} is {} x {} with strides of {} and {}",
                     operand, matrix.rows, matrix.columns, format.row_stride, format.column_stride);
  }
}

void validate_address(char operand, const Matrix& matrix, const void* address) {
  if (matrix.empty()) return;
  if (address == nullptr) fail("{}'s address is null", operand);
  if ((reinterpret_cast<uintptr_t>(address) & (matrix.format.alignment - 1)) != 0) {
    fail("the problem says that {} is aligned to {} bytes, but its address is {}", operand,
         matrix.format.alignment, address);
  }
}

}  // namespace

void validate(const Problem& problem) {
  validate_size('M', problem.m);
  validate_size('N', problem.n);
  validate_size('K', problem.k);
  validate_matrix('a', matrix_a(problem));
  validate_matrix('b', matrix_b(problem));
  validate_matrix('d', matrix_d(problem));
  if (matrix_d(problem).overlaps_itself()) {
    fail("the output overlaps itself: it is {} x {} with strides of {} and {}", problem.m, problem.n,
         problem.d.row_stride, problem.d.column_stride);
  }
}

void validate_addresses(const Problem& problem, const void* a, const void* b, const void* d) {
  validate_address('a', matrix_a(problem), a);
  validate_address('b', matrix_b(problem), b);
  validate_address('d', matrix_d(problem), d);
  if (overlap(matrix_d(problem), d, matrix_a(problem), a)) fail("the output overlaps the input a");
  if (overlap(matrix_d(problem), d, matrix_b(problem), b)) fail("the output overlaps the input b");
}

}  // namespace warploom
