#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "cli/launch_file.hpp"
#include "expect_error.hpp"
#include "support/files.hpp"

namespace warploom::cli {
namespace {

using testing::HasSubstr;

constexpr std::string_view module = R"(.version 8.0
.target sm_80
.address_size 64
.global .u32 total = 5;
.const .u32 scale[2] = {1, 10};
.entry add(.param .align 8 .b8 view[24], .param .s32 n, .param .f32 f) {
  .reg .b32 %r<4>;
  .reg .b64 %d;
  ld.param.s8 %r0, [view];
  ld.param.u64 %d, [view+8];
  ld.param.u16 %r1, [view+16];
  ld.param.s32 %r2, [n];
  ld.param.b32 %r3, [f];
  st.global.v4.b32 [%d], {%r0, %r1, %r2, %r3};
  ld.const.u32 %r0, [scale+4];
  red.global.add.u32 [total], %r0;
}
.entry spin() { AGAIN: bra AGAIN; }
.entry power(.param .u64 d) {
  .reg .b32 %t, %x;
  .reg .b64 %d;
  ld.param.u64 %d, [d];
  mov.u32 %t, %ctaid.x;
  mad.wide.u32 %d, %t, 4, %d;
  ld.global.f32 %x, [%d];
  ex2.approx.f32 %x, %x;
  st.global.f32 [%d], %x;
}
)";

constexpr std::string_view good_arguments =
    R"([{"struct": [{"s8": -2}, {"buffer": "d", "offset": 16}, {"bf16": 1.5}]}, -7, {"f32": "inf"}])";

/// A folder with the module in it.
class Launches : public testing::Test {
 protected:
  Launches() { write_file(path("k.ptx"), {module}); }

  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }

  std::string write_launch(std::string_view arguments, std::string_view more = "") const {
    write_file(
        path("launch.json"),
        {R"({"ptx": "k.ptx", "kernel": "add", "grid": 1, "block": [1], "variables": {"total": {"dtype": "uint32", "shape": []}},)",
         R"("buffers": {"d": {"dtype": "int32", "shape": [8], "uninitialised": true}}, "args": )", arguments,
         more, "}"});
    return path("launch.json");
  }

  /// With the folder left out.
  std::string refusal(std::string_view arguments, std::string_view more = "") const {
    const std::string message = error_of([&] {
      LaunchFile file = read_launch_file(write_launch(arguments, more), 1 << 20);
      emulate(file.ptx, file.launch());
    });
    return message.starts_with(path("")) ? message.substr(path("").size()) : message;
  }

  /// The exit status, and all that the program printed.
  std::pair<int, std::string> run(const std::string& options) const {
    const std::string command =
        "cd '" + path("") + "' && '" WARPLOOM_PROGRAM "' run launch.json " + options + " > log 2>&1";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read_file(path("log"))};
  }

  template <typename Value>
  std::vector<Value> values_in(const std::string& name) const {
    const Array array = read_npy(path(name));
    std::vector<Value> values(array.data.size() / sizeof(Value));
    std::memcpy(values.data(), array.data.data(), array.data.size());
    return values;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(Launches, TheCommandPassesStructsAndWritesBuffersAndVariables) {
  write_npy(path("scale.npy"), {{'u', 1}, {8}, false, std::vector<std::byte>(8, std::byte{1})});
  write_launch(good_arguments,
               R"(, "variables": {"scale": "scale.npy", "total": {"dtype": "uint32", "shape": []}})");
  const auto [status, output] = run("--out out");
  EXPECT_EQ(status, 0);
  EXPECT_THAT(output, HasSubstr("d: 16 of its 32 bytes were never written"));
  EXPECT_THAT(values_in<int32_t>("out/d.npy"),
              testing::ElementsAre(-1, -1, -1, -1, -2, 0x3fc0, -7, 0x7f800000));
  EXPECT_THAT(values_in<uint32_t>("out/total.npy"), testing::ElementsAre(5 + 0x01010101));

  EXPECT_EQ(run("--expect out").first, 0);
  EXPECT_THAT(run("--out ."), testing::Pair(1, HasSubstr("scale.npy")));
  write_launch(good_arguments);
  std::filesystem::remove(path("out/scale.npy"));
  EXPECT_THAT(run("--expect out"),
              testing::Pair(1, HasSubstr("total: 1 of 1 elements differ from those expected; the first is "
                                         "[], with 15 (0x0000000f) for 16843014")));
}

TEST_F(Launches, ALimitExitsWithTwoAndAFlagRaisesIt) {
  write_launch(good_arguments, R"(, "grid": 3)");
  EXPECT_THAT(
      run("--max-threads 2"),
      testing::Pair(2, HasSubstr("3 blocks of 1 threads are past the limit of 2 threads (--max-threads)")));
  EXPECT_EQ(run("--max-threads 3").first, 0);
  write_launch("[]", R"(, "kernel": "spin")");
  EXPECT_THAT(run("--max-steps 1000"),
              testing::Pair(2, HasSubstr("has passed the limit of 1000 instructions")));
}

TEST_F(Launches, WhatDoesNotFitIsNamed) {
  const std::string view = R"([{"struct": [{"s8": 0}, {"buffer": "d"}, {"u16": 0}]}, )";
  EXPECT_EQ(refusal(view + "1]"),
            "add takes 3 arguments, and the launch gives 2; the first that lacks one is .f32 f");
  EXPECT_EQ(refusal(view + R"({"s64": 1}, 1])"),
            "argument 1 does not fit its parameter .s32 n: it has 8 bytes, not 4");
  EXPECT_EQ(refusal(view + "5000000000, 1]"),
            "argument 1 does not fit its parameter .s32 n: it is 5000000000, which does not fit in 32 bits");
  EXPECT_EQ(refusal(view + R"(1, {"s32": 1}])"),
            "argument 2 does not fit its parameter .f32 f: it is no floating-point number");
  EXPECT_EQ(refusal(R"([{"u8": 256}])"), "launch.json: args[0].u8 has to be an integer from 0 to 255");
  EXPECT_EQ(refusal(R"([{"buffer": "e"}])"),
            "launch.json: args[0].buffer is 'e', which is not among the buffers");
  EXPECT_EQ(refusal(R"([{"tensor_map": {"buffer": "d", "type": "f16", "dims": [16], "box": [4]}}, 1, 1])"),
            "argument 0 does not fit its parameter .b8 view[24]: it is a tensor map whose box has rows of 8 "
            "bytes, which is no multiple of 16");
  EXPECT_EQ(refusal("[]", R"(, "kernel": "sub")"), "the module has no kernel 'sub'; it has add, spin, power");
  EXPECT_EQ(refusal("[]", R"(, "block": [64, 32])"),
            "the block [64, 32, 1] is past a GPU's limit of 1024 threads");
  EXPECT_EQ(refusal(good_arguments, R"(, "variables": {"total": {"dtype": "uint8", "shape": [1]}})"),
            "the variable 'total' has 4 bytes, and the launch gives it 1");
}

TEST_F(Launches, AFileIsCheckedBeforeAnythingIsAllocatedOrWritten) {
  EXPECT_EQ(
      refusal("[]", R"(, "buffers": {"../d": "d.npy"})"),
      R"(launch.json: buffers has the name "../d", which cannot be that of a file in the output folder)");
  EXPECT_EQ(refusal("[]", R"(, "buffers": {"d": {"dtype": "float32", "shape": [1000000, 1000000]}})"),
            "launch.json: 'd' takes 4000000000000 bytes, and 1048576 are left of the limit of memory "
            "(--max-memory)");
  EXPECT_THAT(refusal("[]", R"(, "shared": 4)"),
              HasSubstr(R"(launch.json: has the unknown key "shared"; it takes: version ptx)"));
  EXPECT_EQ(refusal("[]", R"(, "version": 2)"), "launch.json: version is of a later Warploom");
  EXPECT_THAT(refusal("[,]"), HasSubstr("launch.json is not JSON: parse error at line 1"));
}

TEST(Emulate, ProgressCanStopARunOrThrow) {
  EmulationOptions options{.limits = {.steps = UINT64_MAX},
                           .on_progress = [](const EmulationProgress&) { return false; }};
  const HostLaunch launch{.kernel = "spin", .shape = {.grid = {4}}};
  EXPECT_FALSE(emulate(module, launch, options).completed);
  options.on_progress = [](const EmulationProgress& progress) -> bool {
    throw EnvironmentError(std::to_string(progress.blocks) + " blocks");
  };
  EXPECT_EQ(error_of<EnvironmentError>([&] { emulate(module, launch, options); }), "4 blocks");
}

TEST(Emulate, BlocksOnSeveralHostThreadsMayWriteOneValue) {
  // Each round has fresh words, and a block that is behind catches up, since it finds them in the cache.
  constexpr std::string_view marking = R"(.version 8.0 .target sm_80 .address_size 64
.entry mark(.param .u64 d) {
  .reg .b32 %t; .reg .b64 %d; .reg .pred %more;
  ld.param.u64 %d, [d]; mov.u32 %t, %tid.x; mad.wide.u32 %d, %t, 8, %d;
  AGAIN: st.global.u32 [%d], 1; add.u64 %d, %d, 256;
  add.u32 %t, %t, 32; setp.lt.u32 %more, %t, 65536; @%more bra AGAIN;
})";
  for (int run = 0; run < 20; ++run) {
    std::vector<uint64_t> marks(65536);
    const HostLaunch launch{
        "mark", {{4}, {32}}, {{"d", std::as_writable_bytes(std::span(marks))}}, {Pointer{0}}};
    ASSERT_TRUE(emulate(marking, launch, {.host_threads = 4}).passed);
    ASSERT_EQ(marks, std::vector<uint64_t>(marks.size(), 1));
  }
}

TEST(Emulate, AFindingInInlinedCodeNamesTheKernelsLine) {
  constexpr std::string_view inlined = R"(.version 8.0 .target sm_80 .address_size 64
.entry stop() {
  .loc 1 50 4
  .loc 2 20 1, function_name name, inlined_at 1 50 4
  .loc 2 7 3, function_name name, inlined_at 2 20 1
  trap;
}
.file 1 "kernel.cu"
.file 2 "library.h"
.section .debug_str { name: .b8 102, 0 })";
  EXPECT_THAT(emulate(inlined, {}).diagnostics.at(0).message,
              HasSubstr("(from library.h:7, inlined at kernel.cu:50)"));
}

TEST(Emulate, Ex2IsTheNearestFloat) {
  std::vector<float> values(4001);
  const auto exponent = [](size_t index) { return -155 + 0.0713F * static_cast<float>(index); };
  for (size_t index = 0; index < values.size(); ++index) values[index] = exponent(index);
  ASSERT_TRUE(
      emulate(module,
              {"power", {.grid = {4001}}, {{"d", std::as_writable_bytes(std::span(values))}}, {Pointer{0}}})
          .passed);
  for (size_t index = 0; index < values.size(); ++index) {
    ASSERT_EQ(values[index], static_cast<float>(std::exp2(double{exponent(index)}))) << exponent(index);
  }
}

}  // namespace
}  // namespace warploom::cli
