#pragma once

#include "warploom/problem.hpp"

namespace warploom {

/// Sizes reach the kernels as 32-bit integers.
inline constexpr int64_t largest_size = (int64_t{1} << 31) - 1;
inline constexpr int64_t largest_footprint_bytes = int64_t{1} << 48;

/// Throws an InputError unless the problem has a meaning, and a LimitError if it is past the limits above.
/// Strides may be negative, and an input's may be zero. Whether a kernel exists is for the planner to say.
void validate(const Problem& problem);

/// Throws an InputError unless these addresses can hold a valid problem's matrices.
void validate_addresses(const Problem& problem, const void* a, const void* b, const void* d);

}  // namespace warploom
