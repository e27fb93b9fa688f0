#include <algorithm>

#include "check/legality/rules.hpp"
#include "support/integers.hpp"

namespace warploom::legality {
namespace {

constexpr int64_t most_constant_bytes = 65536;

/// Only an architecture-specific target lifts the limit of 48 KiB.
int64_t most_static_shared_bytes(Arch arch) {
  const int kibibytes = arch.suffix != Arch::Suffix::specific ? 48 : arch.number / 10 == 12 ? 99 : 227;
  return kibibytes * 1024;
}

/// The size of memory that held `bytes`, once `variable` follows. It saturates far beyond any limit.
int64_t append(int64_t bytes, const ptx::Variable& variable) {
  constexpr uint64_t ceiling = uint64_t{1} << 60;
  const uint64_t start = round_up(bytes, std::max(variable.alignment(), 1U));
  return static_cast<int64_t>(std::min(start + std::min(variable.bytes(), ceiling), ceiling));
}

/// What one function's instructions name. `ptxas` allocates no shared variable that none of them does.
struct Uses {
  std::vector<uint32_t> functions;
  std::vector<const ptx::Variable*> shared;
};

template <typename T>
void drop_repeats(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

Uses uses_of(const ptx::ResolvedFunction& function) {
  Uses uses;
  const auto add = [&](ptx::Symbol symbol) {
    if (symbol.is_register()) return;
    if (symbol.kind == ptx::Symbol::Kind::function) uses.functions.push_back(symbol.index);
    const ptx::Variable* variable = function.variable(symbol);
    if (variable != nullptr && variable->space == ptx::Space::shared &&
        variable->linkage != ptx::Linkage::external) {
      uses.shared.push_back(variable);
    }
  };
  for (const ptx::Reference& reference : function.all_references) add(reference.symbol);
  for (const std::vector<ptx::Symbol>& list : function.target_lists) std::ranges::for_each(list, add);
  drop_repeats(uses.functions);
  drop_repeats(uses.shared);
  return uses;
}

/// `visitor` notes the last kernel to reach each function, so that it needs no clearing between kernels.
void gather_needs(Context& context, uint32_t kernel, std::span<const Uses> uses,
                  std::vector<uint32_t>& visitor) {
  FunctionNeeds& needs = context.verdict.functions[kernel];
  std::vector<const ptx::Variable*> shared;
  std::vector<uint32_t> pending{kernel};
  while (!pending.empty()) {
    const uint32_t function = pending.back();
    pending.pop_back();
    needs.requirement &= context.verdict.functions[function].requirement;
    shared.insert(shared.end(), uses[function].shared.begin(), uses[function].shared.end());
    for (const uint32_t callee : uses[function].functions) {
      if (context.module.functions[callee].is_kernel || visitor[callee] == kernel) continue;
      visitor[callee] = kernel;
      pending.push_back(callee);
    }
  }
  drop_repeats(shared);
  std::ranges::stable_sort(shared, {}, &ptx::Variable::position);
  int64_t bytes = 0;
  for (const ptx::Variable* variable : shared) bytes = append(bytes, *variable);
  needs.static_shared_bytes = bytes;
}

void check_shared_memory(Context& context, const ptx::Function& kernel, int64_t bytes, Arch arch) {
  const int64_t most = most_static_shared_bytes(arch);
  if (bytes <= most) return;
  const std::string kernel_name = context.text(kernel.name);
  const Arch specific{arch.number, Arch::Suffix::specific};
  const bool suffix_helps =
      ptx::find_target(specific) != nullptr && bytes <= most_static_shared_bytes(specific);
  context
      .error(
          kernel.position, "invalid-shared-mem-size",
          "kernel '{}' has {} bytes of static shared memory, and {} allows {}; use dynamic shared memory{}",
          kernel_name, bytes, name(arch), most, suffix_helps ? ", or " + name(specific) : "")
      .with("kernel", kernel_name)
      .with("declared", bytes)
      .with("most_allowed", most);
}

void check_constant_memory(Context& context) {
  int64_t bytes = 0;
  const ptx::Variable* overflowing = nullptr;
  for (const ptx::Variable& variable : context.module.variables) {
    if (variable.space != ptx::Space::constant || variable.linkage == ptx::Linkage::external) continue;
    bytes = append(bytes, variable);
    if (bytes > most_constant_bytes && overflowing == nullptr) overflowing = &variable;
  }
  if (overflowing == nullptr) return;
  context
      .error(overflowing->position, "invalid-const-mem-size",
             "the module has {} bytes of .const variables, and {} are allowed; move some to .global", bytes,
             most_constant_bytes)
      .with("declared", bytes)
      .with("most_allowed", most_constant_bytes);
}

}  // namespace

void check_resources(Context& context, std::optional<Arch> arch) {
  check_constant_memory(context);
  std::vector<Uses> uses;
  uses.reserve(context.resolved.functions.size());
  for (const ptx::ResolvedFunction& function : context.resolved.functions) uses.push_back(uses_of(function));
  std::vector<uint32_t> visitor(uses.size(), UINT32_MAX);
  for (uint32_t index = 0; index < uses.size(); ++index) {
    const ptx::Function& function = context.module.functions[index];
    if (!function.is_kernel) continue;
    gather_needs(context, index, uses, visitor);
    const auto bytes = static_cast<int64_t>(context.verdict.functions[index].static_shared_bytes);
    if (arch) check_shared_memory(context, function, bytes, *arch);
  }
}

}  // namespace warploom::legality
