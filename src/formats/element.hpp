#pragma once

#include <span>
#include <string_view>

#include "warploom/element.hpp"

namespace warploom {

/// What a format does with its largest exponent.
enum class Specials : uint8_t {
  ieee,      ///< Infinities and NaNs.
  nan_only,  ///< The code of all ones is NaN, and there is no infinity.
  none,      ///< Every code is a number.
};

/// A row of the one table of element formats.
struct ElementInfo {
  Element element;
  std::string_view name;
  std::string_view ptx_name;  ///< As a PTX type modifier, without the dot.
  int bits;
  bool is_signed;
  int exponent_bits;  ///< Zero for an integer.
  int fraction_bits;
  Specials specials;
  std::string_view other_spellings;  ///< Lower case, separated by spaces.

  constexpr bool is_float() const { return exponent_bits > 0; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

std::span<const ElementInfo> element_table();
const ElementInfo& info(Element element);

/// The size of an element that takes whole bytes.
inline int bytes(Element element) { return bits(element) / 8; }

}  // namespace warploom
