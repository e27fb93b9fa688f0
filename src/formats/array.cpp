#include "warploom/array.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "formats/element.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace {

// clang-format off
constexpr std::array<DataType, 18> data_types{{
  {'f', 2}, {'f', 4}, {'f', 8}, {'c', 8}, {'c', 16}, {'b', 1},
  {'i', 1}, {'i', 2}, {'i', 4}, {'i', 8}, {'u', 1}, {'u', 2}, {'u', 4}, {'u', 8},
  {'V', 1}, {'V', 2}, {'V', 4}, {'V', 8},
}};
// clang-format on

constexpr std::array numpy_elements{Element::f64, Element::f32, Element::f16,
                                    Element::i8,  Element::u8,  Element::i32};

}  // namespace

std::string name(DataType type) {
  const int bits = type.bytes * 8;
  switch (type.kind) {
    case 'b': return "bool";
    case 'f': return fmt::format("float{}", bits);
    case 'c': return fmt::format("complex{}", bits);
    case 'i': return fmt::format("int{}", bits);
    case 'u': return fmt::format("uint{}", bits);
    default: return fmt::format("void{}", bits);
  }
}

DataType parse_data_type(std::string_view spelling) {
  const bool is_code = spelling.find_first_of("<|=") == 0;
  for (const DataType type : data_types) {
    if (is_code ? spelling.substr(1) == fmt::format("{}{}", type.kind, type.bytes) : spelling == name(type)) {
      return type;
    }
  }
  try {
    return data_type_of(parse_element(spelling));
  } catch (const InputError&) {
    fail("unknown data type '{}'; write one like float32, uint16, int64, bool or bf16", spelling);
  }
}

DataType data_type_of(Element element) {
  const ElementInfo& row = info(element);
  const int size = std::max(1, bytes(element));
  if (element == Element::tf32) return {'f', size};
  if (std::ranges::find(numpy_elements, element) == numpy_elements.end()) return {'u', size};
  return {row.is_float() ? 'f' : row.is_signed ? 'i' : 'u', size};
}

std::optional<Element> element_of(DataType type) {
  for (const Element element : numpy_elements) {
    if (data_type_of(element) == type) return element;
  }
  return std::nullopt;
}

int64_t byte_count(DataType type, const std::vector<int64_t>& shape) {
  for (const int64_t size : shape) {
    if (size < 0) fail("an array's sizes cannot be negative, but one is {}", size);
  }
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  int64_t count = type.bytes;
  for (const int64_t size : shape) {
    if (count > (int64_t{1} << 62) / size) fail<LimitError>("an array cannot take more than 2^62 bytes");
    count *= size;
  }
  return count;
}

Array to_row_major(Array array) {
  if (!array.column_major) return array;
  array.column_major = false;
  const size_t rank = array.shape.size();
  std::vector<int64_t> strides(rank, array.type.bytes);
  for (size_t axis = 1; axis < rank && !array.data.empty(); ++axis) {
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];
  }
  std::vector<std::byte> data(array.data.size());
  std::vector<int64_t> index(rank);
  int64_t source = 0;
  for (size_t target = 0; target < data.size(); target += array.type.bytes) {
    std::memcpy(&data[target], &array.data[source], array.type.bytes);
    for (size_t axis = rank; axis-- > 0;) {
      source += strides[axis];
      if (++index[axis] < array.shape[axis]) break;
      source -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  array.data = std::move(data);
  return array;
}

}  // namespace warploom
