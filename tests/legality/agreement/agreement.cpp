#include "agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "check/legality/legality.hpp"
#include "file_mutants.hpp"
#include "instruction_samples.hpp"
#include "ptx/parser.hpp"
#include "support/files.hpp"

namespace warploom::agreement {
namespace {

constexpr Arch oldest_assembled{75};
constexpr size_t lines_per_batch = 300;

// clang-format off
constexpr ptx::Version versions[] = {
  {6, 3}, {6, 4}, {6, 5}, {7, 0}, {7, 1}, {7, 2}, {7, 3}, {7, 4}, {7, 5}, {7, 6}, {7, 7}, {7, 8},
  {8, 0}, {8, 1}, {8, 2}, {8, 3}, {8, 4}, {8, 5}, {8, 6}, {8, 7}, {8, 8}, {9, 0}};
// clang-format on

/// The nearest GPU that `ptxas` assembles a target for.
Arch gpu_for(Arch target) {
  if (target.number == 82) return {86};
  return target.number == 101 ? Arch{110, target.suffix} : std::max(target, oldest_assembled);
}

void count(Tally& tally, const Outcome& theirs, const Outcome& ours, std::string_view what) {
  if (theirs.crashed) {
    ++tally.crashes;
  } else if (theirs.accepted) {
    ++tally.accepted;
    if (!ours.accepted) tally.false_errors.push_back(fmt::format("{}  <-  {}", what, ours.first_error()));
  } else {
    ++tally.rejected;
    if (ours.accepted) tally.missed.push_back(fmt::format("{}  <-  {}", what, theirs.first_error()));
  }
}

/// Instructions for one target and version, put to `ptxas` many in a file.
class Batch {
 public:
  Batch(Arch target, ptx::Version version)
      : target_(target), version_(version), prologue_(sample_prologue(target, version)) {}

  void compare(std::vector<std::string> lines, Tally& tally) const {
    const int first_line = static_cast<int>(std::ranges::count(prologue_, '\n')) + 1;
    while (!lines.empty()) {
      const Outcome outcome = assemble(module_of(lines), target_);
      std::vector<std::string> rest;
      for (size_t i = 0; i < lines.size(); ++i) {
        const auto error = outcome.errors.find(first_line + static_cast<int>(i));
        if (outcome.accepted || lines.size() == 1) {
          record(lines[i], outcome, lines.size() == 1, tally);
        } else if (error != outcome.errors.end()) {
          record(lines[i], {.errors = {*error}}, false, tally);
        } else {
          rest.push_back(lines[i]);
        }
      }
      if (rest.size() == lines.size()) {
        // An error of the code generator names no line.
        const auto middle = rest.begin() + static_cast<ptrdiff_t>(rest.size() / 2);
        compare({middle, rest.end()}, tally);
        rest.erase(middle, rest.end());
      }
      lines = std::move(rest);
    }
  }

 private:
  std::string module_of(std::span<const std::string> lines) const {
    std::string text = prologue_;
    for (const std::string& line : lines) text += line + "\n";
    return text.append(sample_epilogue);
  }

  void record(const std::string& line, Outcome theirs, bool was_alone, Tally& tally) const {
    const std::string text = module_of({&line, 1});
    const Outcome ours = judge_text(text, target_);
    if (ours.accepted != theirs.accepted && !was_alone) theirs = assemble(text, target_);
    count(tally, theirs, ours,
          fmt::format("{} {}.{} {}", name(target_), version_.major, version_.minor, line));
  }

  Arch target_;
  ptx::Version version_;
  std::string prologue_;
};

std::pair<Arch, ptx::Version> choose_target(const Sample& sample, Edit edit, Random& random) {
  if (edit != Edit::target) {
    for (const std::string_view usual : {"sm_100a", "sm_120a", "sm_90a", "sm_103a"}) {
      if (sample.needs.allows(parse_arch(usual))) return {parse_arch(usual), ptx::newest_version};
    }
  }
  // Half of the tries are on a target that has the instruction, to find the version that brought it.
  const bool must_allow = random.one_in(2);
  for (int attempt = 0;; ++attempt) {
    const ptx::Target& target = random.pick(ptx::known_targets());
    const ptx::Version version = random.pick(versions);
    const bool is_allowed = !must_allow || sample.needs.allows(target.arch) || attempt > 1000;
    if (gpu_for(target.arch) == target.arch && version >= target.since && is_allowed)
      return {target.arch, version};
  }
}

void compare_text(Tally& tally, std::string_view text, Arch fallback, std::string_view what) {
  const ptx::ParseResult parsed = ptx::parse(text);
  // There, by design, the checker only warns.
  if (parsed.module.version > ptx::newest_version) return;
  const Arch arch = gpu_for(ptx::target_of(parsed.module).value_or(fallback));
  const Outcome ours = judge_text(text, arch);
  // With `-c`, the limit on shared memory is left to the linker.
  const bool link = ours.errors.size() == 1 && ours.first_error().ends_with("[invalid-shared-mem-size]");
  count(tally, assemble(text, arch, link), ours, what);
}

}  // namespace

Outcome judge_text(std::string_view text, std::optional<Arch> arch) {
  ptx::ParseResult parsed = ptx::parse(text);
  if (parsed.diagnostics.empty())
    parsed.diagnostics = legality::judge(ptx::resolve(parsed.module), arch).diagnostics;
  Outcome outcome;
  for (const Diagnostic& diagnostic : parsed.diagnostics) {
    if (diagnostic.severity != Severity::error) continue;
    outcome.errors.try_emplace(diagnostic.position.line, diagnostic.message + " [" + diagnostic.code + "]");
  }
  outcome.accepted = outcome.errors.empty();
  return outcome;
}

Tally compare_rows(Edit edit, int samples, uint64_t seed, std::string_view name) {
  Random random(seed);
  // A kernel cannot mix the two `.cta_group`s, so each has its own batches.
  std::map<std::tuple<Arch, ptx::Version, bool>, std::set<std::string>> groups;
  for (const std::string_view opcode_name : ptx::opcode_names()) {
    if (!opcode_name.starts_with(name)) continue;
    const ptx::Opcode& opcode = *ptx::find_opcode(opcode_name);
    for (const ptx::Pattern& pattern : opcode.patterns) {
      // A row with more slots has more to get wrong.
      for (size_t i = 0; i < samples * (1 + pattern.slots.size() / 3); ++i) {
        Sample sample = sample_row(opcode, pattern, random);
        if (edit == Edit::modifiers) sample = edit_modifiers(sample, opcode, random);
        if (edit == Edit::operands) sample = edit_operands(sample, random);
        const auto [target, version] = choose_target(sample, edit, random);
        groups[{target, version, sample.mnemonic.find("cta_group::2") != std::string::npos}].insert(
            sample.text());
      }
    }
  }
  Tally tally;
  for (const auto& [key, lines] : groups) {
    const Batch batch(std::get<Arch>(key), std::get<ptx::Version>(key));
    for (auto next = lines.begin(); next != lines.end();) {
      const auto first = next;
      std::ranges::advance(next, lines_per_batch, lines.end());
      batch.compare({first, next}, tally);
    }
  }
  return tally;
}

Tally compare_files(std::span<const std::string> files) {
  Tally tally;
  for (const std::string& file : files) compare_text(tally, read_file(file), oldest_assembled, file);
  return tally;
}

Tally compare_mutants(std::span<const std::string> files, int count, uint64_t seed) {
  Random random(seed);
  std::vector<int> shares(files.size());
  for (int i = 0; i < count; ++i) ++shares[random.below(files.size())];
  Tally tally;
  for (size_t index = 0; index < files.size(); ++index) {
    if (shares[index] == 0) continue;
    const std::string text = read_file(files[index]);
    const Arch target = ptx::target_of(ptx::parse(text).module).value_or(oldest_assembled);
    const Mutator mutator(text);
    for (int i = 0; i < shares[index]; ++i) {
      const Mutant mutant = mutator.mutate(random);
      compare_text(tally, mutant.text, target, files[index] + ": " + mutant.edit);
    }
  }
  return tally;
}

}  // namespace warploom::agreement
