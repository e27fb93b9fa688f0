#include "ptx/parser.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "expect_error.hpp"
#include "private_cache.hpp"
#include "ptx/printer.hpp"
#include "ptx_files.hpp"
#include "support/files.hpp"

namespace warploom::ptx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string header = ".version 8.0\n.target sm_80\n.address_size 64\n";

std::string in_kernel(const std::string& body) { return header + ".entry k() {\n" + body + "\n}\n"; }

std::vector<std::string> errors_of(std::string_view text) {
  std::vector<std::string> errors;
  for (const Diagnostic& error : parse(text).diagnostics) {
    errors.push_back(fmt::format("{}:{} {}", error.position.line, error.position.column, error.code));
  }
  return errors;
}

std::string reprinted(const std::string& statement) {
  const Module module = parse_or_throw(in_kernel(statement));
  return print(module, module.functions[0].instructions.at(0));
}

void add_positions(std::span<const Operand> operands, std::vector<Position>& positions) {
  for (const Operand& operand : operands) {
    positions.push_back(operand.position);
    add_positions(operand.elements(), positions);
  }
}

std::vector<Position> positions_in(const Module& module) {
  std::vector<Position> positions = {module.version_position, module.address_size_position};
  for (const Variable& variable : module.variables) positions.push_back(variable.position);
  for (const Function& function : module.functions) {
    positions.insert(positions.end(), {function.position, function.end_position});
    for (const Variable& variable : function.variables) positions.push_back(variable.position);
    for (const Label& label : function.labels) positions.push_back(label.position);
    for (const Instruction& instruction : function.instructions) {
      positions.push_back(instruction.position);
      add_positions(instruction.operands, positions);
    }
  }
  return positions;
}

TEST(Parser, LosesNothingOfAnyConstruct) {
  const std::string text = read_file("tests/ptx/every_construct.ptx");
  EXPECT_EQ(print(parse_or_throw(text)), text);
}

TEST(Parser, ReadsBackWhatIsPrintedWithTheSamePositions) {
  for (const std::string& file : ptx_files_in("tests/data/ptx")) {
    Module module = parse_or_throw(read_file(file), file);
    const std::string printed = print_and_locate(module);
    const Module again = parse_or_throw(printed);
    EXPECT_TRUE(print(again) == printed) << file;
    EXPECT_TRUE(positions_in(again) == positions_in(module)) << file;
  }
}

TEST(Parser, AReprintedModuleAssemblesToTheSameBytes) {
  const TemporaryFolder folder;
  const auto assembled = [&](const std::string& text) {
    write_file(folder / "m.ptx", {text});
    const std::string command =
        fmt::format("cd '{}' && ptxas -c -arch=sm_90a m.ptx -o m.o 2>/dev/null", folder.path());
    return std::system(command.c_str()) == 0 ? read_file(folder / "m.o") : "";
  };
  if (assembled(".version 9.0\n.target sm_90\n").empty()) GTEST_SKIP() << "there is no ptxas for PTX 9.0";
  for (const char* name : {"clang-structs-O0-sm75", "nvcc-function-pointers-sm89", "nvcc-textures-sm75",
                           "nvcc-printf-assert-sm80", "xla-log-softmax-sm90a"}) {
    const std::string text = read_file(fmt::format("tests/data/ptx/accepted/{}.ptx", name));
    const std::string original = assembled(text);
    ASSERT_FALSE(original.empty()) << name;
    EXPECT_TRUE(assembled(print(parse_or_throw(text))) == original) << name;
  }
}

TEST(Parser, FoldsConstantExpressions) {
  const std::pair<std::string, std::string> cases[] = {
      {"0x1F + 017 + 0b11", "49"},
      {"1 + 2 * 3 << 1", "14"},
      {"-7 / 2", "-3"},
      {"-7 % 4", "1U"},
      {"-8 >> 1", "-4"},
      {"(.u64)-8 >> 60", "15U"},
      {"-1 < 1", "1"},
      {"-1 < 1U", "0"},
      {"(.s64)~5", "-6"},
      {"!0 && 2 || 0", "1"},
      {"WARP_SZ > 16 ? 1 : 0 ? 2 : 3", "1"},
      {"6 & 3 | 8 ^ 1", "11"},
      {"1.5", "0d3FF8000000000000"},
      {"-.25e+1 * 2.", "0dC014000000000000"},
      {"0F3f800000", "0f3F800000"},
      {"(-9223372036854775807 - 1) / -1", "-9223372036854775807-1"}};
  for (const auto& [written, folded] : cases)
    EXPECT_EQ(reprinted("mov.b64 x, " + written + ";"), "mov.b64 x, " + folded);
}

TEST(Parser, TakesAnySpacing) {
  EXPECT_EQ(reprinted("@ ! p\tld /* a\n b */ .shared::cta\n.u32%r1,[ a + 4 ]// c\n;"),
            "@!p ld.shared::cta.u32 %r1, [a+4]");
  EXPECT_EQ(reprinted("# 3 \"a.c\"\r\n  ret ;\r"), "ret");
}

TEST(Parser, KeepsLineAndColumn) {
  const Module module = parse_or_throw(in_kernel("/* two\nlines */ @p add.s32 a,\n   b, 1;"));
  const Instruction& add = module.functions[0].instructions[0];
  EXPECT_EQ(add.guard->position, (Position{6, 11}));
  EXPECT_EQ(add.position, (Position{6, 13}));
  EXPECT_EQ(add.operands[1].position, (Position{7, 4}));
}

TEST(Parser, NamesWhatPtxasRefusesInASavedFile) {
  using namespace std::string_literals;
  const std::string clean = in_kernel("ret;");
  EXPECT_THAT(errors_of("\xEF\xBB\xBF" + clean), ElementsAre("1:1 byte-order-mark"));
  EXPECT_THAT(errors_of(clean + "// na\xC3\xAFve caf\xC3\xA9\n"), ElementsAre("7:6 non-ascii-character"));
  EXPECT_THAT(errors_of(in_kernel("mov.b32\xC2\xA0x, 1;")), ElementsAre("5:8 non-ascii-character"));
  EXPECT_THAT(errors_of(clean + "\0"s), ElementsAre("7:1 trailing-nul"));
  EXPECT_THAT(errors_of("\xFF\xFE.\0v\0"s), ElementsAre("1:1 not-text"));
  EXPECT_THAT(errors_of("ab\ncd\0\1\2"s), ElementsAre("2:3 not-text"));
  EXPECT_THAT(error_of([] { parse_or_throw("// a\r.version 8.0\r"); }), HasSubstr("lines end in CR alone"));
  EXPECT_TRUE(parse("\xEF\xBB\xBF" + clean + "\0"s).whole);
  EXPECT_THAT(error_of([] { parse_or_throw("\177ELF\0\1"s, "k.cubin"); }),
              HasSubstr("k.cubin:1:1: error: this is an ELF file"));
}

TEST(Parser, WantsTheHeaderInOrder) {
  EXPECT_THAT(errors_of("// a comment\n" + header), ElementsAre());
  EXPECT_THAT(errors_of(".target sm_80\n.version 8.0\n"), ElementsAre("2:1 missing-version-directive"));
  EXPECT_THAT(errors_of(".version 8.0\n.address_size 64\n.target sm_80\n"),
              ElementsAre("3:1 missing-target-directive"));
  EXPECT_THAT(errors_of(header + ".address_size 64\n"), ElementsAre("4:1 invalid-address-size"));
}

TEST(Parser, FindsACutAnywhereInAFunction) {
  const std::string text = read_file("tests/ptx/every_construct.ptx");
  for (size_t size = text.find(".entry kernel") + 1; size <= text.find("end:\n}") + 5; ++size) {
    const ParseResult result = parse(std::string_view(text).substr(0, size));
    ASSERT_FALSE(result.diagnostics.empty()) << size;
    EXPECT_FALSE(result.whole) << size;
    EXPECT_NE(result.diagnostics[0].position.line, 0) << size;
  }
}

TEST(Parser, WhateverParsesPrintsAndParsesAgain) {
  const std::string text = read_file("tests/ptx/every_construct.ptx");
  const std::string_view characters = "{}[]()<>,;:.+-!|@_%\"/* \n019axe";
  std::mt19937 random(1);
  int parsed = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string edited = text;
    edited.replace(random() % text.size(), random() % 3, random() % 2,
                   characters[random() % characters.size()]);
    const ParseResult result = parse(edited);
    if (!result.diagnostics.empty()) continue;
    ++parsed;
    const std::string printed = print(result.module);
    ASSERT_EQ(print(parse_or_throw(printed)), printed);
  }
  EXPECT_GT(parsed, 1000);
}

TEST(Parser, BoundsItsDepthAndItsErrors) {
  EXPECT_THAT(errors_of(in_kernel("mov.b32 x, " + std::string(100'000, '(') + "1;")),
              ElementsAre("5:212 syntax-error"));
  EXPECT_THAT(errors_of(in_kernel(std::string(100'000, '{') + std::string(100'000, '}'))), ElementsAre());
  EXPECT_THAT(errors_of(in_kernel("t: .branchtargets L<4000000000>;")), ElementsAre("5:19 syntax-error"));
  EXPECT_EQ(errors_of(in_kernel(std::string(1000, ';'))).size(), 100);
}

TEST(Module, SplitsNamesAndJoinsThemAgain) {
  Module module;
  for (const char* text :
       {"%r0", "%r17", "%r007", "x", "a00", "$L__BB0_2", "n12345678901234567890", "%r1000000000"}) {
    EXPECT_EQ(module.text(module.name(text)), text);
    EXPECT_EQ(module.find_name(text), module.name(text));
  }
  EXPECT_EQ(module.name("%r17"), module.name("%r").numbered(17));
  EXPECT_FALSE(module.find_name("absent"));
}

TEST(Module, IsBuiltFromCodeAndACommentStaysAComment) {
  Module module;
  module.version = {8, 0};
  module.targets = {{"sm_80"}};
  module.address_size = 64;
  const Name r = module.name("%r");
  Function kernel{.name = module.name("k"), .is_kernel = true, .has_body = true};
  kernel.add_comment("a\ntrap; \xC3\xA9");
  kernel.add(module.instruction("mov.u32", {named(r.numbered(1)), module.component("%tid", "x")}));
  kernel.declare_first({.name = r, .range = 2});
  module.add(std::move(kernel));
  EXPECT_EQ(print(module),
            header + "\n.entry k()\n{\n  .reg .b32 %r<2>;\n  // a?trap; ??\n  mov.u32 %r1, %tid.x;\n}\n");
}

}  // namespace
}  // namespace warploom::ptx
