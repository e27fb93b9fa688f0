#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"

// Moves, packing, selection, and arithmetic on addresses.

namespace warploom::emulator {
namespace {

using ptx::AddressSpace;
using ptx::Operation;
using ptx::Type;

constexpr u32 rank_bits = ~0U << rank_shift;

constexpr auto with_rank = [](u64 address, u32 rank) {
  return (address & ~u64{rank_bits}) | (rank << rank_shift);
};
constexpr auto rank_of = [](u32 address) { return address >> rank_shift; };
constexpr auto masked_equal = [](u64 address, u64 mask, u64 wanted) { return (address & mask) == wanted; };
constexpr auto is_global = [](u64 address) {
  return address >> window_shift >= static_cast<u64>(Window::parameters);
};
constexpr auto not_negative = [](auto x) { return x >= 0; };

/// All sources are read before any result is written, since they may be the same registers.
void assign_all(Translator& t, Slots values) {
  const Slots results = t.results();
  for (size_t index = 1; index < values.size(); ++index) {
    const auto earlier = results.begin() + static_cast<ptrdiff_t>(index);
    if (std::find(results.begin(), earlier, values[index]) != earlier) {
      values[index] = t.compute(mover(t.width(values[index])), {values[index]});
    }
  }
  for (size_t index = 0; index < values.size(); ++index) t.assign(values[index], index);
}

void translate_pack(Translator& t) {
  const Slots parts = t.sources();
  const int bits = ptx::bits_of(t.type()) / static_cast<int>(parts.size());
  if (t.type() != Type::b128) return t.assign(joined_parts(t, parts, bits));
  const auto middle = parts.begin() + static_cast<ptrdiff_t>(parts.size() / 2);
  assign_all(t,
             {joined_parts(t, {parts.begin(), middle}, bits), joined_parts(t, {middle, parts.end()}, bits)});
}

void translate_unpack(Translator& t) {
  const Slots wholes = t.sources();
  const int count = static_cast<int>(t.results().size());
  const int each = count / static_cast<int>(wholes.size());
  Slots parts;
  for (int index = 0; index < count; ++index) {
    parts.push_back(part_of(t, wholes[index / each], ptx::bits_of(t.type()) / count, index % each));
  }
  assign_all(t, parts);
}

void translate_cvta(Translator& t) {
  const ptx::Space space = space_of(t.form.space());
  const Slot address = t.resized(t.source("a"), Width::wide);
  const uint64_t base = base_of(space);
  if (t.operation() == Operation::cvta && t.form.space() == AddressSpace::shared_cta) {
    return t.assign(
        t.compute(shared_addresser(), {t.resized(address, Width::word), t.word(0), t.builder.rank_bits()}));
  }
  t.assign(base == 0 ? address
                     : t.compute(adder(Width::wide),
                                 {address, t.wide(t.operation() == Operation::cvta ? base : -base)}));
}

void translate_isspacep(Translator& t) {
  const Slot address = t.source("a");
  const AddressSpace space = t.form.space();
  if (space == AddressSpace::global) return t.assign(t.compute(rare<is_global, u64>(), {address}));
  const bool own = space == AddressSpace::shared_cta;
  const Slot base = own ? t.compute(shared_addresser(), {t.word(0), t.word(0), t.builder.rank_bits()})
                        : t.wide(base_of(space_of(space)));
  t.assign(t.compute(rare<masked_equal, u64, u64, u64>(),
                     {address, t.wide(~u64{0} << (own ? rank_shift : 32)), base}));
}

void translate_slct(Translator& t) {
  const Slots in = t.sources();
  const Slot condition = t.type(1) == Type::s32
                             ? t.compute(rare<not_negative, s32>(), {in[2]})
                             : t.compute(rare<not_negative, float>(), {real_element(t, in[2], Type::f32, 0)});
  t.assign(select(t, condition, in[0], in[1]));
}

}  // namespace

bool translate_move(Translator& t) {
  switch (t.operation()) {
    case Operation::mov: assign_all(t, t.sources()); break;
    case Operation::mov_pack: translate_pack(t); break;
    case Operation::mov_unpack: translate_unpack(t); break;
    case Operation::selp: {
      const Slots in = t.sources();
      t.assign(select(t, in[2], in[0], in[1]));
      break;
    }
    case Operation::slct: translate_slct(t); break;
    case Operation::cvta:
    case Operation::cvta_to: translate_cvta(t); break;
    case Operation::isspacep: translate_isspacep(t); break;
    case Operation::mapa:
      t.assign(
          t.compute(rare<with_rank, u64, u32>(), {t.resized(t.source("a"), Width::wide), t.source("b")}));
      break;
    case Operation::getctarank:
      t.assign(t.compute(rare<rank_of, u32>(), {t.resized(t.source("a"), Width::word)}));
      break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator
