#include "check/flow/evaluation.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace warploom::analysis {
namespace {

using ptx::Special;

constexpr int64_t largest_block = 1024;

bool is_opaque(Operation operation) {
  using enum Operation;
  static constexpr OperationSet evaluated = {mov, add,  sub,     mul_lo, mul_wide, mad_lo,   mad_wide,
                                             shl, shr,  and_,    or_,    xor_,     not_,     neg,
                                             div, rem,  bfe,     min,    max,      selp,     setp,
                                             cvt, cvta, cvta_to, mapa,   shfl,     mov_pack, mov_unpack};
  return !evaluated.has(operation);
}

Number power_of_two(int64_t exponent) {
  return Number::exactly(static_cast<int64_t>(uint64_t{1} << exponent));
}

/// A constant that can be a shift or a bit's index.
std::optional<int> bit_index(const Number& number) {
  const std::optional<int64_t> value = number.constant();
  return value && *value >= 0 && *value < 63 ? std::optional<int>(*value) : std::nullopt;
}

}  // namespace

std::vector<std::optional<bool>> find_constant_scale_d(Body& body) {
  std::vector<std::optional<bool>> constants(body.code.size());
  std::vector<OperandAt> scales;
  for (const Pc pc : body.find({Operation::wgmma_mma_async}))
    scales.push_back({pc, body.code.form(pc).find("scale_d")});
  if (scales.empty()) return constants;
  const Evaluation evaluate(body, scales);
  for (const auto [pc, place] : scales) {
    if (const std::optional<int64_t> value = evaluate(pc, place).constant()) constants[pc] = *value != 0;
  }
  return constants;
}

std::optional<int64_t> most_threads(const ptx::Function& function) {
  const ptx::TuningDirective* bound = function.signature.find(ptx::Tuning::reqntid);
  if (bound == nullptr) bound = function.signature.find(ptx::Tuning::maxntid);
  if (bound == nullptr) return std::nullopt;
  int64_t threads = 1;
  for (const uint32_t extent : bound->values)
    threads = std::clamp<int64_t>(threads * extent, 1, largest_block);
  return threads;
}

Evaluation::Evaluation(Body& body, std::span<const OperandAt> wanted, Assumptions assumptions)
    : body_(body), assumptions_(assumptions), slots_(body.values.size(), none) {
  if (assumptions.typical) lay_out_shared_variables();
  std::vector<ValueId> roots;
  roots.reserve(wanted.size());
  for (const OperandAt operand : wanted) roots.push_back(body.value_of(operand.pc, operand.place));
  const std::vector<ValueId> needed = body.slice(std::move(roots), is_opaque);
  numbers_.reserve(needed.size());
  if (!assumptions.typical) {
    body.sweep(needed, [&](ValueId id) { return update(id); });
    return;
  }
  for (const ValueId id : needed) update(id);
}

/// The static variables in any order, then dynamic shared memory, which all unsized arrays name.
void Evaluation::lay_out_shared_variables() {
  const ptx::ResolvedFunction& resolved = body_.code.resolved;
  for (const ptx::Reference& reference : resolved.all_references) {
    const ptx::Variable* const variable =
        reference.symbol.is_register() ? nullptr : resolved.variable(reference.symbol);
    if (variable != nullptr && variable->space == ptx::Space::shared) addresses_.emplace_back(variable, 0);
  }
  std::sort(addresses_.begin(), addresses_.end());
  addresses_.erase(std::unique(addresses_.begin(), addresses_.end()), addresses_.end());
  constexpr int64_t alignment = 1024;
  int64_t next = alignment;
  for (auto& [variable, address] : addresses_) {
    address = next;
    next += round_up(static_cast<int64_t>(std::min<uint64_t>(variable->bytes(), INT32_MAX)), alignment);
  }
  for (auto& [variable, address] : addresses_) {
    if (variable->bytes() == 0) address = next;
  }
}

bool Evaluation::update(ValueId id) {
  const Value& value = body_.values[id];
  std::optional<Number> next = value.passes_on() ? passed_on(id) : computed(id);
  if (!next) return false;
  if (assumptions_.typical && !next->constant()) next = unknown();
  if (slots_[id] == none) {
    slots_[id] = static_cast<uint32_t>(numbers_.size());
    numbers_.push_back(*next);
    return true;
  }
  Number& known = numbers_[slots_[id]];
  if (value.kind == Value::Kind::merge) {
    // A bound that moves between trips is given up at once, which ends the iteration.
    next = either(known, *next);
    if (next->low < known.low) next->low = INT64_MIN;
    if (next->high > known.high) next->high = INT64_MAX;
  }
  return std::exchange(known, *next) != *next;
}

std::optional<Number> Evaluation::passed_on(ValueId id) const {
  std::optional<Number> result;
  for (const ValueId input : body_.values.inputs(id)) {
    if (slots_[input] == none) continue;
    if (assumptions_.typical && body_.values[input].kind != Value::Kind::unwritten) return of_value(input);
    result = result ? either(*result, of_value(input)) : of_value(input);
  }
  return result;
}

Number Evaluation::of_value(ValueId id) const {
  return slots_[id] == none ? unknown() : numbers_[slots_[id]];
}

Number Evaluation::of_variable(const ptx::Variable& variable) const {
  if (variable.space != ptx::Space::shared) return unknown();
  if (!assumptions_.typical) return {&variable, 0, 0, 64, 0};
  return Number::exactly(
      std::lower_bound(addresses_.begin(), addresses_.end(), std::pair(&variable, int64_t{0}))->second);
}

Number Evaluation::of_special(ptx::Symbol special) const {
  const std::optional<int> thread = assumptions_.typical ? 0 : assumptions_.thread;
  const int64_t threads = most_threads(body_.function()).value_or(largest_block);
  const ptx::TuningDirective* const required = body_.function().signature.find(ptx::Tuning::reqntid);
  switch (special.special()) {
    case Special::tid:
      return thread ? Number::exactly(special.component == 0 ? *thread : 0) : Number::between(0, threads - 1);
    case Special::laneid:
      return thread ? Number::exactly(*thread % warp_size) : Number::between(0, warp_size - 1);
    case Special::ntid:
      if (required == nullptr) return Number::between(1, threads);
      return Number::exactly(special.component < required->values.size() ? required->values[special.component]
                                                                         : 1);
    case Special::ctaid: return Number::between(0, INT32_MAX);
    default: return unknown();
  }
}

Number Evaluation::operator()(Pc pc, int place) const {
  using Kind = ptx::Operand::Kind;
  const ptx::Operand& operand = body_.code.instruction(pc).operands[place];
  if (operand.kind == Kind::integer || (operand.kind == Kind::address && !operand.name))
    return Number::exactly(operand.value);
  if (operand.kind != Kind::name && operand.kind != Kind::address) return unknown();
  Number named = unknown();
  if (const ValueId value = body_.value_of(pc, place); value != none) {
    named = of_value(value);
  } else if (const ptx::Symbol symbol = body_.code.symbol(pc, place);
             symbol.kind == ptx::Symbol::Kind::special) {
    named = of_special(symbol);
  } else if (const ptx::Variable* const variable = body_.code.resolved.variable(symbol)) {
    named = of_variable(*variable);
  }
  if (operand.negated) return named ^ Number::exactly(1);
  return operand.value == 0 ? named : named + Number::exactly(operand.value);
}

Number Evaluation::computed(ValueId id) const {
  const Value& value = body_.values[id];
  const Code& code = body_.code;
  if (value.kind != Value::Kind::result || is_opaque(code.operation(value.at))) return unknown();
  const ptx::Form& form = code.form(value.at);
  // Of `d|p`, and of the parts of an unpacked register, only the first is followed.
  const ptx::Operand& destination = code.instruction(value.at).operands[0];
  const bool is_first =
      code.writes[value.at][0].value == id &&
      (!destination.has_elements() || destination.elements()[0].kind == ptx::Operand::Kind::name);
  if (!is_first || !is_integer(form.type()) || form.vector != 1 || form.modifiers[0] == ptx::Modifier::sat)
    return unknown();
  return arithmetic(value.at).narrowed(std::min(ptx::bits_of(code.resolved.registers[value.reg].type), 64));
}

Number Evaluation::conversion(Pc pc) const {
  const ptx::Form& form = body_.code.form(pc);
  const Number source = (*this)(pc, 1);
  if (form.operation == Operation::cvt) {
    Number result = source;
    for (const ptx::Type type : {form.types[1], form.types[0]}) {
      if (!is_integer(type)) return unknown();
      result = result.narrowed(ptx::bits_of(type));
      if (!is_signed(type)) result = result.as_unsigned(ptx::bits_of(type));
    }
    return result;
  }
  const bool is_shared =
      form.space() == ptx::AddressSpace::shared_cta || form.space() == ptx::AddressSpace::shared_cluster;
  if (!is_shared) return unknown();
  if (!assumptions_.typical) return source.base != nullptr ? source : unknown();
  return form.operation == Operation::cvta ? source | Number::exactly(shared_window) : source.narrowed(32);
}

Number Evaluation::arithmetic(Pc pc) const {
  const ptx::Form& form = body_.code.form(pc);
  const int bits = ptx::bits_of(form.type());
  const auto operand = [&](int place) { return (*this)(pc, place).narrowed(bits); };
  const auto by_sign = [&](int place) {
    return is_signed(form.type()) ? operand(place) : operand(place).as_unsigned(bits);
  };
  using enum Operation;
  switch (form.operation) {
    case mov:
    case mov_unpack: return operand(1);
    case add: return operand(1) + operand(2);
    case sub: return operand(1) - operand(2);
    case neg: return Number::exactly(0) - operand(1);
    case mul_lo: return operand(1) * operand(2);
    case mul_wide: return by_sign(1) * by_sign(2);
    case mad_lo: return operand(1) * operand(2) + operand(3);
    case mad_wide: return by_sign(1) * by_sign(2) + (*this)(pc, 3);
    case and_: return operand(1) & operand(2);
    case or_: return operand(1) | operand(2);
    case xor_: return operand(1) ^ operand(2);
    case not_: return operand(1) ^ Number::exactly(-1);
    case cvt:
    case cvta:
    case cvta_to: return conversion(pc);
    case mapa: return operand(1).absolute();
    case shfl: return assumptions_.typical ? operand(1) : unknown();
    case mov_pack: {
      const std::span<const Touch> parts = body_.code.reads_of(pc, 1);
      return assumptions_.typical && !parts.empty() ? of_value(parts[0].value) : unknown();
    }
    case selp: {
      const std::optional<int64_t> choice = (*this)(pc, 3).constant();
      return choice ? operand(*choice != 0 ? 1 : 2) : either(operand(1), operand(2));
    }
    default: break;
  }

  const Number a = by_sign(1).absolute();
  const Number b = form.operation == shl || form.operation == shr || form.operation == bfe
                       ? (*this)(pc, 2)
                       : by_sign(2).absolute();
  const bool is_natural = a.low >= 0 && b.low >= 0;
  const bool keeps_sign = a.low >= 0 || is_signed(form.type());
  switch (form.operation) {
    case shl: return bit_index(b) ? a * power_of_two(b.low) : unknown();
    case shr: return bit_index(b) && keeps_sign ? shifted_right(a, *bit_index(b)) : unknown();
    case bfe: {
      const std::optional<int> length = bit_index((*this)(pc, 3));
      if (!bit_index(b) || !length || is_signed(form.type()) || b.low + *length > bits) return unknown();
      return shifted_right(a, *bit_index(b)) & (power_of_two(*length) - Number::exactly(1));
    }
    case div: return is_natural && b.low > 0 ? Number::between(a.low / b.high, a.high / b.low) : unknown();
    case rem:
      if (!is_natural || b.low == 0) return unknown();
      return a.constant() && b.constant() ? Number::exactly(a.low % b.low) : Number::between(0, b.high - 1);
    case min:
      return is_natural ? Number::between(std::min(a.low, b.low), std::min(a.high, b.high)) : unknown();
    case max:
      return is_natural ? Number::between(std::max(a.low, b.low), std::max(a.high, b.high)) : unknown();
    default: break;
  }
  const bool decidable = a.constant() && b.constant() && form.roles.size() == 3;
  const auto truth =
      decidable ? compare(form.get(ptx::ModifierGroup::comparison), form.type(), a.low, b.low) : std::nullopt;
  return truth ? Number::exactly(*truth ? 1 : 0) : unknown();
}

}  // namespace warploom::analysis
