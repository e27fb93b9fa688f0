#include "check/options.hpp"

#include <algorithm>
#include <charconv>

#include "ptx/isa/requirement.hpp"
#include "support/fail.hpp"

namespace warploom {

void validate(const CheckOptions& options) {
  for (const std::string& code : options.ignore) {
    if (std::none_of(check_codes().begin(), check_codes().end(),
                     [&](const CheckCode& known) { return known.code == code; })) {
      fail("no finding has the code '{}'; 'warploom check --list-codes' lists them", code);
    }
  }
  if (options.arch && ptx::find_target(*options.arch) == nullptr)
    fail("PTX has no architecture {}", name(*options.arch));
  constexpr int largest = 1 << 15;
  const Tile tile = options.expect_tile.value_or(Tile{1, 1, 1});
  if (std::min({tile.m, tile.n, tile.k}) < 1 || std::max({tile.m, tile.n, tile.k}) > largest) {
    fail("a tile's sizes must be from 1 to {}; got {}x{}x{}", largest, tile.m, tile.n, tile.k);
  }
}

Tile parse_tile(std::string_view spelling) {
  Tile tile;
  const char* next = spelling.begin();
  for (int* const size : {&tile.m, &tile.n, &tile.k}) {
    const auto [end, failure] = std::from_chars(next, spelling.end(), *size);
    const bool is_last = size == &tile.k;
    if (failure != std::errc() || is_last != (end == spelling.end()) ||
        (!is_last && *end != 'x' && *end != 'X')) {
      fail("a tile is written MxNxK, as in 64x128x32; got '{}'", spelling);
    }
    next = is_last ? end : end + 1;
  }
  validate({.expect_tile = tile});
  return tile;
}

}  // namespace warploom
