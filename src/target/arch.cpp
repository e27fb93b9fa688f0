#include "target/arch.hpp"

#include <cctype>
#include <charconv>

#include "support/fail.hpp"

namespace warploom {

std::string name(Arch arch) {
  const char* suffix = arch.suffix == Arch::Suffix::specific ? "a"
                       : arch.suffix == Arch::Suffix::family ? "f"
                                                             : "";
  return fmt::format("sm_{}{}", arch.number, suffix);
}

Arch parse_arch(std::string_view spelling) {
  std::string plain;
  for (const unsigned char c : spelling) {
    if (c != '_' && c != '.') plain += static_cast<char>(std::tolower(c));
  }
  std::string_view rest = plain;
  for (const std::string_view prefix : {"sm", "compute"}) {
    if (rest.starts_with(prefix)) rest.remove_prefix(prefix.size());
  }
  Arch arch;
  rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), arch.number).ptr - rest.data());
  if (rest == "a" && arch.number >= 90) arch.suffix = Arch::Suffix::specific;
  if (rest == "f" && arch.number >= 100) arch.suffix = Arch::Suffix::family;
  if (arch.number < 10 || arch.number > 999 || rest.empty() != (arch.suffix == Arch::Suffix::none)) {
    fail("'{}' is not an architecture; write one like sm_80, sm_90a or sm_100f", spelling);
  }
  return arch;
}

}  // namespace warploom
