#include "ir/tiles.hpp"

#include <map>

#include "formats/element.hpp"
#include "ir/hardware.hpp"
#include "support/fail.hpp"

namespace warploom::ir {
namespace {

/// One component of a layout. Bits that move by the same distance go together, in one mask and one shift.
Value combine(const std::vector<Coordinate>& bases, int Coordinate::* component, Value index) {
  std::map<int, int64_t> masks;
  for (int from = 0; from < std::ssize(bases); ++from) {
    for (int to = 0; bases[from].*component >> to != 0; ++to) {
      if ((bases[from].*component >> to & 1) != 0) masks[to - from] |= int64_t{1} << from;
    }
  }
  Value result = index.builder().u32(0);
  for (const auto& [shift, mask] : masks)
    result = result ^ (shift >= 0 ? (index & mask) << shift : (index & mask) >> -shift);
  return result;
}

/// Whether a register's two elements lie across the tile's lines, not along one.
bool is_transposed(const Tile& tile, const Layout& fragment) {
  return (fragment.inner.at(0).row != 0) != tile.column_major;
}

/// The line of 8 elements whose address this thread gives to ldmatrix or stmatrix.
Position addressed_line(Value tile, const Layout& fragment, int registers) {
  Layout lines;
  for (const int line : {1, 2, 4})
    lines.outer.push_back(tile.tile().column_major ? Coordinate{0, line} : Coordinate{line, 0});
  for (const int matrix : {1, 2})
    lines.outer.push_back(matrix < registers ? fragment(0, 2 * matrix) : Coordinate{});
  for (int thread = warp_size; thread < 1 << fragment.outer.size(); thread *= 2)
    lines.outer.push_back(fragment(thread, 0));
  return locate(lines, tile.builder().special(Special::thread));
}

}  // namespace

Position locate(const Layout& layout, Value outer) {
  return {combine(layout.outer, &Coordinate::row, outer), combine(layout.outer, &Coordinate::column, outer)};
}

Value address_of(Value tile_pointer, Position position, Coordinate offset) {
  const Tile& tile = tile_pointer.tile();
  if (tile.column_major) {
    std::swap(position.row, position.column);
    std::swap(offset.row, offset.column);
  }
  const int size = bytes(tile.element);
  const int width = tile.panel_width();
  const int line_bytes = tile.swizzle_bytes();
  const Value in_line =
      (position.column % width * size) ^ combine(tile.layout.outer, &Coordinate::column, position.row);
  const Value line = position.row * line_bytes +
                     (tile.panels() > 1 ? Input(position.column / width * tile.panel_stride) : 0);
  const int offset_in_line = tile.layout(offset.row, offset.column % width * size).column;
  return tile_pointer + (line + (in_line ^ offset_in_line)) +
         (offset.row * line_bytes + offset.column / width * tile.panel_stride);
}

Value rows_of(Value tile_pointer, Input first, int rows) {
  const Tile& whole = tile_pointer.tile();
  Tile part = whole;
  part.rows = rows;
  const Value row = tile_pointer.builder().u32(first);
  if (rows % (whole.column_major ? whole.panel_width() : 8) != 0) {
    fail("{} rows cut through the swizzle pattern of {}", rows, to_string(tile_pointer.type()));
  }
  const int bytes_per_row =
      whole.column_major ? whole.panel_stride / whole.panel_width() : whole.swizzle_bytes();
  return tile_at(tile_pointer, row * bytes_per_row, std::move(part));
}

Value load_fragment(Value tile, const Layout& fragment, Position position, Coordinate offset, int registers) {
  const Value address = address_of(tile, position + addressed_line(tile, fragment, registers), offset);
  return ldmatrix(address, registers, is_transposed(tile.tile(), fragment));
}

void store_fragment(Value tile, const Layout& fragment, Coordinate offset, Value registers) {
  const Value address = address_of(tile, addressed_line(tile, fragment, registers.type().length), offset);
  stmatrix(address, registers, is_transposed(tile.tile(), fragment));
}

}  // namespace warploom::ir
