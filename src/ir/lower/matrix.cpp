#include <string>

#include "formats/element.hpp"
#include "ir/lower/emitter.hpp"
#include "ir/matrix_ops.hpp"
#include "support/fail.hpp"

namespace warploom::ir {
namespace {

std::string_view spelling(Element element) { return info(element).ptx_name; }

ptx::Operand accumulator_registers(Emitter& out, const Op& op, Id pointer) {
  if (out.kernel()[out.kernel().root(pointer)].attribute(0) == 0) {
    fail("{}: its accumulator must be in registers, so every index into that local must be constant",
         info(op.kind).name);
  }
  return out.vector(pointer);
}

/// The descriptor of one instruction's worth of a tile, from column `k`. Addresses and strides count 16
/// bytes.
///
///     63    62 | 45       32 | 29        16 | 13     0
///     swizzle  | 8-line step |  panel step  |  address
ptx::Operand descriptor(Emitter& out, Id pointer, int64_t k) {
  const Tile& tile = *out.kernel()[pointer].type.tile;
  const int64_t line_bytes = tile.swizzle_bytes();
  const int64_t width = tile.panel_width();
  const int64_t start =
      tile.column_major ? k * line_bytes : k / width * tile.panel_stride + k % width * line_bytes / width;
  // An instruction crosses panels only along the rows of a column-major tile.
  const int64_t panel_step = tile.column_major ? tile.panel_stride / 16 : 1;
  const int64_t swizzle_code = line_bytes == 128 ? 1 : line_bytes == 64 ? 2 : 3;

  const ptx::Operand base = out.new_register(Scalar::u32);
  const ptx::Operand low = out.new_register(Scalar::u32);
  const ptx::Operand high = out.new_register(Scalar::u32);
  const ptx::Operand whole = out.new_register(Scalar::u64);
  const ptx::Operand shifted = out.new_register(Scalar::u32);
  out.emit({"shr.u32"}, {shifted, out[pointer], ptx::integer(4)});
  out.emit({"and.b32"}, {base, shifted, ptx::integer(0x3fff)});
  out.emit({"add.u32"}, {low, base, ptx::integer((out.offset(pointer) + start) / 16 + (panel_step << 16))});
  out.emit({"mov.b32"}, {high, ptx::integer(8 * line_bytes / 16 + (swizzle_code << 30))});
  out.emit({"mov.b64"}, {whole, out.module().vector(std::array{low, high})});
  return whole;
}

void lower_wgmma(Emitter& out, const Op& op) {
  const MmaInstruction mma = mma_instruction_of(out.kernel(), op);
  const Id a = op.operands[1];
  const Id b = op.operands[2];
  std::vector operands{accumulator_registers(out, op, op.operands[0]), descriptor(out, a, op.attribute(0)),
                       descriptor(out, b, op.attribute(0)), out[op.operands[3]]};
  if (info(mma.a).is_float())
    operands.insert(operands.end(), 2, ptx::integer(1));  // Neither input is negated.
  if (warploom::bits(mma.a) == 16) {
    for (const Id input : {a, b})
      operands.push_back(ptx::integer(out.kernel()[input].type.tile->column_major ? 1 : 0));
  }
  out.emit({"wgmma.mma_async.sync.aligned", name(mma.shape), spelling(mma.accumulator), spelling(mma.a),
            spelling(mma.b)},
           operands);
}

void lower_mma(Emitter& out, const Op& op) {
  const MmaInstruction mma = mma_instruction_of(out.kernel(), op);
  const MmaManual parts = MmaManual::from(op);
  const std::string_view sum = spelling(mma.accumulator);
  out.emit({"mma.sync.aligned", name(mma.shape), "row.col", sum, spelling(mma.a), spelling(mma.b), sum},
           {accumulator_registers(out, op, parts.d), out.vector(parts.a), out.vector(parts.b),
            out.vector(parts.c)});
}

std::string matrices(const Emitter& out, const Op& op, Id registers) {
  return fmt::format("sync.aligned.m8n8.x{}{}.shared.b16", out.operands(registers).size(),
                     op.attribute(0) != 0 ? ".trans" : "");
}

}  // namespace

bool lower_matrix(Emitter& out, Id id) {
  const Op& op = out.kernel()[id];
  switch (op.kind) {
    case OpKind::ldmatrix:
      out.define(id);
      out.emit({"ldmatrix", matrices(out, op, id)}, {out.vector(id), out.address(op.operands[0])});
      break;
    case OpKind::stmatrix:
      out.emit({"stmatrix", matrices(out, op, op.operands[1])},
               {out.address(op.operands[0]), out.vector(op.operands[1])});
      break;
    case OpKind::mma_manual: lower_mma(out, op); break;
    case OpKind::wgmma_fence: out.emit({"wgmma.fence.sync.aligned"}); break;
    case OpKind::wgmma: lower_wgmma(out, op); break;
    case OpKind::wgmma_commit: out.emit({"wgmma.commit_group.sync.aligned"}); break;
    case OpKind::wgmma_wait:
      out.emit({"wgmma.wait_group.sync.aligned"}, {ptx::integer(op.attribute(0))});
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::ir
