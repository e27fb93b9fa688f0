#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ptx/isa/resolve.hpp"

namespace warploom::ptx {

/// The names that are visible at one point of a walk through a module. Finding one takes no longer for many
/// declarations, and `%r17` is found in `%r<20>` without hashing.
class Scopes {
 public:
  static constexpr uint32_t none = UINT32_MAX;

  struct Binding {
    Name name;
    Position position;
    Symbol symbol;
    const Variable* variable = nullptr;  ///< null for what is not one
    uint32_t slots = none;               ///< free for the walker's use

    bool is_range() const { return variable != nullptr && variable->range.has_value(); }

    uint32_t hidden = none;        ///< the binding of the same name that this one hides
    uint32_t wider = none;         ///< of a range, the nearest hidden one that has more names
    uint32_t depth = 0;            ///< how many `wider` links there are from here
    uint32_t far = none;           ///< some way along those links, so that a search takes logarithmic time
    uint32_t previous_kin = none;  ///< the last one before it with the same stem and a number
    uint32_t least_kin = none;     ///< of it and those in its scope, the single name with the least number
  };

  explicit Scopes(const Module& module) : stems_(module.word_count()) {}

  void open() { opened_.push_back(size()); }
  void close();

  /// Where the innermost scope already declares this name, or one of this range.
  std::optional<Position> find_clash(const Binding& binding) const;
  void declare(Binding binding);

  /// The innermost declaration of the name, or null. It stays valid until the next call to `declare`.
  Binding* find(Name name) {
    const Stem& stem = stems_[name.stem];
    if (!name.has_number()) return at(stem.plain);
    const uint32_t range = find_range(stem.range, name.number);
    if (stem.numbered == none) return at(range);
    const uint32_t single = find_numbered(name);
    return at(single == none || (range != none && range > single) ? range : single);
  }

 private:
  /// The innermost bindings of `x`, `x<n>` and any `x7`.
  struct Stem {
    uint32_t plain = none;
    uint32_t range = none;
    uint32_t numbered = none;
  };

  uint32_t size() const { return static_cast<uint32_t>(bindings_.size()); }
  Binding* at(uint32_t index) { return index == none ? nullptr : &bindings_[index]; }
  bool is_innermost(uint32_t index) const { return index != none && index >= opened_.back(); }
  uint32_t find_numbered(Name name) const;
  /// From `range` outwards, the first that has this number.
  uint32_t find_range(uint32_t range, uint32_t number) const {
    const auto lacks = [&](uint32_t at) { return at != none && number >= *bindings_[at].variable->range; };
    while (lacks(range)) range = lacks(bindings_[range].far) ? bindings_[range].far : bindings_[range].wider;
    return range;
  }
  void link_range(Binding& binding) const;
  void link_kin(Binding& binding);
  uint32_t& head_of(const Binding& binding);

  std::vector<Binding> bindings_;
  std::vector<uint32_t> opened_{0};  ///< where each open scope's bindings begin
  std::vector<Stem> stems_;
  std::unordered_map<uint64_t, uint32_t> numbered_;
};

}  // namespace warploom::ptx
