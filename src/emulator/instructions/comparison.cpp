#include <cmath>

#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

/// A comparison is the set of relations for which it holds.
enum Relation : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

u32 relations_of(Modifier comparison) {
  switch (comparison) {
    case Modifier::eq: return equal;
    case Modifier::ne: return less | greater;
    case Modifier::lt:
    case Modifier::lo: return less;
    case Modifier::le:
    case Modifier::ls: return less | equal;
    case Modifier::gt:
    case Modifier::hi: return greater;
    case Modifier::ge:
    case Modifier::hs: return greater | equal;
    case Modifier::equ: return unordered | equal;
    case Modifier::neu: return unordered | less | greater;
    case Modifier::ltu: return unordered | less;
    case Modifier::leu: return unordered | less | equal;
    case Modifier::gtu: return unordered | greater;
    case Modifier::geu: return unordered | greater | equal;
    case Modifier::num: return less | equal | greater;
    default: return unordered;
  }
}

constexpr auto related = [](auto a, auto b, u32 relations) {
  const u32 relation = (a < b ? u32{less} : 0) | (a == b ? u32{equal} : 0) | (a > b ? u32{greater} : 0);
  return ((relation == 0 ? u32{unordered} : relation) & relations) != 0;
};

Slot compare(Translator& t, Type type, const Slots& operands, int element, u32 relations) {
  const auto make = []<typename T>(T) { return common<related, T, T, u32>(); };
  const auto value = [&](Slot operand) {
    return is_integer(type) ? t.extended(operand, type) : real_element(t, operand, type, element);
  };
  const Slot holds = t.compute(is_integer(type) ? by_integer(type, make) : by_real(type, make),
                               {value(operands[0]), value(operands[1]), t.word(relations)});
  return operands.size() > 2 ? combine_predicates(t, holds, operands[2]) : holds;
}

/// What `set` writes for true.
u32 truth_of(Type type) {
  switch (element_type(type)) {
    case Type::f32: return 0x3f800000;
    case Type::f16: return 0x3c00;
    case Type::bf16: return 0x3f80;
    default: return ~0U;
  }
}

}  // namespace

bool translate_comparison(Translator& t) {
  if (t.operation() != Operation::setp && t.operation() != Operation::set) return false;
  const Type type = t.type(t.operation() == Operation::set ? 1 : 0);
  const u32 relations = relations_of(t.get(ptx::ModifierGroup::comparison));
  const Slots operands = t.sources();
  Slots truths;
  for (int element = 0; element < element_count(type); ++element)
    truths.push_back(compare(t, type, operands, element, relations));
  if (t.operation() == Operation::set) {
    for (Slot& truth : truths) truth = select(t, truth, t.word(truth_of(t.type())), t.word(0));
    t.assign(joined_parts(t, truths, 16));
    return true;
  }
  if (truths.size() == 1 && t.operand("p").kind == ptx::Operand::Kind::pair) {
    truths.push_back(compare(t, type, operands, 0, ~relations));
  }
  for (size_t index = truths.size(); index-- > 0;) t.assign(truths[index], index);
  return true;
}

}  // namespace warploom::emulator
