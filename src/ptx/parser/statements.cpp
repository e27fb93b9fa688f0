// The statements of a module and of a body, and how to resume after an error in one.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ptx/parser.hpp"
#include "ptx/parser/encoding.hpp"
#include "ptx/parser/reader.hpp"
#include "support/fail.hpp"

namespace warploom::ptx {
namespace {

constexpr size_t most_errors = 100;

/// The directives that only a module's top level has. One of them ends any statement that went wrong.
bool starts_item(std::string_view directive) {
  return directive == "entry" || directive == "func" || directive == "section" || directive == "file" ||
         linkage_named(directive);
}

bool is_directive(std::string_view word) {
  constexpr std::string_view others[] = {"version",       "target",     "address_size", "alias",
                                         "pragma",        "loc",        "align",        "callprototype",
                                         "branchtargets", "calltargets"};
  return starts_item(word) || space_named(word) || tuning_named(word) || type_named(word) ||
         std::find(std::begin(others), std::end(others), word) != std::end(others);
}

class Parser : Reader {
 public:
  Parser(std::string_view text, ParseResult& result)
      : Reader(text, result.module), result_(result), expansions_left_(text.size()) {}

  void parse_module() {
    while (!at(Kind::end) && !stopped_) {
      const Lexer start = *this;
      try {
        parse_item();
      } catch (SyntaxError& error) {
        lose_statement(std::move(error.diagnostic));
        skip_item(start);
      }
    }
  }

 private:
  void report(Diagnostic diagnostic) {
    if (stopped_) return;
    stopped_ = diagnostic.code == "truncated-file";
    if (diagnostic.severity == Severity::error && ++errors_ == most_errors) {
      diagnostic.message += fmt::format("; stopping after {} errors", most_errors);
      stopped_ = true;
    }
    result_.whole = result_.whole && !stopped_;
    result_.diagnostics.push_back(std::move(diagnostic));
  }

  void lose_statement(Diagnostic diagnostic) {
    result_.whole = false;
    pending.clear();
    report(std::move(diagnostic));
  }

  /// Goes back to a broken item's start, and on to the next line that begins with a directive outside all
  /// brackets.
  void skip_item(const Lexer& start) {
    const Position broken_at = position();
    static_cast<Lexer&>(*this) = start;
    int depth = 0;
    do {
      depth += int{at('{') || at('(')} - int{at('}') || at(')')};
      advance();
      if (position() < broken_at || !starts_line() || !at(Kind::dotted)) continue;
      if (starts_item(directive()) ||
          (depth <= 0 && space_named(directive()) && !at(".param") && !at(".reg")))
        return;
    } while (!at(Kind::end));
  }

  /// Goes back to a broken statement's start, and on past its semicolon, or to the brace that closes its
  /// scope.
  void skip_statement(const Lexer& start) {
    static_cast<Lexer&>(*this) = start;
    if (at(".loc") || at('#')) return skip_line();
    for (int depth = 0; !at(Kind::end) && !accept(';'); advance()) {
      depth += int{at('{')} - int{at('}')};
      if (depth < 0 && starts_line()) return;
    }
  }

  void skip_line() {
    do {
      advance();
    } while (!at(Kind::end) && !starts_line());
  }

  /// A semicolon forgotten at the end of a line costs no statement.
  void end_statement() {
    if (accept(';')) return;
    Diagnostic missing = expectation("';'");
    if (!starts_line() || missing.code != "syntax-error") throw SyntaxError{std::move(missing)};
    missing.position = previous_end();
    missing.message = "expected ';' at the end of this statement";
    report(std::move(missing));
  }

  /// A newer PTX may have directives that we do not know. Those are passed over with a warning.
  bool skip_newer_directive() {
    if (!at(Kind::dotted) || is_directive(directive()) || module.version <= newest_version) return false;
    report({.position = position(),
            .severity = Severity::warning,
            .code = "unknown-directive",
            .message = fmt::format("'{}' is not in PTX {}.{}, and is not checked", token().text,
                                   newest_version.major, newest_version.minor),
            .fields = {{"name", std::string(token().text)}}});
    do {
      advance();
    } while (!at(Kind::end) && !starts_line() && !at('{') && !accept(';'));
    return true;
  }

  void report_misplaced(Position where, const char* code, const char* message) {
    report({.position = where, .code = code, .message = message});
  }

  /// `.s64;` declares nothing, and `ptxas` lets it pass.
  bool skip_empty_declaration() {
    const std::optional<Type> type = type_named(directive());
    if (!type || !is_fundamental(*type) || peek().text != ";") return false;
    advance();
    return accept(';');
  }

  void parse_version() {
    const Position start = position();
    if (module.version) fail_at(start, "syntax-error", "a module has only one '.version'");
    if (previous_end() != Position{1, 1}) {
      report_misplaced(start, "missing-version-directive", "'.version' must come first in the file");
    }
    advance();
    const std::string_view text = token().text;
    const size_t dot = std::min(text.find('.'), text.size());
    const auto read = [](std::string_view digits, int& number) {
      const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
      return failure == std::errc() && end == digits.end();
    };
    Version version;
    if (!at(Kind::f64) || starts_line() || dot == text.size() || !read(text.substr(0, dot), version.major) ||
        !read(text.substr(dot + 1), version.minor)) {
      expected("a version on the same line, such as 8.0");
    }
    module.version = version;
    module.version_position = position();
    advance();
  }

  std::vector<TargetWord> parse_target_words() {
    std::vector<TargetWord> words;
    advance();
    do {
      if (!at_name()) expected("a target, such as 'sm_90a'");
      words.push_back({std::string(token().text), position()});
      advance();
    } while (accept(','));
    return words;
  }

  void parse_target() {
    if (module.address_size || !module.items.empty()) {
      report_misplaced(position(), module.targets.empty() ? "missing-target-directive" : "syntax-error",
                       "'.target' must come right after '.version'");
    }
    for (TargetWord& word : parse_target_words()) module.targets.push_back(std::move(word));
  }

  void parse_address_size() {
    if (module.address_size || !module.items.empty()) {
      report_misplaced(position(), "invalid-address-size",
                       "'.address_size' must come once, right after '.target'");
    }
    advance();
    module.address_size_position = position();
    module.address_size = literal32("the address size, 64");
  }

  Pragma parse_pragma() {
    Pragma pragma{.position = position()};
    advance();
    do {
      pragma.strings.push_back(string("a string in quotes"));
    } while (accept(','));
    end_statement();
    return pragma;
  }

  void parse_alias() {
    advance();
    Alias alias{.position = position()};
    alias.name = name("a function's name");
    expect(',', "between the two functions");
    alias.aliasee = name("a function's name");
    end_statement();
    module.add(alias);
  }

  Linkage parse_linkage() {
    const std::optional<Linkage> linkage = linkage_named(directive());
    if (linkage) advance();
    return linkage.value_or(Linkage::none);
  }

  void parse_variables(auto& owner, Linkage linkage) {
    for (Variable& variable : parse_declaration(*this, linkage)) owner.add(std::move(variable));
    end_statement();
  }

  void parse_item() {
    if (at(".version")) return parse_version();
    if (skip_empty_declaration()) return;
    if (at(".target")) return parse_target();
    if (at(".address_size")) return parse_address_size();
    if (at(".file")) return module.add(parse_file(*this));
    if (at(".section")) return module.add(parse_section(*this));
    if (at(".pragma")) return module.add(parse_pragma());
    if (at(".alias")) return parse_alias();
    if (at_declaration(*this)) return parse_variables(module, Linkage::none);
    if (skip_newer_directive()) return;
    const Linkage linkage = parse_linkage();
    if (at(".entry") || at(".func")) return parse_function(linkage, true);
    if (!at_declaration(*this)) {
      expected(module.version || !module.targets.empty() ? "'.entry', '.func' or a variable" : "'.version'");
    }
    parse_variables(module, linkage);
  }

  void parse_function(Linkage linkage, bool may_have_body) {
    Function function = parse_function_head(*this, linkage);
    while (true) {
      if (function.is_kernel && at(".pragma")) {
        function.header_pragmas.push_back(parse_pragma());
      } else if (!parse_tuning(*this, function.signature) && !skip_newer_directive()) {
        break;
      }
    }
    if (may_have_body && accept('{')) {
      parse_body(function);
    } else if (function.is_kernel && !function.signature.tuning.empty()) {
      expected("'{' to open the kernel's body");
    } else if (!accept(';') && (function.is_kernel || !(at(Kind::dotted) || at(Kind::end)))) {
      expected("'{' or ';' after the parameters");
    }
    module.add(std::move(function));
  }

  void parse_body(Function& function) {
    function.has_body = true;
    while (!stopped_ && (!at('}') || function.current_scope != 0)) {
      if (at(Kind::end) || at_next_item()) {
        lose_statement(expectation(fmt::format("'}}' to close '{}'", module.text(function.name))));
        break;
      }
      const Lexer start = *this;
      try {
        parse_statement(function);
      } catch (SyntaxError& error) {
        lose_statement(std::move(error.diagnostic));
        skip_statement(start);
      }
    }
    while (function.current_scope != 0) function.close_scope();
    function.end_position = position();
    accept('}');
  }

  bool at_next_item() const {
    if (!at(Kind::dotted) || at(".loc") || at(".reg")) return false;
    return at(".entry") || at(".section") || (linkage_named(directive()) && peek().text == ".entry");
  }

  void parse_statement(Function& function) {
    if (at(Kind::dotted)) return parse_directive(function);
    if (at('{')) {
      function.open_scope(position());
      return advance();
    }
    if (accept('}')) return function.close_scope();
    if (next_character() != '.' && at_name() && peek().symbol == ':') return parse_labelled(function);
    const Instruction instruction = parse_instruction(*this);
    end_statement();
    function.add(instruction);
  }

  void parse_directive(Function& function) {
    if (at(".loc")) return function.add(parse_location(*this));
    if (at_declaration(*this)) return parse_variables(function, Linkage::none);
    if (at(".pragma")) return function.add(parse_pragma());
    if (at(".target")) return static_cast<void>(parse_target_words());
    if (skip_newer_directive()) return;
    const Linkage linkage = peek().text == ".func" ? parse_linkage() : Linkage::none;
    if (!at(".func")) expected("an instruction, a label or a declaration");
    parse_function(linkage, false);
  }

  void parse_labelled(Function& function) {
    Label label{.position = position()};
    label.name = name("a label");
    advance();
    if (accept(".callprototype")) {
      function.add(Prototype{label, parse_prototype(*this)});
    } else if (const bool calls = at(".calltargets"); calls || at(".branchtargets")) {
      advance();
      function.add(TargetList{label, calls, parse_targets(calls)});
    } else {
      return function.add(label);
    }
    end_statement();
  }

  std::span<const Operand> parse_targets(bool calls) {
    do {
      Operand target = named({});
      target.position = position();
      target.name = name(calls ? "a function" : "a label");
      if (calls || !accept('<')) {
        pending.push_back(target);
        continue;
      }
      const uint32_t count = literal32("how many labels");
      expect('>', "after the count");
      // Each label takes text to define, so this bound refuses nothing sound and keeps memory linear.
      if (count > expansions_left_)
        fail_at(target.position, "syntax-error", "the file cannot define so many labels");
      expansions_left_ -= count;
      const std::string stem = module.text(target.name);
      for (uint32_t number = 0; number < count; ++number) {
        target.name = module.name(stem + std::to_string(number));
        pending.push_back(target);
      }
    } while (accept(','));
    return keep_pending(0);
  }

  ParseResult& result_;
  size_t expansions_left_;
  size_t errors_ = 0;
  bool stopped_ = false;
};

}  // namespace

void require_parsable_size(uint64_t bytes) {
  if (bytes >= UINT32_MAX) fail<LimitError>("PTX must be under 4 GiB; this has at least {} bytes", bytes);
}

ParseResult parse(std::string_view text) {
  require_parsable_size(text.size());
  ParseResult result;
  const std::optional<std::string_view> plain = check_encoding(text, result.diagnostics);
  result.whole = plain.has_value();
  if (plain) Parser(*plain, result).parse_module();
  if (plain && !result.module.version && plain->find('\n') == std::string_view::npos &&
      plain->find('\r') != std::string_view::npos) {
    result.whole = false;
    result.diagnostics = {
        {.position = {1, 1},
         .code = "syntax-error",
         .message = "lines end in CR alone, so the first comment never ends; save the file with LF or CRLF"}};
  }
  std::stable_sort(result.diagnostics.begin(), result.diagnostics.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.position < b.position; });
  return result;
}

Module parse_or_throw(std::string_view text, std::string_view file) {
  ParseResult result = parse(text);
  for (Diagnostic& diagnostic : result.diagnostics) {
    diagnostic.file = file;
    if (diagnostic.severity == Severity::error) fail("{}", to_string(diagnostic));
  }
  return std::move(result.module);
}

}  // namespace warploom::ptx
