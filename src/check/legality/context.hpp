#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>

#include "check/legality/legality.hpp"

namespace warploom::legality {

/// A finding that has just been reported, to which fields can be added.
class Finding {
 public:
  explicit Finding(Diagnostic& diagnostic) : diagnostic_(diagnostic) {}

  Finding with(std::string_view name, std::string_view value) const;
  Finding with(std::string_view name, int64_t value) const;
  Finding as_warning() const;

 private:
  Diagnostic& diagnostic_;
};

/// What every rule reads, and where it reports.
struct Context {
  const ptx::ResolvedModule& resolved;
  const ptx::Module& module;
  std::optional<Arch> target = ptx::target_of(module);  ///< nothing is held against an absent or unknown one
  ptx::Requirement own_target = target ? ptx::Requirement::only(*target) : ptx::Requirement();
  Verdict verdict;

  /// Whether the module may use things that PTX gained after our table was written.
  bool is_from_the_future() const { return module.version && *module.version > ptx::newest_version; }
  std::string text(ptx::Name name) const { return module.text(name); }

  template <typename... Args>
  Finding error(Position position, std::string_view code, fmt::format_string<Args...> message,
                Args&&... args) {
    return report(position, code, message, fmt::make_format_args(args...));
  }

  void report_duplicate(std::string_view name, Position position, Position first);

  bool meets(const ptx::Requirement& needs) const {
    return needs.shares_a_target_with(own_target) && (!module.version || *module.version >= needs.version());
  }
  /// Reports `feature`, an instruction or the like, unless the module's target and version have it.
  void require(const ptx::Requirement& needs, std::string_view feature, Position position);
  void require(std::string_view needs, std::string_view feature, Position position) {
    require(ptx::Requirement::parse(needs), feature, position);
  }

 private:
  Finding report(Position position, std::string_view code, fmt::string_view message, fmt::format_args args);
};

/// "8.7"
std::string text_of(ptx::Version version);

}  // namespace warploom::legality
