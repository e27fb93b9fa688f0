#include "ptx/isa/resolve.hpp"

#include <algorithm>

#include "ptx/isa/choose_form.hpp"
#include "ptx/isa/notation.hpp"
#include "ptx/isa/scopes.hpp"

namespace warploom::ptx {
namespace {

using Kind = Symbol::Kind;

Symbol symbol_of(Kind kind, size_t index) { return {.kind = kind, .index = static_cast<uint32_t>(index)}; }

/// 1 for `y` and for `g`; -1 for what names no element of a vector.
int element_named(std::string_view suffix) {
  const size_t found =
      suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
  return found == std::string_view::npos ? -1 : static_cast<int>(found % 4);
}

/// Walks one function in the order of its text, as `ptxas` does: a name means what is visible where it is
/// used, and failing that, a label further on.
class FunctionResolver {
 public:
  FunctionResolver(ResolvedModule& resolved, Scopes& scopes, ResolvedFunction& out)
      : module_(*resolved.module),
        function_(*out.function),
        resolved_(resolved),
        scopes_(scopes),
        out_(out) {}

  void run() {
    const size_t count = function_.instructions.size();
    out_.forms.reserve(count);
    out_.first_reference.reserve(count + 1);
    out_.all_references.reserve(count * 4);
    out_.target_lists.resize(function_.target_lists.size());
    slot_budget_ = 4096 + 16 * count;
    open();
    out_.results = declare_signature(function_.signature.results, Kind::result);
    out_.parameters = declare_signature(function_.signature.parameters, Kind::parameter);
    for (const Statement& statement : function_.statements) {
      resolve_instructions_until(statement.before);
      resolve_statement(statement);
    }
    resolve_instructions_until(count);
    out_.first_reference.push_back(out_.all_references.size());
    while (!first_forward_.empty()) close();
  }

 private:
  /// The use of a name that was not visible there. Unless `list` is `none`, it is in that target list.
  struct Forward {
    uint32_t list;
    uint32_t index;
    uint32_t order;  ///< among all of the function's
  };

  void open() {
    scopes_.open();
    first_forward_.push_back(forward_count_);
  }

  void close() {
    first_forward_.pop_back();
    scopes_.close();
  }

  void defer(Name name, uint32_t list, size_t index) {
    forwards_[name.key()].push_back({list, static_cast<uint32_t>(index), forward_count_++});
  }

  /// Gives a label the earlier uses of its name within its scope.
  void bind_forwards(Name name, Symbol label) {
    const auto found = forwards_.find(name.key());
    if (found == forwards_.end()) return;
    for (std::vector<Forward>& uses = found->second;
         !uses.empty() && uses.back().order >= first_forward_.back(); uses.pop_back()) {
      const auto [list, index, order] = uses.back();
      (list == Scopes::none ? out_.all_references[index].symbol : out_.target_lists[list][index]) = label;
    }
  }

  void declare(const Scopes::Binding& binding) {
    // Where there is no body, the names of parameters mean nothing and may repeat.
    if (const std::optional<Position> first = scopes_.find_clash(binding); first && function_.has_body) {
      resolved_.redeclarations.push_back({binding.name, binding.position, *first});
      if (binding.is_range()) return;
    }
    scopes_.declare(binding);
  }

  void declare(const Label& label, Kind kind, uint32_t index) {
    declare({label.name, label.position, symbol_of(kind, index)});
    if (kind == Kind::label) bind_forwards(label.name, symbol_of(kind, index));
  }

  void declare(const Variable& variable, Kind kind, size_t index) {
    Scopes::Binding binding{variable.name, variable.position, symbol_of(kind, index), &variable};
    const size_t names = variable.range.value_or(1);
    if (variable.space == Space::reg && slots_.size() + names <= slot_budget_) {
      binding.slots = slots_.size();
      slots_.resize(slots_.size() + names, Scopes::none);
    }
    declare(binding);
  }

  std::vector<Symbol> declare_signature(const std::vector<Variable>& variables, Kind kind) {
    std::vector<Symbol> symbols;
    for (const Variable& variable : variables) {
      declare(variable, kind, symbols.size());
      symbols.push_back(variable.space == Space::reg ? find(variable.name) : symbol_of(kind, symbols.size()));
    }
    return symbols;
  }

  void resolve_statement(const Statement& statement) {
    const uint32_t index = statement.index;
    switch (statement.kind) {
      case Statement::Kind::open: return open();
      case Statement::Kind::close: return close();
      case Statement::Kind::variable: return declare(function_.variables[index], Kind::local_variable, index);
      case Statement::Kind::label: return declare(function_.labels[index], Kind::label, index);
      case Statement::Kind::prototype:
        return declare(function_.prototypes[index].label, Kind::prototype, index);
      case Statement::Kind::target_list: return resolve_target_list(index);
      default: return;
    }
  }

  void resolve_target_list(uint32_t index) {
    const TargetList& list = function_.target_lists[index];
    std::vector<Symbol>& symbols = out_.target_lists[index];
    for (const Operand& target : list.targets) {
      symbols.push_back(find(target.name));
      if (!symbols.back()) defer(target.name, index, symbols.size() - 1);
    }
    declare(list.label, Kind::target_list, index);
  }

  void resolve_instructions_until(size_t end) {
    while (out_.forms.size() < end) {
      const Instruction& instruction = function_.instructions[out_.forms.size()];
      const size_t first = out_.all_references.size();
      out_.first_reference.push_back(first);
      if (instruction.guard != nullptr) refer(*instruction.guard, Reference::guard);
      for (size_t i = 0; i < instruction.operands.size(); ++i) {
        refer(instruction.operands[i], std::min<size_t>(i, Reference::guard - 1));
      }
      const std::span<Reference> references = std::span(out_.all_references).subspan(first);
      const Form* form = choose_form(resolved_.forms[instruction.mnemonic], instruction.operands, references,
                                     out_.registers);
      out_.forms.push_back(form);
      if (form != nullptr) set_access(references, *form);
    }
  }

  static void set_access(std::span<Reference> references, const Form& form) {
    for (Reference& reference : references) {
      if (reference.place == Reference::guard) continue;
      const Role& role = form.roles[reference.place];
      if (role.kind == Role::Kind::value || role.kind == Role::Kind::list) reference.access = role.access;
    }
  }

  void refer(const Operand& operand, uint16_t place) {
    if (operand.has_elements()) {
      for (const Operand& element : operand.elements()) refer(element, place);
      return;
    }
    if (!operand.name) return;
    Symbol symbol = find(operand.name);
    if (!symbol) {
      defer(operand.name, Scopes::none, out_.all_references.size());
    } else if (symbol.width > 1 && operand.suffix != 0) {
      select_element(symbol, element_named(module_.text(operand.suffix)));
    }
    out_.all_references.push_back({&operand, symbol, place});
  }

  /// `ptxas` takes `.z` of a pair too; here it wraps, so that the index stays within the vector.
  static void select_element(Symbol& vector, int element) {
    if (element < 0) return;
    if (vector.is_register()) {
      vector.index += element % vector.width;
    } else {
      vector.component = element;
    }
    vector.width = 1;
  }

  Symbol find(Name name) {
    const Scopes::Binding* binding = scopes_.find(name);
    if (binding == nullptr) return find_undeclared(name);
    const bool is_register = binding->variable != nullptr && binding->variable->space == Space::reg;
    return is_register ? number_register(*binding, name) : binding->symbol;
  }

  Symbol find_undeclared(Name name) {
    std::string_view stem = module_.text(name.stem);
    if (name.has_number() && stem.ends_with('0')) {
      // `%r007` is `%r7` of a range.
      while (take_suffix(stem, "0")) continue;
      const Name plain = module_.find_name(stem).numbered(name.number);
      const Scopes::Binding* binding = plain ? scopes_.find(plain) : nullptr;
      if (binding != nullptr && binding->is_range()) return find(plain);
    }
    if (!stem.starts_with('%')) return {};
    const auto [special, number] = find_special_register(module_.text(name));
    if (special == nullptr) return {};
    return {Kind::special, special->vector, number, static_cast<uint32_t>(special->special)};
  }

  /// Registers get their indices as they are first mentioned.
  Symbol number_register(const Scopes::Binding& binding, Name name) {
    const Variable& variable = *binding.variable;
    const uint32_t offset = variable.range ? name.number : 0;
    uint32_t& index = binding.slots != Scopes::none
                          ? slots_[binding.slots + offset]
                          : sparse_slots_[&variable].try_emplace(offset, Scopes::none).first->second;
    if (index == Scopes::none) {
      index = out_.registers.size();
      for (int i = 0; i < variable.vector; ++i) out_.registers.push_back({name, variable.type, &variable});
    }
    return {.kind = Kind::reg, .width = variable.vector, .index = index};
  }

  const Module& module_;
  const Function& function_;
  ResolvedModule& resolved_;
  Scopes& scopes_;
  ResolvedFunction& out_;

  std::unordered_map<uint64_t, std::vector<Forward>> forwards_;  ///< by name
  uint32_t forward_count_ = 0;
  std::vector<uint32_t> first_forward_;  ///< of each open scope
  /// The index of each declared register. Ranges that are out of proportion to the function go in the map.
  std::vector<uint32_t> slots_;
  size_t slot_budget_ = 0;
  std::unordered_map<const Variable*, std::unordered_map<uint32_t, uint32_t>> sparse_slots_;
};

using Global = ResolvedModule::Global;

template <typename Globals>
auto* find_global(Globals& globals, Name name) {
  const auto found = std::ranges::lower_bound(globals, name.key(), {}, &Global::key);
  return found != globals.end() && found->key == name.key() ? &*found : nullptr;
}

/// Gives each module-scope name its definition, or failing that its first declaration.
std::vector<Global> list_globals(const Module& module) {
  std::vector<Global> globals;
  for (const bool defined : {true, false}) {
    for (size_t i = 0; i < module.variables.size(); ++i) {
      const Variable& variable = module.variables[i];
      if (defined != (variable.linkage != Linkage::external)) continue;
      globals.push_back({variable.name.key(), symbol_of(Kind::module_variable, i), variable.position});
    }
    for (size_t i = 0; i < module.functions.size(); ++i) {
      const Function& function = module.functions[i];
      if (defined != function.has_body) continue;
      globals.push_back({function.name.key(), symbol_of(Kind::function, i), function.position});
    }
  }
  std::ranges::stable_sort(globals, {}, &Global::key);
  for (size_t i = globals.size(); i-- > 1;) {
    Global& earlier = globals[i - 1];
    if (earlier.key == globals[i].key)
      earlier.first_declared = std::min(earlier.first_declared, globals[i].first_declared);
  }
  for (const Alias& alias : module.aliases) {
    Global* name = find_global(globals, alias.name);
    const Global* aliasee = find_global(globals, alias.aliasee);
    if (name != nullptr && aliasee != nullptr && aliasee->symbol.kind == name->symbol.kind)
      name->symbol = aliasee->symbol;
  }
  return globals;
}

}  // namespace

std::span<const Reference> ResolvedFunction::references(uint32_t instruction, int place) const {
  const std::span<const Reference> all = references(instruction);
  const auto first = std::ranges::find(all, place, &Reference::place);
  return {first,
          std::find_if(first, all.end(), [&](const Reference& other) { return other.place != place; })};
}

Symbol ResolvedFunction::symbol(uint32_t instruction, const Operand& operand) const {
  const std::span<const Reference> all = references(instruction);
  const auto found = std::ranges::find(all, &operand, &Reference::operand);
  return found == all.end() ? Symbol() : found->symbol;
}

const Variable* ResolvedFunction::variable(Symbol symbol) const {
  switch (symbol.kind) {
    case Kind::reg: return registers[symbol.index].declaration;
    case Kind::module_variable: return &module->variables[symbol.index];
    case Kind::local_variable: return &function->variables[symbol.index];
    case Kind::parameter: return &function->signature.parameters[symbol.index];
    case Kind::result: return &function->signature.results[symbol.index];
    default: return nullptr;
  }
}

Symbol ResolvedModule::find(Name name) const {
  const Global* found = find_global(globals, name);
  return found == nullptr ? Symbol() : found->symbol;
}

Position ResolvedModule::first_declared(Name name) const {
  return find_global(globals, name)->first_declared;
}

ResolvedModule resolve(const Module& module) {
  ResolvedModule resolved{.module = &module, .globals = list_globals(module)};
  resolved.forms.reserve(module.mnemonics().size());
  for (const Mnemonic& mnemonic : module.mnemonics()) resolved.forms.push_back(decode(mnemonic));
  resolved.functions.resize(module.functions.size());
  Scopes scopes(module);
  for (const Item& item : module.items) {
    if (item.kind == Item::Kind::variable) {
      const Variable& variable = module.variables[item.index];
      scopes.declare({variable.name, variable.position, resolved.find(variable.name), &variable});
    } else if (item.kind == Item::Kind::function) {
      const Function& function = module.functions[item.index];
      scopes.declare({function.name, function.position, resolved.find(function.name)});
      ResolvedFunction& out = resolved.functions[item.index] = {&module, &function};
      FunctionResolver(resolved, scopes, out).run();
    }
  }
  return resolved;
}

}  // namespace warploom::ptx
