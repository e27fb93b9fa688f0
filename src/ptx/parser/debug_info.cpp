// `.file`, `.loc` and `.section`. None of them ends in a semicolon.

#include <fmt/core.h>

#include "ptx/parser/reader.hpp"

namespace warploom::ptx {
namespace {

SourceLocation::Point parse_point(Reader& reader) {
  return {reader.literal32("a file's index"), reader.literal32("a line number"),
          reader.literal32("a column")};
}

Operand parse_label(Reader& reader) {
  if (!reader.at_name() && !reader.at(Token::Kind::dotted)) reader.expected("a label");
  Operand label = named(reader.module.name(reader.token().text));
  label.position = reader.position();
  reader.advance();
  return label;
}

Operand parse_reference(Reader& reader) {
  Operand label = parse_label(reader);
  if (reader.accept('+')) label.value = static_cast<int64_t>(reader.literal("an offset"));
  return label;
}

Operand parse_datum(Reader& reader, Type type) {
  const Position start = reader.position();
  const bool is_negative = reader.accept('-');
  const uint64_t magnitude = reader.literal("an integer or a label");
  const uint64_t most = is_negative ? uint64_t{1} << (bits_of(type) - 1) : UINT64_MAX >> (64 - bits_of(type));
  if (magnitude > most && bits_of(type) < 32) {
    Reader::fail_at(
        start, "invalid-constant",
        fmt::format("{}{} does not fit in '.{}'", is_negative ? "-" : "", magnitude, name_of(type)));
  }
  Operand datum = integer(static_cast<int64_t>(is_negative ? 0 - magnitude : magnitude));
  datum.is_unsigned = datum.value == INT64_MIN || (datum.value < 0 && !is_negative);
  datum.position = start;
  return datum;
}

Type parse_data_type(Reader& reader) {
  for (const Type type : {Type::b8, Type::b16, Type::b32, Type::b64}) {
    if (reader.directive() != name_of(type)) continue;
    reader.advance();
    return type;
  }
  reader.expected("'.b8', '.b16', '.b32', '.b64', a label or '}'");
}

Section::Line parse_line(Reader& reader) {
  if (reader.at_name()) {
    const Operand* const label = reader.module.keep(parse_label(reader));
    reader.expect(':', "after the label");
    return {Type::none, {label, 1}};
  }
  const Type type = parse_data_type(reader);
  if (!reader.at_name() && (!reader.at(Token::Kind::dotted) || type_named(reader.directive()))) {
    do {
      reader.pending.push_back(parse_datum(reader, type));
    } while (reader.accept(','));
    return {type, reader.keep_pending(0)};
  }
  Operand value = parse_reference(reader);
  if (value.value == 0 && reader.accept('-')) {
    const Operand both[] = {value, parse_label(reader)};
    value = reader.module.group(Operand::Kind::difference, both);
    value.position = both[0].position;
  }
  return {type, {reader.module.keep(value), 1}};
}

}  // namespace

SourceFile parse_file(Reader& reader) {
  SourceFile file{.position = reader.position()};
  reader.advance();
  file.index = reader.literal32("the file's index");
  file.name = reader.string("the file's name in quotes");
  if (reader.accept(',')) {
    const uint64_t timestamp = reader.literal("a timestamp");
    file.timestamp_and_size = {timestamp, reader.accept(',') ? reader.literal("the file's size") : 0};
  }
  return file;
}

SourceLocation parse_location(Reader& reader) {
  SourceLocation location{.position = reader.position()};
  reader.advance();
  location.point = parse_point(reader);
  if (!reader.accept(',')) return location;
  if (!reader.accept("function_name")) reader.expected("'function_name'");
  location.function_name = reader.module.keep(parse_reference(reader));
  reader.expect(',', "before 'inlined_at'");
  if (!reader.accept("inlined_at")) reader.expected("'inlined_at'");
  location.inlined_at = parse_point(reader);
  return location;
}

Section parse_section(Reader& reader) {
  reader.advance();
  if (!reader.at(Token::Kind::dotted)) reader.expected("a section's name, such as '.debug_info'");
  const Operand name = parse_label(reader);
  Section section{.name = name.name, .position = name.position};
  reader.expect('{', "to open the section");
  while (!reader.accept('}')) section.lines.push_back(parse_line(reader));
  return section;
}

}  // namespace warploom::ptx
