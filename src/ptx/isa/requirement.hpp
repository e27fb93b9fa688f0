#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"
#include "target/arch.hpp"

namespace warploom::ptx {

/// A name that `.target` takes, and the PTX version that introduced it.
struct Target {
  Arch arch;
  Version since;
};

/// Every target, oldest first.
std::span<const Target> known_targets();
/// Null for an architecture that PTX does not have.
const Target* find_target(Arch arch);
/// The architecture that a word of `.target` spells, known or not: "sm_90a", "compute_80".
std::optional<Arch> parse_target(std::string_view word);
/// The architecture that the module's `.target` names, if it is a known one.
std::optional<Arch> target_of(const Module& module);

/// Whether `.target` has a word such as "debug".
bool has_target_option(const Module& module, std::string_view option);
/// Whether a module for `target` can be assembled for the GPU `arch`.
bool assembles_for(Arch target, Arch arch);

/// Which targets have a feature, and from which `.version`. The default asks for nothing.
class Requirement {
 public:
  /// From words such as "sm_100f sm_110f 8.6": any target that provides one of these, at that version or
  /// later.
  static Requirement parse(std::string_view text);
  static Requirement of(Arch arch);

  /// That target and no other.
  static Requirement only(Arch target);

  bool allows(Arch target) const { return shares_a_target_with(only(target)); }
  bool shares_a_target_with(const Requirement& other) const { return (targets_ & other.targets_) != 0; }
  Version version() const { return version_; }

  /// The fewest targets whose successors are all those allowed, oldest first: {sm_80}, or {sm_100f,
  /// sm_110f}. Empty if no target will do.
  std::vector<Arch> least_targets() const;
  /// The same in words: "sm_80", "sm_100f or sm_110f".
  std::string describe_targets() const;

  /// Asks for both.
  Requirement& operator&=(const Requirement& other) {
    targets_ &= other.targets_;
    if (version_ < other.version_) version_ = other.version_;
    return *this;
  }

 private:
  uint64_t targets_ = ~uint64_t{0};  ///< a bit for each of known_targets()
  Version version_;
};

}  // namespace warploom::ptx
