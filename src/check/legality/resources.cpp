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

/// Walks the call graph from each kernel.
class CallGraph {
 public:
  explicit CallGraph(Context& context)
      : context_(context), visitor_(context.resolved.functions.size(), UINT32_MAX) {
    uses_.reserve(visitor_.size());
    for (const ptx::ResolvedFunction& function : context.resolved.functions)
      uses_.push_back(uses_of(function));
  }

  /// Adds to the kernel's needs those of the functions that it reaches.
  void gather_needs(uint32_t kernel) {
    FunctionNeeds& needs = context_.verdict.functions[kernel];
    std::vector<const ptx::Variable*> shared;
    std::vector<uint32_t> pending{kernel};
    do {
      const uint32_t function = pending.back();
      const Uses& uses = uses_[function];
      pending.pop_back();
      steps_left_ -= 1 + std::ssize(uses.functions) + 8 * std::ssize(uses.shared);
      needs.requirement &= context_.verdict.functions[function].requirement;
      shared.insert(shared.end(), uses.shared.begin(), uses.shared.end());
      for (const uint32_t callee : uses.functions) {
        if (context_.module.functions[callee].is_kernel || visitor_[callee] == kernel) continue;
        visitor_[callee] = kernel;
        pending.push_back(callee);
      }
    } while (!pending.empty() && steps_left_ > 0);
    drop_repeats(shared);
    std::ranges::stable_sort(shared, {}, &ptx::Variable::position);
    int64_t bytes = 0;
    for (const ptx::Variable* variable : shared) bytes = append(bytes, *variable);
    needs.static_shared_bytes = bytes;
  }

 private:
  Context& context_;
  std::vector<Uses> uses_;
  std::vector<uint32_t> visitor_;  ///< the last kernel to reach each function
  /// Thousands of kernels that each reach thousands of functions would take quadratic time. Past this budget
  /// a kernel counts its own needs only, which can hide an error but never makes one.
  int64_t steps_left_ = 10'000'000;
};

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
  CallGraph calls(context);
  for (uint32_t index = 0; index < context.module.functions.size(); ++index) {
    const ptx::Function& function = context.module.functions[index];
    if (!function.is_kernel) continue;
    calls.gather_needs(index);
    const auto bytes = static_cast<int64_t>(context.verdict.functions[index].static_shared_bytes);
    if (arch) check_shared_memory(context, function, bytes, *arch);
  }
}

}  // namespace warploom::legality
