// Errors that have a line to stand under are cases in tests/check/cases/errors. Here are the rest, and the
// comparison with ptxas.

#include "check/legality/legality.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "agreement/agreement.hpp"
#include "agreement/file_mutants.hpp"
#include "ptx/isa/notation.hpp"
#include "ptx/parser.hpp"
#include "ptx_files.hpp"
#include "support/files.hpp"

namespace warploom::agreement {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

legality::Verdict verdict_of(std::string_view text, std::optional<Arch> arch = {}) {
  return legality::judge(ptx::resolve(ptx::parse_or_throw(text)), arch);
}

/// Each as "SEVERITY CODE FIELD=VALUE...".
std::vector<std::string> findings_of(std::string_view text, std::optional<Arch> arch = {}) {
  std::vector<std::string> findings;
  for (const Diagnostic& diagnostic : verdict_of(text, arch).diagnostics) {
    std::string& line =
        findings.emplace_back(fmt::format("{} {}", name_of(diagnostic.severity), diagnostic.code));
    for (const Field& field : diagnostic.fields) {
      std::visit([&](const auto& value) { line += fmt::format(" {}={}", field.name, value); }, field.value);
    }
  }
  return findings;
}

std::string module_for(std::string_view target, std::string_view body, std::string_view version = "9.0") {
  return fmt::format(".version {}\n.target {}\n.address_size 64\n{}\n", version, target, body);
}

TEST(Header, EachDirectiveIsAskedFor) {
  EXPECT_THAT(findings_of(""),
              ElementsAre("error missing-version-directive", "error missing-target-directive",
                          "warning invalid-address-size expected=64"));
  EXPECT_THAT(findings_of(".version 8.0 .target sm_80 .address_size 32"),
              ElementsAre("error invalid-address-size expected=64 found=32"));
}

TEST(Header, VersionAndTargetMustExistTogether) {
  EXPECT_THAT(findings_of(module_for("sm_80", "", "7.9")),
              ElementsAre("error unsupported-version found=7.9"));
  EXPECT_THAT(findings_of(module_for("sm_80", "", "8.10")),
              ElementsAre("warning unsupported-version found=8.10"));
  EXPECT_THAT(findings_of(module_for("sm_80", "", "8.11")),
              ElementsAre("error unsupported-version found=8.11"));
  EXPECT_THAT(findings_of(module_for("sm_80a", "")), ElementsAre("error unknown-target found=sm_80a"));
  EXPECT_THAT(
      findings_of(module_for("sm_90a", ".entry k() {}", "7.8")),
      ElementsAre(
          "error version-incompatible-instruction instruction=.target sm_90a required=8.0 found=7.8"));
}

TEST(Header, ATargetAssemblesForItsSuccessorsAsItsSuffixAllows) {
  EXPECT_THAT(findings_of(module_for("sm_80", ""), sm_90a), IsEmpty());
  EXPECT_THAT(findings_of(module_for("sm_100f", ""), Arch{103}), IsEmpty());
  EXPECT_THAT(findings_of(module_for("sm_100f", ""), Arch{120}),
              ElementsAre("error incompatible-target target=sm_100f arch=sm_120"));
  EXPECT_THAT(findings_of(module_for("sm_90a", ""), sm_90),
              ElementsAre("error incompatible-target target=sm_90a arch=sm_90"));
}

TEST(Header, ANewerVersionMakesWarningsOfTheUnknownOnly) {
  const std::string text = module_for(
      "sm_130", ".entry k() { .reg .b32 %r<1>; teleport %r0; mov.b32 %r0, %portal; add.f32 %r0, %r0, 1; }",
      "10.0");
  EXPECT_THAT(
      findings_of(text),
      ElementsAre("warning newer-version found=10.0 newest=9.0", "warning unknown-target found=sm_130",
                  "warning unchecked-instruction instruction=teleport",
                  "warning unchecked-instruction name=%portal",
                  "error type-mismatch instruction=add.f32 operand=b expected=.f32 found=an integer"));
  EXPECT_EQ(verdict_of(text).unchecked, 2);
}

constexpr std::string_view large_tile = R"(
.shared .b8 unused[100000];
.shared .align 16 .b8 tile[99984];
.func clear() { st.volatile.shared.b8 [tile], 0; fence.proxy.async; }
.entry small() {}
.visible .entry large() { .shared .b8 flags[16]; st.volatile.shared.b8 [flags], 0; call clear; })";

TEST(Resources, SharedMemoryIsWhatEachKernelReachesAndTheSuffixSetsItsLimit) {
  EXPECT_THAT(findings_of(module_for("sm_90", large_tile)),
              ElementsAre("error invalid-shared-mem-size kernel=large declared=100000 most_allowed=49152"));
  const legality::Verdict verdict = verdict_of(module_for("sm_90a", large_tile));
  EXPECT_THAT(verdict.diagnostics, IsEmpty());
  EXPECT_EQ(verdict.functions[1].static_shared_bytes, 0);
  EXPECT_EQ(verdict.functions[2].static_shared_bytes, 100000);
  EXPECT_EQ(verdict.functions[2].requirement.describe_targets(), "sm_90");
}

std::string wgmma_under(std::string_view directives) {
  return module_for("sm_90a", fmt::format(R"(.visible .entry k() {} {{ .reg .b32 r<8>; .reg .b64 a;
    wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {{r0, r1, r2, r3, r4, r5, r6, r7}}, a, a, 0, 1, 1, 0, 0; }})",
                                          directives));
}

TEST(Resources, AWgmmaMustFitInTheKernelsRegisters) {
  EXPECT_THAT(findings_of(wgmma_under(".maxnreg 34")), IsEmpty());
  EXPECT_THAT(findings_of(wgmma_under(".maxntid 1024 .minnctapersm 2")),
              ElementsAre("error register-pressure-exceeded count=34 most_allowed=32"));
}

TEST(Mutants, EveryErrorHasAPlace) {
  Random random(1);
  int rejected = 0;
  for (const std::string& file : ptx_files_in("tests/data/ptx")) {
    const std::string text = read_file(file);
    const Mutator mutator(text);
    for (int i = 0; i < 20; ++i) {
      const Mutant mutant = mutator.mutate(random);
      const Outcome outcome = judge_text(mutant.text, {});
      rejected += outcome.accepted ? 0 : 1;
      EXPECT_FALSE(outcome.errors.contains(0)) << file << ": " << mutant.edit;
    }
  }
  EXPECT_GT(rejected, 500);
}

class Ptxas : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_ptxas()) GTEST_SKIP() << "needs the ptxas of CUDA 13.0 or later on the PATH";
  }

  /// The project's targets: 99% of what it rejects, and under 1% of what it accepts.
  static void expect_agreement(const Tally& tally, int least_rejected, int least_accepted) {
    EXPECT_GE(tally.rejected, least_rejected);
    EXPECT_GE(tally.accepted, least_accepted);
    EXPECT_LE(tally.missed.size() * 100, tally.rejected) << testing::PrintToString(tally.missed);
    EXPECT_LT(tally.false_errors.size() * 100, tally.accepted) << testing::PrintToString(tally.false_errors);
  }
};

TEST_F(Ptxas, TakesEveryRowOfTheTable) {
  const Tally tally = compare_rows(Edit::none, 1, 1);
  expect_agreement(tally, 0, 600);
  EXPECT_THAT(tally.missed, IsEmpty());
  EXPECT_THAT(tally.false_errors, IsEmpty());
}

TEST_F(Ptxas, AgreesOnEditedModifiers) { expect_agreement(compare_rows(Edit::modifiers, 3, 1), 1000, 400); }
TEST_F(Ptxas, AgreesOnEditedOperands) { expect_agreement(compare_rows(Edit::operands, 3, 1), 1000, 300); }
TEST_F(Ptxas, AgreesOnTargetsAndVersions) { expect_agreement(compare_rows(Edit::target, 1, 1), 150, 400); }

TEST_F(Ptxas, AgreesOnMutantsOfRealFiles) {
  expect_agreement(compare_mutants(ptx_files_in("tests/data/ptx"), 200, 1), 100, 30);
}

TEST_F(Ptxas, LimitsSharedMemoryLikewise) {
  EXPECT_FALSE(assemble(module_for("sm_90", large_tile), sm_90, true).accepted);
  EXPECT_TRUE(assemble(module_for("sm_90a", large_tile), sm_90a, true).accepted);
}

TEST_F(Ptxas, RunsOutOfRegistersLikewise) {
  for (const char* directives :
       {".maxnreg 33", ".maxnreg 34", ".maxntid 1024 .minnctapersm 2", ".maxntid 128 .minnctapersm 20"}) {
    const std::string text = wgmma_under(directives);
    EXPECT_EQ(judge_text(text, sm_90a).accepted, assemble(text, sm_90a).accepted) << directives;
  }
}

/// Takes the lines that a case marks as errors out of it, and puts them back one at a time.
TEST_F(Ptxas, RejectsEachLineThatACaseCallsAnErrorAndNoOther) {
  for (const std::string& file : ptx_files_in("tests/check/cases/errors")) {
    const std::string text = read_file(file);
    const Arch target = *ptx::target_of(ptx::parse_or_throw(text));
    std::string sound;
    std::vector<std::pair<size_t, std::string>> wrong;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string line = std::string(ptx::take_until(rest, "\n")) + "\n";
      bool is_error = false;
      while (rest.starts_with("//"))
        is_error |= ptx::take_until(rest, "\n").find("^ error") != std::string_view::npos;
      if (is_error) {
        wrong.emplace_back(sound.size(), line);
      } else {
        sound += line;
      }
    }
    EXPECT_EQ(assemble(sound, target).first_error(), "") << file;
    EXPECT_FALSE(wrong.empty()) << file;
    for (const auto& [offset, line] : wrong) {
      EXPECT_FALSE(assemble(std::string(sound).insert(offset, line), target).accepted)
          << file << ": " << line;
    }
  }
}

}  // namespace
}  // namespace warploom::agreement
