#include "ptx/isa/requirement.hpp"

#include <algorithm>

#include "ptx/isa/notation.hpp"

namespace warploom::ptx {
namespace {

constexpr Arch::Suffix a = Arch::Suffix::specific;
constexpr Arch::Suffix f = Arch::Suffix::family;

// clang-format off
constexpr Target targets[] = {
  {{10}, {1, 0}},  {{11}, {1, 0}},     {{12}, {1, 2}},     {{13}, {1, 2}},
  {{20}, {2, 0}},  {{21}, {2, 0}},
  {{30}, {3, 0}},  {{32}, {4, 0}},     {{35}, {3, 1}},     {{37}, {4, 1}},
  {{50}, {4, 0}},  {{52}, {4, 1}},     {{53}, {4, 2}},
  {{60}, {5, 0}},  {{61}, {5, 0}},     {{62}, {5, 0}},
  {{70}, {6, 0}},  {{72}, {6, 1}},     {{75}, {6, 3}},
  {{80}, {7, 0}},  {{82}, {6, 2}},     {{86}, {7, 1}},     {{87}, {7, 4}},
  {{88}, {7, 3}},  {{89}, {7, 8}},
  {{90}, {7, 8}},                      {{90, a}, {8, 0}},
  {{100}, {8, 6}}, {{100, f}, {8, 8}}, {{100, a}, {8, 6}},
  {{101}, {8, 6}}, {{101, f}, {8, 8}}, {{101, a}, {8, 6}},
  {{103}, {8, 8}}, {{103, f}, {8, 8}}, {{103, a}, {8, 8}},
  {{110}, {9, 0}}, {{110, f}, {9, 0}}, {{110, a}, {9, 0}},
  {{120}, {8, 7}}, {{120, f}, {8, 8}}, {{120, a}, {8, 7}},
  {{121}, {8, 8}}, {{121, f}, {8, 8}}, {{121, a}, {8, 8}},
};
// clang-format on
static_assert(std::size(targets) <= 64);

/// PTX 9.0 renamed sm_101 to sm_110.
constexpr Arch renamed(Arch arch) { return {arch.number == 101 ? 110 : arch.number, arch.suffix}; }

uint64_t bit_of(const Target& target) { return uint64_t{1} << (&target - targets); }

uint64_t targets_that_provide(Arch required) {
  uint64_t bits = 0;
  for (const Target& target : targets) bits |= provides(renamed(target.arch), required) ? bit_of(target) : 0;
  return bits;
}

}  // namespace

std::span<const Target> known_targets() { return targets; }

const Target* find_target(Arch arch) {
  const Target* found = std::ranges::find(targets, arch, &Target::arch);
  return found == std::end(targets) ? nullptr : found;
}

std::optional<Arch> parse_target(std::string_view word) {
  if (!take_prefix(word, "sm_") && !take_prefix(word, "compute_")) return std::nullopt;
  const std::optional<int> number = take_number(word);
  if (!number) return std::nullopt;
  // After the number, ptxas looks at the last letter alone.
  return Arch{*number, word.ends_with('a') ? a : word.ends_with('f') ? f : Arch::Suffix::none};
}

std::optional<Arch> target_of(const Module& module) {
  std::optional<Arch> last;
  for (const TargetWord& word : module.targets) {
    const std::optional<Arch> arch = parse_target(word.text);
    if (arch && find_target(*arch) != nullptr) last = arch;
  }
  return last;
}

bool has_target_option(const Module& module, std::string_view option) {
  return std::ranges::find(module.targets, option, &TargetWord::text) != module.targets.end();
}

bool assembles_for(Arch target, Arch arch) {
  // Any member of a family runs its family's code, whatever suffix the GPU is named with.
  if (target.suffix == f) arch.suffix = f;
  return provides(renamed(arch), renamed(target));
}

Requirement Requirement::parse(std::string_view text) {
  Requirement requirement;
  uint64_t any = 0;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find_first_of(" ,"));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (const std::optional<Arch> arch = parse_target(word)) {
      any |= targets_that_provide(*arch);
    } else {
      requirement.version_ = {word[0] - '0', word[2] - '0'};
    }
  }
  if (any != 0) requirement.targets_ = any;
  return requirement;
}

Requirement Requirement::of(Arch arch) {
  Requirement requirement;
  requirement.targets_ = targets_that_provide(arch);
  return requirement;
}

Requirement Requirement::only(Arch target) {
  const Target* known = find_target(target);
  Requirement requirement;
  requirement.targets_ = known == nullptr ? 0 : bit_of(*known);
  return requirement;
}

std::vector<Arch> Requirement::least_targets() const {
  std::vector<Arch> least;
  uint64_t left = targets_;
  for (const Target& target : targets) {
    if ((left & bit_of(target)) == 0 || renamed(target.arch) != target.arch) continue;
    least.push_back(target.arch);
    left &= ~targets_that_provide(target.arch);
  }
  return least;
}

std::string Requirement::describe_targets() const {
  const std::vector<Arch> least = least_targets();
  std::string text;
  for (size_t i = 0; i < least.size(); ++i) {
    text += (i == 0 ? "" : i + 1 == least.size() ? " or " : ", ") + name(least[i]);
  }
  return text;
}

}  // namespace warploom::ptx
