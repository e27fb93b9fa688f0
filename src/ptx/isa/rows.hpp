#pragma once

#include <span>
#include <string_view>

#include "ptx/isa/operation.hpp"

// The one table of PTX instructions, in the files rows_*.cpp. This is its notation.
//
// name        The words that open a mnemonic and cannot be reordered. `a|b` gives the row to both.
//
// modifiers   Slots, each filled by one word. Words come in any order, except that types, state spaces and
//             layouts each keep theirs.
//               a|b             either word                 $int            a set, from word_sets()
//               {a}  {a b}      optional; both or neither   a@sm_90,8.0     what it also needs here, or
//               `@nothing` warp(f16)  warpgroup(f16)  sparse_warpgroup(f16)   the shapes that target/mma.hpp
//               has for a type
//
// operands    `ACCESS NAME:TYPE*COUNT ATTRIBUTES`, separated by commas.
//               a  =d  +d       read, written, both         {a}             optional
//               [a]  #n  (r)    address, constant, list     a / b           either
//               a if x|y !z     only with such modifiers    a with b        only after the operand b
//             TYPE is a type, `wide`, `half` or `quarter` of the first, or an index into the mnemonic's types
//             (default 0). For an address it is an index into the state spaces, or a space.
//             COUNT is a number, or a rule of role_pattern.cpp: `v` for the vector width, `a` for fragment A.
//             ATTRIBUTES are a Role::Kind, Role::Traits, the constants allowed (`4|8|16`, `24..256/8`), and
//             `@needs`.
//
// needs       The least targets, any of which will do, and the least `.version`: "sm_100f sm_110f 8.6".
//
// Where `ptxas` and the manual differ, the table follows `ptxas`.

namespace warploom::ptx {

struct Row {
  Operation operation;
  std::string_view name;
  std::string_view modifiers;
  std::string_view operands;
  std::string_view needs = {};
};

/// A tie between modifiers, across all rows of the instructions named. `when` and `then` are conditions that
/// must all hold: `a|b` for one of these words, `!a|b` for none of them.
struct RuleRow {
  std::string_view name;
  std::string_view when;
  std::string_view then;
  std::string_view needs = {};  ///< asked for where `when` holds
};

/// Words that mean nothing to the instructions named, but that `ptxas` lets pass where `when` holds.
struct IgnoredRow {
  std::string_view name;
  std::string_view when;
  std::string_view words;
};

struct TablePart {
  std::span<const Row> rows;
  std::span<const RuleRow> rules;
  std::span<const IgnoredRow> ignored = {};
};

TablePart arithmetic_rows();
TablePart conversion_rows();
TablePart memory_rows();
TablePart copy_rows();
TablePart control_rows();
TablePart matrix_rows();
TablePart media_rows();

struct WordSet {
  std::string_view name;
  std::string_view words;
};
std::span<const WordSet> word_sets();

}  // namespace warploom::ptx
