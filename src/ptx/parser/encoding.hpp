#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "warploom/diagnostic.hpp"

namespace warploom::ptx {

/// Reports each kind of byte that ptxas refuses, by its cause: a byte-order mark, a non-ASCII character, a
/// NUL. Gives the text without its mark and final NULs, or nothing where it is not text at all.
std::optional<std::string_view> check_encoding(std::string_view text, std::vector<Diagnostic>& diagnostics);

}  // namespace warploom::ptx
