#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "target/layout.hpp"
#include "target/mma.hpp"
#include "warploom/element.hpp"

namespace warploom::ir {

/// What one register holds. Narrower elements travel packed in a u32.
enum class Scalar : uint8_t { none, pred, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

std::string_view name(Scalar scalar);
int bits(Scalar scalar);
bool is_integer(Scalar scalar);
bool is_signed(Scalar scalar);
bool is_float(Scalar scalar);

/// The scalar that holds one element; `none` for an element narrower than 16 bits.
Scalar scalar_of(Element element);

/// The inverse of `scalar_of`, for floats and i32.
Element element_of(Scalar scalar);

/// The scalar that holds a fragment's elements, packed where they are narrower than a register.
Scalar register_of(Element element);

/// Where a pointer points.
enum class Space : uint8_t {
  none,        ///< Not a pointer.
  local,       ///< A thread's own variable, which promotion keeps in registers.
  shared,      ///< This block's shared memory.
  cluster,     ///< The shared memory of any block of the cluster.
  global,      ///< Device memory.
  tensor_map,  ///< A TMA descriptor.
};

/// A matrix with its layout: in a local array, spread over a warp or warpgroup; or in shared memory.
///
/// In shared memory, the lines (rows, or columns if `column_major`) are cut into panels as wide as the
/// swizzle. A row-major tile of 128 bf16 columns with the 128-byte swizzle:
///
///     offset 0                  offset panel_stride
///     | row 0, columns 0..63 |  | row 0, columns 64..127 |
///     | row 1, columns 0..63 |  | row 1, columns 64..127 |
struct Tile {
  Element element;
  int rows;
  int columns;
  Layout layout;  ///< In registers, (thread, element) to position. In shared memory, one panel's swizzle.
  bool column_major = false;
  int panel_stride = 0;

  int lines() const { return column_major ? columns : rows; }
  int line_length() const { return column_major ? rows : columns; }
  int swizzle_bytes() const { return 1 << layout.inner.size(); }
  /// The elements of a line that lie in one panel.
  int panel_width() const { return swizzle_bytes() * 8 / warploom::bits(element); }
  int panels() const { return line_length() / panel_width(); }
  int bytes() const { return rows * columns * warploom::bits(element) / 8; }

  bool operator==(const Tile&) const = default;
};

/// A dense tile in shared memory with the widest swizzle that divides its lines.
Tile shared_tile(Element element, int rows, int columns, bool column_major);

/// The type of an SSA value: a scalar, an array of scalars, or a pointer. Only local pointers say what they
/// point to; local and shared ones may carry a tile.
struct Type {
  Scalar scalar = Scalar::none;
  uint16_t length = 0;  ///< Zero unless the value, or what a local pointer points to, is an array.
  Space space = Space::none;
  std::shared_ptr<const Tile> tile;

  Type() = default;
  Type(Scalar scalar) : scalar(scalar) {}

  static Type array(Scalar scalar, int length);
  static Type pointer(Space space);
  static Type local(Type pointee);
  static Type shared(Tile tile);
  static Type local(const Fragment& fragment);

  bool is_none() const { return scalar == Scalar::none && space == Space::none; }
  bool is_pointer() const { return space != Space::none; }
  bool is_scalar() const { return !is_pointer() && scalar != Scalar::none && length == 0; }
  bool is_array() const { return !is_pointer() && length > 0; }
  /// The scalars in the value, or in what a local pointer points to.
  int count() const { return length == 0 ? 1 : length; }
  Type pointee() const { return array(scalar, length); }

  bool operator==(const Type& other) const;
};

std::string to_string(const Type& type);

}  // namespace warploom::ir
