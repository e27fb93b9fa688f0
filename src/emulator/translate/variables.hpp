#pragma once

#include <vector>

#include "emulator/machine/memory.hpp"
#include "ptx/isa/resolve.hpp"
#include "warploom/emulate.hpp"

namespace warploom::emulator {

/// The bits of a constant operand as a value of `type`.
uint64_t constant_bits(const ptx::Operand& constant, ptx::Type type);

/// What the address of a function is, in a register or an initializer.
constexpr uint64_t function_address(uint64_t index) { return window_base(Window::code) + 16 * index; }

/// The generic address of address 0 of a state space.
uint64_t base_of(ptx::Space space);

/// The `.global` and `.const` variables of a module, in memory and initialised.
class ModuleVariables {
 public:
  ModuleVariables(const ptx::ResolvedModule& module, GlobalMemory& memory, uint64_t most_bytes);

  /// In the variable's own state space.
  uint64_t address(uint32_t variable) const { return addresses_[variable]; }
  /// The functions whose addresses the initializers hold.
  const std::vector<uint32_t>& functions() const { return functions_; }

  /// Throws unless the module has a variable of that name and size.
  std::span<std::byte> bytes_of(const HostVariable& variable) const;

 private:
  void initialise(const ptx::Variable& variable, const ptx::Operand& value, size_t level,
                  std::span<std::byte> bytes);
  uint64_t evaluate(const ptx::Operand& value, ptx::Type type);

  const ptx::ResolvedModule& module_;
  std::vector<uint64_t> addresses_;
  std::vector<std::span<std::byte>> bytes_;
  std::vector<uint32_t> functions_;
};

}  // namespace warploom::emulator
