#pragma once

#include <vector>

#include "problem/host_matrix.hpp"

// Which elements of a result to compare with the reference, when all would take too long.

namespace warploom {

/// Rows or columns, ascending.
using Lines = std::vector<int64_t>;

Lines lines_between(int64_t first, int64_t end);

/// The first and last few of `count` lines, where tiles are cut, and a random one of every `spacing`.
Lines sample_of_lines(int64_t count, int64_t spacing, uint64_t seed);

/// The rows in which D x differs from A (B x), for a random x, by more than the elements' errors add up to.
/// With `exact` sums that is any difference, so a row that is merely rounded is among them.
Lines rows_failing_projection(const MatrixView& a, const MatrixView& b, const MatrixView& d, bool exact,
                              uint64_t seed);

Lines rows_with_nan(const MatrixView& matrix);

}  // namespace warploom
