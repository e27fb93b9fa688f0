#include "ptx/function.hpp"

#include <algorithm>

namespace warploom::ptx {
namespace {

uint32_t next_instruction(const Function& function) {
  return static_cast<uint32_t>(function.instructions.size());
}

Place next_place(const Function& function) { return {function.current_scope, next_instruction(function)}; }

template <typename T>
void append(Function& function, Statement::Kind kind, std::vector<T>& all, T value) {
  function.statements.push_back({kind, static_cast<uint32_t>(all.size()), next_instruction(function)});
  all.push_back(std::move(value));
}

uint32_t element_bytes(const Variable& variable) {
  return (bits_of(variable.type) + 7) / 8 * variable.vector;
}

}  // namespace

uint64_t Variable::bytes() const {
  uint64_t total = element_bytes(*this);
  for (size_t axis = 0; axis < dimensions.size(); ++axis) {
    const bool inferred = axis == 0 && dimensions[0] == 0 && initializer != nullptr;
    const uint64_t extent = inferred ? initializer->elements().size() : dimensions[axis];
    if (__builtin_mul_overflow(total, extent, &total)) return UINT64_MAX;
  }
  return total;
}

uint32_t Variable::alignment() const { return std::max(align.value_or(element_bytes(*this)), 1U); }

const TuningDirective* Signature::find(Tuning kind) const {
  const auto found =
      std::find_if(tuning.rbegin(), tuning.rend(), [&](const auto& one) { return one.kind == kind; });
  return found == tuning.rend() ? nullptr : &*found;
}

void Function::add(Variable variable) {
  variable.place = next_place(*this);
  append(*this, Statement::Kind::variable, variables, std::move(variable));
}

void Function::add(Label label) {
  label.place = next_place(*this);
  append(*this, Statement::Kind::label, labels, label);
}

void Function::add(Prototype prototype) {
  prototype.label.place = next_place(*this);
  append(*this, Statement::Kind::prototype, prototypes, std::move(prototype));
}

void Function::add(TargetList list) {
  list.label.place = next_place(*this);
  append(*this, Statement::Kind::target_list, target_lists, list);
}

void Function::add(SourceLocation location) {
  location.before = next_instruction(*this);
  append(*this, Statement::Kind::location, locations, location);
}

void Function::add(Pragma pragma) { append(*this, Statement::Kind::pragma, pragmas, std::move(pragma)); }

void Function::add_comment(std::string_view text) { append(*this, Statement::Kind::comment, comments, text); }

void Function::open_scope(Position brace) {
  const uint32_t next = next_instruction(*this);
  append(*this, Statement::Kind::open, scopes, Scope{current_scope, next, next, brace});
  current_scope = static_cast<ScopeId>(scopes.size() - 1);
}

void Function::close_scope() {
  Scope& scope = scopes[current_scope];
  scope.end = next_instruction(*this);
  statements.push_back({Statement::Kind::close, current_scope, scope.end});
  current_scope = scope.parent;
}

void Function::declare_first(Variable variable) {
  const auto leading_end = std::find_if(statements.begin(), statements.end(), [](const Statement& statement) {
    return statement.kind != Statement::Kind::variable || statement.before != 0;
  });
  statements.insert(leading_end, {Statement::Kind::variable, static_cast<uint32_t>(variables.size()), 0});
  variable.place = {};
  variables.push_back(std::move(variable));
}

const SourceLocation* Function::location_of(uint32_t instruction) const {
  const auto after = std::partition_point(locations.begin(), locations.end(), [&](const SourceLocation& one) {
    return one.before <= instruction;
  });
  return after == locations.begin() ? nullptr : &after[-1];
}

}  // namespace warploom::ptx
