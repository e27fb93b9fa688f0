#include "instruction_samples.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/isa/form.hpp"
#include "ptx/isa/notation.hpp"

namespace warploom::agreement {
namespace {

using ptx::Role;
using ptx::Type;

constexpr std::string_view declarations = R"(.address_size 64
.global .align 16 .b32 table[64]; .shared .align 16 .b32 tile[64]; .const .align 16 .b32 weights[64];
.func callee() { ret; }
.visible .entry kernel(.param .u64 parameter) {
.reg .pred %pred_<9>; .reg .b8 %b8_<9>; .reg .b16 %b16_<9>; .reg .b32 %b32_<200>; .reg .b64 %b64_<9>;
.reg .u16 %u16_<9>; .reg .u32 %u32_<200>; .reg .u64 %u64_<9>; .reg .s16 %s16_<9>; .reg .s32 %s32_<200>;
.reg .s64 %s64_<9>; .reg .f16 %f16_<9>; .reg .f16x2 %f16x2_<200>; .reg .f32 %f32_<200>; .reg .f64 %f64_<9>;
.reg .u8 %u8_<9>; .reg .s8 %s8_<9>; .reg .v4 .b32 %quad; .local .align 16 .b32 stack[16];
start: jumps: .branchtargets start; prototype: .callprototype _ ();
)";

// clang-format off
constexpr std::string_view scalars[] = {
  "%pred_1", "%b8_1", "%b16_1", "%b32_1", "%b64_1", "%u16_1", "%u32_1", "%s32_1", "%u64_1", "%f16_1", "%f16x2_1",
  "%f32_1", "%f64_1", "0", "1", "-1", "2", "3", "7", "16", "32", "100", "256", "1048576", "0f3F800000", "1.0", "_"};
constexpr std::string_view other_operands[] = {
  "!%pred_1", "%tid.x", "%quad", "%quad.y", "tile", "table", "start", "%b32_1|%pred_2", "%pred_1|%pred_2",
  "%b32_1|_", "_|%pred_1", "{%b32_1}", "{%b32_1, %b32_2}", "{%f32_1, %f32_2, %f32_3, %f32_4}", "[%b64_1]",
  "[%b32_1]", "[%b64_1+16]", "[%f32_1]", "[tile]", "[table+16]", "[stack]", "[weights]", "[parameter]", "[64]"};
// clang-format on

std::string register_of(Type type, size_t number) {
  const std::string name =
      is_fundamental(type) ? std::string(name_of(type)) : fmt::format("b{}", std::max(bits_of(type), 8));
  return fmt::format("%{}_{}", name, number);
}

std::string braced(Type type, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i == 0 ? "{" : ", ") + register_of(type, i);
  return text + "}";
}

std::string allowed_constant(const Role& role, Random& random) {
  if (role.values.empty()) return "16";
  std::vector<int> allowed;
  for (int value = -1; value <= 512; ++value) {
    if (role.allows(value)) allowed.push_back(value);
  }
  return std::to_string(random.pick(allowed));
}

std::string operand_for(const Role& role, size_t place, Random& random) {
  switch (role.kind) {
    case Role::Kind::constant: return allowed_constant(role, random);
    case Role::Kind::address: return role.space >= ptx::AddressSpace::shared_cta ? "[%b32_7]" : "[%b64_7]";
    case Role::Kind::tensor:
    case Role::Kind::image:
      return role.count == 0 ? "[%b64_7]" : "[%b64_7, " + braced(role.type, role.count) + "]";
    case Role::Kind::label: return "start";
    case Role::Kind::callee: return random.one_in(2) ? "callee" : "%b64_7";
    case Role::Kind::list: return "()";
    case Role::Kind::targets: return random.one_in(2) ? "jumps" : "prototype";
    case Role::Kind::value: break;
  }
  if (role.has(Role::only_sink)) return "_";
  if (role.count != 0) return braced(role.type, role.count);
  return register_of(role.type, place % 8) + (role.has(Role::needs_predicate) ? "|%pred_8" : "");
}

/// False if the table has no form for the sample's mnemonic.
bool fit_operands(Sample& sample, Random& random) {
  ptx::Module module;
  const ptx::MnemonicId id = module.mnemonic(sample.mnemonic);
  const std::vector<ptx::Form> forms = decode(module.mnemonics()[id]);
  if (forms.empty()) return false;
  const ptx::Form& form = random.pick(forms);
  sample.needs = form.needs;
  sample.operands.clear();
  for (const Role& role : form.roles)
    sample.operands.push_back(operand_for(role, sample.operands.size(), random));
  return true;
}

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  while (!text.empty()) parts.emplace_back(ptx::take_until(text, separator));
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

/// Edits `items` from the index `first` on.
void edit_list(std::vector<std::string>& items, size_t first, std::string other, Random& random) {
  const size_t count = items.size() - first;
  const auto somewhere = [&](size_t places) {
    return items.begin() + static_cast<ptrdiff_t>(first + random.below(places));
  };
  const size_t kind = count == 0 ? 0 : random.below(8);
  if (kind < 2) {
    items.insert(somewhere(count + 1), std::move(other));
  } else if (kind == 2) {
    items.erase(somewhere(count));
  } else if (kind == 3) {
    const auto one = somewhere(count);
    std::iter_swap(one, somewhere(count));
  } else {
    *somewhere(count) = std::move(other);
  }
}

}  // namespace

std::string sample_prologue(Arch target, ptx::Version version) {
  const bool has_b128 = version >= ptx::Version{8, 3};
  return fmt::format(".version {}.{}\n.target {}\n{}{}\n", version.major, version.minor, name(target),
                     declarations, has_b128 ? ".reg .b128 %b128_<9>;" : "");
}

std::string Sample::text() const {
  // Without the guard, what follows a `ret` would be dead code, of which `ptxas` checks less.
  return "@%pred_0 " + mnemonic + " " + join(operands, ", ") + ";";
}

Sample sample_row(const ptx::Opcode& opcode, const ptx::Pattern& pattern, Random& random) {
  Sample sample;
  // A row with many optional slots mostly breaks a rule, so later tries fill fewer of them.
  for (size_t attempt = 0; attempt < 200; ++attempt) {
    sample.mnemonic = opcode.name;
    bool filled = true;
    for (const ptx::Slot& slot : pattern.slots) {
      if (!slot.tied) filled = !slot.optional || random.one_in(2 + attempt / 50);
      if (filled) sample.mnemonic += "." + random.pick(slot.choices).word.text();
    }
    if (fit_operands(sample, random)) break;
  }
  return sample;
}

std::string any_word(Random& random) {
  if (random.one_in(3))
    return std::string(name_of(static_cast<Type>(1 + random.below(static_cast<size_t>(Type::e2m1x4)))));
  const size_t modifiers = static_cast<size_t>(ptx::Modifier::past_last) - 1;
  return std::string(name_of(static_cast<ptx::Modifier>(1 + random.below(modifiers))));
}

Sample edit_modifiers(Sample sample, const ptx::Opcode& opcode, Random& random) {
  std::vector<std::string> words = split(sample.mnemonic, ".");
  const size_t first = split(opcode.name, ".").size();
  const std::vector<ptx::Slot>& slots = random.pick(opcode.patterns).slots;
  const bool is_foreign = slots.empty() || random.one_in(3);
  const std::string word =
      is_foreign ? any_word(random) : random.pick(random.pick(slots).choices).word.text();
  // The likeliest slip is a word in place of another of its kind.
  std::vector<size_t> kin;
  for (size_t i = first; i < words.size(); ++i) {
    if (ptx::Word::parse(word).is_alternative_to(ptx::Word::parse(words[i]))) kin.push_back(i);
  }
  if (!kin.empty() && !random.one_in(4)) {
    words[random.pick(kin)] = word;
  } else {
    edit_list(words, first, word, random);
  }
  sample.mnemonic = join(words, ".");
  if (!random.one_in(4)) fit_operands(sample, random);
  return sample;
}

Sample edit_operands(Sample sample, Random& random) {
  if (!sample.operands.empty()) {
    std::string& operand = sample.operands[random.below(sample.operands.size())];
    const size_t open = operand.find('{');
    if (open != std::string::npos && !random.one_in(3)) {
      const size_t length = operand.find('}') - open - 1;
      std::vector<std::string> elements = split(operand.substr(open + 1, length), ", ");
      edit_list(elements, 0, std::string(random.pick(scalars)), random);
      operand.replace(open + 1, length, join(elements, ", "));
      return sample;
    }
  }
  edit_list(sample.operands, 0,
            std::string(random.one_in(3) ? random.pick(other_operands) : random.pick(scalars)), random);
  return sample;
}

}  // namespace warploom::agreement
