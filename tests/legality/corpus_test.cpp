#include <gmock/gmock.h>

#include "agreement/agreement.hpp"
#include "ptx/isa/requirement.hpp"
#include "ptx/parser.hpp"
#include "support/files.hpp"

namespace warploom::agreement {
namespace {

TEST(Corpus, OtherCompilersOutputHasNoErrors) {
  const std::filesystem::path folders[] = {"tests/data/ptx"};
  const std::vector<std::filesystem::path> files = find_modules(folders);
  ASSERT_GT(files.size(), 50);
  for (const std::filesystem::path& file : files) {
    const std::string text = read_file(file);
    EXPECT_EQ(judge_text(text, *ptx::target_of(ptx::parse(text).module)).first_error(), "") << file;
  }
}

}  // namespace
}  // namespace warploom::agreement
