#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warploom {

/// A place in a text. Lines and columns count from 1, columns in bytes; line 0 is no place.
struct Position {
  uint32_t line = 0;
  uint32_t column = 0;

  auto operator<=>(const Position&) const = default;
};

enum class Severity : uint8_t {
  note,     ///< bends the manual, yet works on hardware
  warning,  ///< assembles, but is wrong
  error,    ///< does not assemble, or is a fault that a run showed
};

/// One named fact of a finding, for programs to read: `{"expected", 8}`, `{"name", "%r7"}`.
struct Field {
  std::string name;
  std::variant<int64_t, std::string> value;

  auto operator<=>(const Field&) const = default;
};

/// One finding about a text. Findings order by file, then position.
struct Diagnostic {
  std::string file;
  Position position;
  Severity severity = Severity::error;
  std::string code;     ///< stable, such as `undefined-register`
  std::string message;  ///< the rule, the values found, and the fix where one is known
  std::vector<Field> fields;

  /// The field called `name`, or null.
  const Field* field(std::string_view name) const;

  auto operator<=>(const Diagnostic&) const = default;
};

std::string_view name_of(Severity severity);

/// One line: `FILE:LINE:COLUMN: SEVERITY: MESSAGE [CODE]`.
std::string to_string(const Diagnostic& diagnostic);
std::ostream& operator<<(std::ostream& stream, const Diagnostic& diagnostic);

}  // namespace warploom
