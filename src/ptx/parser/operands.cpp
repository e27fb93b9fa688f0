// Instructions with their operands, and initializers.

#include "ptx/parser/reader.hpp"

namespace warploom::ptx {
namespace {

using Kind = Operand::Kind;

Operand located(Operand operand, Position position) {
  operand.position = position;
  return operand;
}

Operand combine(Reader& reader, Kind kind, const Operand& left, const Operand& right) {
  const Operand both[] = {left, right};
  return located(reader.module.group(kind, both), left.position);
}

/// Makes one operand of the pending ones from `first` on.
Operand close_group(Reader& reader, Kind kind, size_t first, Position start) {
  const std::span<const Operand> elements = reader.keep_pending(first);
  return {.kind = kind,
          .count = static_cast<uint32_t>(elements.size()),
          .first = elements.data(),
          .position = start};
}

/// Parses `OPEN element, ... CLOSE`.
Operand parse_group(Reader& reader, Kind kind, char close, bool may_be_empty, Operand (*element)(Reader&)) {
  const Position start = reader.position();
  const size_t first = reader.pending.size();
  reader.advance();
  if (!may_be_empty || !reader.at(close)) {
    do {
      reader.pending.push_back(element(reader));
    } while (reader.accept(','));
  }
  reader.expect(close, "or ',' in the list");
  return close_group(reader, kind, first, start);
}

Operand parse_name(Reader& reader, std::string_view what) {
  const Position start = reader.position();
  return located(named(reader.name(what)), start);
}

int64_t parse_offset(Reader& reader) {
  if (reader.at('-')) reader.expected("'+' before an offset (a negative one is written '+-4')");
  return reader.accept('+') ? parse_integer(reader) : 0;
}

/// `name`, `name+offset` or a constant: what stands in square brackets.
Operand parse_place(Reader& reader) {
  if (!reader.at_name()) {
    const Position start = reader.position();
    return located(integer(parse_integer(reader)), start);
  }
  Operand place = parse_name(reader, "an address");
  place.value = parse_offset(reader);
  return place;
}

WordId parse_suffix(Reader& reader) {
  // A longer dotted word on the next line is a directive after a forgotten semicolon.
  if (!reader.at(Token::Kind::dotted) || (reader.starts_line() && reader.directive().size() > 1)) return 0;
  const WordId suffix = reader.module.word(reader.directive());
  reader.advance();
  return suffix;
}

Operand parse_named(Reader& reader) {
  Operand operand = parse_name(reader, "an operand");
  if (reader.at(',') || reader.at(';')) return operand;
  if (reader.accept('[')) {
    const Operand index = parse_place(reader);
    reader.expect(']', "after the index");
    return combine(reader, Kind::subscript, operand, index);
  }
  operand.suffix = parse_suffix(reader);
  if (operand.suffix == 0) operand.value = parse_offset(reader);
  return operand;
}

bool is_name(const Token& token) { return token.kind == Token::Kind::identifier && token.text != "WARP_SZ"; }

Operand parse_scalar(Reader& reader) {
  if (reader.at_name()) return parse_named(reader);
  const Position start = reader.position();
  const char symbol = reader.token().symbol;
  if (reader.accept('_')) return located(sink(), start);
  if ((symbol == '!' || symbol == '-') && is_name(reader.peek())) {
    reader.advance();
    Operand operand = located(parse_name(reader, "a register"), start);
    operand.suffix = parse_suffix(reader);
    (symbol == '!' ? operand.negated : operand.minus) = true;
    return operand;
  }
  const bool starts_no_constant =
      symbol != 0 && std::string_view("(+-!~").find(symbol) == std::string_view::npos;
  if (starts_no_constant || reader.at(Token::Kind::dotted) || reader.at(Token::Kind::end))
    reader.expected("an operand");
  return parse_constant(reader);
}

Operand parse_value(Reader& reader) {
  return reader.at('{') ? parse_group(reader, Kind::vector, '}', false, parse_scalar) : parse_scalar(reader);
}

Operand parse_brackets(Reader& reader) {
  const Position start = reader.position();
  reader.advance();
  const Operand place = parse_place(reader);
  if (reader.at(',')) {
    const size_t first = reader.pending.size();
    reader.pending.push_back(place);
    while (reader.accept(',')) reader.pending.push_back(parse_value(reader));
    reader.expect(']', "after the coordinates");
    return close_group(reader, Kind::tuple, first, start);
  }
  reader.expect(']', "after the address");
  Operand result = located(address(place.name, place.value), start);
  if (reader.at(".unified")) result.suffix = parse_suffix(reader);
  return result;
}

Operand parse_operand(Reader& reader, bool in_call) {
  if (reader.at('[')) return parse_brackets(reader);
  if (in_call && reader.at('(')) return parse_group(reader, Kind::list, ')', true, parse_value);
  const Operand value = parse_value(reader);
  return reader.accept('|') ? combine(reader, Kind::pair, value, parse_scalar(reader)) : value;
}

const Operand* parse_guard(Reader& reader) {
  if (!reader.accept('@')) return nullptr;
  const Position start = reader.position();
  const bool is_negated = reader.accept('!');
  const Name predicate = reader.name("a predicate after '@'");
  return reader.module.keep(located(is_negated ? negated(predicate) : named(predicate), start));
}

MnemonicId parse_mnemonic(Reader& reader) {
  if (!reader.at(Token::Kind::identifier) || reader.token().text[0] == '%') reader.expected("an instruction");
  reader.take_modifiers();
  const std::string_view touching = reader.token().text;
  reader.advance();
  if (!reader.at(Token::Kind::dotted)) return reader.module.mnemonic(touching);
  std::string spaced(touching);
  for (; reader.at(Token::Kind::dotted); reader.advance()) spaced += reader.token().text;
  return reader.module.mnemonic(spaced);
}

Operand parse_symbol_address(Reader& reader) {
  const bool is_generic = reader.at("generic") && reader.peek().symbol == '(';
  if (!is_generic) return parse_place(reader);
  Operand result = located(named({}), reader.position());
  reader.advance();
  reader.advance();
  result.kind = Kind::generic;
  result.name = reader.name("a variable");
  reader.expect(')', "after the variable");
  result.value = parse_offset(reader);
  return result;
}

}  // namespace

Instruction parse_instruction(Reader& reader) {
  Instruction instruction;
  instruction.guard = parse_guard(reader);
  instruction.position = reader.position();
  instruction.mnemonic = parse_mnemonic(reader);
  if (reader.at(';') || reader.at('}')) return instruction;
  const bool in_call = reader.module.mnemonic_of(instruction).opcode == "call";
  do {
    reader.pending.push_back(parse_operand(reader, in_call));
  } while (reader.accept(','));
  instruction.operands = reader.keep_pending(0);
  return instruction;
}

Operand parse_initializer(Reader& reader) {
  if (reader.at('{')) {
    const Reader::Nesting nesting(reader);
    return parse_group(reader, Kind::vector, '}', true, parse_initializer);
  }
  if (reader.at_name()) {
    const Operand symbol = parse_symbol_address(reader);
    return reader.accept('=') ? combine(reader, Kind::assignment, symbol, parse_place(reader)) : symbol;
  }
  const Operand constant = parse_constant(reader);
  if (constant.kind != Kind::integer || !reader.accept('(')) return constant;
  const Operand inner = parse_symbol_address(reader);
  reader.expect(')', "to close the mask");
  return combine(reader, Kind::masked, constant, inner);
}

}  // namespace warploom::ptx
