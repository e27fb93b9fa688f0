#include <algorithm>

#include "ir/passes/passes.hpp"
#include "ir/passes/replacements.hpp"
#include "support/integers.hpp"

namespace warploom::ir {
namespace {

/// The result of a binary op on integers or predicates, as the GPU gives it; nothing where PTX leaves it
/// open.
std::optional<int64_t> evaluate(OpKind kind, Scalar scalar, int64_t x, int64_t y) {
  const auto ux = static_cast<uint64_t>(x);
  const auto uy = static_cast<uint64_t>(y);
  const bool is_less = is_signed(scalar) ? x < y : ux < uy;
  const bool divides = y != 0 && (y != -1 || !is_signed(scalar));
  switch (kind) {
    case OpKind::add: return ux + uy;
    case OpKind::sub: return ux - uy;
    case OpKind::mul: return ux * uy;
    case OpKind::mul_high: return ux * uy >> 32;
    case OpKind::div:
      return !divides ? std::nullopt : std::optional<int64_t>(is_signed(scalar) ? x / y : ux / uy);
    case OpKind::rem:
      return !divides ? std::nullopt : std::optional<int64_t>(is_signed(scalar) ? x % y : ux % uy);
    case OpKind::min: return is_less ? x : y;
    case OpKind::max: return is_less ? y : x;
    case OpKind::bit_and: return x & y;
    case OpKind::bit_or: return x | y;
    case OpKind::bit_xor: return x ^ y;
    case OpKind::shift_left: return y >= 64 ? 0 : ux << y;
    case OpKind::shift_right:
      if (is_signed(scalar)) return x >> std::min<int64_t>(y, 63);
      return y >= 64 ? 0 : ux >> y;
    case OpKind::equal: return x == y;
    case OpKind::not_equal: return x != y;
    case OpKind::less: return is_less;
    case OpKind::less_equal: return is_less || x == y;
    default: return std::nullopt;
  }
}

bool commutes(OpKind kind) {
  return kind == OpKind::add || kind == OpKind::mul || kind == OpKind::bit_and || kind == OpKind::bit_or ||
         kind == OpKind::bit_xor;
}

class Folder {
 public:
  explicit Folder(Kernel& kernel) : kernel_(kernel) {}

  Block fold(const Block& block) {
    Block result;
    result.reserve(block.size());
    append(block, result);
    return result;
  }

 private:
  void append(const Block& block, Block& result) {
    for (const Id id : block) {
      Op& op = kernel_[id];
      replacements_.apply(op);
      if (op.kind == OpKind::branch && kernel_.constant(op.operands[0])) {
        append(Block(op.regions[kernel_.constant(op.operands[0]) != 0 ? 0 : 1]), result);
      } else if (const std::optional<Id> same = simplify(id, result)) {
        replacements_.replace(id, *same);
      } else {
        rewrite_regions(kernel_, id, [&](const Block& region) { return fold(region); });
        result.push_back(id);
      }
    }
  }

  /// An earlier value that equals the op; or nothing, perhaps after making the op simpler.
  std::optional<Id> simplify(Id id, Block& before) {
    Op& op = kernel_[id];
    if (op.operands.empty()) return std::nullopt;
    const Op& first = kernel_[op.operands[0]];
    switch (op.kind) {
      case OpKind::select:
        if (const auto condition = kernel_.constant(op.operands[2]))
          return op.operands[*condition != 0 ? 0 : 1];
        return std::nullopt;
      case OpKind::extract:
        return first.kind == OpKind::make_array ? std::optional(first.operands[op.attribute(0)])
                                                : std::nullopt;
      case OpKind::offset:
        return kernel_.constant(op.operands[1]) == 0 && first.type == op.type ? std::optional(op.operands[0])
                                                                              : std::nullopt;
      case OpKind::convert:
      case OpKind::bitcast:
        if (first.type == op.type) return op.operands[0];
        if (first.kind == OpKind::constant &&
            (op.kind == OpKind::bitcast || (is_integer(first.type.scalar) && is_integer(op.type.scalar)))) {
          op = constant_op(op.type.scalar, first.attribute(0));
        }
        return std::nullopt;
      default:
        const bool is_arithmetic = op.operands.size() == 2 && op.type.is_scalar() && first.type.is_scalar();
        return is_arithmetic && !is_float(first.type.scalar) ? simplify_arithmetic(id, before) : std::nullopt;
    }
  }

  std::optional<Id> simplify_arithmetic(Id id, Block& before) {
    Op& op = kernel_[id];
    if (commutes(op.kind) && kernel_.constant(op.operands[0])) std::swap(op.operands[0], op.operands[1]);
    const auto y = kernel_.constant(op.operands[1]);
    if (!y) return std::nullopt;
    const Scalar scalar = kernel_[op.operands[0]].type.scalar;
    if (const auto x = kernel_.constant(op.operands[0])) {
      if (const auto value = evaluate(op.kind, scalar, *x, *y)) op = constant_op(op.type.scalar, *value);
      return std::nullopt;
    }
    const auto operand_if = [&](bool holds, size_t index) {
      return holds ? std::optional(op.operands[index]) : std::nullopt;
    };
    switch (op.kind) {
      case OpKind::add:
      case OpKind::sub:
      case OpKind::bit_or:
      case OpKind::bit_xor:
      case OpKind::shift_left:
      case OpKind::shift_right: return operand_if(*y == 0, 0);
      case OpKind::bit_and: return *y == 0 ? op.operands[1] : operand_if(*y == wrap(scalar, -1), 0);
      case OpKind::mul: return *y == 0 ? op.operands[1] : operand_if(*y == 1, 0);
      case OpKind::div:
        if (*y == 1) return op.operands[0];
        if (is_power_of_two(*y) && !is_signed(scalar)) {
          become(id, OpKind::shift_right, constant_op(Scalar::u32, ceil_log2(*y)), before);
        }
        return std::nullopt;
      case OpKind::rem:
        if (*y == 1) {
          op = constant_op(scalar, 0);
        } else if (is_power_of_two(*y) && !is_signed(scalar)) {
          become(id, OpKind::bit_and, constant_op(scalar, *y - 1), before);
        }
        return std::nullopt;
      default: return std::nullopt;
    }
  }

  void become(Id id, OpKind kind, Op second_operand, Block& before) {
    before.push_back(kernel_.add(std::move(second_operand)));
    kernel_[id].kind = kind;
    kernel_[id].operands[1] = before.back();
  }

  Kernel& kernel_;
  Replacements replacements_;
};

}  // namespace

void fold_constants(Kernel& kernel) { kernel.body = Folder(kernel).fold(kernel.body); }

}  // namespace warploom::ir
