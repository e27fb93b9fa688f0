#pragma once

#include "ir/lower/emitter.hpp"

namespace warploom::ir {

/// Lowers locals, pointers, loads and stores.
class MemoryLowering {
 public:
  explicit MemoryLowering(Emitter& out);

  /// Returns false for any other op.
  bool lower(Id id);

  /// A store outside the thread's own registers, done only where `condition` holds.
  void store(const Op& op, std::optional<ptx::Operand> condition);

  bool is_in_registers(Id pointer) const;

 private:
  void local(Id id);
  void part(Id id);
  void offset(Id id);
  void load(Id id);
  void move(std::span<const ptx::Operand> to, std::span<const ptx::Operand> from, Scalar scalar);
  /// `ld` or `st` between a pointer and a value that is in registers already.
  void access(bool is_load, Id pointer, const Type& type, ptx::Operand registers,
              std::optional<ptx::Operand> condition);

  Emitter& out_;
  const Kernel& kernel_;
  PerOp<uint8_t> in_place_;
  ptx::Operand shared_base_;
};

}  // namespace warploom::ir
