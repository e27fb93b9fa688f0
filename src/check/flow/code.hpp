#pragma once

#include <array>
#include <functional>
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

class OperationSet {
 public:
  constexpr OperationSet() = default;
  constexpr OperationSet(std::initializer_list<Operation> operations) {
    for (const Operation operation : operations) add(operation);
  }

  constexpr void add(Operation operation) { words_[static_cast<int>(operation) / 64] |= bit_of(operation); }
  constexpr bool has(Operation operation) const {
    return (words_[static_cast<int>(operation) / 64] & bit_of(operation)) != 0;
  }
  constexpr bool meets(const OperationSet& other) const {
    return std::inner_product(words_.begin(), words_.end(), other.words_.begin(), uint64_t{0}, std::bit_or(),
                              std::bit_and()) != 0;
  }

 private:
  static constexpr uint64_t bit_of(Operation operation) {
    return uint64_t{1} << static_cast<int>(operation) % 64;
  }

  std::array<uint64_t, (ptx::operation_count + 63) / 64> words_{};
};

/// The tensor-core instructions whose operands are fragments in registers.
inline constexpr OperationSet mma_operations = {Operation::wmma_mma, Operation::mma,
                                                Operation::wgmma_mma_async};
inline constexpr OperationSet tcgen05_mma_operations = {Operation::tcgen05_mma, Operation::tcgen05_mma_ws};
/// Those that only move bits between registers, or set them to a constant.
inline constexpr OperationSet move_operations = {Operation::mov, Operation::mov_pack, Operation::mov_unpack};
inline constexpr OperationSet mbarrier_waits = {
    Operation::mbarrier_test_wait, Operation::mbarrier_test_wait_parity, Operation::mbarrier_try_wait,
    Operation::mbarrier_try_wait_parity};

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
  const ptx::Form& form(Pc pc) const { return is_known(pc) ? *resolved.forms[pc] : unknown_; }
  bool has_any(const OperationSet& operations) const { return present_.meets(operations); }

  std::span<const Touch> reads_of(Pc pc, int place) const;
  std::span<const Touch> writes_of(Pc pc, int place) const;
  /// What one operand names, if it is one name or an address.
  ptx::Symbol symbol(Pc pc, int place) const;

  bool is_move(Pc pc) const { return move_operations.has(operation(pc)); }
  bool is_mma(Pc pc) const { return mma_operations.has(operation(pc)); }
  /// Whether it matters even if no register that it writes is read.
  bool has_effect(Pc pc) const;

  std::string register_name(uint32_t reg) const {
    return resolved.module->text(resolved.registers[reg].name);
  }
  uint32_t line(Pc pc) const { return instruction(pc).position.line; }

 private:
  std::vector<Operation> operations_;
  OperationSet present_;
  ptx::Form unknown_{.operation = Operation::call};
};

}  // namespace warploom::analysis
