#include "recipe.hpp"

#include <nanobind/operators.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.hpp"
#include "problem/epilogue_tree.hpp"
#include "runtime/lru_cache.hpp"
#include "support/fail.hpp"

namespace nb = nanobind;

namespace warploom::python {
namespace {

using expressions::Expression;

constexpr size_t remembered_recipes = 256;

Extent extent_of(const Epilogue::Tree& tree, const Epilogue::Tree::Output& output) {
  const bool is_whole = output.reduction == Reduction::none;
  return {.keeps_rows = is_whole || output.keeps_rows,
          .keeps_columns = is_whole || !output.keeps_rows,
          .is_paired = tree.nodes[output.node].width == Epilogue::Tree::Width::pair};
}

Epilogue parse(const nb::str& text, bool has_bias) {
  Epilogue epilogue(nb::cast<std::string_view>(text));
  if (!has_bias || std::ranges::count(epilogue.operand_names(), "bias") > 0) return epilogue;
  const nb::object with_bias = nb::module_::import_("re").attr("sub")(R"(\bacc\b)", "(acc + bias)", text);
  return Epilogue(nb::cast<std::string_view>(with_bias));
}

nb::str text_of(nb::handle epilogue) {
  if (nb::isinstance<nb::str>(epilogue)) return nb::borrow<nb::str>(epilogue);
  const nb::object text = nb::getattr(epilogue, "_epilogue_text", nb::none());
  if (text.is_none()) {
    fail<InputTypeError>("epilogue must be a str or a warploom.expressions.Expression, not {}",
                         nb::inst_name(epilogue).c_str());
  }
  return nb::str(text);
}

}  // namespace

Recipe::Recipe(Epilogue parsed) : epilogue(std::move(parsed)) {
  const Epilogue::Tree& tree = epilogue.tree();
  pairs_columns = tree.pairing != Pairing::none;
  for (const Epilogue::Tree::Output& output : tree.outputs) outputs.push_back(extent_of(tree, output));
  reduces_rows = !std::ranges::all_of(outputs, &Extent::keeps_rows);
  d = outputs.front();
  outputs.erase(outputs.begin());
  const Problem two_columns{.n = 2, .epilogue = epilogue};
  for (const std::string& name : epilogue.operand_names()) {
    operands.push_back({.is_paired = operand_width(two_columns, name) == 1});
  }
}

std::shared_ptr<const Recipe> Recipe::of(nb::handle epilogue, bool has_bias) {
  struct Remembered {
    std::string text;
    bool has_bias;
    std::shared_ptr<const Recipe> recipe;
  };
  static const auto& bias_alone =
      *new std::shared_ptr(std::make_shared<const Recipe>(Epilogue("acc + bias")));
  static auto& recent = *new runtime::LruCache<std::shared_ptr<const Remembered>>(remembered_recipes);
  if (epilogue.is_none()) return has_bias ? bias_alone : nullptr;

  const nb::str given = text_of(epilogue);
  std::string_view text;
  if (!nb::try_cast(given, text)) fail("epilogue is not valid Unicode");
  const uint64_t hash = std::hash<std::string_view>()(text) + has_bias;
  const auto matches = [&](const auto& known) { return known->text == text && known->has_bias == has_bias; };
  if (const auto known = recent.find(hash, matches)) return (*known)->recipe;
  auto recipe = std::make_shared<const Recipe>(parse(given, has_bias));
  recent.add(hash, std::make_shared<const Remembered>(Remembered{std::string(text), has_bias, recipe}));
  return recipe;
}

void bind_expressions(nb::module_& module) {
  using Outputs = std::vector<std::pair<std::string, Expression>>;
  nb::class_<Expression>(module, "Node")
      .def(nb::init<double>())
      .def_static("acc", expressions::acc)
      .def_static("operand", expressions::operand)
      .def_static("call", Expression::call)
      .def(nb::self + nb::self)
      .def(nb::self - nb::self)  // NOLINT(misc-redundant-expression)
      .def(nb::self * nb::self)
      .def(nb::self / nb::self)  // NOLINT(misc-redundant-expression)
      .def(-nb::self)
      .def("text", [](const Expression& d, const Outputs& outputs) {
        return std::string(Epilogue(d, outputs).text());
      });
}

}  // namespace warploom::python
