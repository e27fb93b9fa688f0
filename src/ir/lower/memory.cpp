#include "ir/lower/memory.hpp"

#include "ir/lower/loads_in_place.hpp"
#include "support/fail.hpp"

namespace warploom::ir {
namespace {

std::string_view space_modifier(Space space) {
  switch (space) {
    case Space::local: return "local";
    case Space::shared: return "shared";
    case Space::cluster: return "shared::cluster";
    default: return "global";
  }
}

}  // namespace

MemoryLowering::MemoryLowering(Emitter& out)
    : out_(out), kernel_(out.kernel()), in_place_(find_loads_in_place(kernel_)) {
  if (kernel_.shared_bytes == 0) return;
  const ptx::Name memory = out.module().name("$shared");
  out.module().add(ptx::Variable{.name = memory,
                                 .space = ptx::Space::shared,
                                 .type = ptx::Type::b8,
                                 .linkage = ptx::Linkage::external,
                                 .align = 1024,
                                 .dimensions = {0}});
  shared_base_ = out.new_register(Scalar::u32);
  out.emit({"mov.u32"}, {shared_base_, ptx::named(memory)});
}

bool MemoryLowering::lower(Id id) {
  const Op& op = kernel_[id];
  switch (op.kind) {
    case OpKind::local: local(id); break;
    case OpKind::part: part(id); break;
    case OpKind::shared: out_.bind(id, shared_base_, op.attribute(0)); break;
    case OpKind::offset: offset(id); break;
    case OpKind::in_block: {
      const ptx::Operand own = out_.in_register(op.operands[0]);
      out_.emit({"mapa.shared::cluster.u32"}, {out_.define(id), own, out_[op.operands[1]]});
      break;
    }
    case OpKind::load: load(id); break;
    case OpKind::load_if:
      out_.define(id);
      for (const ptx::Operand& scalar : out_.operands(id))
        out_.emit({"mov", ptx_bits(op.type.scalar)}, {scalar, ptx::integer(0)});
      access(true, op.operands[0], op.type, out_.vector(id), out_.in_register(op.operands[1]));
      break;
    case OpKind::store:
      if (is_in_registers(op.operands[0])) {
        move(out_.operands(op.operands[0]), out_.operands(op.operands[1]),
             kernel_[op.operands[1]].type.scalar);
      } else {
        store(op, std::nullopt);
      }
      break;
    default: return false;
  }
  return true;
}

bool MemoryLowering::is_in_registers(Id pointer) const {
  return kernel_[pointer].type.space == Space::local && kernel_[kernel_.root(pointer)].attribute(0) != 0;
}

void MemoryLowering::local(Id id) {
  const Type& type = kernel_[id].type;
  if (is_in_registers(id)) {
    out_.define(id);
    return;
  }
  if (type.scalar == Scalar::pred)
    fail("local: predicates live in registers alone, so their indices must be constant");
  const ptx::Name variable = out_.module().name("$local").numbered(static_cast<uint32_t>(id));
  out_.entry().declare_first({.name = variable,
                              .space = ptx::Space::local,
                              .type = *ptx::type_named(ptx_bits(type.scalar)),
                              .dimensions = {static_cast<uint64_t>(type.count())}});
  out_.bind(id, out_.new_register(Scalar::u32));
  out_.emit({"mov.u32"}, {out_[id], ptx::named(variable)});
}

void MemoryLowering::part(Id id) {
  const Op& op = kernel_[id];
  const Id whole = op.operands[0];
  if (is_in_registers(id)) {
    out_.bind(id, out_.operands(whole).subspan(*kernel_.constant(op.operands[1]), op.type.count()));
    return;
  }
  const ptx::Operand index = out_.in_register(op.operands[1]);
  out_.bind(id, out_.new_register(Scalar::u32));
  out_.emit({"mad.lo.u32"}, {out_[id], index, ptx::integer(bits(op.type.scalar) / 8), out_[whole]});
}

void MemoryLowering::offset(Id id) {
  const Op& op = kernel_[id];
  const Id base = op.operands[0];
  // Constants gather in the immediate of the access. The bound keeps their sum within its 32 bits.
  constexpr int64_t most_immediate = 1 << 23;
  const std::optional<int64_t> bytes = kernel_.constant(op.operands[1]);
  if (bytes && *bytes > -most_immediate && *bytes < most_immediate &&
      std::abs(out_.offset(base) + *bytes) < most_immediate) {
    out_.bind(id, out_[base], out_.offset(base) + *bytes);
    return;
  }
  const Scalar scalar = storage_of(op.type);
  out_.bind(id, out_.new_register(scalar), out_.offset(base));
  out_.emit({"add", ptx_type(scalar)}, {out_[id], out_[base], out_[op.operands[1]]});
}

void MemoryLowering::load(Id id) {
  const Op& op = kernel_[id];
  const Id pointer = op.operands[0];
  if (is_in_registers(pointer) && in_place_[id] != 0) {
    out_.bind(id, out_.operands(pointer));
    return;
  }
  out_.define(id);
  if (is_in_registers(pointer)) {
    move(out_.operands(id), out_.operands(pointer), op.type.scalar);
  } else {
    access(true, pointer, op.type, out_.vector(id), std::nullopt);
  }
}

void MemoryLowering::store(const Op& op, std::optional<ptx::Operand> condition) {
  access(false, op.operands[0], kernel_[op.operands[1]].type, out_.vector(op.operands[1]), condition);
}

void MemoryLowering::move(std::span<const ptx::Operand> to, std::span<const ptx::Operand> from,
                          Scalar scalar) {
  for (size_t index = 0; index < to.size(); ++index)
    out_.emit({"mov", ptx_bits(scalar)}, {to[index], from[index]});
}

void MemoryLowering::access(bool is_load, Id pointer, const Type& type, ptx::Operand registers,
                            std::optional<ptx::Operand> condition) {
  const Space space = kernel_[pointer].type.space;
  // A part of a local is aligned to its scalar alone.
  const int width = space == Space::local ? 1 : type.count();
  for (int index = 0; index < type.count(); index += width) {
    ptx::Operand address = out_.address(pointer);
    address.value += index * bits(type.scalar) / 8;
    const ptx::Operand value = width == 1 ? registers.elements()[index] : registers;
    if (condition) out_.guard_next(*condition);
    out_.emit({is_load ? "ld" : "st", space_modifier(space),
               width == 1   ? ""
               : width == 2 ? "v2"
                            : "v4",
               ptx_bits(type.scalar)},
              {is_load ? value : address, is_load ? address : value});
  }
}

}  // namespace warploom::ir
