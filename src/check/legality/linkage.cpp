#include <algorithm>
#include <unordered_map>

#include "check/legality/rules.hpp"

namespace warploom::legality {
namespace {

using ptx::Function;
using ptx::Linkage;
using ptx::Variable;

bool same_type(const Variable& a, const Variable& b) {
  const auto same_extent = [](uint64_t x, uint64_t y) { return x == y || x == 0 || y == 0; };
  return a.space == b.space && a.type == b.type && a.vector == b.vector &&
         std::ranges::equal(a.dimensions, b.dimensions, same_extent);
}

bool same_prototype(const Function& a, const Function& b) {
  const auto same = [](const Variable& x, const Variable& y) {
    return same_type(x, y) && x.dimensions == y.dimensions && x.alignment() == y.alignment();
  };
  const auto returns = [](const Function& function) {
    return function.signature.find(ptx::Tuning::noreturn) == nullptr;
  };
  return a.is_kernel == b.is_kernel && returns(a) == returns(b) &&
         std::ranges::equal(a.signature.parameters, b.signature.parameters, same) &&
         std::ranges::equal(a.signature.results, b.signature.results, same);
}

class LinkageCheck {
 public:
  explicit LinkageCheck(Context& context) : context_(context), module_(context.module) {}

  void run() {
    for (const ptx::Redeclaration& again : context_.resolved.redeclarations) {
      report_duplicate(again.name, again.position, again.first);
    }
    for (const ptx::Item& item : module_.items) {
      if (item.kind == ptx::Item::Kind::variable) declare(module_.variables[item.index]);
      if (item.kind == ptx::Item::Kind::function) declare(module_.functions[item.index]);
      if (item.kind == ptx::Item::Kind::alias) declare(module_.aliases[item.index]);
    }
    for (const Function& function : module_.functions) check_is_defined(function);
  }

 private:
  /// What a name stands for so far: one of the two.
  struct Declared {
    const Variable* variable = nullptr;
    const Function* function = nullptr;
    bool is_alias = false;

    Position position() const { return variable != nullptr ? variable->position : function->position; }
  };

  void report_duplicate(ptx::Name name, Position position, Position first) {
    context_.report_duplicate(context_.text(name), position, first);
  }

  void report_conflict(ptx::Name name, Position position, Position first, std::string_view what) {
    const std::string text = context_.text(name);
    context_
        .error(position, "conflicting-declaration", "'{}' has another {} on line {}", text, what, first.line)
        .with("name", text)
        .with("first_line", first.line);
  }

  void declare(const Variable& variable) {
    // `x<4>` and `x` are different names.
    const auto [entry, is_new] = declared_.try_emplace(
        variable.range ? ~variable.name.key() : variable.name.key(), Declared{&variable});
    if (is_new) return;
    const Variable* first = entry->second.variable;
    const Position earlier = entry->second.position();
    if (first == nullptr || (first->linkage != Linkage::external && variable.linkage != Linkage::external)) {
      report_duplicate(variable.name, variable.position, earlier);
    } else if (!same_type(*first, variable)) {
      report_conflict(variable.name, variable.position, earlier, "type or state space");
    } else if (first->linkage == Linkage::none || variable.linkage == Linkage::none) {
      report_conflict(variable.name, variable.position, earlier, "linkage");
    } else if (variable.linkage != Linkage::external) {
      entry->second.variable = &variable;
    }
  }

  void declare(const Function& function) {
    if (function.linkage == Linkage::common) {
      context_.error(function.position, "invalid-declaration", "only a .global variable can be .common");
    }
    if (function.has_body && function.linkage == Linkage::external) {
      const std::string name = context_.text(function.name);
      context_
          .error(function.position, "invalid-declaration", "'{}' is .extern, so it cannot have a body", name)
          .with("name", name);
    }
    const auto [entry, is_new] = declared_.try_emplace(function.name.key(), Declared{.function = &function});
    if (is_new) return;
    const Function* first = entry->second.function;
    const Position earlier = entry->second.position();
    if (first == nullptr || first->has_body || entry->second.is_alias) {
      return report_duplicate(function.name, function.position, earlier);
    }
    if (!same_prototype(*first, function)) {
      report_conflict(function.name, function.position, earlier, "signature");
    } else if (first->linkage != function.linkage &&
               (function.linkage != Linkage::none || first->linkage == Linkage::external)) {
      report_conflict(function.name, function.position, earlier, "linkage");
    }
    if (function.has_body) entry->second.function = &function;
  }

  Declared* find_function(ptx::Name name, Position position) {
    const auto entry = declared_.find(name.key());
    if (entry != declared_.end() && entry->second.function != nullptr) return &entry->second;
    const std::string text = context_.text(name);
    context_.error(position, "undefined-symbol", "'{}' is not a function that is declared before here", text)
        .with("name", text);
    return nullptr;
  }

  void declare(const ptx::Alias& alias) {
    context_.require("6.3", ".alias", alias.position);
    Declared* name = find_function(alias.name, alias.position);
    const Declared* aliasee = find_function(alias.aliasee, alias.position);
    if (name == nullptr || aliasee == nullptr) return;
    const Function& original = *aliasee->function;
    if (name->function->has_body || name->is_alias) {
      report_duplicate(alias.name, alias.position, name->position());
    } else if (name == aliasee || original.is_kernel || original.linkage == Linkage::external ||
               original.linkage == Linkage::weak) {
      context_
          .error(alias.position, "invalid-directive",
                 ".alias needs another .func of this module that is not .weak")
          .with("directive", ".alias");
    } else if (!same_prototype(*name->function, original)) {
      report_conflict(alias.name, alias.position, original.position, "signature");
    }
    name->is_alias = true;
  }

  void check_is_defined(const Function& function) {
    const Declared& declared = declared_.at(function.name.key());
    if (declared.function != &function || function.has_body || declared.is_alias ||
        function.linkage == Linkage::external)
      return;
    const std::string name = context_.text(function.name);
    // The driver supplies these, so ptxas does not ask for .extern.
    constexpr std::string_view system_calls[] = {"vprintf", "vfprintf",     "malloc",
                                                 "free",    "__assertfail", "__profile"};
    if (std::ranges::count(system_calls, name) != 0) return;
    context_
        .error(function.position, "undefined-symbol",
               "'{}' is never defined; give it a body, or declare it .extern", name)
        .with("name", name);
  }

  Context& context_;
  const ptx::Module& module_;
  std::unordered_map<uint64_t, Declared> declared_;
};

}  // namespace

void check_linkage(Context& context) { LinkageCheck(context).run(); }

}  // namespace warploom::legality
