#include "ir/op.hpp"

namespace warploom::ir {
namespace {

// Each column of the table has its own vocabulary.
#define LIST(...) __VA_ARGS__
#define COLUMN(vocabulary, type, ...) \
  [] {                                \
    using enum vocabulary;            \
    return type{__VA_ARGS__};         \
  }()

std::vector<OpInfo> build_table() {
  return {
#define OP(name, text, operands, result, attributes, effects, least, greatest, since) \
  {text,                                                                              \
   COLUMN(Constraint, std::vector<Constraint>, LIST operands),                        \
   Constraint::result,                                                                \
   COLUMN(AttributeKind, std::vector<AttributeInfo>, LIST attributes),                \
   effects,                                                                           \
   Scope::least,                                                                      \
   Scope::greatest,                                                                   \
   since},
#include "ir/ops.def"
#undef OP
  };
}

#undef COLUMN
#undef LIST

constexpr int shape_field_bits = 16;

}  // namespace

std::string_view name(Scope scope) {
  constexpr std::array names{"thread", "warp", "warpgroup", "block", "cluster", "device"};
  return names.at(static_cast<size_t>(scope));
}

std::span<const OpInfo> op_table() {
  static const std::vector<OpInfo> table = build_table();
  return table;
}

int64_t to_attribute(MmaShape shape) {
  return (int64_t{shape.m} << shape_field_bits | shape.n) << shape_field_bits | shape.k;
}

MmaShape shape_from_attribute(int64_t attribute) {
  return {static_cast<int>(attribute >> 2 * shape_field_bits),
          static_cast<uint16_t>(attribute >> shape_field_bits), static_cast<uint16_t>(attribute)};
}

MmaManual MmaManual::from(const Op& op) {
  return {.a = op.operands.at(0),
          .b = op.operands.at(1),
          .c = op.operands.at(2),
          .d = op.operands.at(3),
          .shape = shape_from_attribute(op.attribute(0)),
          .a_element = op.attribute<Element>(1),
          .b_element = op.attribute<Element>(2)};
}

Op MmaManual::to_op() const {
  return {
      .kind = OpKind::mma_manual,
      .operands = {a, b, c, d},
      .attributes = {to_attribute(shape), static_cast<int64_t>(a_element), static_cast<int64_t>(b_element)}};
}

}  // namespace warploom::ir
