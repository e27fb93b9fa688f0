#include "cli/operand_files.hpp"

#include <algorithm>
#include <cmath>

#include "formats/access.hpp"
#include "formats/element.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"
#include "support/parallel.hpp"

namespace warploom::cli {
namespace {

bool has_numpy_type(Element element) { return element_of(data_type_of(element)) == element; }

/// Whether a file of `type`, said to be `element`, holds that element's bits rather than values to convert.
/// Older PyTorch has no unsigned 16-bit view, so signed integers count where NumPy has no such float.
bool holds_bits_of(DataType type, Element element) {
  if (type.kind == 'V') return true;
  return info(element).is_float() && type.bytes == bytes(element) &&
         (type.kind == 'u' || (type.kind == 'i' && !has_numpy_type(element)));
}

[[noreturn]] void fail_to_hold(const OperandFile& file, double value, Element element) {
  fail("cannot use {}: it holds {}, and {} ends at {}", file.path, value, name(element),
       largest_finite(element));
}

Array transposed(Array matrix) {
  std::swap(matrix.shape[0], matrix.shape[1]);
  matrix.column_major = !matrix.column_major;
  return matrix;
}

}  // namespace

OperandFile read_operand(const std::string& path, std::optional<Element> asked, const std::string& option) {
  OperandFile file{path, read_npy(path)};
  const DataType type = file.array.type;
  const std::optional<Element> own = element_of(type);
  if (asked && bits(*asked) % 8 != 0)
    fail("cannot use {}: {} is narrower than a byte, and has no file form", path, name(*asked));
  if (asked && holds_bits_of(type, *asked)) {
    if (type.bytes != bytes(*asked)) {
      fail("cannot use {}: its items have {} bits, and {}{} has {}", path, type.bytes * 8, option,
           name(*asked), bits(*asked));
    }
    file.element = *asked;
    return file;
  }
  if (!own && (type.kind == 'V' || (type.bytes == 2 && !asked))) {
    fail("cannot use {}: it holds raw bits ({}); say which format they are, as in {}{}", path, name(type),
         option, type.bytes == 1 ? "f8e4m3" : "bf16");
  }
  if (!own)
    fail("cannot use {}: it holds {}, which is no matmul format; save it as float32 or float16", path,
         name(type));
  file.element = *own;
  if (asked && asked != own) convert(file, *asked);
  return file;
}

void convert(OperandFile& file, Element to) {
  const Element from = file.element;
  const int64_t count = std::ssize(file.array.data) / bytes(from);
  std::vector<std::byte> converted(count * bytes(to));
  const double largest = largest_finite(to);
  const double first_to_overflow = largest + spacing(to, largest) / 2;
  constexpr int64_t chunk = 1 << 18;
  const auto convert_all = [&](auto read, auto write) {
    parallel_for(ceil_div(count, chunk), [&](int64_t part) {
      for (int64_t index = part * chunk, end = std::min(count, index + chunk); index < end; ++index) {
        const auto value = read(index);
        if (std::abs(value) >= first_to_overflow && std::isfinite(value)) fail_to_hold(file, value, to);
        write(index, value);
      }
    });
  };
  with_reader(from, file.array.data.data(), [&](auto read) {
    with_writer(to, converted.data(), [&](auto write) { convert_all(read, write); });
  });
  file.conversion = fmt::format("{} from {} to {}", file.path, name(file.array.type), name(to));
  file.element = to;
  file.array.type = data_type_of(to);
  file.array.data = std::move(converted);
}

Array in_layout(Array matrix, const std::string& layout) {
  if (layout == "row") return to_row_major(std::move(matrix));
  if (layout == "col") return transposed(to_row_major(transposed(std::move(matrix))));
  return matrix;
}

DataType write_result(OperandFile file, bool as_bits) {
  if (as_bits) {
    file.array.type.kind = 'u';
  } else if (!has_numpy_type(file.element)) {
    convert(file, Element::f32);
  }
  write_npy(file.path, file.array);
  return file.array.type;
}

}  // namespace warploom::cli
