#include <cmath>

#include "emulator/floats.hpp"
#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"
#include "emulator/translate/patterns.hpp"

// Floating-point arithmetic. Floats of 16 bits are computed as f32, which has enough bits to round twice
// without harm. An approximate instruction gives the nearest f32, which is within the manual's bound of the
// hardware's.

namespace warploom::emulator {
namespace {

using ptx::Modifier;
using ptx::Operation;
using ptx::Type;

constexpr auto sum = [](auto a, auto b) { return settled(a + b, b, a); };
constexpr auto difference = [](auto a, auto b) { return settled(a - b, b, a); };
constexpr auto multiplied = [](auto a, auto b) { return settled(a * b, b, a); };
constexpr auto fused = [](auto a, auto b, auto c) { return settled(std::fma(a, b, c), b, c, a); };
constexpr auto quotient = [](auto a, auto b) { return settled(a / b, a, b); };
constexpr auto root = [](auto a) { return settled(std::sqrt(a), a); };
constexpr auto negated = [](auto a) { return settled(-a, a); };
constexpr auto magnitude = [](auto a) { return settled(std::fabs(a), a); };
constexpr auto with_sign_of = [](auto a, auto b) { return std::copysign(b, a); };
constexpr auto rectified = [](float a) { return a <= 0 ? 0.0F : a; };

/// For floats of 16 bits, whose product is exact: the sum, rounded to odd so that it can be rounded again.
float fused_for_halves(float a, float b, float c) {
  const double exact = double{a} * b;
  const double total = exact + c;
  const double from_c = total - exact;
  const double error = (exact - (total - from_c)) + (c - from_c);
  const uint64_t inexact = std::fabs(error) > 0 ? 1 : 0;
  const uint64_t overshot = (bits_of(error) ^ bits_of(total)) >> 63 & inexact;
  return rounded_to_odd(as_double((bits_of(total) - overshot) | inexact));
}

template <bool Largest>
constexpr auto chosen = [](auto a, auto b, u32 keeps_nan) {
  return settled(keeps_nan != 0 && std::isunordered(a, b) ? a + b : extreme<Largest>(a, b), b, a);
};
constexpr auto with_both_signs = [](float result, float a, float b) {
  return canonical(as_float(bits_of(result) | ((bits_of(a) ^ bits_of(b)) & 0x80000000)));
};

/// `.ftz` flushes a product that is subnormal before it is rounded, even if it then rounds up to a normal
/// value.
constexpr auto flushed_early = [](float result, float a, float b, float c, float least) {
  return std::fabs(double{a} * b + c) < least ? std::copysign(0.0F, result) : result;
};

/// The reciprocal of so large a divisor is flushed.
constexpr auto quick_quotient = [](float a, float b) {
  return canonical(std::fabs(b) > 0x1p126F ? a * (1 / b * 0) : a / b);
};
constexpr auto inverse_root = []<typename Real>(Real a) {
  return settled(static_cast<Real>(1 / std::sqrt(double{a})), a);
};
constexpr auto sine = [](float a) { return canonical(static_cast<float>(std::sin(double{a}))); };
constexpr auto cosine = [](float a) { return canonical(static_cast<float>(std::cos(double{a}))); };
constexpr auto logarithm = [](float a) { return canonical(static_cast<float>(std::log2(double{a}))); };
constexpr auto tangent = [](float a) { return canonical(static_cast<float>(std::tanh(double{a}))); };

/// 2^a, by a series that vectorises: softmax runs on this.
float exponential(float a) {
  constexpr double rounder = 0x1.8p52;
  const double bounded = a < -160 ? -160 : a > 160 ? 160 : a;
  const double whole = bounded + rounder;
  const double rest = (bounded - (whole - rounder)) * 0.6931471805599453;
  double series = 1;
#pragma GCC unroll 10
  for (int term = 10; term > 0; --term) series = 1 + series * rest * (1.0 / term);
  return canonical(static_cast<float>(series * as_double((bits_of(whole) + 1023) << 52)));
}

/// The approximate f64 instructions with `.ftz` read and write the upper 32 bits only.
double upper_half(double a) {
  const double upper = as_double(bits_of(a) & 0xffff'ffff'0000'0000);
  if (std::isnan(upper)) return as_double(0x7fff'ffff'0000'0000);
  return std::fpclassify(upper) == FP_SUBNORMAL ? std::copysign(0.0, upper) : upper;
}

constexpr auto has_class = [](auto a, u32 classes) { return (classes >> std::fpclassify(a) & 1) != 0; };

u32 classes_of(Modifier test) {
  constexpr u32 finite = 1 << FP_ZERO | 1 << FP_SUBNORMAL | 1 << FP_NORMAL;
  switch (test) {
    case Modifier::finite: return finite;
    case Modifier::infinite: return 1 << FP_INFINITE;
    case Modifier::number: return finite | 1 << FP_INFINITE;
    case Modifier::notanumber: return 1 << FP_NAN;
    case Modifier::normal: return 1 << FP_NORMAL | 1 << FP_ZERO;
    default: return 1 << FP_SUBNORMAL;
  }
}

template <auto Function>
Lanewise unary(Type type) {
  return by_real(type, []<typename Real>(Real) { return common<Function, Real>(); });
}

template <auto Function>
Lanewise binary(Type type) {
  return by_real(type, []<typename Real>(Real) { return common<Function, Real, Real>(); });
}

Slot choose_extreme(Translator& t, Type type, const Slots& in) {
  const Lanewise choose = by_real(type, [&]<typename Real>(Real) {
    return t.operation() == Operation::max ? common<chosen<true>, Real, Real, u32>()
                                           : common<chosen<false>, Real, Real, u32>();
  });
  const auto compared = [&](Slot slot) {
    return t.has(Modifier::abs) ? t.compute(unary<magnitude>(type), {slot}) : slot;
  };
  Slot best = compared(in[0]);
  for (size_t index = 1; index < in.size(); ++index) {
    best = t.compute(choose, {best, compared(in[index]), t.word(t.has(Modifier::propagate_nan) ? 1 : 0)});
  }
  return t.has(Modifier::xorsign)
             ? t.compute(rare<with_both_signs, float, float, float>(), {best, in[0], in[1]})
             : best;
}

Lanewise handler_of(const Translator& t, Operation operation, Type type) {
  switch (operation) {
    case Operation::add: return binary<sum>(type);
    case Operation::sub: return binary<difference>(type);
    case Operation::mul: return binary<multiplied>(type);
    case Operation::fma:
      if (t.has(Modifier::oob) || (type == Type::bf16 && is_directed(t))) throw NotEmulated();
      if (ptx::bits_of(type) == 16) return common<fused_for_halves, float, float, float>();
      return by_real(type, []<typename Real>(Real) { return common<fused, Real, Real, Real>(); });
    case Operation::div:
      return t.has(Modifier::approx) ? rare<quick_quotient, float, float>() : binary<quotient>(type);
    case Operation::div_full:
    case Operation::rcp: return binary<quotient>(type);
    case Operation::sqrt: return unary<root>(type);
    case Operation::rsqrt: return unary<inverse_root>(type);
    case Operation::abs: return unary<magnitude>(type);
    case Operation::neg: return unary<negated>(type);
    case Operation::copysign:
      return by_real(type, []<typename Real>(Real) { return rare<with_sign_of, Real, Real>(); });
    case Operation::sin: return rare<sine, float>();
    case Operation::cos: return rare<cosine, float>();
    case Operation::lg2: return rare<logarithm, float>();
    case Operation::ex2: return common<exponential, float>();
    case Operation::tanh: return rare<tangent, float>();
    default: throw NotEmulated();
  }
}

Slot calculate(Translator& t, Operation operation, Type type, Slots in) {
  if (operation == Operation::min || operation == Operation::max) return choose_extreme(t, type, in);
  const bool ftz = t.has(Modifier::ftz);
  const bool coarse = type == Type::f64 && ftz && t.has(Modifier::approx);
  if (type == Type::f64 && ftz && !coarse) throw NotEmulated();
  if (coarse) in[0] = t.compute(rare<upper_half, double>(), in);
  if (operation == Operation::rcp)
    in.insert(in.begin(), type == Type::f64 ? t.wide(bits_of(1.0)) : t.word(bits_of(1.0F)));
  const Slot result = t.compute(handler_of(t, operation, type), in);
  apply_rounding(t);
  if (coarse) return t.compute(rare<upper_half, double>(), {result});
  if (!ftz || (operation != Operation::mul && operation != Operation::fma)) return result;
  in.resize(3, t.word(0));
  return t.compute(common<flushed_early, float, float, float, float, float>(),
                   {result, in[0], in[1], in[2], t.word(bits_of(type == Type::f16 ? 0x1p-14F : 0x1p-126F))});
}

/// Keeps the factors for the additions that take the product unrounded.
void keep_factors(Translator& t, const Slots& operands) {
  const std::vector<OperandUse> uses = contractions_of(t.function, t.layout(), t.index());
  if (uses.empty()) return;
  std::array<Slot, 2> factors{};
  for (const int index : {0, 1}) {
    factors[index] = t.builder.new_slot(t.width(operands[index]));
    t.emit(mover(t.width(operands[index])).run, {factors[index]}, {operands[index]});
  }
  for (const OperandUse use : uses) t.layout().contractions[{use.instruction, use.place}] = factors;
}

/// Makes the operands of an addition those of an fma, if one is such a product. Returns which it was, or -1.
int contract(Translator& t, Slots& operands) {
  for (const int index : {0, 1}) {
    const auto found = t.layout().contractions.find({t.index(), index + 1});
    if (found == t.layout().contractions.end()) continue;
    operands = {found->second[0], found->second[1], operands[1 - index]};
    return index;
  }
  return -1;
}

/// From the f32 or f64 that was computed to the element of the result.
Slot finished(Translator& t, Type type, Slot value) {
  if (t.has(Modifier::sat)) value = t.compute(rare<saturated<float>, float>(), {value});
  if (t.has(Modifier::relu)) value = t.compute(rare<rectified, float>(), {value});
  const bool ftz = t.has(Modifier::ftz);
  if (type == Type::f16)
    return ftz ? flush_half(t, narrow_to_half(t, value, type)) : narrow_to_half(t, value, type);
  if (ftz && type != Type::f64) value = flush(t, value);
  return type == Type::bf16 ? narrow_to_half(t, value, type) : value;
}

}  // namespace

bool translate_floating(Translator& t) {
  if (t.operation() > Operation::tanh || is_integer(t.type())) return false;
  Slots operands = t.sources();
  const Type type = element_type(t.type());
  if (t.operation() == Operation::testp) {
    t.assign(t.compute(by_real(type, []<typename Real>(Real) { return rare<has_class, Real, u32>(); }),
                       {operands[0], t.word(classes_of(t.get(ptx::ModifierGroup::mode)))}));
    return true;
  }
  if (t.operation() == Operation::mul) keep_factors(t, operands);
  const int product = contract(t, operands);
  Slots elements;
  for (int element = 0; element < element_count(t.type()); ++element) {
    Slots in;
    for (const Slot operand : operands) {
      in.push_back(
          real_element(t, operand, product >= 0 ? t.type() : t.form.roles[in.size() + 1].type, element));
    }
    if (product >= 0 && t.operation() == Operation::sub) {
      Slot& subtracted = in[product == 0 ? 2 : 0];
      subtracted = t.compute(unary<negated>(type), {subtracted});
    }
    elements.push_back(
        finished(t, type, calculate(t, product >= 0 ? Operation::fma : t.operation(), type, in)));
  }
  t.assign(joined_parts(t, elements, ptx::bits_of(type)));
  return true;
}

}  // namespace warploom::emulator
