#include "check/flow/code.hpp"

#include <algorithm>

namespace warploom::analysis {
namespace {

std::span<const Touch> at_place(std::span<const Touch> touches, int place) {
  const auto is_there = [&](const Touch& touch) { return touch.place == place; };
  const auto first = std::find_if(touches.begin(), touches.end(), is_there);
  return {first, std::find_if_not(first, touches.end(), is_there)};
}

/// With a `scale-d` of 0, wgmma overwrites its accumulator without reading it.
bool discards_accumulator(const ptx::Form& form, const ptx::Instruction& instruction) {
  if (form.operation != Operation::wgmma_mma_async) return false;
  const ptx::Operand& scale = instruction.operands[form.find("scale_d")];
  return scale.kind == ptx::Operand::Kind::integer && scale.value == 0;
}

}  // namespace

Code::Code(const ptx::ResolvedFunction& resolved) : resolved(resolved), operations_(resolved.forms.size()) {
  reads.reserve(size(), resolved.all_references.size());
  writes.reserve(size(), resolved.all_references.size());
  for (Pc pc = 0; pc < size(); ++pc) {
    const ptx::Form* const known = resolved.forms[pc];
    operations_[pc] = known != nullptr ? known->operation : Operation::call;
    present_[static_cast<size_t>(operations_[pc])] = true;
    const bool discards = known != nullptr && discards_accumulator(*known, instruction(pc));
    for (const ptx::Reference& reference : resolved.references(pc)) {
      if (!reference.symbol.is_register()) continue;
      const bool is_read = ptx::reads(reference.access) && !(discards && reference.place == 0);
      const bool is_written =
          ptx::writes(reference.access) || (known == nullptr && reference.place != Touch::guard);
      for (uint32_t part = 0; part < reference.symbol.width; ++part) {
        const Touch touch{.reg = reference.symbol.index + part, .place = reference.place};
        if (is_read) reads.push(touch);
        if (is_written) writes.push(touch);
      }
    }
    reads.close();
    writes.close();
  }
}

const ptx::Form& Code::form(Pc pc) const {
  static const ptx::Form unknown{.operation = Operation::call};
  return is_known(pc) ? *resolved.forms[pc] : unknown;
}

bool Code::has_any(std::initializer_list<Operation> operations) const {
  return std::any_of(operations.begin(), operations.end(),
                     [&](Operation operation) { return present_[static_cast<size_t>(operation)]; });
}

std::span<const Touch> Code::reads_of(Pc pc, int place) const { return at_place(reads[pc], place); }
std::span<const Touch> Code::writes_of(Pc pc, int place) const { return at_place(writes[pc], place); }

ptx::Symbol Code::symbol(Pc pc, int place) const {
  const std::span<const ptx::Reference> references = resolved.references(pc, place);
  return references.size() == 1 ? references[0].symbol : ptx::Symbol{};
}

bool Code::is_move(Pc pc) const {
  using enum Operation;
  return operation(pc) == mov || operation(pc) == mov_pack || operation(pc) == mov_unpack;
}

bool Code::is_mma(Pc pc) const {
  using enum Operation;
  return operation(pc) == mma || operation(pc) == wmma_mma || operation(pc) == wgmma_mma_async;
}

bool Code::has_effect(Pc pc) const {
  switch (operation(pc)) {
    case Operation::call:
    case Operation::atom:
    case Operation::barrier_red: return true;
    // These may set the carry flag, which no operand shows.
    case Operation::add:
    case Operation::sub:
    case Operation::mad_lo:
    case Operation::mad_hi: return form(pc).has(ptx::Modifier::cc);
    default: return writes[pc].empty();
  }
}

}  // namespace warploom::analysis
