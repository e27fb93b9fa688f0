#pragma once

#include <bitset>
#include <span>

#include "emulator/ordering/taint.hpp"
#include "emulator/tensor_core.hpp"
#include "emulator/translate/translator.hpp"
#include "target/wmma.hpp"

namespace warploom::emulator {

/// Moves a matrix between a fragment in registers and a dense array of codes.
class FragmentMap {
 public:
  FragmentMap() = default;
  /// The array is row-major, or else column-major.
  FragmentMap(const Fragment& fragment, bool row_major);

  int registers() const { return registers_; }
  /// The length of the array's rows; or of its columns, if it is column-major.
  int run() const { return run_; }

  /// A warp reads or writes its part of a warpgroup's fragment. `Code` is uint64_t for f64, and else
  /// uint32_t.
  template <typename Code>
  void gather(const Warp& warp, std::span<const Slot> slots, Code* codes) const;
  /// Slots past the fragment's repeat it.
  template <typename Code>
  void scatter(Warp& warp, std::span<const Slot> slots, const Code* codes) const;

  /// Calls `visit` with the index in the array of each undefined element, and returns their taint.
  Taint each_undefined(const Warp& warp, std::span<const Slot> slots,
                       const std::function<void(int)>& visit) const;
  /// Marks a register as `origin` says where `undefined` holds for all of its elements.
  void set_undefined(Warp& warp, std::span<const Slot> slots, Taint origin,
                     const std::function<bool(int)>& undefined) const;

 private:
  const uint16_t* indices_of(const Warp& warp, size_t reg) const;

  int registers_ = 0;
  int per_register_ = 1;
  int bits_ = 32;
  int run_ = 0;
  uint32_t warps_ = 1;
  std::vector<uint16_t> indices_;  ///< By warp, element and lane.
};

/// The rows and columns of a product that an undefined factor reaches.
struct Spoilage {
  Taint origin;
  std::bitset<Product::most_columns> rows;
  std::bitset<Product::most_columns> columns;
};

/// The element of a matrix of this type. Single bits come in fours, as u4.
Element matrix_element(ptx::Type type);

/// The shape of a matrix instruction, whose k counts those elements.
MmaShape matrix_shape(const ptx::Form& form, ptx::Type input);

/// The arithmetic of a matrix multiplication, with A on the left.
Product product_of(const Translator& t, MmaFamily family);

/// A matrix instruction needs all 32 threads.
void require_whole_warp(Warp& warp, const Op& op, LaneMask lanes);

/// The detail of an op that depends on its form alone, made once for each form.
template <typename Detail, typename Make>
std::shared_ptr<const void> detail_of_form(Translator& t, Make make) {
  std::shared_ptr<const void>& detail = t.builder.details[&t.form];
  if (!detail) detail = std::make_shared<Detail>(make());
  return detail;
}

}  // namespace warploom::emulator
