#pragma once

#include "ir/builder.hpp"

// Index arithmetic that follows from the layouts which tiles carry, so that no kernel derives it by hand.
namespace warploom::ir {

/// A coordinate that is known only at run time.
struct Position {
  Value row;
  Value column;

  friend Position operator+(Position x, Position y) { return {x.row + y.row, x.column + y.column}; }
  friend Position operator+(Position x, Coordinate y) { return {x.row + y.row, x.column + y.column}; }
};

/// `layout(outer, 0)`. Bits of `outer` past the layout's are ignored, so a thread's index in its block will
/// do.
Position locate(const Layout& layout, Value outer);

/// The address of element `position + offset` of a shared tile. Accesses that differ in `offset` alone share
/// their arithmetic. Within one swizzle pattern (8 lines of a panel), the two may have no bit in common.
Value address_of(Value tile, Position position, Coordinate offset = {});

/// `rows` rows of a shared tile, from a row at which its swizzle pattern starts anew.
Value rows_of(Value tile, Input first, int rows);

/// Loads `registers` (1, 2 or 4) registers of 16-bit elements of a fragment that starts at `position +
/// offset`.
Value load_fragment(Value tile, const Layout& fragment, Position position, Coordinate offset, int registers);

/// Stores the first registers of such a fragment, which starts at `offset`.
void store_fragment(Value tile, const Layout& fragment, Coordinate offset, Value registers);

}  // namespace warploom::ir
