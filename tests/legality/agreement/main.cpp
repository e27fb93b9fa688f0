#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <optional>

#include "agreement.hpp"
#include "ptx_files.hpp"

namespace {

using namespace warploom::agreement;

constexpr std::string_view usage =
    R"(Compares the checker's errors with those of ptxas, and lists where they differ.

  ptxas_agreement files FOLDER...
  ptxas_agreement mutants SEED COUNT FOLDER...
  ptxas_agreement rows|modifiers|operands|targets SEED SAMPLES [NAME]

The last tries each row of the instruction table, or those whose name begins with NAME: as it stands, with
one edit to its modifiers or to its operands, or on any target and version.
)";

/// In the order of `Edit`.
constexpr std::string_view edits[] = {"rows", "modifiers", "operands", "targets"};

std::vector<std::string> modules_in(std::span<char*> folders) {
  std::vector<std::string> files;
  for (const char* folder : folders)
    std::ranges::move(warploom::ptx_files_in(folder), std::back_inserter(files));
  return files;
}

std::optional<Tally> run(std::span<char*> arguments) {
  const std::string_view mode = arguments.empty() ? "" : arguments[0];
  if (mode == "files") return compare_files(modules_in(arguments.subspan(1)));
  if (arguments.size() < 3) return std::nullopt;
  const uint64_t seed = std::stoull(arguments[1]);
  const int count = std::stoi(arguments[2]);
  if (mode == "mutants") {
    const std::vector<std::string> files = modules_in(arguments.subspan(3));
    return files.empty() ? std::nullopt : std::optional(compare_mutants(files, count, seed));
  }
  const auto* edit = std::ranges::find(edits, mode);
  if (edit == std::end(edits)) return std::nullopt;
  return compare_rows(static_cast<Edit>(edit - edits), count, seed, arguments.size() > 3 ? arguments[3] : "");
}

double percent(size_t part, int whole) { return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / whole; }

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<Tally> tally = has_ptxas() ? run(std::span(argv, argc).subspan(1)) : std::nullopt;
  if (!tally) {
    fmt::print(stderr, "{}\nIt needs the ptxas of CUDA 13.0 or later on the PATH.\n", usage);
    return 2;
  }
  for (const std::string& line : tally->missed) fmt::print("missed: {}\n", line);
  for (const std::string& line : tally->false_errors) fmt::print("false error: {}\n", line);
  const size_t caught = tally->rejected - tally->missed.size();
  fmt::print(
      "caught {} of {} rejected ({:.2f}%); errors in {} of {} accepted ({:.2f}%); ptxas crashed on {}\n",
      caught, tally->rejected, percent(caught, tally->rejected), tally->false_errors.size(), tally->accepted,
      percent(tally->false_errors.size(), tally->accepted), tally->crashes);
  return tally->missed.empty() && tally->false_errors.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
