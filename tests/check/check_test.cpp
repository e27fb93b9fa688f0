#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "check/check_module.hpp"
#include "expect_error.hpp"
#include "ptx/printer.hpp"
#include "ptx_files.hpp"
#include "support/files.hpp"

namespace warploom {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> codes_of(const CheckReport& report) {
  std::vector<std::string> codes;
  codes.reserve(report.diagnostics.size());
  for (const Diagnostic& diagnostic : report.diagnostics) codes.push_back(diagnostic.code);
  return codes;
}

CheckReport check_sample(const std::string& name, const CheckOptions& options = {}) {
  return check(read_file("tests/data/ptx/" + name + "/kernel.ptx"), options);
}

/// A finding as a case states it: in a comment below its line, with a caret at its column, and then its
/// fields.
std::string annotation(const Diagnostic& diagnostic) {
  std::string text =
      fmt::format("//{}^ {}: {} [{}]", std::string(std::max(diagnostic.position.column, 3U) - 3, ' '),
                  name_of(diagnostic.severity), diagnostic.message, diagnostic.code);
  for (const Field& field : diagnostic.fields) {
    std::visit([&](const auto& value) { text += fmt::format(" {}={}", field.name, value); }, field.value);
  }
  return text;
}

TEST(Check, EachCaseHasExactlyTheFindingsThatItStates) {
  const std::vector<std::string> files = ptx_files_in("tests/check/cases");
  ASSERT_FALSE(files.empty());
  for (const std::string& file : files) {
    const std::string text = read_file(file);
    CheckOptions options{.strict = true};
    const std::string_view tile_option = "// options: expect-tile ";
    if (text.starts_with(tile_option))
      options.expect_tile = parse_tile(text.substr(0, text.find('\n')).substr(tile_option.size()));
    const CheckReport report = check(text, options);

    std::string annotated;
    std::istringstream lines(text);
    auto next = report.diagnostics.begin();
    uint32_t number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      const size_t first = line.find_first_not_of("/ ");
      if (!line.starts_with("//") || first == std::string::npos || line[first] != '^')
        annotated += line + '\n';
      for (; next != report.diagnostics.end() && next->position.line == number; ++next) {
        annotated += annotation(*next) + '\n';
        EXPECT_EQ(error_of([&] { check("", {.ignore = {next->code}}); }), "(no error)");
      }
    }
    EXPECT_EQ(annotated, text) << file;
    EXPECT_TRUE(next == report.diagnostics.end()) << *next;
  }
}

TEST(Check, OtherCompilersSoundOutputHasNoWarning) {
  for (const char* folder : {"tests/data/ptx/accepted", "tests/data/ptx/runs"}) {
    for (const std::string& file : ptx_files_in(folder))
      EXPECT_THAT(check(read_file(file), {file}).diagnostics, ElementsAre());
  }
}

TEST(Check, FindsThePlantedFaultsThatNeedNoRun) {
  const std::pair<std::string, std::string> faults[] = {{"bulk-store-no-proxy-fence", "proxy-fence-missing"},
                                                        {"cp-async-no-wait", "cp-async-wait-missing"},
                                                        {"divergent-barrier", "divergent-barrier"},
                                                        {"expect-tx-too-large", "transaction-count-mismatch"},
                                                        {"tma-load-no-wait", "mbarrier-wait-missing"},
                                                        {"wgmma-no-fence", "wgmma-fence-missing"},
                                                        {"wgmma-no-wait", "wgmma-wait-missing"},
                                                        {"wmma-layout-mismatch", "fragment-load-mismatch"},
                                                        {"wmma-not-chained", "accumulator-not-chained"}};
  for (const auto& [fault, code] : faults)
    EXPECT_THAT(codes_of(check_sample("faults/" + fault)), ElementsAre(code)) << fault;
}

TEST(Check, NotesNeedStrictAndCodesCanBeSwitchedOff) {
  const std::string sample = "runs/triton-wgmma-f16";
  EXPECT_THAT(codes_of(check_sample(sample, {.strict = true})), ElementsAre("cp-async-not-fenced"));
  EXPECT_THAT(codes_of(check_sample(sample, {.strict = true, .ignore = {"cp-async-not-fenced"}})),
              ElementsAre());
  EXPECT_THAT(error_of([] { check("", {.ignore = {"nothing"}}); }),
              HasSubstr("no finding has the code 'nothing'"));
}

TEST(Check, LineEndsMakeNoDifference) {
  const std::string text = read_file("tests/check/cases/wgmma.ptx");
  std::string windows;
  for (const char character : text) windows += character == '\n' ? "\r\n" : std::string(1, character);
  const CheckReport report = check(text);
  EXPECT_TRUE(check(windows) == report);
  EXPECT_EQ(render(report.diagnostics, windows), render(report.diagnostics, text));
}

TEST(Check, SummarisesEachKernel) {
  const CheckReport report = check(read_file("tests/check/cases/proxy_fences.ptx"));
  const KernelSummary& kernel = report.kernels.at(6);
  EXPECT_EQ(kernel.name, "through_a_descriptor");
  EXPECT_EQ(kernel.registers, 4);
  EXPECT_EQ(kernel.static_shared_bytes, 1024);
  EXPECT_THAT(kernel.mma,
              ElementsAre(KernelSummary::MmaCount{"wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16", 1}));
  EXPECT_EQ(kernel.least_arch, "sm_90a");
  EXPECT_EQ(kernel.least_version, "8.0");
}

TEST(Check, TheLeastArchitectureAndVersionMakeAValidHeader) {
  const auto header_for = [](std::string_view target, std::string_view body) {
    const CheckReport report =
        check(fmt::format(".version 9.0\n.target {}\n.entry k() {{ {} }}", target, body));
    return report.kernels.at(0).least_arch + " " + report.kernels.at(0).least_version;
  };
  EXPECT_EQ(header_for("sm_90", ""), "sm_75 6.3");
  EXPECT_EQ(header_for("sm_60", ""), "sm_60 5.0");
  EXPECT_EQ(header_for("sm_90", ".reg .b32 r; redux.sync.add.s32 r, 1, -1;"), "sm_80 7.0");
}

TEST(Check, AGeneratedModulesFindingsPointIntoItsPrintedText) {
  ptx::Module module;
  module.version = {8, 0};
  module.targets = {{"sm_80"}};
  module.address_size = 64;
  ptx::Function kernel{.name = module.name("k"), .is_kernel = true, .has_body = true};
  kernel.add(module.instruction("mov.b32", {ptx::named(module.name("%r1")), ptx::integer(0)}));
  module.add(std::move(kernel));
  EXPECT_THAT(render(check(module).diagnostics, ptx::print(module)),
              testing::EndsWith("[undefined-register]\n    7 |   mov.b32 %r1, 0;\n      |           ^~~\n"));
}

TEST(Check, ShowsOnlyTheRelevantPartOfALineAndNoControlCharacter) {
  const Diagnostic finding{"a.ptx", {1, 201}, Severity::note, "code", "message"};
  const std::string line = std::string(198, '-') + "\x1B\tword" + std::string(200, '-');
  EXPECT_EQ(render({&finding, 1}, line), "a.ptx:1:201: note: message [code]\n    1 | ..." +
                                             std::string(45, '-') + "? word" + std::string(46, '-') +
                                             "...\n      | " + std::string(50, ' ') + "^~~~\n");
}

TEST(Check, ReadsATile) {
  EXPECT_EQ(parse_tile("64x128X32"), (Tile{64, 128, 32}));
  for (const char* wrong : {"", "64x128", "64x128x", "1x2x3x4", "64,128,32"}) {
    EXPECT_THAT(error_of([&] { parse_tile(wrong); }), HasSubstr("a tile is written MxNxK"));
  }
  EXPECT_EQ(error_of([] { parse_tile("16x0x8"); }), "a tile's sizes must be from 1 to 32768; got 16x0x8");
}

TEST(Check, GivesUpOnAFunctionThatWouldTakeQuadraticTime) {
  constexpr int size = 4000;
  std::string writes;
  std::string branches;
  for (int index = 0; index < size; ++index) {
    writes += fmt::format("add.s32 %r{0}, %r{0}, 1;\n", index);
    branches += fmt::format("L{0}: @%p bra L{0};\n", index);
  }
  const std::string text = fmt::format(
      ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {{\n.reg .b32 %r<{}>;\n.reg .pred "
      "%p;\n{}{}}}",
      size, branches, writes);
  EXPECT_THAT(codes_of(check(text)), ElementsAre("analysis-incomplete"));
}

TEST(Check, TheManualExplainsEveryCode) {
  const std::string manual = read_file("docs/check.md");
  for (const CheckCode& code : check_codes()) {
    EXPECT_NE(manual.find(fmt::format("`{}`", code.code)), std::string::npos) << code.code;
  }
}

}  // namespace
}  // namespace warploom
