#pragma once

#include <bitset>
#include <initializer_list>
#include <span>
#include <vector>

#include "check/flow/lists.hpp"
#include "ptx/isa/resolve.hpp"

namespace warploom::analysis {

using ptx::Operation;

/// An index into `Function::instructions`.
using Pc = uint32_t;
/// An index into `Values`.
using ValueId = uint32_t;

/// One read or write of one scalar register.
struct Touch {
  static constexpr uint16_t guard = ptx::Reference::guard;

  uint32_t reg = 0;
  ValueId value = 0;   ///< filled in by `Values`
  uint16_t place = 0;  ///< which operand, or `guard`
};

/// A function's instructions in the shape that analyses want. It is safe on a function with errors.
class Code {
 public:
  explicit Code(const ptx::ResolvedFunction& resolved);

  const ptx::ResolvedFunction& resolved;
  Lists<Touch> reads;  ///< of each instruction, in the order written
  Lists<Touch> writes;

  Pc size() const { return static_cast<Pc>(operations_.size()); }
  const ptx::Instruction& instruction(Pc pc) const { return resolved.function->instructions[pc]; }
  bool guarded(Pc pc) const { return instruction(pc).guard != nullptr; }
  /// An instruction that the table does not know counts as a `call` that reads and writes all its registers.
  Operation operation(Pc pc) const { return operations_[pc]; }
  bool is_known(Pc pc) const { return resolved.forms[pc] != nullptr; }
  const ptx::Form& form(Pc pc) const;
  bool has_any(std::initializer_list<Operation> operations) const;

  std::span<const Touch> reads_of(Pc pc, int place) const;
  std::span<const Touch> writes_of(Pc pc, int place) const;
  /// What one operand names, if it is one name or an address.
  ptx::Symbol symbol(Pc pc, int place) const;

  /// Whether it only moves bits between registers, or sets them to a constant.
  bool is_move(Pc pc) const;
  /// Whether it is `wmma.mma`, `mma` or `wgmma.mma_async`.
  bool is_mma(Pc pc) const;
  /// Whether it matters even if no register that it writes is read.
  bool has_effect(Pc pc) const;

  std::string register_name(uint32_t reg) const {
    return resolved.module->text(resolved.registers[reg].name);
  }
  uint32_t line(Pc pc) const { return instruction(pc).position.line; }

 private:
  std::vector<Operation> operations_;
  std::bitset<ptx::operation_count> present_;
};

}  // namespace warploom::analysis
