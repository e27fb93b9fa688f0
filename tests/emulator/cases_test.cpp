#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include "support/files.hpp"
#include "warploom/emulate.hpp"
#include "warploom/error.hpp"

// Each file of cases/ holds kernel bodies and what running them shows:
//
//   === what it is about | grid=2 block=64 strict=1 show=4
//   body, whose lines count from 1
//   --> each finding, error or printed line, and then the first `show` words of the buffer d
//
// With WARPLOOM_UPDATE_CASES set, the test rewrites the lines that begin with "-->".

namespace warploom {
namespace {

/// %t is the thread and %b the block. %x and %d point to 1024 words, 0, 1, 2... and zeros, and %xt and %dt to
/// the thread's. %s is 4096 bytes of shared memory, %st the thread's word of it, and %p says whether it is
/// thread 0.
constexpr std::string_view prologue =
    ".version 8.7 .target sm_90a .address_size 64 .extern .func (.param .b32 r) vprintf(.param .b64 f, "
    ".param .b64 a); "
    ".extern .func __assertfail(.param .b64 m, .param .b64 f, .param .b32 l, .param .b64 n, .param .b64 c); "
    ".func (.reg .b32 %f) factorial(.reg .b32 %n); "
    ".entry test(.param .u64 x, .param .u64 d) { .shared .align 1024 .b8 tile[4096]; .shared .b64 bar; "
    ".reg .pred %p, %q, %done; .reg .b32 %t, %b, %s, %st, %r<16>; .reg .b64 %x, %d, %xt, %dt, %a<4>; "
    "mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; setp.eq.u32 %p, %t, 0; mov.u32 %s, tile; mad.lo.u32 %st, %t, "
    "4, %s; "
    "ld.param.u64 %x, [x]; ld.param.u64 %d, [d]; mad.wide.u32 %xt, %t, 4, %x; mad.wide.u32 %dt, %t, 4, %d; ";

std::map<std::string, uint32_t> settings_of(const std::string& heading) {
  std::map<std::string, uint32_t> settings{{"grid", 1}, {"block", 64}, {"cluster", 1}, {"threads", 1}};
  std::istringstream words(heading.substr(std::min(heading.find('|'), heading.size())));
  for (std::string word; words >> word;) {
    if (const size_t equals = word.find('='); equals != std::string::npos)
      settings[word.substr(0, equals)] = std::stoul(word.substr(equals + 1));
  }
  return settings;
}

std::string outcome_of(const std::string& heading, const std::string& body) {
  std::map<std::string, uint32_t> settings = settings_of(heading);
  std::vector<uint32_t> x(1024);
  std::vector<uint32_t> d(1024);
  for (uint32_t index = 0; index < x.size(); ++index) x[index] = index;
  const HostLaunch launch{
      .shape = {{settings["grid"]}, {settings["block"]}, {settings["cluster"]}},
      .buffers = {{"x", std::as_writable_bytes(std::span(x)), true},
                  {"d", std::as_writable_bytes(std::span(d)), false, settings["uninitialised"] == 0}},
      .arguments = {Pointer{0}, Pointer{1}}};
  std::string outcome;
  try {
    const Emulation run = emulate(std::string(prologue) + body + "}", launch,
                                  {.strict = settings["strict"] != 0,
                                   .host_threads = static_cast<int>(settings["threads"]),
                                   .limits = {.steps = 2'000'000}});
    std::istringstream printed(run.printed);
    for (std::string line; std::getline(printed, line);) outcome += fmt::format("--> prints {}\n", line);
    for (const Diagnostic& finding : run.diagnostics) {
      outcome += fmt::format("--> {}: {}: {} [{}]\n", finding.position.line, name_of(finding.severity),
                             finding.message, finding.code);
    }
    for (const BankConflicts& line : run.bank_conflicts) {
      if (settings["banks"] != 0)
        outcome +=
            fmt::format("--> {}: {} conflicts in {} requests\n", line.line, line.conflicts, line.requests);
    }
    if (run.unwritten_bytes[1] != 0)
      outcome += fmt::format("--> {} bytes unwritten\n", run.unwritten_bytes[1]);
    outcome += run.passed ? "--> passes" : run.completed ? "--> fails" : "--> stops";
    for (uint32_t index = 0; index < settings["show"]; ++index) outcome += fmt::format(" {}", d[index]);
    return outcome + "\n";
  } catch (const LimitError& error) {
    return fmt::format("--> is past a limit: {}\n", error.what());
  } catch (const InputError& error) {
    return fmt::format("--> is refused: {}\n", error.what());
  }
}

class Cases : public testing::TestWithParam<std::string> {};

TEST_P(Cases, ShowWhatTheirFileSays) {
  const std::string path = "tests/emulator/cases/" + GetParam() + ".txt";
  const bool updates = std::getenv("WARPLOOM_UPDATE_CASES") != nullptr;
  std::istringstream lines(read_file(path) + "===");
  std::string heading;
  std::string body;
  std::string expected;
  std::string updated;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("===")) {
      if (!line.empty()) (line.starts_with("-->") ? expected : body) += line + "\n";
      continue;
    }
    if (!heading.empty()) {
      const std::string outcome = outcome_of(heading, body);
      EXPECT_TRUE(updates || outcome == expected) << path << ": " << heading << "\n"
                                                  << outcome << "is not\n"
                                                  << expected;
      updated += fmt::format("{}{}\n{}{}", updated.empty() ? "" : "\n", heading, body, outcome);
    }
    heading = line;
    body = expected = "";
  }
  ASSERT_FALSE(updated.empty());
  if (updates) write_file(path, {updated});
}

INSTANTIATE_TEST_SUITE_P(, Cases,
                         testing::Values("races", "lanes", "flags", "asynchronous", "control", "memory"),
                         [](const auto& parameter) { return parameter.param; });

}  // namespace
}  // namespace warploom
