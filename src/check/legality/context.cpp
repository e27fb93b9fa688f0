#include "check/legality/context.hpp"

namespace warploom::legality {

Finding Finding::with(std::string_view name, std::string_view value) const {
  diagnostic_.fields.push_back({std::string(name), std::string(value)});
  return *this;
}

Finding Finding::with(std::string_view name, int64_t value) const {
  diagnostic_.fields.push_back({std::string(name), value});
  return *this;
}

Finding Finding::as_warning() const {
  diagnostic_.severity = Severity::warning;
  return *this;
}

Finding Context::report(Position position, std::string_view code, fmt::string_view message,
                        fmt::format_args args) {
  verdict.diagnostics.push_back(
      {.position = position, .code = std::string(code), .message = fmt::vformat(message, args)});
  return Finding(verdict.diagnostics.back());
}

void Context::report_duplicate(std::string_view name, Position position, Position first) {
  error(position, "duplicate-definition", "'{}' is already defined, on line {}", name, first.line)
      .with("name", name)
      .with("first_line", first.line);
}

void Context::require(const ptx::Requirement& needs, std::string_view feature, Position position) {
  if (target && !needs.allows(*target)) {
    const std::string required = needs.describe_targets();
    const std::string fix = required.empty() ? "is in no target" : "needs " + required;
    error(position, "sm-incompatible-instruction", "'{}' {}, but the target is {}", feature, fix,
          name(*target))
        .with("instruction", feature)
        .with("required", required)
        .with("found", name(*target));
  } else if (module.version && *module.version < needs.version()) {
    const std::string required = text_of(needs.version());
    const std::string found = text_of(*module.version);
    error(position, "version-incompatible-instruction", "'{}' needs .version {}, but the module has {}",
          feature, required, found)
        .with("instruction", feature)
        .with("required", required)
        .with("found", found);
  }
}

std::string text_of(ptx::Version version) { return fmt::format("{}.{}", version.major, version.minor); }

}  // namespace warploom::legality
