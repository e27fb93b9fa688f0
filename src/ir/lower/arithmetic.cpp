#include <bit>

#include "formats/element.hpp"
#include "ir/lower/emitter.hpp"

namespace warploom::ir {
namespace {

ptx::Operand immediate(Scalar scalar, int64_t bits) {
  if (scalar == Scalar::f32) return ptx::real(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return scalar == Scalar::f64 ? ptx::real(std::bit_cast<double>(bits)) : ptx::integer(bits);
}

std::string_view conversion_rounding(Scalar from, Scalar to) {
  if (is_float(to)) return is_float(from) && bits(to) > bits(from) ? "" : "rn";
  return is_float(from) ? "rzi" : "";
}

void lower_conversion(Emitter& out, Id id, Id source) {
  const Scalar from = out.kernel()[source].type.scalar;
  const Scalar to = out.kernel()[id].type.scalar;
  const ptx::Operand value = out.in_register(source);
  if (from == to) {
    out.emit({"mov", ptx_bits(to)}, {out.define(id), value});
  } else {
    out.emit({"cvt", conversion_rounding(from, to), ptx_type(to), ptx_type(from)}, {out.define(id), value});
  }
}

}  // namespace

bool lower_arithmetic(Emitter& out, Id id) {
  const Op& op = out.kernel()[id];
  const Scalar scalar = op.operands.empty() ? op.type.scalar : out.kernel()[op.operands[0]].type.scalar;
  const std::string_view type = ptx_type(scalar);
  // An explicit rounding keeps the assembler from fusing a multiplication into an addition.
  const std::string_view rounding = is_float(scalar) ? "rn" : "";
  const auto binary = [&](std::initializer_list<std::string_view> mnemonic) {
    const ptx::Operand x = out.in_register(op.operands[0]);
    out.emit(mnemonic, {out.define(id), x, out[op.operands[1]]});
  };
  const std::string_view keeps_nan = scalar == Scalar::f32 ? "NaN" : "";
  const auto on_floats = [&](std::string_view mnemonic) {
    std::vector operands{out.define(id)};
    for (const Id operand : op.operands) operands.push_back(out[operand]);
    out.emit({mnemonic, type}, operands);
  };
  switch (op.kind) {
    case OpKind::constant: out.bind(id, immediate(scalar, op.attribute(0))); break;
    case OpKind::add: binary({"add", rounding, type}); break;
    case OpKind::sub: binary({"sub", rounding, type}); break;
    case OpKind::mul: binary({"mul", is_float(scalar) ? rounding : "lo", type}); break;
    case OpKind::mul_high: binary({"mul.hi", type}); break;
    case OpKind::div: binary({"div", rounding, type}); break;
    case OpKind::rem: binary({"rem", type}); break;
    case OpKind::min: binary({"min", keeps_nan, type}); break;
    case OpKind::max: binary({"max", keeps_nan, type}); break;
    case OpKind::negate: on_floats("neg"); break;
    case OpKind::abs: on_floats("abs"); break;
    case OpKind::fma: on_floats("fma.rn"); break;
    case OpKind::approximate_exp2: on_floats("ex2.approx.ftz"); break;
    case OpKind::approximate_reciprocal: on_floats("rcp.approx.ftz"); break;
    case OpKind::approximate_div: on_floats("div.full"); break;
    case OpKind::bit_and: binary({"and", ptx_bits(scalar)}); break;
    case OpKind::bit_or: binary({"or", ptx_bits(scalar)}); break;
    case OpKind::bit_xor: binary({"xor", ptx_bits(scalar)}); break;
    case OpKind::shift_left: binary({"shl", ptx_bits(scalar)}); break;
    case OpKind::shift_right: binary({"shr", type}); break;
    case OpKind::equal: binary({"setp.eq", type}); break;
    case OpKind::not_equal: binary({is_float(scalar) ? "setp.neu" : "setp.ne", type}); break;
    case OpKind::less: binary({"setp.lt", type}); break;
    case OpKind::less_equal: binary({"setp.le", type}); break;
    case OpKind::select: {
      const ptx::Operand condition = out.in_register(op.operands[2]);
      const auto choice = [&](Id value) {
        return op.type.is_pointer() ? out.in_register(value) : out[value];
      };
      out.emit({"selp", ptx_bits(storage_of(op.type))},
               {out.define(id), choice(op.operands[0]), choice(op.operands[1]), condition});
      break;
    }
    case OpKind::convert: lower_conversion(out, id, op.operands[0]); break;
    case OpKind::bitcast: out.bind(id, out.in_register(op.operands[0])); break;
    case OpKind::pack: {
      const ptx::Operand low = out.in_register(op.operands[0]);
      const ptx::Operand high = out.in_register(op.operands[1]);
      const std::string pair = std::string(info(op.attribute<Element>(0)).ptx_name) + "x2";
      out.emit({"cvt.rn", pair, "f32"}, {out.define(id), high, low});
      break;
    }
    case OpKind::unpack: {
      const std::array halves{out.new_register(Scalar::u16), out.new_register(Scalar::u16)};
      out.emit({"mov.b32"}, {out.module().vector(halves), out.in_register(op.operands[0])});
      out.emit({"cvt.f32", info(op.attribute<Element>(0)).ptx_name},
               {out.define(id), halves.at(op.attribute(1))});
      break;
    }
    case OpKind::make_array: {
      std::vector<ptx::Operand> scalars;
      scalars.reserve(op.operands.size());
      for (const Id operand : op.operands) scalars.push_back(out[operand]);
      out.bind(id, scalars);
      break;
    }
    case OpKind::extract: out.bind(id, out.operands(op.operands[0])[op.attribute(0)]); break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::ir
