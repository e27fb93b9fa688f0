#include "warploom/diagnostic.hpp"

#include <fmt/core.h>

#include <ostream>

namespace warploom {

const Field* Diagnostic::field(std::string_view name) const {
  for (const Field& candidate : fields) {
    if (candidate.name == name) return &candidate;
  }
  return nullptr;
}

std::string_view name_of(Severity severity) {
  switch (severity) {
    case Severity::note: return "note";
    case Severity::warning: return "warning";
    case Severity::error: break;
  }
  return "error";
}

std::string to_string(const Diagnostic& diagnostic) {
  std::string place = diagnostic.file;
  if (diagnostic.position.line != 0) {
    if (!place.empty()) place += ':';
    place += fmt::format("{}:{}", diagnostic.position.line, diagnostic.position.column);
  }
  if (!place.empty()) place += ": ";
  return fmt::format("{}{}: {} [{}]", place, name_of(diagnostic.severity), diagnostic.message,
                     diagnostic.code);
}

std::ostream& operator<<(std::ostream& stream, const Diagnostic& diagnostic) {
  return stream << to_string(diagnostic);
}

}  // namespace warploom
