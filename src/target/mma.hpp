#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "target/arch.hpp"
#include "target/layout.hpp"
#include "warploom/element.hpp"

namespace warploom {

enum class MmaFamily : uint8_t {
  warp,       ///< mma.sync
  warpgroup,  ///< wgmma.mma_async
};

struct MmaShape {
  int m = 0;
  int n = 0;
  int k = 0;

  bool operator==(const MmaShape&) const = default;
};

/// "m16n8k16".
std::string name(MmaShape shape);

/// The registers that each of `threads` needs for its share of a matrix: of 32 bits, or of 64 for f64.
constexpr int fragment_registers(int elements, int element_bits, int threads) {
  return elements / threads * element_bits / (element_bits > 32 ? element_bits : 32);
}

/// A matrix spread over the registers of a warp or warpgroup. Elements fill a register from its low bits.
struct Fragment {
  Element element;
  int rows;
  int columns;
  Layout layout;  ///< (thread, element) to (row, column).

  int threads() const { return 1 << layout.outer.size(); }
  int elements_per_thread() const { return rows * columns / threads(); }
  /// In registers of 32 bits; for f64, of 64 bits.
  int registers() const;

  bool operator==(const Fragment&) const = default;
};

/// One dense tensor-core instruction: D[m, n] = A[m, k] @ B[k, n] + C[m, n].
struct MmaInstruction {
  MmaFamily family;
  MmaShape shape;
  Element a;
  Element b;
  Element accumulator;
  Arch arch;  ///< The first target that has it.

  Fragment a_fragment() const;
  /// Rows are k and columns are n. A warpgroup reads B from shared memory, and has no such fragment.
  Fragment b_fragment() const;
  Fragment accumulator_fragment() const;
};

/// A row of the one table of MMA instructions. A and B each take any of the input elements.
struct MmaRow {
  MmaFamily family;
  MmaShape shape;  ///< For a warpgroup, n is the step between the widths that exist past 32, up to 256.
  std::vector<Element> inputs;
  std::vector<Element> accumulators;
  Arch arch;
};

std::span<const MmaRow> mma_table();

/// The row's one shape, or for a warpgroup every width.
std::vector<MmaShape> shapes_of(const MmaRow& row);

/// The instruction of that shape and those types, on whichever architecture has it.
std::optional<MmaInstruction> find_mma(MmaFamily family, MmaShape shape, Element a, Element b,
                                       Element accumulator);

/// What one register of `ldmatrix` or `stmatrix` holds: an 8 x 8 matrix of 16-bit elements, whose rows are
/// the 16-byte runs in shared memory.
Layout matrix_move_layout(bool transpose);

}  // namespace warploom
