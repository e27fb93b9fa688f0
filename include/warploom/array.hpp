#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warploom/element.hpp"

namespace warploom {

/// An array's item, in NumPy's terms.
struct DataType {
  char kind = 'f';  ///< 'f'loat, 'i'nteger, 'u'nsigned, 'b'ool, 'c'omplex, or 'V' for raw bits.
  int bytes = 4;

  bool operator==(const DataType&) const = default;
};

/// NumPy's name: "float32", "uint16", "bool", "void16".
std::string name(DataType type);

/// Takes NumPy's names ("float32") and codes ("<f4"), and the spellings of elements, which give
/// `data_type_of` that element.
DataType parse_data_type(std::string_view spelling);

/// How an element is stored: as NumPy's own type where it has one, else as the unsigned integer of its bits.
DataType data_type_of(Element element);

/// The element that has the same values, if there is one.
std::optional<Element> element_of(DataType type);

/// A dense little-endian array in host memory.
struct Array {
  DataType type;
  std::vector<int64_t> shape;
  bool column_major = false;  ///< The first index varies fastest, as in Fortran.
  std::vector<std::byte> data;

  bool operator==(const Array&) const = default;
};

/// The size of such an array's data. Throws if a dimension is negative or the size passes 2^62.
int64_t byte_count(DataType type, const std::vector<int64_t>& shape);

/// The same values, with the last index varying fastest.
Array to_row_major(Array array);

/// Reads a `.npy` file of any version, byte order and index order. A damaged file, or one of another kind,
/// gets an InputError that names the file and the cause.
Array read_npy(const std::string& path);

/// Writes the file whole or not at all.
void write_npy(const std::string& path, const Array& array);

}  // namespace warploom
