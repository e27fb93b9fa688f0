#include "ptx/isa/form.hpp"

#include <algorithm>

#include "ptx/isa/notation.hpp"
#include "ptx/isa/role_pattern.hpp"
#include "ptx/isa/table.hpp"

namespace warploom::ptx {
namespace {

AddressSpace space_of(Modifier modifier) {
  switch (modifier) {
    case Modifier::global: return AddressSpace::global;
    case Modifier::local: return AddressSpace::local;
    case Modifier::constant: return AddressSpace::constant;
    case Modifier::shared:
    case Modifier::shared_cta: return AddressSpace::shared_cta;
    case Modifier::shared_cluster: return AddressSpace::shared_cluster;
    default: return AddressSpace::param;
  }
}

/// The first number in a modifier's spelling: 4 for `.v4`.
int number_in(Modifier modifier) {
  std::string_view text = name_of(modifier);
  text.remove_prefix(std::min(text.find_first_of("123456789"), text.size()));
  return take_number(text).value_or(0);
}

/// Sorts words that a row has taken into the fields of a form.
Form describe(std::span<const Word> words) {
  Form form;
  size_t types = 0;
  size_t spaces = 0;
  size_t modifiers = 0;
  for (const Word word : words) {
    if (word.type != Type::none) form.types.at(types++) = word.type;
    if (word.is_shape()) form.shape = word.shape();
    if (word.modifier == Modifier::none) continue;
    form.modifiers.at(modifiers++) = word.modifier;
    switch (group_of(word.modifier)) {
      case ModifierGroup::space: form.spaces.at(spaces++) = space_of(word.modifier); break;
      case ModifierGroup::vector: form.vector = number_in(word.modifier); break;
      case ModifierGroup::repeat: form.repeat = number_in(word.modifier); break;
      case ModifierGroup::geometry: form.dimensions = number_in(word.modifier); break;
      default: break;
    }
  }
  return form;
}

std::vector<Form> forms_for(const Opcode& opcode, std::span<const Word> words) {
  std::vector<Form> forms;
  Requirement ruled;
  for (const Rule& rule : opcode.rules) {
    if (!all_hold(rule.when, words)) continue;
    if (!all_hold(rule.then, words)) return forms;
    ruled &= rule.needs;
  }
  for (const Pattern& pattern : opcode.patterns) {
    const std::optional<Requirement> needs = match(pattern.slots, words);
    if (!needs) continue;
    Form form = describe(words);
    form.operation = pattern.row->operation;
    form.name = opcode.name;
    form.needs = *needs;
    form.needs &= pattern.needs;
    form.needs &= ruled;
    add_forms(forms, form, pattern.row->operands, words);
  }
  return forms;
}

/// Removes the words that `ptxas` would pass over, and gives the first of them.
Modifier drop_ignored(const Opcode& opcode, std::vector<Word>& words) {
  Modifier ignored = Modifier::none;
  for (size_t i = words.size(); i-- > 0;) {
    if (!opcode.ignores(words[i], words)) continue;
    ignored = words[i].modifier;
    words.erase(words.begin() + static_cast<ptrdiff_t>(i));
  }
  return ignored;
}

}  // namespace

bool Role::allows(int64_t constant) const {
  for (std::string_view rest = values; !rest.empty();) {
    std::string_view range = take_until(rest, "|");
    const int low = take_number(range).value_or(0);
    const int high = take_prefix(range, "..") ? take_number(range).value_or(0) : low;
    const int step = take_prefix(range, "/") ? take_number(range).value_or(1) : 1;
    if (constant >= low && constant <= high && constant % step == 0) return true;
  }
  return values.empty();
}

bool Form::has(Modifier modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }

Modifier Form::get(ModifierGroup group, int nth) const {
  for (const Modifier modifier : modifiers) {
    if (modifier == Modifier::none || (group_of(modifier) == group && nth-- == 0)) return modifier;
  }
  return Modifier::none;
}

bool Form::aligned() const {
  const bool is_bar = (name == "bar" || name.starts_with("bar.")) && operation != Operation::bar_warp_sync;
  const bool implied = is_bar || name.starts_with("wmma") || name.starts_with("wgmma") ||
                       (name.starts_with("tcgen05") && has(Modifier::sync));
  return implied || has(Modifier::aligned);
}

int Form::find(std::string_view role) const {
  const auto found = std::ranges::find(roles, role, &Role::name);
  return found == roles.end() ? -1 : static_cast<int>(found - roles.begin());
}

MmaTypes mma_types(const Form& form) {
  const auto& [d, a, b, c, scale] = form.types;
  // wmma with f16 inputs names d and c alone, and wgmma adds into d.
  if (b == Type::none) return {d, Type::f16, Type::f16, a};
  return {d, a, b, c == Type::none ? d : c};
}

std::optional<Element> element_of(Type type) {
  switch (type) {
    case Type::f64: return Element::f64;
    case Type::f32: return Element::f32;
    case Type::tf32: return Element::tf32;
    case Type::f16: return Element::f16;
    case Type::bf16: return Element::bf16;
    case Type::e4m3: return Element::f8e4m3;
    case Type::e5m2: return Element::f8e5m2;
    case Type::e2m3: return Element::f6e2m3;
    case Type::e3m2: return Element::f6e3m2;
    case Type::e2m1: return Element::f4e2m1;
    case Type::ue8m0: return Element::f8e8m0;
    case Type::s4: return Element::i4;
    case Type::u4: return Element::u4;
    case Type::s8: return Element::i8;
    case Type::u8: return Element::u8;
    case Type::s32: return Element::i32;
    default: return std::nullopt;
  }
}

std::vector<Form> decode(const Mnemonic& mnemonic) {
  auto [opcode, texts, words] = spell(mnemonic);
  if (opcode == nullptr) return {};
  std::vector<Form> forms = forms_for(*opcode, words);
  if (!forms.empty() || words.size() > most_words) return forms;
  const Modifier ignored = drop_ignored(*opcode, words);
  if (ignored != Modifier::none) forms = forms_for(*opcode, words);
  for (Form& form : forms) form.ignored = ignored;
  return forms;
}

}  // namespace warploom::ptx
