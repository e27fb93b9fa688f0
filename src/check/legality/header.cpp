#include <algorithm>

#include "check/legality/rules.hpp"
#include "check/legality/suggest.hpp"

namespace warploom::legality {
namespace {

constexpr Position start_of_file{1, 1};
/// `ptxas -c` refuses older modules.
constexpr ptx::Version oldest_version{3, 1};
constexpr std::string_view options[] = {"texmode_unified", "texmode_independent", "debug"};

bool is_released(ptx::Version version) {
  constexpr int last_minor[] = {-1, 5, 3, 2, 3, 1, 5, 8, 8, 0};
  static_assert(std::size(last_minor) == ptx::newest_version.major + 1);
  return version.minor <= last_minor[version.major];
}

/// `ptxas` looks a version up as ten times its major plus its minor, so that 8.10 passes as 9.0 does.
bool passes_for_a_release(ptx::Version version) {
  const int carried = version.minor / 10;
  const ptx::Version folded{version.major + carried, version.minor % 10};
  return folded <= ptx::newest_version && is_released(folded);
}

void check_version(Context& context) {
  const ptx::Module& module = context.module;
  if (!module.version) {
    context.error(start_of_file, "missing-version-directive",
                  "the module has no .version directive; start it with one, such as '.version 8.0'");
    return;
  }
  const std::string found = text_of(*module.version);
  const std::string newest = text_of(ptx::newest_version);
  if (context.is_from_the_future()) {
    context
        .error(
            module.version_position, "newer-version",
            ".version {} is newer than {}, the last that Warploom knows; unknown instructions go unchecked",
            found, newest)
        .with("found", found)
        .with("newest", newest)
        .as_warning();
  } else if (*module.version < oldest_version || !is_released(*module.version)) {
    const Finding finding = context.error(module.version_position, "unsupported-version",
                                          ".version {} is not one of the PTX releases from {} to {}", found,
                                          text_of(oldest_version), newest);
    finding.with("found", found);
    if (*module.version >= oldest_version && passes_for_a_release(*module.version)) finding.as_warning();
  }
}

void report_unknown_target(Context& context, const ptx::TargetWord& word) {
  Suggester suggester(word.text);
  for (const ptx::Target& target : ptx::known_targets()) suggester.consider(name(target.arch));
  for (const std::string_view option : options) suggester.consider(option);
  const bool may_be_new = context.is_from_the_future();
  const Finding finding =
      context.error(word.position, "unknown-target", "unknown target '{}'{}", word.text,
                    may_be_new ? "; instructions are not checked against it" : suggester.advice());
  finding.with("found", word.text);
  if (may_be_new) finding.as_warning();
}

void check_target_word(Context& context, const ptx::TargetWord& word) {
  const ptx::Module& module = context.module;
  if (std::ranges::find(options, word.text) != std::end(options)) {
    if (word.text == "debug" && module.sections.empty() && !module.functions.empty()) {
      context.error(word.position, "invalid-directive",
                    "'.target debug' needs debug sections, and there are none");
    }

    return;
  }
  const std::optional<Arch> arch = ptx::parse_target(word.text);
  const ptx::Target* target = arch ? ptx::find_target(*arch) : nullptr;
  if (target == nullptr) {
    return report_unknown_target(context, word);
  }
  if (!word.text.ends_with(name(*arch).substr(2))) {
    context
        .error(word.position, "unknown-target", "unknown target '{}', which ptxas takes for {}", word.text,
               name(*arch))
        .with("found", word.text)
        .as_warning();
  }
  if (!module.functions.empty()) {
    context.require(text_of(target->since), ".target " + word.text, word.position);
  }
}

void check_target(Context& context, std::optional<Arch> arch) {
  const std::vector<ptx::TargetWord>& words = context.module.targets;
  if (words.empty() || std::ranges::find(options, words.front().text) != std::end(options)) {
    context.error(
        words.empty() ? std::max(start_of_file, context.module.version_position) : words.front().position,
        "missing-target-directive",
        "the module names no architecture; follow .version with one, such as '.target sm_80'");
  }
  for (const ptx::TargetWord& word : words) check_target_word(context, word);
  if (ptx::has_target_option(context.module, "texmode_unified") &&
      ptx::has_target_option(context.module, "texmode_independent")) {
    context
        .error(words.front().position, "invalid-directive",
               "a module has one texture mode, but both are named")
        .with("directive", ".target");
  }
  if (arch && context.target && !ptx::assembles_for(*context.target, *arch)) {
    context
        .error(words.front().position, "incompatible-target", "code for {} cannot be assembled for {}",
               name(*context.target), name(*arch))
        .with("target", name(*context.target))
        .with("arch", name(*arch));
  }
}

void check_address_size(Context& context) {
  const ptx::Module& module = context.module;
  if (!module.address_size) {
    context
        .error(module.targets.empty() ? start_of_file : module.targets.front().position,
               "invalid-address-size",
               "the module has no .address_size directive; follow .target with '.address_size 64'")
        .with("expected", 64)
        .as_warning();
  } else if (*module.address_size != 64) {
    context
        .error(module.address_size_position, "invalid-address-size", ".address_size must be 64, not {}",
               *module.address_size)
        .with("expected", 64)
        .with("found", *module.address_size);
  }
}

}  // namespace

void check_header(Context& context, std::optional<Arch> arch) {
  check_version(context);
  check_target(context, arch);
  check_address_size(context);
}

}  // namespace warploom::legality
