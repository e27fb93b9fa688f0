#include "warploom/matmul.hpp"

#include <gtest/gtest.h>

#include "expect_error.hpp"
#include "formats/codec.hpp"
#include "private_cache.hpp"
#include "random_problem.hpp"
#include "runtime/gpu_resources.hpp"
#include "warploom/oracle.hpp"

namespace warploom {
namespace {

std::vector<uint16_t> halves(std::initializer_list<float> values) {
  std::vector<uint16_t> codes;
  for (const float value : values) codes.push_back(float_to_f16(value));
  return codes;
}

TEST(Matmul, MultipliesHostMatricesOnTheEmulator) {
  const std::vector<uint16_t> a = halves({1, 2, 3, 4, 5, 6});
  const std::vector<uint16_t> b = halves({7, 8, 9, 10, 11, 12});
  std::vector<float> d(4);
  const Matmul matmul = Matmul::on_emulator(
      {2, 2, 3, row_major(Element::f16, 3), row_major(Element::f16, 2), row_major(Element::f32, 2)});
  void* workspace = std::aligned_alloc(256, round_up(matmul.workspace_bytes() + 1, 256));
  matmul.launch({a.data(), b.data(), d.data(), workspace});
  std::free(workspace);
  EXPECT_EQ(d, (std::vector<float>{58, 64, 139, 154}));
  EXPECT_EQ(matmul.gpu(), std::nullopt);
}

TEST(Matmul, BatchInvariantRowsHaveTheSameBitsAtEveryM) {
  constexpr int64_t n = 64;
  constexpr int64_t k = 8192;
  std::vector<uint16_t> values(200 * k);
  std::mt19937 random(1);
  for (uint16_t& code : values) code = float_to_bf16(static_cast<float>(random()) * 0x1p-31F - 1);
  const auto first_row = [&](int64_t m, bool batch_invariant) {
    Problem problem = dense_problem(m, n, k);
    problem.d.element = Element::f32;
    std::vector<float> d(m * n);
    const Matmul matmul =
        Matmul::on_emulator(problem, device_named("h100-sxm"), {}, {.batch_invariant = batch_invariant});
    EXPECT_FALSE(compute_and_verify(matmul, {values.data(), values.data() + k, d.data()}));
    d.resize(n);
    return d;
  };
  const std::vector<float> alone = first_row(1, true);
  for (const int64_t m : {17, 200}) EXPECT_EQ(first_row(m, true), alone) << m;
  EXPECT_NE(first_row(1, false), alone) << "this K should be split otherwise, or the test shows nothing";
}

TEST(Matmul, BatchInvariantRowSumsHaveTheSameBitsAtEveryM) {
  constexpr int64_t n = 1040;
  constexpr int64_t k = 64;
  constexpr int64_t compared_rows = 8;
  std::vector<uint16_t> values(n * k);
  std::mt19937 random(1);
  for (uint16_t& code : values) code = float_to_bf16(static_cast<float>(random()) * 0x1p-31F - 1);
  for (const char* text : {"row_sum(acc * acc)", "row_mean(swiglu(acc))"}) {
    const auto first_sums = [&](int64_t m) {
      Problem problem = dense_problem(m, n, k);
      problem.epilogue = Epilogue(text);
      problem.d = row_major(Element::f32, 1);
      std::vector<float> sums(m);
      const Matmul matmul =
          Matmul::on_emulator(problem, device_named("h100-sxm"), {}, {.batch_invariant = true});
      EXPECT_FALSE(compute_and_verify(matmul, {values.data(), values.data(), sums.data()}));
      sums.resize(compared_rows);
      return sums;
    };
    const std::vector<float> alone = first_sums(compared_rows);
    for (const int64_t m : {100, 700}) EXPECT_EQ(first_sums(m), alone) << text << ", m = " << m;
  }
}

TEST(Matmul, SaysWhatHasNoKernel) {
  EXPECT_EQ(error_of([] { emit(dense_problem(0, 4, 4), device_named("a100"), Stage::ptx); }),
            "an output of 0 x 4 is empty, so there is no kernel to emit");
  EXPECT_THROW(Matmul::on_emulator(dense_problem(4, 4, 4, Element::f4e2m1)), LimitError);
}

class OnGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "this machine has no GPU";
    use_private_cache();
  }
};

TEST_F(OnGpu, TheFirstCallIsCapturedAndItsGraphReplays) {
  using namespace runtime;
  const Problem problem = dense_problem(72, 40, 1001, Element::f16);
  const std::vector<uint16_t> ones(problem.m * problem.k, float_to_f16(1));
  const Gpu& gpu = Gpu::get();
  const GpuMemory input(gpu, std::as_bytes(std::span(ones)));
  const GpuMemory output(gpu, problem.m * problem.n * 2);
  const GpuMemory workspace(gpu, 1 << 20);
  const GpuStream stream(gpu);
  const GpuGraph graph(stream, [&] {
    Matmul::on_gpu(problem).launch({input.data(), input.data(), output.data(), workspace.data()},
                                   stream.get());
  });
  for (int replay = 0; replay < 2; ++replay) {
    output.fill({});
    graph.replay_seconds();
    std::vector<uint16_t> d(problem.m * problem.n);
    output.download(std::as_writable_bytes(std::span(d)));
    EXPECT_EQ(d, std::vector<uint16_t>(d.size(), float_to_f16(1001)));
  }
}

TEST_F(OnGpu, LargeProblemsAreRight) {
  for (const Problem& problem :
       {dense_problem(4096, 4096, 4096), dense_problem(4097, 2051, 1025, Element::f16),
        dense_problem(16, 8192, 16384)}) {
    const auto divergence = verify(Matmul::on_gpu(problem), TestData::exact);
    EXPECT_FALSE(divergence) << to_string(problem) << ": " << divergence.value_or(Divergence{}).message;
  }
}

}  // namespace
}  // namespace warploom
