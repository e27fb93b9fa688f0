#include <gtest/gtest.h>

#include "expect_error.hpp"
#include "support/files.hpp"
#include "warploom/array.hpp"

namespace warploom {
namespace {

using namespace std::string_literals;

std::vector<std::byte> bytes_of(const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data) {
  const std::string header = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

class Npy : public testing::Test {
 protected:
  Array read(const std::string& contents) const {
    write_file(path, {contents});
    return read_npy(path);
  }

  TemporaryFolder folder;
  std::string path = folder / "x.npy";
};

TEST_F(Npy, WritesWhatNumPyWrites) {
  write_npy(path, {{'u', 2}, {2}, false, bytes_of("abcd")});
  EXPECT_EQ(read_file(path), "\x93NUMPY\1\0\x76\0{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }"s +
                                 std::string(60, ' ') + "\nabcd");
}

TEST_F(Npy, ReadsBackWhatItWrites) {
  for (const Array& array :
       {Array{{'f', 4}, {}, false, bytes_of("abcd")}, Array{{'V', 2}, {1, 2}, true, bytes_of("abcd")},
        Array{{'b', 1}, {3, 0, 2}, false, {}}, Array{{'c', 8}, {1}, false, bytes_of("abcdefgh")}}) {
    write_npy(path, array);
    EXPECT_EQ(read_npy(path), array);
  }
}

TEST_F(Npy, ReadsOtherWritersFiles) {
  const Array expected{{'f', 2}, {1, 2}, false, bytes_of("abcd")};
  EXPECT_EQ(read(npy("'>f2'", "(1, 2)", "badc")), expected);
  EXPECT_EQ(read(npy("\"<f2\"", "(1L,2L,)", "abcd")), expected);
  const std::string header = R"({"shape":(1,2),"fortran_order":False,"descr":"<f2"})";
  EXPECT_EQ(read("\x93NUMPY\3\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + "abcd"),
            expected);
  EXPECT_EQ(read(npy("'<V2'", "(2,)", "abcd")).type, (DataType{'V', 2}));
  EXPECT_EQ(read(npy("'<f1'", "(2,)", "ab")).type, (DataType{'V', 1}));
}

TEST_F(Npy, NamesWhatIsWrongWithAFile) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "the file is empty"},
      {"1,2\n3,4\n", "it is no .npy file: it does not start as numpy.save's files do"},
      {"PK\3\4", "it is a zip archive (.npz or .pt); save one array with numpy.save"},
      {"\x93NUMPY\7\0"s, "its format version is 7, and only 1 to 3 are known"},
      {npy("'<f2'", "(2,)", "").substr(0, 30), "the file is cut short inside its header"},
      {npy("'<f2'", "(2,)", "abc"),
       "the file is cut short: its header promises 4 bytes of data, and 3 follow"},
      {npy("'|u1'", "(1000000000000000,)", "a"),
       "the file is cut short: its header promises 1000000000000000 bytes of data, and 1 follow"},
      {npy("'<f2'", "(1,)", "abc"), "the file goes on past the 2 bytes of data that its header promises"},
      {npy("'<f2'", "(-1,)", ""), "an array's sizes cannot be negative, but one is -1"},
      {npy("'<f2'", "(4294967296, 4294967296)", ""), "an array cannot take more than 2^62 bytes"},
      {npy("'<f2'", "(a,)", ""), "the header is damaged: its shape holds more than sizes"},
      {npy("'|O'", "(1,)", ""), "it holds pickled Python objects, not numbers"},
      {npy("[('x', '<f4')]", "(1,)", ""), "it holds records, not plain numbers"},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(error_of([&] { read(each.first); }), "cannot read " + path + ": " + each.second);
  }
  EXPECT_EQ(error_of<EnvironmentError>([&] { read_npy(folder / "no"); }),
            "cannot read " + folder / "no" + ": No such file or directory");
}

TEST_F(Npy, EveryTruncationIsAnError) {
  const std::string whole = npy("'<f4'", "(2, 1)", "abcdefgh");
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_THROW(read(whole.substr(0, size)), InputError) << size;
}

TEST(Array, TurnsColumnMajorIntoRowMajor) {
  EXPECT_EQ(to_row_major({{'u', 1}, {2, 3, 2}, true, bytes_of("agciekbhdjfl")}),
            (Array{{'u', 1}, {2, 3, 2}, false, bytes_of("abcdefghijkl")}));
}

TEST(DataType, TakesNumPysNamesAndOurs) {
  EXPECT_EQ(parse_data_type("int64"), (DataType{'i', 8}));
  EXPECT_EQ(parse_data_type("f32"), (DataType{'f', 4}));
  EXPECT_EQ(parse_data_type("bfloat16"), (DataType{'u', 2}));
  EXPECT_EQ(element_of({'f', 4}), Element::f32);
  EXPECT_EQ(element_of({'u', 2}), std::nullopt);
}

}  // namespace
}  // namespace warploom
