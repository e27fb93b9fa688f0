#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "warploom/matmul.hpp"

// Runs kernels on data of its own or of the caller's, and judges them against a float64 reference and against
// each other. Operands lie between guard bands, and the output and every gap begin as NaN.

namespace warploom {

enum class TestData : uint8_t {
  /// Close to normal. Each result has to be within the error bound of an f32 sum.
  normal,
  /// Sparse small integers times powers of two, whose sums are exact. Each result has to equal the
  /// reference's,
  /// rounded once. This catches what the bound lets pass, such as one dropped step of a long K.
  exact,
};

struct Divergence {
  /// The first element that differs: of "d" or one of the epilogue's outputs, by batch and then by row. The
  /// name is empty for a fault that has no element, such as a race or a write outside the output.
  std::string output;
  int64_t batch = 0;
  int64_t row = 0;
  int64_t column = 0;
  double found = 0;
  double expected = 0;
  std::string message;  ///< Who differs from whom, where, and by what.
};

/// Whether every element of a result is compared with the reference: up to 2^32 products. Past that a seeded
/// sample is, edges included; and every row by a random projection, or under an epilogue for unwritten
/// elements.
bool is_verified_in_full(const Problem& problem);

/// Launches `matmul` on random data, and compares its result with the reference. Inputs and scalars that
/// `given` has, in host memory, take the place of random ones.
std::optional<Divergence> verify(const Matmul& matmul, TestData data, uint64_t seed = 0,
                                 const Operands& given = {});

/// The same on the caller's matrices in host memory, which it copies to the GPU and back if `matmul` is on
/// one. They need no alignment and no workspace.
std::optional<Divergence> compute_and_verify(const Matmul& matmul, const Operands& host);

/// The seconds that one launch takes on its GPU: the median replay of a graph of launches on normal data,
/// which rotate through 200 MiB of operands so that the L2 cache does not serve them.
double time_launch(const Matmul& matmul);

enum class Verdict : uint8_t {
  /// The reference, the emulator and the GPU agree: the last two to the bit, unless the epilogue divides or
  /// has an
  /// exponential, whose instructions are approximate.
  match,
  match_on_host_only,  ///< The reference and the emulator agree, and no GPU here can run the kernel.
  divergence,
};

struct OracleOptions {
  /// What to plan for. Without it, this machine's GPU, or else an H100.
  std::optional<Device> device;
  int plan_rank = 0;  ///< Which of the planner's ranked plans to run; 0 is its choice.
  TestData data = TestData::normal;
  uint64_t seed = 0;
  PlanLimits limits;
  std::string in_place;  ///< The epilogue's input that D is written over, if any.
};

struct OracleReport {
  Verdict verdict = Verdict::divergence;
  std::optional<Divergence> divergence;
};

/// The differential oracle: runs a problem on the reference, on the emulator with its strictest checks, and
/// on the GPU if there is one.
OracleReport run_oracle(const Problem& problem, const OracleOptions& options = {});

}  // namespace warploom
