#include <algorithm>

#include "check/legality/rules.hpp"
#include "support/integers.hpp"

namespace warploom::legality {
namespace {

using ptx::Tuning;

struct TuningRow {
  Tuning kind;
  bool for_kernels;
  uint8_t most_values;
  bool positive;
  std::string_view needs;
};

// clang-format off
constexpr TuningRow tuning_rows[] = {
  // directive                   kernels  values  positive  needs
  {Tuning::maxnreg,              true,    1,      true,     ""},
  {Tuning::maxntid,              true,    3,      true,     ""},
  {Tuning::reqntid,              true,    3,      true,     ""},
  {Tuning::minnctapersm,         true,    1,      true,     ""},
  {Tuning::noreturn,             false,   0,      false,    "6.4"},
  {Tuning::abi_preserve,         false,   1,      false,    "sm_80 9.0"},
  {Tuning::abi_preserve_control, false,   1,      false,    "sm_80 9.0"},
  {Tuning::reqnctapercluster,    true,    3,      false,    "sm_90 7.8"},
  {Tuning::explicitcluster,      true,    0,      false,    "sm_90 7.8"},
  {Tuning::maxclusterrank,       true,    1,      false,    "sm_90 7.8"},
  {Tuning::blocksareclusters,    true,    0,      false,    "sm_90 9.0"},
};
// clang-format on

/// What is wrong with a directive, to follow its name; or nothing.
std::string_view fault_of(const ptx::TuningDirective& directive, const TuningRow& row,
                          const ptx::Signature& signature, bool is_kernel) {
  const auto has = [&](Tuning kind) { return signature.find(kind) != nullptr; };
  if (row.for_kernels != is_kernel) return is_kernel ? "is for a .func, not a kernel" : "is for kernels only";
  if (directive.values.size() > row.most_values) return "has too many values";
  if (row.positive && std::ranges::count(directive.values, 0) != 0) return "cannot be 0";
  switch (directive.kind) {
    case Tuning::reqntid: return has(Tuning::maxntid) ? "cannot be given with .maxntid" : "";
    case Tuning::maxclusterrank:
      return has(Tuning::reqnctapercluster) ? "cannot be given with .reqnctapercluster" : "";
    case Tuning::noreturn: return signature.results.empty() ? "" : "is for a function with no result";
    case Tuning::blocksareclusters:
      return has(Tuning::reqntid) && has(Tuning::reqnctapercluster) ? ""
                                                                    : "needs .reqntid and .reqnctapercluster";
    default: return {};
  }
}

void check_tuning(Context& context, const ptx::Signature& signature, bool is_kernel) {
  for (const ptx::TuningDirective& directive : signature.tuning) {
    const std::string name = "." + std::string(name_of(directive.kind));
    const TuningRow* row = std::ranges::find(tuning_rows, directive.kind, &TuningRow::kind);
    const std::string_view fault = row == std::end(tuning_rows)
                                       ? "is no longer in PTX; use .minnctapersm"
                                       : fault_of(directive, *row, signature, is_kernel);
    if (fault.empty()) {
      context.require(row->needs, name, directive.position);
    } else {
      context.error(directive.position, "invalid-directive", "{} {}", name, fault).with("directive", name);
    }
  }
}

void check_signature(Context& context, const ptx::Signature& signature, bool is_kernel) {
  for (const ptx::Variable& result : signature.results) check_variable(context, result, Placement::result);
  if (signature.results.size() > 1) {
    context.error(signature.results[1].position, "invalid-declaration",
                  "a function has at most one result; return several as an array of .b8");
  }
  for (const ptx::Variable& parameter : signature.parameters) {
    check_variable(context, parameter, is_kernel ? Placement::kernel_parameter : Placement::parameter);
    if (!is_kernel && parameter.bytes() == 0 && &parameter != &signature.parameters.back()) {
      context.error(parameter.position, "invalid-declaration",
                    "only the last parameter can be without a size");
    }
  }
  check_tuning(context, signature, is_kernel);
}

void check_parameter_space(Context& context, const ptx::Function& kernel) {
  // PTX 8.1 raised the limit, for Volta and later.
  const int64_t most = context.meets(ptx::Requirement::parse("sm_70 8.1")) ? 32764 : 4352;
  int64_t bytes = 0;
  for (const ptx::Variable& parameter : kernel.signature.parameters) {
    bytes = round_up(bytes, std::max(parameter.alignment(), 1U)) +
            std::min<uint64_t>(parameter.bytes(), UINT32_MAX);
  }
  if (bytes <= most) return;
  context
      .error(kernel.position, "invalid-param-size",
             "kernel '{}' has {} bytes of parameters, and {} are allowed{}", context.text(kernel.name), bytes,
             most, bytes <= 32764 ? "; .version 8.1 allows 32764" : "")
      .with("declared", bytes)
      .with("most_allowed", most);
}

void check_target_list(Context& context, const ptx::TargetList& list, std::span<const ptx::Symbol> symbols) {
  for (size_t i = 0; i < symbols.size(); ++i) {
    const ptx::Symbol symbol = symbols[i];
    const bool is_right = list.calls ? symbol.kind == ptx::Symbol::Kind::function &&
                                           !context.module.functions[symbol.index].is_kernel
                                     : symbol.kind == ptx::Symbol::Kind::label;
    if (is_right) continue;
    const std::string name = context.text(list.targets[i].name);
    context
        .error(list.targets[i].position, list.calls ? "undefined-symbol" : "undefined-label",
               "'{}' is not {}", name,
               list.calls ? "a .func that is declared before here" : "a label of this function")
        .with("name", name);
  }
}

}  // namespace

void check_function(Context& context, const ptx::ResolvedFunction& resolved) {
  const ptx::Function& function = *resolved.function;
  check_signature(context, function.signature, function.is_kernel);
  if (function.is_kernel) check_parameter_space(context, function);
  if (function.unified) context.require("sm_90 8.0", ".unified", function.position);
  for (const ptx::Variable& variable : function.variables) check_variable(context, variable, Placement::body);
  for (const ptx::Prototype& prototype : function.prototypes)
    check_signature(context, prototype.signature, false);
  for (size_t i = 0; i < function.target_lists.size(); ++i) {
    check_target_list(context, function.target_lists[i], resolved.target_lists[i]);
  }
}

}  // namespace warploom::legality
