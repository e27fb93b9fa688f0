#include "emulator/translate/patterns.hpp"

#include <algorithm>
#include <map>

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;

bool is_unrounded(const ptx::Form& form) {
  return form.get(ptx::ModifierGroup::rounding) == Modifier::none && form.types[1] == ptx::Type::none;
}

bool takes_product(const ptx::Form& use, const ptx::Form& multiplication) {
  return (use.operation == Operation::add || use.operation == Operation::sub) && is_unrounded(use) &&
         use.type() == multiplication.type() && use.has(Modifier::ftz) == multiplication.has(Modifier::ftz);
}

/// Whether control passes straight from the instruction before to this one.
bool continues_block(const ptx::ResolvedFunction& function, uint32_t first, uint32_t next) {
  constexpr uint32_t farthest = 4096;
  if (next >= function.forms.size() || next - first > farthest) return false;
  const ptx::Form* form = function.forms[next];
  const auto place_of = [](const ptx::Label& label) { return label.place.before; };
  return form != nullptr && (form->operation < Operation::bra || form->operation > Operation::trap) &&
         !std::ranges::binary_search(function.function->labels, next, {}, place_of);
}

}  // namespace

std::vector<OperandUse> contractions_of(const ptx::ResolvedFunction& function, const FunctionLayout& layout,
                                        uint32_t multiplication) {
  const std::vector<ptx::Instruction>& instructions = function.function->instructions;
  const auto asks_for_debugging = [](const ptx::TargetWord& word) { return word.text == "debug"; };
  if (std::ranges::any_of(function.module->targets, asks_for_debugging)) return {};
  const ptx::Form& form = *function.forms[multiplication];
  const ptx::Symbol product = function.symbol(multiplication, instructions[multiplication].operands[0]);
  if (!is_unrounded(form) || form.has(Modifier::sat) || instructions[multiplication].guard != nullptr ||
      !product.is_register()) {
    return {};
  }
  std::vector<OperandUse> uses;
  for (uint32_t next = multiplication + 1; uses.size() < layout.reads[product.index]; ++next) {
    if (!continues_block(function, multiplication, next)) return {};
    bool overwritten = false;
    for (const ptx::Reference& reference : function.references(next)) {
      if (reference.symbol != product) continue;
      overwritten = overwritten || writes(reference.access);
      if (!reads(reference.access)) continue;
      if (!takes_product(*function.forms[next], form)) return {};
      uses.push_back({next, reference.place});
    }
    if (overwritten) return instructions[next].guard == nullptr ? uses : std::vector<OperandUse>();
  }
  return uses;
}

bool is_update_in_place(const ptx::ResolvedFunction& function, const FunctionLayout& layout, uint32_t load) {
  const std::vector<ptx::Instruction>& instructions = function.function->instructions;
  const ptx::Operand& address = instructions[load].operands[1];
  // The registers that depend on the load, and how many of their reads are still to come.
  std::map<uint32_t, uint32_t> unread;
  const auto follow_results = [&](uint32_t instruction) {
    for (const ptx::Reference& result : function.references(instruction)) {
      if (!result.symbol.is_register() || !writes(result.access) || layout.reads[result.symbol.index] == 0)
        continue;
      unread[result.symbol.index] = layout.reads[result.symbol.index];
    }
  };
  follow_results(load);
  bool stored = false;
  for (uint32_t next = load + 1; !unread.empty(); ++next) {
    if (!continues_block(function, load, next)) return false;
    bool depends = false;
    for (const ptx::Reference& source : function.references(next)) {
      const auto found = source.symbol.is_register() && reads(source.access)
                             ? unread.find(source.symbol.index)
                             : unread.end();
      if (found == unread.end()) continue;
      if (source.place == ptx::Reference::guard) return false;
      depends = true;
      if (--found->second == 0) unread.erase(found);
    }
    if (!depends) continue;
    follow_results(next);
    const Operation operation = function.forms[next]->operation;
    if (operation < Operation::ld) continue;
    if (operation != Operation::st || instructions[next].guard == nullptr) return false;
    const ptx::Operand& target = instructions[next].operands[0];
    if (target.name != address.name || target.value != address.value) return false;
    stored = true;
  }
  return stored;
}

}  // namespace warploom::emulator
