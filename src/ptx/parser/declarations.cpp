// Variables, parameters, and the heads of functions.

#include <fmt/core.h>

#include "ptx/parser/reader.hpp"

namespace warploom::ptx {
namespace {

void parse_attributes(Reader& reader, Variable& variable) {
  reader.expect('(', "after '.attribute'");
  do {
    if (reader.accept(".managed")) {
      variable.managed = true;
      continue;
    }
    if (!reader.accept(".unified")) reader.expected("'.managed' or '.unified'");
    reader.expect('(', "after '.unified'");
    const uint64_t upper = reader.literal("an integer");
    reader.expect(',', "between the halves of the identifier");
    variable.unified = {upper, reader.literal("an integer")};
    reader.expect(')', "after the identifier");
  } while (reader.accept(','));
  reader.expect(')', "after the attributes");
}

void parse_qualifiers(Reader& reader, Variable& variable) {
  while (true) {
    if (reader.accept(".align")) {
      variable.align = reader.literal32("an alignment in bytes");
    } else if (reader.accept(".attribute")) {
      parse_attributes(reader, variable);
    } else {
      return;
    }
  }
}

std::optional<Space> accept_space(Reader& reader) {
  const std::optional<Space> space = space_named(reader.directive());
  if (space) reader.advance();
  return space;
}

/// All that comes before the name.
Variable parse_specifiers(Reader& reader) {
  Variable variable;
  parse_qualifiers(reader, variable);
  const std::optional<Space> space = accept_space(reader);
  if (!space) reader.expected("a state space, such as '.reg' or '.param'");
  variable.space = *space;
  parse_qualifiers(reader, variable);
  variable.vector = reader.accept(".v2") ? 2 : reader.accept(".v4") ? 4 : 1;

  const std::optional<Type> type = type_named(reader.directive());
  if (!type) reader.expected("a type, such as '.b32'");
  if (!is_fundamental(*type) && !is_opaque(*type)) {
    Reader::fail_at(reader.position(), "syntax-error",
                    fmt::format("only instructions take the type '.{}'; declare it as '.b{}'", name_of(*type),
                                std::max(bits_of(*type), 8)));
  }
  variable.type = *type;
  reader.advance();
  return variable;
}

void parse_dimensions(Reader& reader, Variable& variable) {
  while (reader.accept('[')) {
    const bool is_open = variable.dimensions.empty() && reader.at(']');
    variable.dimensions.push_back(is_open ? 0 : reader.literal("the array's size"));
    reader.expect(']', "after the array's size");
  }
}

Variable parse_parameter(Reader& reader) {
  Variable parameter = parse_specifiers(reader);
  if (reader.accept(".ptr")) {
    parameter.pointer = {.space = accept_space(reader).value_or(Space::none)};
    if (reader.accept(".align")) parameter.pointer->align = reader.literal32("an alignment in bytes");
  } else if (reader.accept(".align")) {
    // ptxas takes this for the alignment of what is pointed to, and lays the parameter out by its type.
    reader.literal32("an alignment in bytes");
  }
  parameter.position = reader.position();
  parameter.name = reader.accept('_') ? reader.module.name("_") : reader.name("the parameter's name");
  parse_dimensions(reader, parameter);
  return parameter;
}

std::vector<Variable> parse_parameters(Reader& reader) {
  std::vector<Variable> parameters;
  if (!reader.accept('(') || reader.accept(')')) return parameters;
  do {
    parameters.push_back(parse_parameter(reader));
  } while (reader.accept(','));
  reader.expect(')', "or ',' after the parameter");
  return parameters;
}

size_t most_values(Tuning kind) {
  switch (kind) {
    case Tuning::maxntid:
    case Tuning::reqntid:
    case Tuning::reqnctapercluster: return 3;
    case Tuning::noreturn:
    case Tuning::explicitcluster:
    case Tuning::blocksareclusters: return 0;
    default: return 1;
  }
}

}  // namespace

bool at_declaration(const Reader& reader) {
  return space_named(reader.directive()) || reader.at(".align") || reader.at(".attribute");
}

std::vector<Variable> parse_declaration(Reader& reader, Linkage linkage) {
  Variable common = parse_specifiers(reader);
  common.linkage = linkage;
  std::vector<Variable> variables;
  do {
    Variable& variable = variables.emplace_back(common);
    variable.position = reader.position();
    variable.name = reader.name("a name to declare");
    if (reader.accept('<')) {
      variable.range = reader.literal32("how many names to declare");
      reader.expect('>', "after the count");
      continue;
    }
    parse_dimensions(reader, variable);
    if (reader.accept('=')) variable.initializer = reader.module.keep(parse_initializer(reader));
  } while (reader.accept(','));
  return variables;
}

Function parse_function_head(Reader& reader, Linkage linkage) {
  Function function{.is_kernel = reader.at(".entry"), .linkage = linkage};
  reader.advance();
  if (!function.is_kernel) {
    Variable attributes;
    const Position start = reader.position();
    if (reader.accept(".attribute")) parse_attributes(reader, attributes);
    if (attributes.managed) Reader::fail_at(start, "syntax-error", "only a variable can be '.managed'");
    function.unified = attributes.unified;
    function.signature.results = parse_parameters(reader);
  }
  function.position = reader.position();
  function.name = reader.name(function.is_kernel ? "the kernel's name" : "the function's name");
  function.signature.parameters = parse_parameters(reader);
  return function;
}

Signature parse_prototype(Reader& reader) {
  Signature signature;
  signature.results = parse_parameters(reader);
  if (!reader.accept('_')) reader.expected("'_' in place of a function's name");
  signature.parameters = parse_parameters(reader);
  while (parse_tuning(reader, signature)) {
  }
  return signature;
}

bool parse_tuning(Reader& reader, Signature& signature) {
  const std::optional<Tuning> kind = tuning_named(reader.directive());
  if (!kind) return false;
  if (kind == Tuning::noreturn && signature.find(*kind) != nullptr)
    Reader::fail_at(reader.position(), "syntax-error", "'.noreturn' is given twice");
  TuningDirective directive{.kind = *kind, .position = reader.position()};
  reader.advance();
  while (directive.values.size() < most_values(*kind) && (directive.values.empty() || reader.accept(','))) {
    directive.values.push_back(reader.literal32("an integer"));
  }
  signature.tuning.push_back(std::move(directive));
  return true;
}

}  // namespace warploom::ptx
