#include "cli/array_difference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "formats/codec.hpp"
#include "formats/element.hpp"
#include "support/fail.hpp"

namespace warploom::cli {
namespace {

std::string index_text(const std::vector<int64_t>& shape, int64_t index) {
  std::string text;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    text = fmt::format("{}{}{}", index % shape[axis], text.empty() ? "" : ", ", text);
  }
  return "[" + text + "]";
}

/// How the items of an array are read.
struct Items {
  DataType type;
  std::optional<Element> format;  ///< If they are floats.

  const std::byte* at(const Array& array, int64_t index) const {
    return array.data.data() + index * type.bytes;
  }
  double value(const std::byte* item) const { return decode(*format, load_code(*format, item, 0)); }

  std::string text(const std::byte* item) const {
    std::string bits = "0x";
    for (int byte = type.bytes; byte-- > 0;) bits += fmt::format("{:02x}", static_cast<unsigned>(item[byte]));
    if (format) return fmt::format("{:.{}g} ({})", value(item), type.bytes == 8 ? 17 : 9, bits);
    if (type.kind != 'i' && type.kind != 'u') return bits;
    uint64_t code = 0;
    std::memcpy(&code, item, std::min<size_t>(type.bytes, sizeof code));
    const int unused = std::max(64 - 8 * type.bytes, 0);
    return fmt::format("{} ({})",
                       type.kind == 'u' ? std::to_string(code)
                                        : std::to_string(static_cast<int64_t>(code << unused) >> unused),
                       bits);
  }
};

Items items_of(DataType type, const std::optional<Tolerance>& tolerance) {
  if (type.kind == 'f') return {type, element_of(type)};
  const bool holds_bits =
      tolerance && tolerance->as && type.kind != 'i' && bits(*tolerance->as) == 8 * type.bytes;
  return {type, holds_bits ? tolerance->as : std::nullopt};
}

bool close(double found, double expected, const Tolerance& tolerance) {
  if (!std::isfinite(found) || !std::isfinite(expected))
    return found == expected || (std::isnan(found) && std::isnan(expected));
  return std::fabs(found - expected) <= tolerance.atol + tolerance.rtol * std::fabs(expected);
}

}  // namespace

ArrayDifference difference_of(const NamedArray& found, Array expected,
                              const std::optional<Tolerance>& tolerance) {
  if (expected.data.size() != found.array.data.size()) {
    fail("'{}' has {} bytes, and the array to compare it with {}", found.name, found.array.data.size(),
         expected.data.size());
  }
  std::optional<Array> reordered;
  if (found.array.column_major) reordered = to_row_major(found.array);
  const Array& actual = reordered ? *reordered : found.array;
  expected = to_row_major(std::move(expected));

  const Items items = items_of(actual.type, tolerance);
  ArrayDifference difference{found.name, static_cast<int64_t>(actual.data.size()) / items.type.bytes};
  for (int64_t index = actual.data == expected.data ? difference.elements : 0; index < difference.elements;
       ++index) {
    const std::byte* ours = items.at(actual, index);
    const std::byte* theirs = items.at(expected, index);
    if (std::memcmp(ours, theirs, items.type.bytes) == 0) continue;
    if (tolerance && items.format && close(items.value(ours), items.value(theirs), *tolerance)) continue;
    if (difference.differing++ != 0) continue;
    difference.first = index_text(actual.shape, index);
    difference.found = items.text(ours);
    difference.expected = items.text(theirs);
  }
  return difference;
}

std::vector<ArrayDifference> differences_from(const std::string& folder,
                                              const std::vector<NamedArray>& arrays,
                                              std::optional<Tolerance> tolerance) {
  std::error_code error;
  std::vector<ArrayDifference> differences;
  if (const std::string path = folder + "/tolerance.json"; std::filesystem::exists(path, error)) {
    const Tolerance stored = read_tolerance_file(path);
    if (!tolerance) tolerance = stored;
    if (!tolerance->as) tolerance->as = stored.as;
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() != ".npy") continue;
    const auto found = std::ranges::find(arrays, entry.path().stem().string(), &NamedArray::name);
    if (found == arrays.end())
      fail("{} is named after no buffer or variable of the launch", entry.path().string());
    differences.push_back(difference_of(*found, read_npy(entry.path().string()), tolerance));
  }
  if (differences.empty()) fail<EnvironmentError>("{} is no folder with .npy files to compare with", folder);
  std::ranges::sort(differences, {}, &ArrayDifference::name);
  return differences;
}

}  // namespace warploom::cli
