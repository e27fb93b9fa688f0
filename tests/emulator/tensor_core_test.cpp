#include "emulator/tensor_core.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "formats/codec.hpp"
#include "warploom/array.hpp"

namespace warploom::emulator {
namespace {

/// Returns how many rows of one of Khattak and Mikaitis's sets of measurements come out differently.
int mismatches(const std::filesystem::path& path, Arch arch, Element input) {
  const Array array = read_npy(path);
  const auto depth = static_cast<int>(array.shape[1] - 2) / 2;
  const MmaFamily family = arch.number == 90 && bits(input) == 8 ? MmaFamily::warpgroup : MmaFamily::warp;
  const Product product{
      1, 1, depth, input, input, Element::f32, Element::f32, summation_of(arch, family, input)};
  int count = 0;
  for (int64_t row = 0; row < array.shape[0]; ++row) {
    const auto word = [&](int index) {
      return static_cast<uint32_t>(load_code(Element::f32, array.data.data(), row * array.shape[1] + index));
    };
    std::vector<uint32_t> codes(2 * depth);
    for (int index = 0; index < 2 * depth; ++index)
      codes[index] = encode(input, decode(Element::f32, word(index)), Rounding::toward_zero);
    uint32_t sum = word(2 * depth);
    multiply_accumulate(product, codes.data(), &codes[depth], &sum);
    count += sum == word(2 * depth + 1) ? 0 : 1;
  }
  return count;
}

TEST(TensorCore, GivesThePublishedDotProducts) {
  const char* shared = std::getenv("WARPLOOM_SHARED_DIR");
  const std::filesystem::path folder =
      std::filesystem::path(shared == nullptr ? "../shared" : shared) / "dot-products";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  int sets = 0;
  for (const auto& [gpu, arch] :
       {std::pair("a100-", sm_80), {"ada-", sm_89}, {"h100-", sm_90a}, {"b200-", Arch{100}}}) {
    for (const Element input :
         {Element::f16, Element::bf16, Element::tf32, Element::f8e4m3, Element::f8e5m2}) {
      const std::filesystem::path path = folder / (gpu + std::string(name(input)) + ".npy");
      if (!std::filesystem::exists(path)) continue;
      EXPECT_EQ(mismatches(path, arch, input), 0) << path;
      ++sets;
    }
  }
  EXPECT_EQ(sets, 18);
}

TEST(TensorCore, EveryLevelOfVectorsGivesTheSameBitsAsSingleDotProducts) {
  constexpr int rows = 3;
  constexpr int columns = 40;
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Element input =
        std::array{Element::f16, Element::bf16, Element::tf32, Element::f8e4m3, Element::f8e5m2}[trial % 5];
    const Element output = trial % 3 == 0 && input == Element::f16 ? Element::f16 : Element::f32;
    const Arch arch = std::array{sm_89, sm_90a, Arch{120}}[random() % 3];
    Product product{rows,
                    columns,
                    256 / bits(input),
                    input,
                    input,
                    output,
                    output,
                    summation_of(arch, MmaFamily::warp, input)};
    const auto draw = [&](Element element, int count) {
      std::vector<uint32_t> codes(count);
      for (uint32_t& code : codes)
        code = random() % 50 == 0 ? random() : encode(element, std::normal_distribution()(random));
      return codes;
    };
    const std::vector<uint32_t> left = draw(input, rows * product.depth);
    const std::vector<uint32_t> right = draw(input, columns * product.depth);
    const std::vector<uint32_t> before = draw(output, rows * columns);

    std::vector<uint32_t> expected = before;
    Product single = product;
    single.rows = single.columns = 1;
    for (int index = 0; index < rows * columns; ++index) {
      std::array<uint32_t, 32> x{};
      std::array<uint32_t, 32> y{};
      for (int k = 0; k < product.depth; ++k) {
        x[k] = left[k * rows + index / columns];
        y[k] = right[k * columns + index % columns];
      }
      multiply_accumulate(single, x.data(), y.data(), &expected[index], SimdLevel::portable);
    }
    for (const SimdLevel level : {SimdLevel::portable, SimdLevel::avx2, SimdLevel::avx512}) {
      std::vector<uint32_t> sums = before;
      multiply_accumulate(product, left.data(), right.data(), sums.data(), std::min(level, simd_level()));
      ASSERT_EQ(sums, expected) << "trial " << trial;
    }
  }
}

}  // namespace
}  // namespace warploom::emulator
