#include "ptx/printer.hpp"

#include <algorithm>
#include <charconv>
#include <concepts>

namespace warploom::ptx {
namespace {

/// Appends to a string without a call for each piece, and knows its line and column.
class Writer {
 public:
  explicit Writer(size_t expected) : text_(expected, '\0') {}

  void put(std::string_view piece) {
    std::copy(piece.begin(), piece.end(), room(piece.size()));
    size_ += piece.size();
  }
  void put(char character) {
    *room(1) = character;
    ++size_;
  }
  void put(std::integral auto number) {
    char* const start = room(20);
    size_ += std::to_chars(start, start + 20, number).ptr - start;
  }
  void put_hex(uint64_t bits, int digits) {
    while (digits-- > 0) put("0123456789ABCDEF"[bits >> 4 * digits & 15]);
  }
  void end_line() {
    put('\n');
    ++line_;
    line_start_ = size_;
  }
  uint32_t column() const { return static_cast<uint32_t>(size_ - line_start_ + 1); }
  Position here() const { return {line_, column()}; }
  std::string take() {
    text_.resize(size_);
    return std::move(text_);
  }

 private:
  char* room(size_t bytes) {
    if (size_ + bytes > text_.size()) text_.resize(2 * (size_ + bytes));
    return text_.data() + size_;
  }

  std::string text_;
  size_t size_ = 0;
  size_t line_start_ = 0;
  uint32_t line_ = 1;
};

class Printer {
 public:
  /// With `locating`, the module must not really be const.
  Printer(const Module& module, size_t expected, bool locating = false)
      : module_(module), out_(expected), locating_(locating) {}

  template <typename T>
  std::string text_of(const T& part) {
    put(part);
    return out_.take();
  }

 private:
  using Kind = Operand::Kind;

  template <typename... Parts>
  void write(const Parts&... parts) {
    (put(parts), ...);
  }
  template <typename... Parts>
  void line(const Parts&... parts) {
    write(parts...);
    out_.end_line();
  }
  void join(const auto& parts, std::string_view separator = ", ") {
    for (const auto& part : parts) {
      if (&part != &parts[0]) put(separator);
      put(part);
    }
  }
  /// Deep scopes stop moving right, so that the text stays linear in the module.
  void indent(int depth) { put(std::string_view("                ").substr(0, 2 * depth)); }

  void put(std::string_view text) { out_.put(text); }
  void put(std::integral auto value) { out_.put(value); }
  void put(const Position& position) {
    if (locating_) const_cast<Position&>(position) = out_.here();
  }
  void put(Name name) {
    put(module_.text(name.stem));
    if (name.has_number()) put(name.number);
  }
  void put(Type type) { write('.', name_of(type)); }
  void put(Linkage linkage) {
    if (linkage != Linkage::none) write('.', name_of(linkage), ' ');
  }
  void put(const TargetWord& word) { write(word.position, word.text); }
  void put(const Label& label) { write(label.position, label.name, ':'); }
  void put(const SourceLocation::Point& point) { write(point.file, ' ', point.line, ' ', point.column); }

  void put_offset(int64_t offset) {
    if (offset != 0) write('+', offset);
  }
  void put_suffix(WordId suffix) {
    if (suffix != 0) write('.', module_.text(suffix));
  }
  void put_group(char open, const Operand& group, char close) {
    put(open);
    join(group.elements());
    put(close);
  }
  void put_unified(const std::optional<std::array<uint64_t, 2>>& id) {
    if (id) write(".attribute(.unified(", (*id)[0], ", ", (*id)[1], ")) ");
  }

  void put_integer(const Operand& operand) {
    if (operand.is_unsigned) return write(static_cast<uint64_t>(operand.value), 'U');
    // The least integer has no literal: its magnitude would be read as unsigned.
    if (operand.value == INT64_MIN) return put("-9223372036854775807-1");
    put(operand.value);
  }

  void put(const Operand& operand) {
    put(operand.position);
    switch (operand.kind) {
      case Kind::name:
        if (operand.negated) put('!');
        if (operand.minus) put('-');
        put(operand.name);
        put_suffix(operand.suffix);
        return put_offset(operand.value);
      case Kind::integer: return put_integer(operand);
      case Kind::f32: put("0f"); return out_.put_hex(operand.value, 8);
      case Kind::f64: put("0d"); return out_.put_hex(operand.value, 16);
      case Kind::sink: return put('_');
      case Kind::address:
        write('[', operand.name);
        operand.name ? put_offset(operand.value) : put(operand.value);
        put(']');
        return put_suffix(operand.suffix);
      case Kind::generic: write("generic(", operand.name, ')'); return put_offset(operand.value);
      case Kind::vector: return put_group('{', operand, '}');
      case Kind::list: return put_group('(', operand, ')');
      case Kind::tuple: return put_group('[', operand, ']');
      case Kind::pair: return join(operand.elements(), "|");
      case Kind::assignment: return join(operand.elements(), " = ");
      case Kind::difference: return join(operand.elements(), "-");
      case Kind::subscript: return write(operand.first[0], '[', operand.first[1], ']');
      case Kind::masked: return write(operand.first[0], '(', operand.first[1], ')');
    }
  }

  void put(const Instruction& instruction) {
    if (instruction.guard != nullptr) write('@', *instruction.guard, ' ');
    write(instruction.position, module_.mnemonic_of(instruction).text);
    if (!instruction.operands.empty()) put(' ');
    join(instruction.operands);
  }

  void put(const Variable& variable) {
    write(variable.linkage, '.', name_of(variable.space), ' ');
    if (variable.managed) put(".attribute(.managed) ");
    put_unified(variable.unified);
    if (variable.align) write(".align ", *variable.align, ' ');
    if (variable.vector != 1) write(".v", int{variable.vector}, ' ');
    write(variable.type, ' ');
    if (variable.pointer) {
      put(".ptr ");
      if (variable.pointer->space != Space::none) write('.', name_of(variable.pointer->space), ' ');
      if (variable.pointer->align) write(".align ", *variable.pointer->align, ' ');
    }
    write(variable.position, variable.name);
    if (variable.range) write('<', *variable.range, '>');
    for (const uint64_t extent : variable.dimensions) extent == 0 ? put("[]") : write('[', extent, ']');
    if (variable.initializer != nullptr) write(" = ", *variable.initializer);
  }

  void put(const TuningDirective& directive) {
    write(directive.position, '.', name_of(directive.kind));
    if (!directive.values.empty()) put(' ');
    join(directive.values);
  }

  void put(const Pragma& pragma) {
    write(pragma.position, ".pragma \"");
    join(pragma.strings, "\", \"");
    put("\";");
  }

  void put(const Prototype& prototype) {
    write(prototype.label, " .callprototype ");
    put_results(prototype.signature);
    put("_ (");
    join(prototype.signature.parameters);
    put(')');
    for (const TuningDirective& directive : prototype.signature.tuning) write(' ', directive);
    put(';');
  }

  void put(const TargetList& list) {
    write(list.label, list.calls ? " .calltargets " : " .branchtargets ");
    join(list.targets);
    put(';');
  }

  void put(const SourceLocation& location) {
    write(location.position, ".loc ", location.point);
    if (location.function_name == nullptr) return;
    write(", function_name ", *location.function_name, ", inlined_at ", location.inlined_at);
  }

  /// A comment can hold a user's text. Whatever would end it, or make ptxas refuse the file, is replaced.
  void put_comment(std::string_view comment) {
    put("// ");
    for (const char character : comment) put(character >= ' ' && character <= '~' ? character : '?');
  }

  void put_results(const Signature& signature) {
    if (signature.results.empty()) return;
    put('(');
    join(signature.results);
    put(") ");
  }

  void put_statement(const Function& function, Statement statement, int& depth) {
    using enum Statement::Kind;
    if (statement.kind == close) --depth;
    if (statement.kind != label) indent(depth);
    switch (statement.kind) {
      case open: ++depth; return line(function.scopes[statement.index].position, '{');
      case close: return line('}');
      case variable: return line(function.variables[statement.index], ';');
      case label: return line(function.labels[statement.index]);
      case prototype: return line(function.prototypes[statement.index]);
      case target_list: return line(function.target_lists[statement.index]);
      case location: return line(function.locations[statement.index]);
      case pragma: return line(function.pragmas[statement.index]);
      case comment: put_comment(function.comments[statement.index]); return line();
    }
  }

  void put_body(const Function& function) {
    line('{');
    int depth = 1;
    size_t next = 0;
    const auto instructions_until = [&](size_t end) {
      for (; next < end; ++next) {
        indent(depth);
        line(function.instructions[next], ';');
      }
    };
    for (const Statement& statement : function.statements) {
      instructions_until(statement.before);
      put_statement(function, statement, depth);
    }
    instructions_until(function.instructions.size());
    write(function.end_position, '}');
  }

  void put(const Function& function) {
    write(function.linkage, function.is_kernel ? ".entry " : ".func ");
    put_unified(function.unified);
    put_results(function.signature);
    write(function.position, function.name, '(');
    for (const Variable& parameter : function.signature.parameters) {
      line(&parameter == function.signature.parameters.data() ? "" : ",");
      write("    ", parameter);
    }
    put(')');
    for (const TuningDirective& directive : function.signature.tuning) {
      line();
      put(directive);
    }
    for (const Pragma& pragma : function.header_pragmas) {
      line();
      put(pragma);
    }
    if (!function.has_body) return put(';');
    line();
    put_body(function);
  }

  void put(const SourceFile& file) {
    write(file.position, ".file ", file.index, " \"", file.name, '"');
    if (const auto& extra = file.timestamp_and_size) write(", ", (*extra)[0], ", ", (*extra)[1]);
  }

  void put(const Section& section) {
    line(".section ", section.position, section.name);
    line('{');
    for (const Section::Line& data : section.lines) {
      if (data.type != Type::none) write("  ", data.type, ' ');
      join(data.values);
      line(data.type == Type::none ? ":" : "");
    }
    put('}');
  }

  void put(Item item) {
    using enum Item::Kind;
    switch (item.kind) {
      case variable: return write(module_.variables[item.index], ';');
      case function: return put(module_.functions[item.index]);
      case file: return put(module_.files[item.index]);
      case section: return put(module_.sections[item.index]);
      case pragma: return put(module_.pragmas[item.index]);
      case comment: return put_comment(module_.comments[item.index]);
      case alias: break;
    }
    const Alias& both = module_.aliases[item.index];
    write(".alias ", both.position, both.name, ", ", both.aliasee, ';');
  }

  void put(const Module& module) {
    if (module.version)
      line(".version ", module.version_position, module.version->major, '.', module.version->minor);
    if (!module.targets.empty()) {
      put(".target ");
      join(module.targets);
      line();
    }
    if (module.address_size) line(".address_size ", module.address_size_position, *module.address_size);
    std::optional<Item::Kind> previous;
    for (const Item item : module.items) {
      const bool starts_group = item.kind != previous || item.kind == Item::Kind::function;
      if (starts_group && previous != Item::Kind::comment) line();
      line(item);
      previous = item.kind;
    }
  }

  const Module& module_;
  Writer out_;
  bool locating_;
};

size_t expected_size(const Module& module) {
  size_t instructions = 0;
  for (const Function& function : module.functions) instructions += function.instructions.size();
  return 1024 + 48 * instructions;
}

}  // namespace

std::string print(const Module& module) { return Printer(module, expected_size(module)).text_of(module); }

std::string print_and_locate(Module& module) {
  return Printer(module, expected_size(module), true).text_of(module);
}

std::string print(const Module& module, const Instruction& instruction) {
  return Printer(module, 0).text_of(instruction);
}

std::string print(const Module& module, const Operand& operand) {
  return Printer(module, 0).text_of(operand);
}

}  // namespace warploom::ptx
