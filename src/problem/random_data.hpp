#pragma once

#include <cstdint>

#include "problem/host_matrix.hpp"

namespace warploom {

/// 64 well-mixed bits for each `index` of the stream `seed`, in any order and on any thread (SplitMix64).
constexpr uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// A value depends on the seed and on its index, not on the layout.

/// Values of mean 0 and variance 1, close to normal.
void fill_normal(GuardedMatrix& matrix, uint64_t seed);

/// Small integers, scaled by a power of two for each row of `a` and each column of `b`. Their sums are exact
/// in f32 in any order, so a result has to equal the reference's, rounded once. The input with more of those
/// lines is sparse, so that most sums are exact even in bf16, and yet every k counts in several of them.
void fill_exact(GuardedMatrix& a, GuardedMatrix& b, uint64_t seed);

}  // namespace warploom
