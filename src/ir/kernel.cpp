#include "ir/kernel.hpp"

namespace warploom::ir {

Id Kernel::add(Op op) {
  ops.push_back(std::move(op));
  return static_cast<Id>(ops.size() - 1);
}

std::optional<int64_t> Kernel::constant(Id id) const {
  const Op& op = (*this)[id];
  return op.kind == OpKind::constant ? std::optional(op.attribute(0)) : std::nullopt;
}

Effects Kernel::effects(const Op& op) const {
  const Effects declared = info(op.kind).effects;
  if (declared != reads_operand && declared != writes_operand) return declared;
  const bool reads = declared == reads_operand;
  switch ((*this)[op.operands[0]].type.space) {
    case Space::local: return reads ? reads_local : writes_local;
    case Space::global: return reads ? reads_global : writes_global;
    default: return reads ? reads_shared : writes_shared;
  }
}

Id Kernel::root(Id pointer) const {
  while ((*this)[pointer].kind == OpKind::part) pointer = (*this)[pointer].operands[0];
  return pointer;
}

std::optional<Id> Kernel::accessed_local(const Op& op) const {
  if ((effects(op) & (reads_local | writes_local)) == 0) return std::nullopt;
  for (const Id operand : op.operands) {
    if ((*this)[operand].type.space == Space::local) return root(operand);
  }
  return std::nullopt;
}

int64_t wrap(Scalar scalar, int64_t bits) {
  const int unused = 64 - ir::bits(scalar);
  if (unused == 64) return 0;
  const uint64_t high = static_cast<uint64_t>(bits) << unused;
  return is_signed(scalar) ? static_cast<int64_t>(high) >> unused : static_cast<int64_t>(high >> unused);
}

Op constant_op(Scalar scalar, int64_t bits) {
  return {.kind = OpKind::constant, .type = scalar, .attributes = {wrap(scalar, bits)}};
}

}  // namespace warploom::ir
