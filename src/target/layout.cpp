#include "target/layout.hpp"

#include <utility>

#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom {
namespace {

Coordinate combine(const std::vector<Coordinate>& bases, int index) {
  ensure(index >= 0 && index >> bases.size() == 0, "an index lies inside its layout");
  Coordinate result;
  for (size_t bit = 0; index >> bit != 0; ++bit) {
    if ((index >> bit & 1) != 0) result = result ^ bases[bit];
  }
  return result;
}

std::string to_string(const std::vector<Coordinate>& bases) {
  std::string text;
  for (const Coordinate basis : bases) {
    text += fmt::format("{}({},{})", text.empty() ? "" : " ", basis.row, basis.column);
  }
  return text;
}

}  // namespace

Coordinate Layout::operator()(int outer_index, int inner_index) const {
  return combine(outer, outer_index) ^ combine(inner, inner_index);
}

Layout transposed(Layout layout) {
  for (Coordinate& basis : layout.outer) std::swap(basis.row, basis.column);
  for (Coordinate& basis : layout.inner) std::swap(basis.row, basis.column);
  return layout;
}

Layout swizzle(int row_bytes, int rows) {
  // The hardware XORs address bits 7 and up onto bits 4 and up, as many as a row has chunks of 16 bytes.
  Layout layout;
  for (int row = 1; row < rows; row *= 2) {
    const int line = row * row_bytes / 128;
    layout.outer.push_back({row, line * 16 < row_bytes ? line * 16 : 0});
  }
  for (int byte = 1; byte < row_bytes; byte *= 2) layout.inner.push_back({0, byte});
  return layout;
}

std::string to_string(const Layout& layout) {
  return fmt::format("[{}][{}]", to_string(layout.outer), to_string(layout.inner));
}

}  // namespace warploom
