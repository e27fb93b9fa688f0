#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "expect_error.hpp"
#include "mock_driver.hpp"
#include "private_cache.hpp"
#include "runtime/gpu_plan.hpp"
#include "warploom/oracle.hpp"

namespace {
std::atomic<int64_t> allocations = 0;
}

void* operator new(size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace warploom::runtime {
namespace {

Problem dense(int64_t m, int64_t n, int64_t k, Element element = Element::bf16) {
  return {m, n, k, row_major(element, k), column_major(element, k), row_major(element, n)};
}

/// The mock never follows an address, so these need only be far apart.
std::byte* address(uintptr_t terabytes) { return std::bit_cast<std::byte*>(terabytes << 40); }
const Operands operands{address(1), address(2), address(3), address(4)};

template <typename Value>
Value as(const std::vector<std::byte>& bytes) {
  Value value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

class Launching : public testing::Test {
 protected:
  Launching() {
    use_private_cache();
    driver.launches.clear();
    driver.parameter_bytes.clear();
    driver.records_launches = true;
  }

  mock::State& driver = mock::state();
};

TEST_F(Launching, DescribesListedAndUnlistedGpus) {
  const std::vector<Device> found = gpus();
  ASSERT_EQ(found.size(), 3U);
  Device h100 = device_named("h100-sxm");
  h100.name = "NVIDIA H100 80GB HBM3";
  EXPECT_EQ(found[0], h100);
  EXPECT_EQ(name(found[1].arch), "sm_89");
  EXPECT_EQ(found[1].memory_bytes_per_second, 300e9);
  EXPECT_DOUBLE_EQ(found[1].dense_f16_flops, device_named("l40s").dense_f16_flops * 58 / 142);
}

TEST_F(Launching, NamesAGpuThatIsMissingOrTooOld) {
  EXPECT_EQ(error_of<EnvironmentError>([] { Matmul::on_gpu(dense(8, 8, 8), 2); }),
            "GPU 2, Tesla V100, is unsupported: it is sm_70, and Warploom needs sm_75 (Turing) or later");
  EXPECT_EQ(error_of<EnvironmentError>([] { Matmul::on_gpu(dense(8, 8, 8), 3); }),
            "there is no GPU 3: this machine has 3, counted from 0");
}

TEST_F(Launching, HandsThePlanToTheDriver) {
  using kernels::Buffer;
  kernels::Plan plan = kernels::best_plan(dense(512, 512, 512), Gpu::get(0).device());
  kernels::Launch& launch = plan.launches.at(0);
  launch.shape = {.grid = {6, 2, 1}, .block = {384}, .cluster = {2, 1, 1}, .shared_bytes = 200 << 10};
  launch.overlaps_predecessor = true;
  launch.arguments = {
      int32_t{-7},
      int64_t{1} << 40,
      kernels::Address{Buffer::workspace, 256},
      kernels::TensorMapArgument{{Buffer::b, 32}, {Element::bf16, {70, 90}, {160}, {64, 8}, 128}},
      kernels::LaunchScalar{1},
      kernels::Address{Buffer::extra, 2, 1}};
  driver.parameter_bytes = {4, 8, 8, 128, 4, 8};
  GpuPlan(Gpu::get(0), plan)
      .launch({address(1), address(2), address(3), address(4), {address(5)}, {address(6)}, {1, 2.5}},
              address(9));

  ASSERT_EQ(driver.launches.size(), 1U);
  const mock::Launch& seen = driver.launches[0];
  EXPECT_EQ(seen.kernel, name(launch.kernel));
  EXPECT_EQ(
      std::tuple(seen.config.grid[0], seen.config.grid[1], seen.config.block[0], seen.config.shared_bytes),
      std::tuple(6U, 2U, 384U, 200U << 10));
  EXPECT_EQ(seen.config.stream, address(9));
  EXPECT_EQ(seen.cluster, (std::array<uint32_t, 3>{2, 1, 1}));
  EXPECT_TRUE(seen.overlaps_predecessor);
  EXPECT_EQ(as<int32_t>(seen.parameters[0]), -7);
  EXPECT_EQ(as<int64_t>(seen.parameters[1]), int64_t{1} << 40);
  EXPECT_EQ(as<void*>(seen.parameters[2]), address(4) + 256);
  EXPECT_EQ(as<float>(seen.parameters[4]), 2.5);
  EXPECT_EQ(as<void*>(seen.parameters[5]), address(6) + 2);
  const auto map = as<mock::EncodedMap>(seen.parameters[3]);
  EXPECT_EQ(map.address, address(2) + 32);
  EXPECT_EQ(map.type, cuda::TensorMapType::bf16);
  EXPECT_EQ(std::tuple(map.swizzle, map.dims[0], map.dims[1], map.stride), std::tuple(3, 70U, 90U, 160U));
}

TEST_F(Launching, UsesTheCallersContextOrElseThePrimaryOne) {
  const Matmul on_first = Matmul::on_gpu(dense(64, 64, 64));
  on_first.launch(operands);
  EXPECT_EQ(driver.launches.back().context, Gpu::get(0).primary_context());
  EXPECT_EQ(mock::current_context(), nullptr);

  cuda::Context own = mock::make_context(1);
  cuda::driver().context_push(own);
  const Matmul on_current = Matmul::on_gpu(dense(64, 64, 64));
  EXPECT_EQ(on_current.gpu(), 1);
  on_current.launch(operands);
  EXPECT_EQ(driver.launches.back().context, own);
  on_first.launch(operands);
  EXPECT_EQ(driver.launches.back().gpu, 0);
  EXPECT_EQ(mock::current_context(), own);
  cuda::driver().context_pop(&own);
}

TEST_F(Launching, AKnownProblemIsFoundAndLaunchedWithNoAllocation) {
  const Problem problem = dense(1001, 1001, 1001);
  Matmul::on_gpu(problem);
  driver.records_launches = false;
  const int64_t before = allocations;
  Matmul::on_gpu(problem).launch(operands);
  EXPECT_EQ(allocations, before);
}

TEST_F(Launching, ANewNumberInAnEpilogueCompilesNothing) {
  Problem problem = dense(512, 512, 512);
  problem.inputs = {{"skip", Element::bf16, {512, 512}}};
  problem.epilogue = Epilogue("1 * acc + 1 * skip");
  Matmul::on_gpu(problem);
  const int assembled = driver.assembled;
  problem.epilogue = Epilogue("-0.5*acc + 0*skip");
  const Matmul matmul = Matmul::on_gpu(problem);
  EXPECT_EQ(matmul.problem().epilogue, problem.epilogue);
  EXPECT_EQ(driver.assembled, assembled);

  driver.records_launches = false;
  const int64_t before = allocations;
  Matmul::on_gpu(problem).launch({address(1), address(2), address(3), nullptr, {address(3)}});
  EXPECT_EQ(allocations, before);
}

TEST_F(Launching, OneWorkspaceServesEveryMUpToItsMaximum) {
  const PlanLimits limits{workspace_bytes_up_to(dense(600, 1001, 4099), Gpu::get().device())};
  EXPECT_GT(limits.workspace_bytes, 0);
  for (int m = 1; m <= 600; m += 37) {
    EXPECT_LE(Matmul::on_gpu(dense(m, 1001, 4099), 0, limits).workspace_bytes(), limits.workspace_bytes);
  }
  EXPECT_EQ(Matmul::on_gpu(dense(593, 1001, 4099), 0, {.workspace_bytes = 0}).workspace_bytes(), 0);
}

TEST_F(Launching, TheFirstCallCanBeCaptured) {
  const GpuStream stream(Gpu::get(0));
  const int assembled = driver.assembled;
  const GpuGraph graph(stream, [&] {
    Problem problem = dense(256, 256, 256, Element::f16);
    problem.d.element = Element::f32;
    Matmul::on_gpu(problem).launch(operands, stream.get());
  });
  EXPECT_EQ(driver.assembled, assembled + 1);
  EXPECT_EQ(driver.launches.size(), 1U);
}

TEST_F(Launching, ThreadsThatAskAtOnceShareOneCompile) {
  const int assembled = driver.assembled;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] { Matmul::on_gpu(dense(4096, 4096, 4096, Element::f16)).launch(operands); });
    }
  }
  EXPECT_EQ(driver.assembled, assembled + 1);
  EXPECT_EQ(driver.launches.size(), 8U);
}

TEST_F(Launching, KernelsOutliveTheEvictionOfTheirPlans) {
  const Matmul first = Matmul::on_gpu(dense(128, 64, 64), 1);
  EXPECT_EQ(&Matmul::on_gpu(dense(128, 64, 64), 1).problem(), &first.problem());
  const int unloaded = driver.unloaded;
  for (int n = 0; n < 5000; ++n) Matmul::on_gpu(dense(0, n, 64), 1);
  const Matmul again = Matmul::on_gpu(dense(128, 64, 64), 1);
  EXPECT_NE(&again.problem(), &first.problem());
  EXPECT_EQ(again.compile_times().load, 0);
  EXPECT_EQ(driver.unloaded, unloaded);
}

TEST_F(Launching, RefusesBadOperandsBeforeAnyLaunch) {
  const Matmul matmul = Matmul::on_gpu(dense(1001, 1001, 1001));
  ASSERT_GT(matmul.workspace_bytes(), 0);
  EXPECT_EQ(error_of([&] { matmul.launch({address(1), address(2), address(3)}); }),
            "this matmul needs a workspace of " + std::to_string(matmul.workspace_bytes()) +
                " bytes at a multiple of 256, got the address 0x0");
  EXPECT_EQ(error_of([&] { matmul.launch({address(1), address(2), address(1), address(4)}); }),
            "the output overlaps the input a");
  EXPECT_EQ(error_of([&] { matmul.launch({address(1), address(2), address(3), address(2) + 256}); }),
            "the workspace overlaps b");
  EXPECT_TRUE(driver.launches.empty());
}

TEST_F(Launching, SaysHowMuchMemoryIsLacking) {
  EXPECT_EQ(
      error_of<EnvironmentError>([] { GpuMemory(Gpu::get(0), int64_t{3} << 30); }),
      "out of GPU memory: 3072 MiB are needed, and NVIDIA H100 80GB HBM3 has 1024 of its 1024 MiB free");
}

TEST_F(Launching, VerificationFailsOnAGpuThatComputesNothing) {
  const auto divergence = verify(Matmul::on_gpu(dense(16, 16, 16)), TestData::exact);
  ASSERT_TRUE(divergence);
  EXPECT_EQ(divergence->output, "d");
  EXPECT_EQ(divergence->message, "the GPU left D[0, 0] unwritten");
}

}  // namespace
}  // namespace warploom::runtime
