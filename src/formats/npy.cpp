// NumPy's .npy format: a magic string, a version, the header's length, a Python dictionary, then the data.

#include <algorithm>
#include <charconv>
#include <cstring>

#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/integers.hpp"
#include "warploom/array.hpp"

namespace warploom {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr uint32_t longest_header = 1 << 20;

/// The text that follows `'key':` in the header's dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) fail("the header is damaged: it has no '{}'", key);
  return header.substr(start);
}

std::vector<int64_t> parse_shape(std::string_view text) {
  const size_t close = text.find(')');
  if (text[0] != '(' || close == std::string_view::npos) fail("the header is damaged: its shape is no tuple");
  std::vector<int64_t> shape;
  // Python 2 wrote an L after each size.
  for (size_t at = 1; (at = text.find_first_not_of(" ,L", at)) < close;) {
    const auto [end, error] = std::from_chars(&text[at], &text[close], shape.emplace_back());
    if (error != std::errc()) fail("the header is damaged: its shape holds more than sizes");
    at = end - text.data();
  }
  return shape;
}

std::string parse_type_code(std::string_view text) {
  if (text[0] == '[') fail("it holds records, not plain numbers");
  const size_t close = text.find(text[0], 1);
  if ((text[0] != '\'' && text[0] != '"') || close == std::string_view::npos || close < 3) {
    fail("the header is damaged: its type is no string");
  }
  const std::string_view code = text.substr(1, close - 1);
  if (code[1] == 'O') fail("it holds pickled Python objects, not numbers");
  if (code[1] == 'U' || code[1] == 'S') fail("it holds text, not numbers");
  // This is how ml_dtypes' float8_e5m2 is saved. No such NumPy type exists, so it is raw bits like its kin.
  return std::string(code.substr(1) == "f1" ? "|V1" : code);
}

void reverse_byte_order(Array& array) {
  const int size = array.type.kind == 'c' ? array.type.bytes / 2 : array.type.bytes;
  for (auto item = array.data.begin(); item != array.data.end(); item += size)
    std::reverse(item, item + size);
}

std::string read_header(InputFile& file) {
  std::string start(8, '\0');
  start.resize(file.read(start.data(), start.size()));
  if (start.empty()) fail("the file is empty");
  if (start.starts_with("PK")) fail("it is a zip archive (.npz or .pt); save one array with numpy.save");
  if (start.starts_with("version ")) fail("it is no .npy file; if it is a Git LFS pointer, run git lfs pull");
  if (!start.starts_with(magic)) fail("it is no .npy file: it does not start as numpy.save's files do");
  if (start.size() < 8) fail("the file is cut short inside its header");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) fail("its format version is {}, and only 1 to 3 are known", version);

  uint32_t length = 0;
  const size_t length_bytes = version == 1 ? 2 : 4;
  const bool has_length = file.read(&length, length_bytes) == length_bytes;
  if (length > longest_header) fail("the header is damaged: it claims {} bytes", length);
  std::string header(length, '\0');
  if (!has_length || file.read(header.data(), length) != length)
    fail("the file is cut short inside its header");
  return header;
}

Array read_array(InputFile& file) {
  const std::string header = read_header(file);
  std::string code = parse_type_code(value_of(header, "descr"));
  const bool big_endian = code[0] == '>';
  if (big_endian) code[0] = '<';
  const std::string_view order = value_of(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) {
    fail("the header is damaged: fortran_order is neither True nor False");
  }
  Array array{.type = parse_data_type(code),
              .shape = parse_shape(value_of(header, "shape")),
              .column_major = order.starts_with("True")};

  const int64_t promised = byte_count(array.type, array.shape);
  array.data = file.read_up_to(promised);
  if (std::ssize(array.data) < promised) {
    fail("the file is cut short: its header promises {} bytes of data, and {} follow", promised,
         array.data.size());
  }
  if (char extra = 0; file.read(&extra, 1) != 0) {
    fail("the file goes on past the {} bytes of data that its header promises", promised);
  }
  if (big_endian) reverse_byte_order(array);
  return array;
}

}  // namespace

Array read_npy(const std::string& path) {
  InputFile file(path);
  try {
    return read_array(file);
  } catch (const InputError& error) {
    fail("cannot read {}: {}", path, error.what());
  }
}

void write_npy(const std::string& path, const Array& array) {
  if (const int64_t needed = byte_count(array.type, array.shape); std::ssize(array.data) != needed) {
    fail("the array for {} has {} bytes, but its shape and type need {}", path, array.data.size(), needed);
  }
  std::string shape;
  for (const int64_t size : array.shape) shape += fmt::format("{}{}", shape.empty() ? "" : ", ", size);
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                   array.type.bytes == 1 || array.type.kind == 'V' ? '|' : '<',
                                   array.type.kind, array.type.bytes, array.column_major ? "True" : "False",
                                   shape, array.shape.size() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes, after ten bytes of preamble and a newline.
  header.resize(round_up(header.size() + 11, 64) - 11, ' ');
  header += '\n';
  if (header.size() > UINT16_MAX)
    fail<LimitError>("{} dimensions are too many for a .npy file", array.shape.size());
  const std::string preamble = std::string(magic) + '\1' + '\0' + static_cast<char>(header.size()) +
                               static_cast<char>(header.size() >> 8);
  write_file(path, {preamble, header, {reinterpret_cast<const char*>(array.data.data()), array.data.size()}});
}

}  // namespace warploom
