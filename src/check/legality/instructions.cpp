#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "check/legality/mnemonics.hpp"
#include "check/legality/rules.hpp"
#include "check/legality/site.hpp"
#include "check/legality/suggest.hpp"
#include "check/legality/undefined.hpp"

namespace warploom::legality {
namespace {

using ptx::Form;
using ptx::Role;

/// Fixes are searched for this many mnemonics, and as many names, so that time stays linear in garbage.
constexpr size_t most_searches = 100;

void check_guard(Site& site, const ptx::Operand& guard) {
  const ptx::Type type = site.type_of(site.symbol(guard));
  if (type != ptx::Type::pred) site.refuse_type({.name = "guard"}, guard, ptx::Type::pred, type);
}

void check_jump_target(Site& site, const Role& role, const ptx::Operand& operand) {
  const ptx::Symbol symbol = site.symbol(operand);
  const bool is_plain = is_plain_name(operand);
  if (role.kind == Role::Kind::label) {
    if (!is_plain || symbol.kind != ptx::Symbol::Kind::label) site.refuse(role, operand, "must be a label");
  } else if (!is_plain || symbol.kind != ptx::Symbol::Kind::target_list ||
             site.function.function->target_lists[symbol.index].calls) {
    site.refuse(role, operand, "must be the label of a .branchtargets directive");
  }
}

void check_operands(Site& site) {
  if (site.form.operation == ptx::Operation::call) return check_call(site);
  for (size_t place = 0; place < site.form.roles.size(); ++place) {
    const Role& role = site.form.roles[place];
    const ptx::Operand& operand = site.instruction.operands[place];
    switch (role.kind) {
      case Role::Kind::value: (role.count == 0 ? check_value : check_vector)(site, role, operand); break;
      case Role::Kind::constant: check_constant(site, role, operand); break;
      case Role::Kind::address: check_address(site, role, operand); break;
      case Role::Kind::tensor: check_tensor(site, role, operand); break;
      case Role::Kind::image: check_image(site, role, operand); break;
      default: check_jump_target(site, role, operand);
    }
  }
}

/// "3 operands (d, a, b)", or "2 or 3 operands" where the forms differ.
std::string describe_operands(std::span<const Form> forms, std::vector<std::string>& counts) {
  for (const Form& form : forms) counts.push_back(std::to_string(form.roles.size()));
  std::ranges::sort(counts,
                    [](const std::string& a, const std::string& b) { return std::stoi(a) < std::stoi(b); });
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  const Form& longest =
      *std::ranges::max_element(forms, {}, [](const Form& form) { return form.roles.size(); });
  std::string names;
  for (const Role& role : longest.roles) names.append(names.empty() ? " (" : ", ").append(role.name);
  if (names.empty()) return "no operands";
  return either(counts) + (longest.roles.size() == 1 ? " operand" : " operands") + names + ")";
}

class InstructionCheck {
 public:
  explicit InstructionCheck(Context& context) : context_(context) {}

  void check_function(const ptx::ResolvedFunction& function, ptx::Requirement& needs) {
    reported_names_.clear();
    cta_group_ = ptx::Modifier::none;
    for (uint32_t index = 0; index < function.forms.size(); ++index) {
      const ptx::Instruction& instruction = function.function->instructions[index];
      const Form* form = function.forms[index];
      if (form == nullptr) {
        report_formless(instruction);
        if (context_.is_from_the_future()) continue;
      } else {
        needs &= form->needs;
        if (!context_.meets(form->needs)) report_unavailable(instruction, *form);
        if (form->ignored != ptx::Modifier::none) report_ignored(instruction, *form);
      }
      const bool names_are_defined = check_names(function, index);
      if (form == nullptr) continue;
      Site site(context_, function, index, needs);
      if (!names_are_defined) {
        check_fragment_sizes(site);
        continue;
      }
      const size_t findings = context_.verdict.diagnostics.size();
      if (instruction.guard != nullptr) check_guard(site, *instruction.guard);
      check_operands(site);
      if (context_.verdict.diagnostics.size() == findings) check_particulars(site);
      if (form->name.starts_with("tcgen05")) check_cta_group(site);
    }
  }

 private:
  /// Reports each undefined name at its first use in the function, and at its first use in a fragment.
  bool check_names(const ptx::ResolvedFunction& function, uint32_t index) {
    bool all_defined = true;
    for (const ptx::Reference& reference : function.references(index)) {
      if (reference.symbol) continue;
      all_defined = false;
      const Form* form = function.forms[index];
      const Role role =
          form != nullptr && reference.place != ptx::Reference::guard ? form->roles[reference.place] : Role();
      const uint64_t key = reference.operand->name.key();
      const bool is_new = reported_names_.insert(key).second;
      const bool is_new_in_fragment = role.has(Role::fragment) && reported_names_.insert(~key).second;
      if (is_new || is_new_in_fragment) {
        report_undefined(context_, *function.function, role, *reference.operand,
                         name_searches_++ < most_searches);
      }
    }
    return all_defined;
  }

  void report_unavailable(const ptx::Instruction& instruction, const Form& form) {
    // Where targets gained an instruction in different versions, each has a row of its own.
    const auto same_role = [](const Role& a, const Role& b) {
      return a.name == b.name && a.type == b.type && a.values == b.values && a.count == b.count;
    };
    for (const Form& other : context_.resolved.forms[instruction.mnemonic]) {
      if (context_.meets(other.needs) && std::ranges::equal(other.roles, form.roles, same_role)) return;
    }
    context_.require(form.needs, context_.module.mnemonic_of(instruction).text, instruction.position);
  }

  void report_ignored(const ptx::Instruction& instruction, const Form& form) {
    const std::string_view mnemonic = context_.module.mnemonic_of(instruction).text;
    const std::string modifier = "." + std::string(name_of(form.ignored));
    context_
        .error(instruction.position, "ignored-modifier", "{}{} has no effect in '{}'; remove it",
               form.has(form.ignored) ? "the second " : "", modifier, mnemonic)
        .with("instruction", mnemonic)
        .with("modifier", modifier)
        .as_warning();
  }

  void report_formless(const ptx::Instruction& instruction) {
    const ptx::Mnemonic& mnemonic = context_.module.mnemonic_of(instruction);
    const std::span<const Form> forms = context_.resolved.forms[instruction.mnemonic];
    if (context_.is_from_the_future()) {
      ++context_.verdict.unchecked;
      context_
          .error(instruction.position, "unchecked-instruction",
                 "this form of '{}' is not in PTX {}, so it is not checked", mnemonic.text,
                 text_of(ptx::newest_version))
          .with("instruction", mnemonic.text)
          .as_warning();
    } else if (forms.empty()) {
      const auto [entry, is_new] = refusals_.try_emplace(instruction.mnemonic);
      Refusal& refusal = entry->second;
      if (is_new) refusal = explain_refusal(mnemonic, refusals_.size() <= most_searches);
      const Finding finding = context_.error(instruction.position, refusal.code, "{}", refusal.message)
                                  .with("instruction", mnemonic.text);
      if (!refusal.modifier.empty()) finding.with("modifier", refusal.modifier);
      if (ptxas_overlooks(mnemonic, instruction)) finding.as_warning();
    } else {
      std::vector<std::string> counts;
      const std::string expected = describe_operands(forms, counts);
      const auto found = static_cast<int64_t>(instruction.operands.size());
      context_
          .error(instruction.position, "operand-count-mismatch", "'{}' takes {}, not {}", mnemonic.text,
                 expected, found)
          .with("instruction", mnemonic.text)
          .with("expected", either(counts))
          .with("found", found);
    }
  }

  void check_cta_group(const Site& site) {
    const ptx::Modifier group = site.form.get(ptx::ModifierGroup::cta_group);
    if (cta_group_ == ptx::Modifier::none) cta_group_ = group;
    if (group == ptx::Modifier::none || group == cta_group_) return;
    context_
        .error(site.instruction.position, "illegal-modifier",
               "a function has one .cta_group, and this one has used .{} before", name_of(cta_group_))
        .with("instruction", site.mnemonic())
        .with("modifier", "." + std::string(name_of(group)));
  }

  Context& context_;
  std::unordered_map<ptx::MnemonicId, Refusal> refusals_;
  std::unordered_set<uint64_t> reported_names_;
  size_t name_searches_ = 0;
  ptx::Modifier cta_group_ = ptx::Modifier::none;
};

}  // namespace

void check_instructions(Context& context) {
  InstructionCheck check(context);
  for (size_t index = 0; index < context.resolved.functions.size(); ++index) {
    check.check_function(context.resolved.functions[index], context.verdict.functions[index].requirement);
  }
}

}  // namespace warploom::legality
