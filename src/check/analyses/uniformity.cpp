#include "check/analyses/uniformity.hpp"

#include <algorithm>
#include <bit>

#include "check/flow/number.hpp"

namespace warploom::analysis {
namespace {

using enum Operation;

constexpr int all_bits = 64;

Variation joined(Variation a, Variation b) {
  return {std::max(a.lane_bits, b.lane_bits), a.between_warps || b.between_warps, a.on_input || b.on_input};
}

Variation of_special(ptx::Symbol symbol) {
  switch (symbol.special()) {
    case ptx::Special::tid: return {static_cast<uint8_t>(symbol.component == 0 ? 5 : 0), true};
    case ptx::Special::laneid: return {5, false};
    case ptx::Special::warpid: return {0, true};
    case ptx::Special::lanemask_eq:
    case ptx::Special::lanemask_le:
    case ptx::Special::lanemask_lt:
    case ptx::Special::lanemask_ge:
    case ptx::Special::lanemask_gt: return {32, false};
    default: return {.on_input = true};
  }
}

/// Whether the result says nothing about how the operands vary.
bool is_opaque(Operation operation) {
  return operation > mapa && operation != ld && operation != shfl && operation != vote;
}

class Uniformity {
 public:
  explicit Uniformity(Body& body) : variations(body.values.size()), body_(body), code_(body.code) {}

  std::vector<Variation> variations;

  bool update(ValueId id) {
    const Value& value = body_.values[id];
    Variation next = variations[id];
    if (value.kind == Value::Kind::result) next = joined(next, of_result(value.at));
    for (const ValueId input : body_.values.inputs(id)) next = joined(next, variations[input]);
    if (value.kind == Value::Kind::choice && code_.is_move(value.at))
      next = joined(next, of_operand(value.at, Touch::guard));
    const bool grew = next.lane_bits > variations[id].lane_bits && variations[id].lane_bits != 0;
    if (grew && value.kind == Value::Kind::merge) next.lane_bits = all_bits;
    return std::exchange(variations[id], next) != next;
  }

 private:
  Variation of_operand(Pc pc, int place) const {
    Variation result;
    for (const Touch& read : code_.reads_of(pc, place)) result = joined(result, variations[read.value]);
    const ptx::Symbol symbol = code_.symbol(pc, place);
    return symbol.kind == ptx::Symbol::Kind::special ? of_special(symbol) : result;
  }

  std::optional<int64_t> constant(Pc pc, int place) const {
    if (const Pc producer = body_.producer(body_.value_of(pc, place));
        producer != none && code_.operation(producer) == mov) {
      pc = producer;
      place = 1;
    }
    const std::span<const ptx::Operand> operands = code_.instruction(pc).operands;
    if (static_cast<size_t>(place) >= operands.size() || operands[place].kind != ptx::Operand::Kind::integer)
      return std::nullopt;
    return operands[place].value;
  }

  bool reads_butterfly(Pc pc) const {
    return std::any_of(code_.reads[pc].begin(), code_.reads[pc].end(), [&](const Touch& read) {
      const Pc producer = body_.producer(read.value);
      return producer != none && code_.operation(producer) == shfl &&
             code_.form(producer).has(ptx::Modifier::bfly);
    });
  }

  /// `%tid.x > 1023` holds in no thread. It guards a strided loop of that many elements.
  bool compares_beyond_block(Pc pc) const {
    constexpr int64_t last_thread = 1023;
    const Pc source = body_.producer(body_.value_of(pc, 1));
    if (source == none || code_.operation(source) != mov || code_.form(pc).roles.size() != 3) return false;
    const ptx::Symbol symbol = code_.symbol(source, 1);
    return symbol.kind == ptx::Symbol::Kind::special && symbol.special() == ptx::Special::tid &&
           constant(pc, 2).value_or(0) > last_thread - (code_.form(pc).has(ptx::Modifier::gt) ? 1 : 0);
  }

  /// nvcc counts a strided loop's trips from `max(first, end - stride) + stride - 1 - first`. Whether threads
  /// differ in that count depends on the size of the block.
  bool counts_trips(Pc pc) const {
    const Pc sum = body_.producer(body_.value_of(pc, 1));
    if (sum == none || code_.operation(sum) != add || !constant(sum, 2)) return false;
    const Pc larger = body_.producer(body_.value_of(sum, 1));
    return larger != none && code_.operation(larger) == max && constant(larger, 2) &&
           body_.value_of(larger, 1) == body_.value_of(pc, 2);
  }

  Variation of_result(Pc pc) const {
    const ptx::Form& form = code_.form(pc);
    if (form.operation == elect) return {all_bits, false};
    if (form.operation == setp && compares_beyond_block(pc)) return {};
    if (form.operation == sub && counts_trips(pc)) return {.on_input = true};
    // Shared memory and butterflies are how threads come to agree on a value.
    const bool is_global_load = form.operation == ld && form.space() == ptx::AddressSpace::global;
    if (is_opaque(form.operation) || (form.operation == ld && !is_global_load) || reads_butterfly(pc))
      return {.on_input = true};
    Variation all;
    for (size_t place = 1; place < form.roles.size(); ++place)
      all = joined(all, of_operand(pc, static_cast<int>(place)));
    if (form.operation == shfl || form.operation == vote)
      return {0, all.between_warps && !all.on_input, all.on_input};
    all.on_input = all.on_input || form.operation == ld;
    if (all.between_lanes())
      all.lane_bits = static_cast<uint8_t>(std::clamp<int64_t>(lane_bits(pc, all.lane_bits), 0, all_bits));
    return all;
  }

  /// Of the result, given the most of any operand.
  int64_t lane_bits(Pc pc, int bits) const {
    const ptx::Form& form = code_.form(pc);
    if (!is_integer(form.type())) return all_bits;
    const std::optional<int64_t> right = constant(pc, 2);
    const int64_t shift = std::clamp<int64_t>(right.value_or(0), 0, all_bits);
    const auto is_multiple = [&](uint64_t value) { return std::countr_zero(value) >= bits; };
    switch (form.operation) {
      case mov:
      case cvt:
      case or_:
      case xor_: return bits;
      case and_:
        return right && bits < all_bits ? std::bit_width(*right & ((uint64_t{1} << bits) - 1)) : bits;
      // A uniform addend that is not a constant is taken to be a whole number of warps, as a block's first
      // thread is.
      case add:
      case sub:
        return (right ? is_multiple(*right)
                      : !of_operand(pc, 1).between_lanes() || !of_operand(pc, 2).between_lanes())
                   ? bits
                   : all_bits;
      case mad_lo:
        return of_operand(pc, 1).between_lanes() || of_operand(pc, 2).between_lanes() ? all_bits : bits;
      case shr:
      case bfe: return right && bits < all_bits ? bits - shift : bits;
      case shl: return right ? bits + shift : all_bits;
      case div: return right && is_multiple(*right) ? 0 : all_bits;
      // Compilers divide by a constant with these, and such a quotient may well be the same in a whole warp.
      case mul_hi: return 0;
      case mul_wide: return right && (*right < INT16_MIN || *right > INT16_MAX) ? 0 : all_bits;
      case setp: return right && !splits_lanes(pc, *right, bits) ? 0 : all_bits;
      default: return all_bits;
    }
  }

  /// `x < 128` is the same in a whole warp, and so is `x > 127`.
  bool splits_lanes(Pc pc, uint64_t bound, int bits) const {
    using ptx::Modifier;
    const ptx::Modifier comparison = code_.form(pc).get(ptx::ModifierGroup::comparison);
    if (comparison == Modifier::eq || comparison == Modifier::ne || code_.form(pc).roles.size() != 3)
      return true;
    const bool includes_bound = comparison == Modifier::le || comparison == Modifier::ls ||
                                comparison == Modifier::gt || comparison == Modifier::hi;
    // Compilers write the signed `x / 128 == 0` as `x + 127 < 255`.
    const Pc sum = body_.producer(body_.value_of(pc, 1));
    if (const int64_t addend = sum != none && code_.operation(sum) == add ? constant(sum, 2).value_or(0) : 0;
        addend > 0) {
      bound -= addend;
      bits = of_operand(sum, 1).lane_bits;
    }
    return std::countr_zero(bound + (includes_bound ? 1 : 0)) < bits;
  }

  Body& body_;
  const Code& code_;
};

}  // namespace

std::vector<Variation> find_variation(Body& body, std::vector<ValueId> wanted) {
  Uniformity uniformity(body);
  body.sweep(body.slice(std::move(wanted), is_opaque), [&](ValueId id) { return uniformity.update(id); });
  return std::move(uniformity.variations);
}

}  // namespace warploom::analysis
