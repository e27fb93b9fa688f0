#include <gmock/gmock.h>

#include "program.hpp"

namespace warploom {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CheckCommand : public Program {
 protected:
  CheckCommand() {
    save("sound.ptx", "st.shared.b32 [tile], %r1;");
    save("has warning.ptx", "st.shared.b32 [tile+64], %r1;");
    save("error.ptx", "st.shared.b32 [tile], %r9;");
    save("note.ptx", ".reg .pred %p; setp.gt.u32 %p, %r1, %r0; @%p ret; bar.sync 0;");
  }

  void save(const std::string& name, std::string_view statement) const {
    write_file(folder / name,
               {".version 8.0\n.target sm_80\n.address_size 64\n.shared .align 4 .b8 tile[64];\n"
                ".entry k() {\n.reg .b32 %r<2>; mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x;\n",
                statement, "\n}\n"});
  }
};

TEST_F(CheckCommand, PrintsAsACompilerDoes) {
  EXPECT_EQ(run("check sound.ptx - < 'has warning.ptx'").out,
            "<stdin>:7:1: warning: this accesses 4 bytes at offset 64 of 'tile', which has 64 bytes "
            "[shared-out-of-bounds]\n"
            "    7 | st.shared.b32 [tile+64], %r1;\n"
            "      | ^~~~~~~~~~~~~\n"
            "2 files checked: 0 errors, 1 warning\n");
  EXPECT_THAT(
      run("check sound.ptx --summary").out,
      HasSubstr("sound.ptx:5: kernel k: 1 register live, 64 bytes of static shared memory; needs sm_"));
}

TEST_F(CheckCommand, ItsStatusFollowsTheGravestFinding) {
  const std::pair<std::string, int> cases[] = {
      {"sound.ptx --strict", 0},     {"note.ptx --werror", 0},
      {"note.ptx --strict", 1},      {"has*", 0},
      {"has* --werror", 1},          {"has* --werror --ignore missing-op,shared-out-of-bounds", 0},
      {"sound.ptx error.ptx", 1},    {"sound.ptx --arch sm_90", 0},
      {"sound.ptx --arch sm_75", 1}, {"sound.ptx --expect-tile 16x8x16 --werror", 1}};
  for (const auto& [arguments, status] : cases)
    EXPECT_EQ(run("check " + arguments).status, status) << arguments;
}

TEST_F(CheckCommand, ChecksTheOtherFilesWhenOneIsMissing) {
  const Run result = run("check absent.ptx error.ptx");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot read absent.ptx"));
  EXPECT_THAT(result.out, AllOf(HasSubstr("[undefined-register]"), HasSubstr("1 file checked: 1 error,")));
}

TEST_F(CheckCommand, RefusesBadUsage) {
  EXPECT_EQ(refusal("check"), "2: check needs a file, or - for standard input");
  EXPECT_EQ(refusal("check sound.ptx --expect-tile 16"),
            "2: --expect-tile: a tile is written MxNxK, as in 64x128x32; got '16'");
  EXPECT_THAT(refusal("check sound.ptx --ignore nothing"), HasSubstr("2: no finding has the code 'nothing'"));
  EXPECT_EQ(refusal("check sound.ptx --arch sm_99"), "2: PTX has no architecture sm_99");
}

TEST_F(CheckCommand, PrintsJsonAndSarif) {
  EXPECT_THAT(run("check has* --json").out,
              AllOf(HasSubstr(R"("file": "has warning.ptx")"), HasSubstr(R"("line": 7)"),
                    HasSubstr(R"("offset": 64)"), HasSubstr(R"("static_shared_bytes": 64)"),
                    Not(HasSubstr("file checked"))));
  EXPECT_THAT(run("check has* --sarif").out,
              AllOf(HasSubstr(R"("ruleId": "shared-out-of-bounds")"),
                    HasSubstr(R"("uri": "has%20warning.ptx")"), HasSubstr(R"("startLine": 7)")));
}

}  // namespace
}  // namespace warploom
