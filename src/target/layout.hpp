#pragma once

#include <string>
#include <vector>

namespace warploom {

struct Coordinate {
  int row = 0;
  int column = 0;

  friend Coordinate operator^(Coordinate x, Coordinate y) { return {x.row ^ y.row, x.column ^ y.column}; }
  bool operator==(const Coordinate&) const = default;
};

/// A map from two indices to a coordinate that is linear over XOR: each bit of an index has a basis, and the
/// result is the XOR of the bases of the bits that are set. It describes both fragments and swizzles.
///
/// A fragment maps (thread, element) to the matrix position that the thread's element holds. The accumulator
/// of m16n8k16 has the outer bases (0,2) (0,4) (1,0) (2,0) (4,0) and the inner bases (0,1) (8,0), so element
/// 3 of lane 6 is at (0,4) ^ (1,0) ^ (0,1) ^ (8,0) = row 9, column 5.
///
/// A swizzle maps (row, byte in the row) to where that byte is stored. With rows of 128 bytes, the 16-byte
/// chunks of the first rows lie like this:
///
///     row 0:  0 1 2 3 4 5 6 7
///     row 1:  1 0 3 2 5 4 7 6
///     row 2:  2 3 0 1 6 7 4 5
///
/// An extent that is no power of two, as in m64n192k16, uses the first indices of the next larger layout.
struct Layout {
  std::vector<Coordinate> outer;
  std::vector<Coordinate> inner;

  Coordinate operator()(int outer_index, int inner_index) const;
  bool operator==(const Layout&) const = default;
};

/// The same layout with rows and columns exchanged.
Layout transposed(Layout layout);

/// The shared-memory pattern that TMA and wgmma call a swizzle of `row_bytes` (32, 64 or 128; 16 is none),
/// for `rows` rows of that many bytes. It holds from an address that is a multiple of 8 rows.
Layout swizzle(int row_bytes, int rows);

/// The bases as text: "[(0,2) (0,4)][(0,1)]".
std::string to_string(const Layout& layout);

}  // namespace warploom
