#pragma once

#include <cstdint>
#include <string_view>

namespace warploom {

/// The number format of one matrix element.
enum class Element : uint8_t {
  f64,
  f32,
  tf32,
  f16,
  bf16,
  f8e4m3,
  f8e5m2,
  f6e2m3,
  f6e3m2,
  f4e2m1,
  f8e8m0,
  i4,
  u4,
  i8,
  u8,
  i32,
};

/// The stable short name, such as "bf16".
std::string_view name(Element element);

/// The bits that one element takes in memory: 32 for tf32.
int bits(Element element);

/// Takes the short name or a usual other spelling ("bfloat16", "FP16", "float8_e4m3fn") in any letter case.
Element parse_element(std::string_view spelling);

}  // namespace warploom
