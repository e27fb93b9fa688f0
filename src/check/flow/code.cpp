#include "check/flow/code.hpp"

namespace warploom::analysis {
namespace {

std::span<const Touch> at_place(std::span<const Touch> touches, int place) {
  size_t first = 0;
  while (first < touches.size() && touches[first].place != place) ++first;
  size_t end = first;
  while (end < touches.size() && touches[end].place == place) ++end;
  return touches.subspan(first, end - first);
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
    present_.add(operations_[pc]);
    const bool discards = known != nullptr && discards_accumulator(*known, instruction(pc));
    for (const ptx::Reference& reference : resolved.references(pc)) {
      if (!reference.symbol.is_register()) continue;
      const bool is_read = ptx::reads(reference.access) && (!discards || reference.place != 0);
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

std::span<const Touch> Code::reads_of(Pc pc, int place) const { return at_place(reads[pc], place); }
std::span<const Touch> Code::writes_of(Pc pc, int place) const { return at_place(writes[pc], place); }

ptx::Symbol Code::symbol(Pc pc, int place) const {
  const std::span<const ptx::Reference> references = resolved.references(pc, place);
  return references.size() == 1 ? references[0].symbol : ptx::Symbol{};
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
