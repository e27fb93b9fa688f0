#include "emulator/tensor_map.hpp"

#include <algorithm>
#include <bit>

#include "support/fail.hpp"
#include "target/layout.hpp"

namespace warploom::emulator {
namespace {

using enum ptx::Type;

constexpr std::array types{u8, u16, u32, s32, u64, s64, f16, f32, f32, f64, bf16};

ptx::Type type_of(Element element) {
  switch (element) {
    case Element::f64: return f64;
    case Element::f32:
    case Element::tf32: return f32;
    case Element::f16: return f16;
    case Element::bf16: return bf16;
    case Element::i32: return s32;
    default: return u8;
  }
}

}  // namespace

ptx::Type TensorDescriptor::type() const { return type_code < types.size() ? types[type_code] : none; }

TensorDescriptor descriptor_of(const TensorMap& map, uint64_t address) {
  TensorDescriptor descriptor{};
  descriptor.address = address;
  std::ranges::copy(map.strides, descriptor.strides.begin());
  std::ranges::copy(map.dims, descriptor.dims.begin());
  std::ranges::copy(map.box, descriptor.box.begin());
  descriptor.element_strides.fill(1);
  descriptor.last_dimension = map.dims.size() - 1;
  descriptor.type_code = std::ranges::find(types, type_of(map.element)) - types.begin();
  descriptor.swizzle_code = std::bit_width(static_cast<uint32_t>(map.swizzle_bytes) / 32);
  return descriptor;
}

std::string flaw_of(const TensorDescriptor& descriptor) {
  if (descriptor.last_dimension >= TensorDescriptor::most_dimensions || descriptor.swizzle_code > 3 ||
      descriptor.type() == none) {
    return "of no known rank, type or swizzle";
  }
  if (descriptor.address % 16 != 0) return "whose address is no multiple of 16";
  for (int axis = 0; axis < descriptor.rank(); ++axis) {
    if (descriptor.box[axis] < 1 || descriptor.box[axis] > 256) {
      return fmt::format("whose box has the extent {}, outside 1 to 256", descriptor.box[axis]);
    }
    if (descriptor.element_strides[axis] < 1 || descriptor.element_strides[axis] > 8) {
      return fmt::format("whose element stride is {}, outside 1 to 8", descriptor.element_strides[axis]);
    }
    if (axis > 0 && (descriptor.strides[axis - 1] % 16 != 0 || descriptor.strides[axis - 1] >> 40 != 0)) {
      return fmt::format("whose stride of {} bytes is no multiple of 16 below 2^40",
                         descriptor.strides[axis - 1]);
    }
  }
  const uint32_t row = descriptor.box[0] * descriptor.element_bytes();
  if (row % 16 != 0) return fmt::format("whose box has rows of {} bytes, which is no multiple of 16", row);
  if (descriptor.swizzle_code != 0 && row > descriptor.swizzle_bytes()) {
    return fmt::format("whose box has rows of {} bytes, more than its swizzle of {}", row,
                       descriptor.swizzle_bytes());
  }
  return {};
}

std::string flaw_of(const TensorMap& map, uint64_t address) {
  const size_t rank = map.dims.size();
  if (rank < 1 || rank > TensorDescriptor::most_dimensions || map.box.size() != rank ||
      map.strides.size() != rank - 1) {
    return fmt::format(
        "with {} dims, {} strides and {} box extents; it takes 1 to 5 dims, one stride fewer, and as many "
        "extents",
        rank, map.strides.size(), map.box.size());
  }
  if (bits(map.element) < 8) return fmt::format("of {}, which takes less than a byte", name(map.element));
  for (const uint64_t extent : map.dims) {
    if (extent < 1 || extent > UINT32_MAX)
      return fmt::format("with a dim of {}, outside 1 to 2^32 - 1", extent);
  }
  const int swizzle = map.swizzle_bytes;
  if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128) {
    return fmt::format("whose swizzle is {}, not 0, 32, 64 or 128", swizzle);
  }
  return flaw_of(descriptor_of(map, address));
}

SharedSwizzle::SharedSwizzle(uint32_t bytes, uint32_t first_line) {
  static const auto patterns = [] {
    std::array<std::array<uint8_t, 8>, 4> all{};
    for (int code = 0; code < 4; ++code) {
      const int rows_in_line = 8 >> code;
      const Layout layout = swizzle(16 << code, 8 * rows_in_line);
      for (int line = 0; line < 8; ++line) all[code][line] = layout(line * rows_in_line, 0).column;
    }
    return all;
  }();
  for (uint32_t line = 0; line < 8; ++line)
    flips_[line] = patterns[std::countr_zero(bytes / 16)][(line - first_line) % 8];
}

}  // namespace warploom::emulator
