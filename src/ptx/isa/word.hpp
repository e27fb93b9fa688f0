#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ptx/isa/modifier.hpp"
#include "ptx/isa/requirement.hpp"
#include "ptx/types.hpp"
#include "target/mma.hpp"

namespace warploom::ptx {

/// One of the dotted words that follow an instruction's name: a modifier, a type or a shape. The default is
/// a word that PTX does not have.
struct Word {
  Modifier modifier = Modifier::none;
  Type type = Type::none;
  uint8_t m = 0;
  uint16_t n = 0;
  uint16_t k = 0;

  /// Words of one sequence mean something by their order, as `.f32.f16` and `.row.col` do.
  enum class Sequence : uint8_t { none, types, spaces, layouts, priorities, packings, reductions };

  static Word parse(std::string_view text);
  static Word of(MmaShape shape);

  bool is_shape() const { return m != 0; }
  MmaShape shape() const { return {m, n, k}; }
  Sequence sequence() const;
  /// Whether both answer the same question, as `.rn` and `.rz` do.
  bool is_alternative_to(Word other) const;
  /// What it needs in any instruction.
  Requirement needs() const;
  std::string text() const;

  explicit operator bool() const { return *this != Word(); }
  bool operator==(const Word&) const = default;
};

}  // namespace warploom::ptx
