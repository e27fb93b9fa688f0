#include "ptx/isa/word.hpp"

#include "ptx/isa/notation.hpp"
#include "ptx/storage.hpp"

namespace warploom::ptx {
namespace {

struct ModifierRow {
  std::string_view spelling;
  ModifierGroup group;
  std::string_view needs;
};

constexpr ModifierRow modifier_rows[] = {
    {"", ModifierGroup::flag, ""},
#define WARPLOOM_MODIFIER(enumerator, spelling, group, needs) {spelling, ModifierGroup::group, needs},
#include "ptx/isa/modifiers.def"
#undef WARPLOOM_MODIFIER
};
constexpr uint32_t modifier_count = std::size(modifier_rows);

const ModifierRow& row_of(Modifier modifier) { return modifier_rows[static_cast<int>(modifier)]; }

/// Numbers the modifiers as their enumeration does, and then the types.
const Interner& spellings() {
  static const Interner all = [] {
    Interner interner;
    for (const ModifierRow& row : modifier_rows) interner.intern(row.spelling);
#define WARPLOOM_INTERN(name, bits) interner.intern(#name);
    WARPLOOM_PTX_TYPES(WARPLOOM_INTERN)
#undef WARPLOOM_INTERN
    return interner;
  }();
  return all;
}

/// The number that follows `letter`, or 0.
int take_extent(std::string_view& text, std::string_view letter) {
  if (!take_prefix(text, letter) || text.starts_with('0')) return 0;
  const int extent = take_number(text).value_or(0);
  return extent > 0 && extent <= 512 ? extent : 0;
}

Word parse_shape(std::string_view text) {
  MmaShape shape;
  shape.m = take_extent(text, "m");
  shape.n = take_extent(text, "n");
  const bool has_k = !text.empty();
  shape.k = take_extent(text, "k");
  if (shape.m == 0 || shape.m > 64 || shape.n == 0 || has_k != (shape.k != 0) || !text.empty()) return {};
  return Word::of(shape);
}

}  // namespace

std::string_view name_of(Modifier modifier) { return row_of(modifier).spelling; }
ModifierGroup group_of(Modifier modifier) { return row_of(modifier).group; }

Word Word::parse(std::string_view text) {
  const uint32_t id = spellings().find(text);
  if (id == Interner::absent) return parse_shape(text);
  if (id < modifier_count) return {.modifier = static_cast<Modifier>(id)};
  return {.type = static_cast<Type>(id - modifier_count + 1)};
}

Word Word::of(MmaShape shape) {
  return {.m = static_cast<uint8_t>(shape.m),
          .n = static_cast<uint16_t>(shape.n),
          .k = static_cast<uint16_t>(shape.k)};
}

Word::Sequence Word::sequence() const {
  if (type != Type::none) return Sequence::types;
  switch (group_of(modifier)) {
    case ModifierGroup::space: return Sequence::spaces;
    case ModifierGroup::layout: return Sequence::layouts;
    case ModifierGroup::eviction_l2: return Sequence::priorities;
    case ModifierGroup::packing: return Sequence::packings;
    case ModifierGroup::reduction: return Sequence::reductions;
    default: return modifier == Modifier::popc ? Sequence::reductions : Sequence::none;
  }
}

bool Word::is_alternative_to(Word other) const {
  if (type != Type::none) return other.type != Type::none;
  if (is_shape()) return other.is_shape();
  return group_of(modifier) != ModifierGroup::flag && group_of(modifier) == group_of(other.modifier);
}

Requirement Word::needs() const { return Requirement::parse(row_of(modifier).needs); }

std::string Word::text() const {
  if (!is_shape()) return std::string(type != Type::none ? name_of(type) : name_of(modifier));
  return k != 0 ? name(shape()) : "m" + std::to_string(m) + "n" + std::to_string(n);
}

}  // namespace warploom::ptx
