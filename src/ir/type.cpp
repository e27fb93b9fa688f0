#include "ir/type.hpp"

#include <array>
#include <numeric>

#include "support/fail.hpp"

namespace warploom::ir {
namespace {

struct ScalarInfo {
  std::string_view name;
  int bits;
};

constexpr std::array<ScalarInfo, 11> scalars{{{"none", 0},
                                              {"pred", 1},
                                              {"u16", 16},
                                              {"i32", 32},
                                              {"u32", 32},
                                              {"i64", 64},
                                              {"u64", 64},
                                              {"f16", 16},
                                              {"bf16", 16},
                                              {"f32", 32},
                                              {"f64", 64}}};

constexpr std::array<std::string_view, 6> space_names{"",        "local",  "shared",
                                                      "cluster", "global", "tensor_map"};

}  // namespace

std::string_view name(Scalar scalar) { return scalars.at(static_cast<size_t>(scalar)).name; }

int bits(Scalar scalar) { return scalars.at(static_cast<size_t>(scalar)).bits; }

bool is_integer(Scalar scalar) { return scalar >= Scalar::u16 && scalar <= Scalar::u64; }

bool is_signed(Scalar scalar) { return scalar == Scalar::i32 || scalar == Scalar::i64; }

bool is_float(Scalar scalar) { return scalar >= Scalar::f16; }

Scalar scalar_of(Element element) {
  switch (element) {
    case Element::f64: return Scalar::f64;
    case Element::f32:
    case Element::tf32: return Scalar::f32;
    case Element::f16: return Scalar::f16;
    case Element::bf16: return Scalar::bf16;
    case Element::i32: return Scalar::i32;
    default: return Scalar::none;
  }
}

Element element_of(Scalar scalar) {
  for (const Element element : {Element::f32, Element::f16, Element::bf16, Element::f64, Element::i32}) {
    if (scalar_of(element) == scalar) return element;
  }
  fail("{} is no matrix element", name(scalar));
}

Scalar register_of(Element element) {
  return warploom::bits(element) < 32 ? Scalar::u32 : scalar_of(element);
}

Tile shared_tile(Element element, int rows, int columns, bool column_major) {
  Tile tile{.element = element, .rows = rows, .columns = columns, .column_major = column_major};
  const int line_bytes = tile.line_length() * warploom::bits(element) / 8;
  if (rows <= 0 || columns <= 0 || line_bytes % 16 != 0) {
    fail("a shared tile's lines are a positive multiple of 16 bytes, got {} x {} {}", rows, columns,
         warploom::name(element));
  }
  const int swizzle_bytes = std::gcd(line_bytes, 128);
  tile.layout = swizzle(swizzle_bytes, tile.lines());
  tile.panel_stride = swizzle_bytes * tile.lines();
  return tile;
}

Type Type::array(Scalar scalar, int length) {
  if (length < 0 || length > UINT16_MAX)
    fail<LimitError>("an array has at most 65535 scalars, got {}", length);
  Type type(scalar);
  type.length = static_cast<uint16_t>(length);
  return type;
}

Type Type::pointer(Space space) {
  Type type;
  type.space = space;
  return type;
}

Type Type::local(Type pointee) {
  pointee.space = Space::local;
  return pointee;
}

Type Type::shared(Tile tile) {
  Type type = pointer(Space::shared);
  type.tile = std::make_shared<const Tile>(std::move(tile));
  return type;
}

Type Type::local(const Fragment& fragment) {
  Type type = local(array(register_of(fragment.element), fragment.registers()));
  type.tile =
      std::make_shared<const Tile>(Tile{fragment.element, fragment.rows, fragment.columns, fragment.layout});
  return type;
}

bool Type::operator==(const Type& other) const {
  return scalar == other.scalar && length == other.length && space == other.space &&
         (tile == other.tile || (tile && other.tile && *tile == *other.tile));
}

std::string to_string(const Type& type) {
  std::string text;
  if (type.scalar != Scalar::none || !type.is_pointer()) {
    text = type.length == 0 ? std::string(name(type.scalar))
                            : fmt::format("{}[{}]", name(type.scalar), type.length);
  }
  if (!type.is_pointer()) return text;
  if (const Tile* tile = type.tile.get()) {
    text += fmt::format("{}{}x{} {}", text.empty() ? "" : " as ", tile->rows, tile->columns,
                        warploom::name(tile->element));
    text += type.space == Space::local
                ? " " + warploom::to_string(tile->layout)
                : fmt::format(" {} swizzle={} panel={}", tile->column_major ? "col" : "row",
                              tile->swizzle_bytes(), tile->panel_stride);
  }
  const std::string_view space = space_names.at(static_cast<size_t>(type.space));
  return text.empty() ? std::string(space) : fmt::format("{}<{}>", space, text);
}

}  // namespace warploom::ir
