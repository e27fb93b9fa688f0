#include "emulator/tensor_core.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <memory>

#include "emulator/floats.hpp"
#include "formats/codec.hpp"
#include "formats/element.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

constexpr int most_products = 32;
/// Rows a power of two apart would share their sets of the cache.
constexpr int pitch = Product::most_columns + 16;
/// So low that a product with it never sets a step's exponent.
constexpr int exponent_of_zero = -1000;

/// One step's slice of a factor, as significand * 2^exponent. A subnormal keeps its format's least exponent.
struct Slice {
  alignas(64) float significands[most_products][pitch];
  alignas(64) int32_t exponents[most_products][pitch];
  std::array<const uint32_t*, most_products> codes;
};

/// Returns whether any code is an infinity or NaN. Those count as zeros here.
bool split(const ElementInfo& format, const uint32_t* __restrict codes, int count,
           float* __restrict significands, int32_t* __restrict exponents) {
  const int fraction_bits = format.fraction_bits;
  const int sign_bit = format.exponent_bits + fraction_bits;
  const int dropped = format.element == Element::tf32 ? 13 : 0;
  const int32_t one = 1 << fraction_bits;
  const int32_t largest = (1 << sign_bit) - 1;
  const int32_t first_special = format.specials == Specials::ieee       ? largest + 1 - one
                                : format.specials == Specials::nan_only ? largest
                                                                        : largest + 1;
  const float unit = 1.0F / static_cast<float>(one);
  const int bias = format.bias();
  int32_t highest = 0;
  for (int index = 0; index < count; ++index) {
    const uint32_t code = codes[index] >> dropped;
    const auto magnitude = static_cast<int32_t>(code & largest);
    const int32_t field = magnitude >> fraction_bits;
    const int32_t digits = (magnitude & (one - 1)) | (field != 0 ? one : 0);
    significands[index] = as_float(bits_of(static_cast<float>(digits) * unit) | (code >> sign_bit << 31));
    exponents[index] =
        magnitude == 0 || magnitude >= first_special ? exponent_of_zero : std::max(field, 1) - bias;
    highest = std::max(highest, magnitude);
  }
  return highest >= first_special;
}

/// With an f32 on either side, the f16 is only converted to or from.
bool sums_in_f16(const Product& product) {
  return product.addend == Element::f16 && product.result == Element::f16;
}

double power_of_two(int exponent) { return as_double(static_cast<uint64_t>(exponent + 1023) << 52); }

/// One step of one row. `sums` are f32 codes, also for an f16 result.
template <int Products>
void step_row(const Product& product, const Slice& left, int row, const Slice& right,
              uint32_t* __restrict sums) {
  const int fraction_bits = product.summation.fraction_bits;
  const int least_exponent = product.summation.least_exponent;
  const bool half = sums_in_f16(product);
  const int least_sum_exponent = half ? -14 : -126;
  const uint32_t kept_bits = ~uint32_t{0} << (half ? 0 : std::max(23 - fraction_bits, 0));
  const uint32_t sticky_bit = half ? 1 : 0;
  const int columns = product.columns;
  for (int column = 0; column < columns; ++column) {
    const uint32_t before = sums[column];
    const auto magnitude = static_cast<int32_t>(before & 0x7fffffff);
    int top = magnitude == 0 ? least_exponent : std::max((magnitude >> 23) - 127, least_sum_exponent);
#pragma GCC unroll 32
    for (int k = 0; k < Products; ++k)
      top = std::max(top, left.exponents[k][row] + right.exponents[k][column]);

    // Each term becomes a whole number of units of 2^(top - fraction_bits). Sixteen of them fit in an int32.
    std::array<int32_t, 2> units{};
#pragma GCC unroll 32
    for (int k = 0; k < Products; ++k) {
      const int shift = left.exponents[k][row] + right.exponents[k][column] + (fraction_bits + 127 - top);
      const float scale = as_float(static_cast<uint32_t>(std::max(shift, 64)) << 23);
      units[k / 16] +=
          static_cast<int32_t>(left.significands[k][row] * right.significands[k][column] * scale);
    }
    const bool finite = magnitude < 0x7f800000;
    const auto carried =
        static_cast<int32_t>(as_float(finite ? before : 0) * power_of_two(fraction_bits - top));
    const double total =
        (static_cast<double>(units[0]) + (units[1] + carried)) * power_of_two(top - fraction_bits);

    const float truncated = truncated_to_float(total);
    const uint32_t inexact = truncated != total ? sticky_bit : 0;
    const uint32_t overflowed = std::fabs(total) >= 0x1p128 ? 1 : 0;
    const uint32_t after = ((bits_of(truncated) + overflowed) & kept_bits) | inexact;
    sums[column] = finite ? after : magnitude > 0x7f800000 ? canonical_nan : before;
  }
}

/// Makes a sum infinite or NaN where one of the step's products is. The step then leaves it so.
[[gnu::noinline]] void add_specials(const Product& product, const Slice& left, const Slice& right,
                                    int products, uint32_t* sums) {
  std::array<double, Product::most_columns> factors{};
  for (int k = 0; k < products; ++k) {
    for (int column = 0; column < product.columns; ++column) {
      factors[column] = decode(product.right, right.codes[k][column]);
    }
    for (int row = 0; row < product.rows; ++row) {
      const double factor = decode(product.left, left.codes[k][row]);
      for (int column = 0; column < product.columns; ++column) {
        const double term = factor * factors[column];
        uint32_t& sum = sums[row * product.columns + column];
        if (!std::isfinite(term)) sum = bits_of(as_float(sum) + static_cast<float>(term));
      }
    }
  }
}

struct Scratch {
  Slice left;
  Slice right;
  std::array<uint32_t, Product::most_rows * Product::most_columns> addends;
};

template <int Products>
void step(const Product& product, const Scratch& scratch, uint32_t* sums) {
  for (int row = 0; row < product.rows; ++row) {
    step_row<Products>(product, scratch.left, row, scratch.right, sums + row * product.columns);
  }
}

void accumulate_floats(const Product& product, const uint32_t* left, const uint32_t* right, uint32_t* sums,
                       Scratch& scratch) {
  const int count = product.rows * product.columns;
  const bool interleaved = product.summation.interleaved;
  const int products = std::min(product.summation.products, interleaved ? product.depth / 2 : product.depth);
  const ElementInfo& left_format = info(product.left);
  const ElementInfo& right_format = info(product.right);
  if (product.addend == Element::f16) {
    for (int index = 0; index < count; ++index) sums[index] = bits_of(f16_to_float(sums[index]));
  }
  if (interleaved) {
    std::copy_n(sums, count, scratch.addends.data());
    std::fill_n(sums, count, 0);
  }
  for (int first = 0; first < product.depth; first += products) {
    bool specials = false;
    for (int index = 0; index < products; ++index) {
      const int k = interleaved ? index / 2 * 4 + index % 2 + first / products * 2 : first + index;
      Slice& x = scratch.left;
      Slice& y = scratch.right;
      x.codes[index] = left + k * product.rows;
      y.codes[index] = right + k * product.columns;
      specials |= split(left_format, x.codes[index], product.rows, x.significands[index], x.exponents[index]);
      specials |=
          split(right_format, y.codes[index], product.columns, y.significands[index], y.exponents[index]);
    }
    if (specials) add_specials(product, scratch.left, scratch.right, products, sums);
    switch (products) {
      case 4: step<4>(product, scratch, sums); break;
      case 8: step<8>(product, scratch, sums); break;
      case 16: step<16>(product, scratch, sums); break;
      default: step<most_products>(product, scratch, sums);
    }
    if (!sums_in_f16(product)) continue;
    for (int index = 0; index < count; ++index) {
      sums[index] = bits_of(f16_to_float(float_to_f16(as_float(sums[index]))));
    }
  }
  if (interleaved) {
    for (int index = 0; index < count; ++index) {
      sums[index] = bits_of(canonical(as_float(sums[index]) + as_float(scratch.addends[index])));
    }
  }
  if (product.result == Element::f16) {
    for (int index = 0; index < count; ++index) sums[index] = float_to_f16(as_float(sums[index]));
  }
}

void accumulate_integers(const Product& product, const uint32_t* left, const uint32_t* right, uint32_t* sums,
                         Scratch& /*scratch*/) {
  const auto reader = [](const ElementInfo& format) {
    const uint32_t mask = (1U << format.bits) - 1;
    const uint32_t sign = format.is_signed ? 1U << (format.bits - 1) : 0;
    return [=](uint32_t code) { return static_cast<int32_t>(((code & mask) ^ sign) - sign); };
  };
  const auto left_value = reader(info(product.left));
  const auto right_value = reader(info(product.right));
  const int columns = product.columns;
  for (int row = 0; row < product.rows; ++row, sums += columns) {
    std::array<int32_t, Product::most_columns> dots;
    std::fill_n(dots.data(), columns, 0);
    for (int k = 0; k < product.depth; ++k) {
      const int32_t factor = left_value(left[k * product.rows + row]);
      const uint32_t* codes = right + k * columns;
      if (product.term == Product::Term::product) {
        for (int column = 0; column < columns; ++column) dots[column] += factor * right_value(codes[column]);
        continue;
      }
      for (int column = 0; column < columns; ++column) {
        const uint32_t ones =
            product.term == Product::Term::ones_of_and ? factor & codes[column] : factor ^ codes[column];
        dots[column] += std::popcount(ones & 0xf);
      }
    }
    for (int column = 0; column < columns; ++column) {
      const int64_t total = int64_t{static_cast<int32_t>(sums[column])} + dots[column];
      sums[column] =
          static_cast<uint32_t>(product.saturate ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total);
    }
  }
}

}  // namespace

Summation summation_of(Arch arch, MmaFamily family, Element input) {
  const bool hopper_or_later = arch.number >= 90;
  const int least = hopper_or_later ? -133 : -132;
  if (bits(input) > 8) {
    const int products = (hopper_or_later ? 256 : 128) / bits(input);
    return {products, hopper_or_later ? 25 : 24, least};
  }
  if (family == MmaFamily::warpgroup) return {32, 13, least};
  if (arch.number >= 120) return {32, 25, least};
  return hopper_or_later ? Summation{16, 25, least, true} : Summation{16, 13, least};
}

void multiply_accumulate(const Product& product, const uint32_t* left, const uint32_t* right, uint32_t* sums,
                         SimdLevel level) {
  ensure(product.rows <= Product::most_rows && product.columns <= Product::most_columns,
         "a product is no larger than one instruction's");
  thread_local const std::unique_ptr<Scratch> scratch = std::make_unique<Scratch>();
  const auto accumulate = product.result == Element::i32 ? vectorised<accumulate_integers>(level)
                                                         : vectorised<accumulate_floats>(level);
  accumulate(product, left, right, sums, *scratch);
}

namespace {

void accumulate_doubles(const Product& product, const uint64_t* left, const uint64_t* right, uint64_t* sums) {
  const int columns = product.columns;
  for (int row = 0; row < product.rows; ++row, sums += columns) {
    for (int k = 0; k < product.depth; ++k) {
      const double factor = as_double(left[k * product.rows + row]);
      for (int column = 0; column < columns; ++column) {
        const double other = as_double(right[k * columns + column]);
        const double sum = as_double(sums[column]);
        sums[column] = bits_of(settled(std::fma(factor, other, sum), factor, sum, other));
      }
    }
  }
}

}  // namespace

void multiply_accumulate(const Product& product, const uint64_t* left, const uint64_t* right,
                         uint64_t* sums) {
  vectorised<accumulate_doubles>()(product, left, right, sums);
}

}  // namespace warploom::emulator
