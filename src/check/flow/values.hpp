#pragma once

#include "check/flow/liveness.hpp"

namespace warploom::analysis {

/// What a register holds between one write and the next.
struct Value {
  enum class Kind : uint8_t {
    unwritten,  ///< what it holds on entry
    argument,   ///< a parameter in `.reg`
    result,     ///< computed by the instruction `at`
    // The kinds below pass one of their inputs on unchanged.
    copy,    ///< of the `mov` `at`
    choice,  ///< after the guarded instruction `at`: its result, or what was there before
    merge,   ///< at the start of the block `at`: an input for each predecessor
  };

  Kind kind = Kind::unwritten;
  uint32_t reg = 0;
  uint32_t at = 0;
  uint32_t first_input = 0;
  uint32_t input_count = 0;

  bool passes_on() const { return kind >= Kind::copy; }
};

/// A function in static single assignment form, so that an analysis can follow data through moves, branches
/// and loops with no state of its own for each block.
///
/// Values are numbered in the order of the blocks. So a value's inputs come before it, except those that a
/// merge gets from the end of a loop, and a forward analysis is a sweep that is repeated until nothing
/// changes.
class Values {
 public:
  /// Fills in the value of every touch in `code` that can be reached. The others get value 0, which is no
  /// register's.
  Values(Code& code, const ControlFlow& flow, const Lists<RegisterWord>& live, Budget& budget);

  std::vector<uint32_t> write_counts;  ///< how many instructions write each register

  ValueId size() const { return static_cast<ValueId>(values_.size()); }
  const Value& operator[](ValueId id) const { return values_[id]; }
  std::span<const ValueId> inputs(ValueId id) const {
    return std::span(inputs_).subspan(values_[id].first_input, values_[id].input_count);
  }
  /// Whether this value and the one before it are results of one instruction.
  bool follows_sibling(ValueId id) const {
    return values_[id].kind == Value::Kind::result && values_[id - 1].kind == Value::Kind::result &&
           values_[id - 1].at == values_[id].at;
  }
  /// The value behind any copies, and behind merges that have nothing to merge.
  ValueId source(ValueId id) const { return sources_[id]; }

 private:
  class Builder;

  void find_sources();

  std::vector<Value> values_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> sources_;
};

}  // namespace warploom::analysis
