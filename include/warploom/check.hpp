#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warploom/device.hpp"
#include "warploom/diagnostic.hpp"

namespace warploom {

/// What one warp (for wgmma, one warpgroup) multiplies in one trip of its K loop, or in all if there is no
/// loop.
struct Tile {
  int m = 0;
  int n = 0;
  int k = 0;

  bool operator==(const Tile&) const = default;
};

/// Takes "64x128x32".
Tile parse_tile(std::string_view spelling);

struct CheckOptions {
  std::string file;          ///< the name that findings carry
  std::optional<Arch> arch;  ///< what `ptxas -arch` would be; by default, the module's `.target`
  std::optional<Tile> expect_tile;
  bool strict = false;              ///< also report notes
  std::vector<std::string> ignore;  ///< codes to leave out; an unknown one is an InputError
};

struct KernelSummary {
  struct MmaCount {
    std::string instruction;  ///< with all its modifiers
    int count = 0;            ///< in the text, not in a run

    bool operator==(const MmaCount&) const = default;
  };

  std::string name;
  Position position;
  int registers =
      0;  ///< the most 32-bit registers that are live at once in the PTX, before ptxas reorders it
  int64_t static_shared_bytes = 0;
  std::vector<MmaCount> mma;
  std::string least_arch;     ///< "sm_80", or "sm_100f or sm_110f"
  std::string least_version;  ///< of PTX: "7.8"

  bool operator==(const KernelSummary&) const = default;
};

struct CheckReport {
  std::vector<Diagnostic> diagnostics;  ///< in the order of the text
  std::vector<KernelSummary> kernels;
  int unchecked = 0;  ///< instructions that Warploom does not know, in a module whose `.version` is newer

  int count(Severity severity) const;
  /// Whether there is no error: ptxas would assemble it.
  bool ok() const { return count(Severity::error) == 0; }

  bool operator==(const CheckReport&) const = default;
};

/// Judges any PTX without running it. Whatever is wrong with the text is in the report, never thrown.
CheckReport check(std::string_view ptx, const CheckOptions& options = {});

/// Findings as a compiler prints them: each with its line of `source` and a caret. `colour` adds ANSI codes.
std::string render(std::span<const Diagnostic> diagnostics, std::string_view source, bool colour = false);

struct CheckCode {
  std::string_view code;
  std::string_view meaning;  ///< one sentence
};

/// Every code that `check` can report.
std::span<const CheckCode> check_codes();

}  // namespace warploom
