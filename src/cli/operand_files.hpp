#pragma once

#include <optional>
#include <string>

#include "warploom/array.hpp"

// Between .npy files and formats that NumPy may have no type for.

namespace warploom::cli {

struct OperandFile {
  std::string path;
  Array array;
  Element element = Element::f32;
  std::string conversion;  ///< Empty unless its values were converted.
};

/// If a format is `asked` for, raw bits are read as it, and values are rounded to it. `option` is the start
/// of the option that asks, for messages: "--a ".
OperandFile read_operand(const std::string& path, std::optional<Element> asked, const std::string& option);

/// Rounds each value to nearest. A finite value that the new format cannot hold is an error, not an infinity.
void convert(OperandFile& file, Element to);

/// A matrix by rows for "row", by columns for "col", and as it is for "".
Array in_layout(Array matrix, const std::string& layout);

/// A format that NumPy lacks is widened to f32, which is exact, unless `as_bits`. Returns the file's type.
DataType write_result(OperandFile file, bool as_bits);

}  // namespace warploom::cli
