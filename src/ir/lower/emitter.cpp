#include "ir/lower/emitter.hpp"

#include <utility>

#include "support/integers.hpp"

namespace warploom::ir {
namespace {

/// Predicates, then 16, 32 and 64 bits.
size_t file_of(Scalar scalar) { return scalar == Scalar::pred ? 0 : ceil_log2(bits(scalar) / 8); }

}  // namespace

std::string_view ptx_type(Scalar scalar) {
  return scalar == Scalar::i32 ? "s32" : scalar == Scalar::i64 ? "s64" : name(scalar);
}

std::string_view ptx_bits(Scalar scalar) {
  constexpr std::array<std::string_view, 4> names{"pred", "b16", "b32", "b64"};
  return names[file_of(scalar)];
}

Scalar storage_of(const Type& type) {
  if (type.space == Space::none || type.space == Space::local) return type.scalar;
  return type.space == Space::shared || type.space == Space::cluster ? Scalar::u32 : Scalar::u64;
}

Emitter::Emitter(const Kernel& kernel)
    : kernel_(kernel),
      entry_{.name = module_.name(kernel.name),
             .is_kernel = true,
             .has_body = true,
             .linkage = ptx::Linkage::visible},
      places_(kernel),
      files_{{{ptx::Type::pred, module_.name("%p")},
              {ptx::Type::b16, module_.name("%h")},
              {ptx::Type::b32, module_.name("%r")},
              {ptx::Type::b64, module_.name("%rd")}}},
      label_stem_(module_.name("$L")) {}

ptx::Module Emitter::finish() && {
  for (const RegisterFile& file : files_) {
    if (file.count > 0) entry_.declare_first({.name = file.stem, .type = file.type, .range = file.count});
  }
  module_.add(std::move(entry_));
  return std::move(module_);
}

void Emitter::emit(std::initializer_list<std::string_view> mnemonic, std::span<const ptx::Operand> operands) {
  spelling_.clear();
  for (const std::string_view word : mnemonic) {
    if (!word.empty()) spelling_.append(spelling_.empty() ? 0 : 1, '.').append(word);
  }
  entry_.add(module_.instruction(module_.mnemonic(spelling_), operands, std::exchange(guard_, std::nullopt)));
}

ptx::Name Emitter::new_label() { return label_stem_.numbered(labels_++); }

ptx::Operand Emitter::new_register(Scalar scalar) {
  RegisterFile& file = files_[file_of(scalar)];
  return ptx::named(file.stem.numbered(file.count++));
}

ptx::Operand Emitter::define(Id id) {
  const Type& type = kernel_[id].type;
  std::vector<ptx::Operand> registers(type.count());
  for (ptx::Operand& operand : registers) operand = new_register(storage_of(type));
  bind(id, registers);
  return registers[0];
}

void Emitter::bind(Id id, std::span<const ptx::Operand> operands, int64_t offset) {
  places_[id] = {module_.keep(operands), offset};
}

ptx::Operand Emitter::materialise(ptx::Operand operand, Scalar scalar) {
  if (!operand.is_constant()) return operand;
  const ptx::Operand copy = new_register(scalar);
  emit({"mov", ptx_bits(scalar)}, {copy, operand});
  return copy;
}

ptx::Operand Emitter::in_register(Id id) {
  const Scalar scalar = storage_of(kernel_[id].type);
  if (offset(id) == 0) return materialise((*this)[id], scalar);
  const ptx::Operand sum = new_register(scalar);
  emit({"add", ptx_type(scalar)}, {sum, (*this)[id], ptx::integer(offset(id))});
  return sum;
}

ptx::Operand Emitter::vector(Id id) {
  std::vector<ptx::Operand> registers(operands(id).begin(), operands(id).end());
  for (ptx::Operand& operand : registers) operand = materialise(operand, kernel_[id].type.scalar);
  return module_.vector(registers);
}

}  // namespace warploom::ir
