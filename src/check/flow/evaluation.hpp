#pragma once

#include <optional>
#include <vector>

#include "check/flow/body.hpp"
#include "check/flow/number.hpp"

namespace warploom::analysis {

/// One operand of one instruction.
struct OperandAt {
  Pc pc = 0;
  int place = 0;
};

/// What an evaluation takes for granted.
struct Assumptions {
  /// The value of `%tid.x`, with `%tid.y` and `%tid.z` 0. With none, the result holds for every thread.
  std::optional<int> thread;
  /// Proves nothing, but names a buffer: all that is unknown is 0, a loop is on its first trip, and shared
  /// variables have addresses. Two pieces of code that work on one buffer then arrive at one address.
  bool typical = false;
};

/// Set in a typical generic address that points to shared memory.
inline constexpr int64_t shared_window = int64_t{1} << 40;

/// Evaluates integer operands and addresses, and nothing that they do not depend on.
class Evaluation {
 public:
  Evaluation(Body& body, std::span<const OperandAt> wanted, Assumptions assumptions = {});

  /// An operand that was wanted. An address includes its offset.
  Number operator()(Pc pc, int place) const;

 private:
  Number unknown() const { return assumptions_.typical ? Number::exactly(0) : Number{}; }
  Number of_value(ValueId id) const;
  Number of_variable(const ptx::Variable& variable) const;
  Number of_special(ptx::Symbol special) const;
  std::optional<Number> passed_on(ValueId id) const;
  Number computed(ValueId id) const;
  Number arithmetic(Pc pc) const;
  Number conversion(Pc pc) const;
  void lay_out_shared_variables();
  bool update(ValueId id);

  Body& body_;
  Assumptions assumptions_;
  std::vector<uint32_t> slots_;  ///< of each value, into `numbers_`; `none` until it is evaluated
  std::vector<Number> numbers_;
  std::vector<std::pair<const ptx::Variable*, int64_t>> addresses_;  ///< typical ones, by variable
};

/// Of each wgmma, by its place: whether it adds to its accumulator, where that is always the same.
std::vector<std::optional<bool>> find_constant_scale_d(Body& body);

/// The threads of a block that `.reqntid` or `.maxntid` allows, in all dimensions together.
std::optional<int64_t> most_threads(const ptx::Function& function);

}  // namespace warploom::analysis
