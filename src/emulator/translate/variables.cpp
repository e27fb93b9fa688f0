#include "emulator/translate/variables.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/floats.hpp"
#include "emulator/launch.hpp"
#include "formats/codec.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::emulator {

using ptx::Operand;
using ptx::Space;
using ptx::Symbol;
using ptx::Type;

uint64_t constant_bits(const Operand& constant, Type type) {
  const auto bits = static_cast<uint64_t>(constant.value);
  if (type == Type::pred) return bits != 0 ? 1 : 0;
  const bool real = type == Type::f16 || type == Type::bf16 || type == Type::f32 || type == Type::f64;
  if (constant.kind == Operand::Kind::integer && !real) return bits;
  const int width = ptx::bits_of(type);
  if (width == (constant.kind == Operand::Kind::f32 ? 32 : constant.kind == Operand::Kind::f64 ? 64 : 0))
    return bits;
  const double value = constant.kind == Operand::Kind::integer ? static_cast<double>(constant.value)
                       : constant.kind == Operand::Kind::f32   ? as_float(static_cast<uint32_t>(bits))
                                                               : as_double(bits);
  return encode(type == Type::bf16 ? Element::bf16
                : width == 16      ? Element::f16
                : width == 32      ? Element::f32
                                   : Element::f64,
                value);
}

uint64_t base_of(Space space) {
  switch (space) {
    case Space::constant: return window_base(Window::constants);
    case Space::local: return window_base(Window::local);
    case Space::param: return window_base(Window::parameters);
    case Space::shared: return window_base(Window::shared);
    default: return 0;
  }
}

ModuleVariables::ModuleVariables(const ptx::ResolvedModule& module, GlobalMemory& memory, uint64_t most_bytes)
    : module_(module), addresses_(module.module->variables.size()), bytes_(addresses_.size()) {
  const std::vector<ptx::Variable>& variables = module.module->variables;
  const auto defines = [&](size_t index, Space space) {
    return variables[index].space == space && module.find(variables[index].name).index == index;
  };
  uint64_t total = 0;
  uint64_t constants = 0;
  for (size_t index = 0; index < variables.size(); ++index) {
    if (!defines(index, Space::global) && !defines(index, Space::constant)) continue;
    const ptx::Variable& variable = variables[index];
    const std::string name = fmt::format("variable '{}'", module.module->text(variable.name));
    const uint64_t size = variable.bytes();
    const uint64_t padding = round_up(constants, uint64_t{std::max(variable.alignment(), 1U)}) - constants;
    const uint64_t room = std::min(most_bytes, window_base(Window::null));
    total += size + padding;
    if (size > room || total > room) {
      fail<LimitError>(
          "{}, of {} bytes, takes the module's variables past the limit of {} bytes (--max-memory)", name,
          size, room);
    }
    if (variable.space == Space::global) {
      bytes_[index] = memory.allocate(size);
      addresses_[index] = memory.add(name, bytes_[index]).address;
    } else {
      addresses_[index] = constants + padding;
      constants += padding + size;
    }
  }
  const Region& bank =
      memory.place(Window::constants, Region::Kind::constant, "constant memory", memory.allocate(constants));
  for (size_t index = 0; index < variables.size(); ++index) {
    const ptx::Variable& variable = variables[index];
    if (defines(index, Space::constant))
      bytes_[index] = bank.bytes.subspan(addresses_[index], variable.bytes());
    if (!bytes_[index].empty() && variable.initializer != nullptr && !is_opaque(variable.type)) {
      initialise(variable, *variable.initializer, 0, bytes_[index]);
    }
  }
}

void ModuleVariables::initialise(const ptx::Variable& variable, const Operand& value, size_t level,
                                 std::span<std::byte> bytes) {
  const uint64_t element = std::max(ptx::bits_of(variable.type) / 8, 1);
  if (value.kind != Operand::Kind::vector) {
    const uint64_t bits = evaluate(value, variable.type);
    std::memcpy(bytes.data(), &bits, std::min({element, sizeof bits, bytes.size()}));
    return;
  }
  uint64_t step = level < variable.dimensions.size() ? element * variable.vector : element;
  for (size_t inner = level + 1; inner < variable.dimensions.size(); ++inner)
    step *= variable.dimensions[inner];
  for (const Operand& part : value.elements()) {
    const uint64_t size = part.kind == Operand::Kind::vector ? step : element;
    if (size == 0 || size > bytes.size()) {
      fail("line {}: '{}' has more initializers than elements", variable.position.line,
           module_.module->text(variable.name));
    }
    initialise(variable, part, level + 1, bytes.first(size));
    bytes = bytes.subspan(size);
  }
}

uint64_t ModuleVariables::evaluate(const Operand& value, Type type) {
  if (value.is_constant()) return constant_bits(value, type);
  if (value.kind == Operand::Kind::masked) {
    const auto mask = static_cast<uint64_t>(value.elements()[0].value);
    return mask == 0 ? 0 : (evaluate(value.elements()[1], Type::u64) & mask) >> std::countr_zero(mask);
  }
  const Symbol symbol = value.has_elements() ? Symbol() : module_.find(value.name);
  if (symbol.kind == Symbol::Kind::function) return function_address(functions_.emplace_back(symbol.index));
  if (symbol.kind != Symbol::Kind::module_variable) {
    fail("line {}: an initializer names no variable or function of the module", value.position.line);
  }
  const bool generic = value.kind == Operand::Kind::generic;
  return (generic ? base_of(module_.module->variables[symbol.index].space) : 0) + addresses_[symbol.index] +
         value.value;
}

std::span<std::byte> ModuleVariables::bytes_of(const HostVariable& variable) const {
  const Symbol symbol = module_.find(module_.module->find_name(variable.name));
  if (symbol.kind != Symbol::Kind::module_variable || bytes_[symbol.index].empty()) {
    fail("the module has no .global or .const variable '{}'", variable.name);
  }
  check_size(variable, bytes_[symbol.index].size());
  return bytes_[symbol.index];
}

}  // namespace warploom::emulator
