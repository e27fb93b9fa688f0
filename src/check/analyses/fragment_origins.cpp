// Follows each fragment back, through moves and loops, to the instructions that made it.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"

namespace warploom::analysis {
namespace {

using ptx::Form;
using ptx::ModifierGroup;
using ptx::Type;

/// What a fragment was made as, or is used as. What does not matter, or is not known, is left empty.
struct Description {
  std::string_view role;  ///< "a", "b", or "c" for any accumulator
  MmaShape shape;
  Type type = Type::none;
  ptx::Modifier layout = ptx::Modifier::none;
};

/// Only wmma's fragments are opaque. Those of the others have a stated layout, which code may use as it
/// likes.
bool is_wmma(Operation operation) {
  return operation >= Operation::wmma_load_a && operation <= Operation::wmma_mma;
}

Description as_used(const Form& form, std::string_view role) {
  if (form.operation == Operation::wmma_store) return {"c", form.shape, form.type()};
  const ptx::MmaTypes types = ptx::mma_types(form);
  if (role == "a") return {role, form.shape, types.a, form.get(ModifierGroup::layout, 0)};
  if (role == "b") return {role, form.shape, types.b, form.get(ModifierGroup::layout, 1)};
  return {"c", form.shape, types.c};
}

Description as_made(const Form& form) {
  switch (form.operation) {
    case Operation::wmma_load_a: return {"a", form.shape, form.type(), form.get(ModifierGroup::layout)};
    case Operation::wmma_load_b: return {"b", form.shape, form.type(), form.get(ModifierGroup::layout)};
    case Operation::wmma_load_c: return {"c", form.shape, form.type()};
    case Operation::wmma_mma:
    case Operation::mma:
    case Operation::wgmma_mma_async: return {"c", form.shape, ptx::mma_types(form).d};
    case Operation::cvt:
      return {.type = form.type() == Type::f16x2    ? Type::f16
                      : form.type() == Type::bf16x2 ? Type::bf16
                                                    : Type::none};
    default: return {};
  }
}

struct Difference {
  const char* property;
  std::string expected;
  std::string found;
};

std::vector<Difference> differences(const Form& user, std::string_view role, const Form& maker) {
  std::vector<Difference> found;
  const Description used = as_used(user, role);
  const auto dotted = [](std::string_view word) { return fmt::format(".{}", word); };
  if (maker.operation == Operation::ldmatrix) {
    // Transposing 16-bit units tears wider elements in two.
    if (used.role != "c" && ptx::bits_of(used.type) > 16 && maker.has(ptx::Modifier::trans)) {
      found.push_back({"layout", "plain, for " + dotted(name_of(used.type)), ".trans.b16"});
    }
    return found;
  }
  const Description made = as_made(maker);
  const bool both_wmma = is_wmma(user.operation) && is_wmma(maker.operation);
  if (both_wmma && made.role != used.role) return {{"role", dotted(used.role), dotted(made.role)}};
  if (both_wmma && made.shape != used.shape)
    found.push_back({"shape", dotted(name(used.shape)), dotted(name(made.shape))});
  // An f32 sum is a sound tf32 operand, and bit tricks build 8-bit operands from anything.
  const bool type_matters = both_wmma || used.role == "c" || ptx::bits_of(used.type) == 16;
  if (type_matters && made.type != Type::none && made.type != used.type) {
    found.push_back({"type", dotted(name_of(used.type)), dotted(name_of(made.type))});
  }
  if (both_wmma && made.layout != used.layout)
    found.push_back({"layout", dotted(name_of(used.layout)), dotted(name_of(made.layout))});
  return found;
}

class Origins {
 public:
  explicit Origins(Body& body) : body_(body), visited_in_(body.values.size()) {}

  /// The instructions whose results an operand may hold. The search is cut short in a long chain of merges.
  std::span<const Pc> of(Pc pc, int place) {
    found_.clear();
    ++search_;
    for (const Touch& read : body_.code.reads_of(pc, place)) {
      pending_.assign(1, read.value);
      for (int steps = 0; steps < 32 && !pending_.empty(); ++steps) {
        const ValueId id = body_.values.source(pending_.back());
        pending_.pop_back();
        if (std::exchange(visited_in_[id], search_) == search_) continue;
        const Value& value = body_.values[id];
        if (value.kind == Value::Kind::result && (found_.empty() || found_.back() != value.at))
          found_.push_back(value.at);
        const std::span<const ValueId> inputs = body_.values.inputs(id);
        pending_.insert(pending_.end(), inputs.begin(), inputs.begin() + std::min<size_t>(inputs.size(), 32));
      }
    }
    std::sort(found_.begin(), found_.end());
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    return found_;
  }

 private:
  Body& body_;
  std::vector<uint32_t> visited_in_;
  uint32_t search_ = 0;
  std::vector<ValueId> pending_;
  std::vector<Pc> found_;
};

void check_fragment(Body& body, Origins& origins, Pc pc, int place) {
  const Code& code = body.code;
  const std::string_view role = code.form(pc).roles[place].name;
  const ptx::Form* judged = nullptr;
  for (const Pc maker : origins.of(pc, place)) {
    if (std::exchange(judged, &code.form(maker)) == &code.form(maker)) continue;
    for (const Difference& difference : differences(code.form(pc), role, code.form(maker))) {
      body.report(
          pc, Severity::warning, "fragment-load-mismatch",
          fmt::format("the {} of fragment {} is {} here, but {} in the {} at line {}", difference.property,
                      role, difference.expected, difference.found, code.form(maker).name, code.line(maker)),
          {{"operand", std::string(role)},
           {"property", difference.property},
           {"expected", difference.expected},
           {"found", difference.found},
           {"load_line", code.line(maker)}});
    }
  }
}

}  // namespace

void check_fragment_origins(Body& body) {
  using enum Operation;
  const std::vector<Pc> users = body.find({wmma_mma, wmma_store, mma, wgmma_mma_async});
  if (users.empty()) return;
  Origins origins(body);
  for (const Pc pc : users) {
    const std::vector<ptx::Role>& roles = body.code.form(pc).roles;
    for (size_t place = 0; place < roles.size(); ++place) {
      if (roles[place].name.size() == 1 && roles[place].count > 0)
        check_fragment(body, origins, pc, static_cast<int>(place));
    }
  }
}

}  // namespace warploom::analysis
