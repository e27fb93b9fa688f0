#include "formats/element.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "support/fail.hpp"

namespace warploom {
namespace {

using enum Element;
using enum Specials;

// clang-format off
constexpr std::array<ElementInfo, 16> table{{
  // element name    PTX     bits signed exp frac specials  other spellings
  {f64,    "f64",    "f64",   64, true,  11, 52,  ieee,     "fp64 float64 double"},
  {f32,    "f32",    "f32",   32, true,  8,  23,  ieee,     "fp32 float32 float single"},
  {tf32,   "tf32",   "tf32",  32, true,  8,  10,  ieee,     "tfloat32 tensorfloat32"},
  {f16,    "f16",    "f16",   16, true,  5,  10,  ieee,     "fp16 float16 half"},
  {bf16,   "bf16",   "bf16",  16, true,  8,  7,   ieee,     "bfloat16"},
  {f8e4m3, "f8e4m3", "e4m3",  8,  true,  4,  3,   nan_only, "e4m3 e4m3fn f8e4m3fn fp8_e4m3 float8_e4m3fn"},
  {f8e5m2, "f8e5m2", "e5m2",  8,  true,  5,  2,   ieee,     "e5m2 fp8_e5m2 float8_e5m2"},
  {f6e2m3, "f6e2m3", "e2m3",  6,  true,  2,  3,   none,     "e2m3 fp6_e2m3 float6_e2m3fn"},
  {f6e3m2, "f6e3m2", "e3m2",  6,  true,  3,  2,   none,     "e3m2 fp6_e3m2 float6_e3m2fn"},
  {f4e2m1, "f4e2m1", "e2m1",  4,  true,  2,  1,   none,     "e2m1 fp4 fp4_e2m1 float4_e2m1fn"},
  {f8e8m0, "f8e8m0", "ue8m0", 8,  false, 8,  0,   nan_only, "e8m0 ue8m0 float8_e8m0fnu"},
  {i4,     "i4",     "s4",    4,  true,  0,  0,   none,     "int4 s4"},
  {u4,     "u4",     "u4",    4,  false, 0,  0,   none,     "uint4"},
  {i8,     "i8",     "s8",    8,  true,  0,  0,   none,     "int8 s8"},
  {u8,     "u8",     "u8",    8,  false, 0,  0,   none,     "uint8"},
  {i32,    "i32",    "s32",   32, true,  0,  0,   none,     "int32 s32"},
}};
// clang-format on

}  // namespace

std::span<const ElementInfo> element_table() { return table; }

const ElementInfo& info(Element element) { return table.at(static_cast<size_t>(element)); }

std::string_view name(Element element) { return info(element).name; }

int bits(Element element) { return info(element).bits; }

Element parse_element(std::string_view spelling) {
  std::string word = fmt::format(" {} ", spelling);
  std::ranges::transform(word, word.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool is_one_word = spelling.find(' ') == std::string_view::npos;
  std::string known;
  for (const ElementInfo& row : table) {
    if (is_one_word &&
        fmt::format(" {} {} ", row.name, row.other_spellings).find(word) != std::string::npos) {
      return row.element;
    }
    known += fmt::format(" {}", row.name);
  }
  fail("unknown format '{}'; the formats are{}", spelling, known);
}

}  // namespace warploom
