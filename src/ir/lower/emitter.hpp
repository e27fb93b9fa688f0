#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "ir/kernel.hpp"
#include "ptx/module.hpp"

namespace warploom::ir {

/// The PTX type of a scalar in arithmetic, such as "s32"; and as bare bits, such as "b32".
std::string_view ptx_type(Scalar scalar);
std::string_view ptx_bits(Scalar scalar);

/// The entry that lowering writes, and where each IR value is in it.
class Emitter {
 public:
  explicit Emitter(const Kernel& kernel);

  const Kernel& kernel() const { return kernel_; }
  ptx::Module& module() { return module_; }
  ptx::Function& entry() { return entry_; }
  ptx::Module finish() &&;

  /// The mnemonic's parts are joined by dots; empty ones are left out.
  void emit(std::initializer_list<std::string_view> mnemonic, std::span<const ptx::Operand> operands);
  void emit(std::initializer_list<std::string_view> mnemonic,
            std::initializer_list<ptx::Operand> operands = {}) {
    emit(mnemonic, std::span(operands.begin(), operands.size()));
  }
  /// The next instruction runs under this predicate.
  void guard_next(ptx::Operand predicate) { guard_ = predicate; }

  ptx::Name new_label();
  void place(ptx::Name label) { entry_.add(ptx::Label{.name = label}); }
  ptx::Operand new_register(Scalar scalar);

  /// Gives a value fresh registers, and returns the first.
  ptx::Operand define(Id id);
  /// Says that a value is in these registers or immediates. A pointer is one of them plus `offset` bytes.
  void bind(Id id, std::span<const ptx::Operand> operands, int64_t offset = 0);
  void bind(Id id, ptx::Operand operand, int64_t offset = 0) { bind(id, {&operand, 1}, offset); }

  std::span<const ptx::Operand> operands(Id id) const { return places_[id].operands; }
  /// A scalar's register or immediate; a pointer's base register.
  ptx::Operand operator[](Id id) const { return operands(id)[0]; }
  int64_t offset(Id pointer) const { return places_[pointer].offset; }

  /// A scalar or a whole pointer in a register, for the places that take no immediate and no offset.
  ptx::Operand in_register(Id id);
  /// `{a, b, c}`, all in registers.
  ptx::Operand vector(Id id);
  /// `[base+offset]`.
  ptx::Operand address(Id pointer) const { return ptx::address((*this)[pointer].name, offset(pointer)); }

 private:
  struct Place {
    std::span<const ptx::Operand> operands;
    int64_t offset = 0;
  };
  struct RegisterFile {
    ptx::Type type;
    ptx::Name stem;
    uint32_t count = 0;
  };

  ptx::Operand materialise(ptx::Operand operand, Scalar scalar);

  const Kernel& kernel_;
  ptx::Module module_;
  ptx::Function entry_;
  PerOp<Place> places_;
  std::array<RegisterFile, 4> files_;
  ptx::Name label_stem_;
  uint32_t labels_ = 0;
  std::optional<ptx::Operand> guard_;
  std::string spelling_;
};

/// The scalar that holds a value of this type, or each of its elements; for a pointer, its address.
Scalar storage_of(const Type& type);

/// Each lowers the ops of its kind, and returns false for any other.
bool lower_arithmetic(Emitter& out, Id id);
bool lower_hardware(Emitter& out, Id id);
bool lower_matrix(Emitter& out, Id id);

}  // namespace warploom::ir
