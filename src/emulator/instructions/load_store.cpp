#include "emulator/instructions/basics.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/instructions/lanewise.hpp"
#include "emulator/instructions/overrun.hpp"
#include "emulator/ordering/flags.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/translate/patterns.hpp"

namespace warploom::emulator {
namespace {

using ptx::Operation;
using ptx::Type;

/// The address is the first source of both, and a store's values follow it.
struct Transfer {
  ptx::AddressSpace space;
  Semantics semantics;
  bool tracked = true;  ///< Whether a load is shown to the shadow.
  Slot memo = 0;        ///< Of a load that may be waiting.
};

template <typename Value>
Value load_from(const std::byte* place) {
  Value value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <typename Value>
void read_values(Warp& warp, const Op& op, const Reach& reach) {
  for (int element = 0; element < op.result_count; ++element) {
    const std::byte* base = reach.region->bytes.data() + element * sizeof(Value);
    auto* values = reinterpret_cast<Stored<Value>*>(warp.words(op.result(element)));
    const auto extended = [&](int lane) { return load_from<Value>(base + reach.offsets[lane]) + 0; };
    if (reach.contiguous() && op.result_count == 1 && sizeof(Value) == sizeof *values) {
      std::memcpy(values, base + reach.offsets[0], sizeof(Value) * warp_size);
    } else if (reach.lanes == all_lanes) {
#pragma GCC unroll 8
      for (int lane = 0; lane < warp_size; ++lane) values[lane] = extended(lane);
    } else {
      for (const int lane : EachLane(reach.lanes)) values[lane] = extended(lane);
    }
  }
}

void taint_results(Warp& warp, const Op& op, const Reach& reach, uint32_t element_bytes) {
  const LaneMask suspects = reach.undefined_lanes(element_bytes * op.result_count);
  if (suspects == 0 && !warp.tainted) return;
  for (int element = 0; element < op.result_count; ++element) {
    LaneMask undefined = 0;
    for (const int lane : EachLane(suspects)) {
      if ((reach[lane] + element * element_bytes).all_undefined(element_bytes)) undefined |= lane_bit[lane];
    }
    set_taint(warp, op.result(element), taint_from(warp, op, *reach.region, undefined), reach.lanes);
  }
}

template <typename Value>
void load(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [space, semantics, tracked, memo] = op.as<Transfer>();
  const uint32_t bytes = sizeof(Value) * op.result_count;
  if (warp.tainted) check_address(warp, op, op.source(0), lanes);
  for (LaneMask rest = lanes; rest != 0;) {
    const Accessor accessor(warp, op, space, semantics.flags());
    const Reach reach = accessor.reach(warp.wides(op.source(0)), rest, bytes);
    rest &= ~reach.lanes;
    const auto lock = semantics.strong ? lock_if_global(warp, reach) : std::unique_lock<std::mutex>();
    read_values<Value>(warp, op, reach);
    taint_results(warp, op, reach, sizeof(Value));
    if (tracked) accessor.track(reach, bytes);
    accessor.count_banks(reach, bytes);
    if (memo == 0) continue;
    observe(warp, reach, semantics);
    rest_if_repeated(warp, op, lanes, reach, memo);
  }
}

/// Returns the lanes that changed nothing.
template <typename Value>
LaneMask write_values(Warp& warp, const Op& op, const Reach& reach) {
  if (reach.contiguous() && op.source_count() == 2 && sizeof(Value) >= sizeof(uint32_t)) {
    std::byte* base = reach[0].data();
    const Lanes<Value> values = warp.read<Value>(op.source(1));
    const LaneMask unchanged =
        lanes_where([&](int lane) { return load_from<Value>(base + lane * sizeof(Value)) == values[lane]; });
    std::memcpy(base, &values, sizeof values);
    return unchanged;
  }
  LaneMask changed = 0;
  for (int element = 0; element + 1 < op.source_count(); ++element) {
    std::byte* base = reach.region->bytes.data() + element * sizeof(Value);
    const Input<Value> values(warp, op.source(element + 1));
    for (const int lane : EachLane(reach.lanes)) {
      const Value value = values[lane];
      changed |= load_from<Value>(base + reach.offsets[lane]) != value ? lane_bit[lane] : 0;
      std::memcpy(base + reach.offsets[lane], &value, sizeof value);
    }
  }
  return ~changed;
}

void taint_memory(Warp& warp, const Op& op, const Reach& reach, uint32_t element_bytes) {
  const int count = op.source_count() - 1;
  reach.define(element_bytes * count);
  for (int element = 0; element < count && warp.tainted; ++element) {
    const Taint taint = warp.taints[op.source(element + 1)];
    for (const int lane : EachLane(taint.lanes & reach.lanes)) {
      store_taint(warp, op, taint, lane, reach[lane] + element * element_bytes, element_bytes);
    }
  }
}

template <typename Value>
void store(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& [space, semantics, tracked, memo] = op.as<Transfer>();
  const uint32_t bytes = sizeof(Value) * (op.source_count() - 1);
  if (warp.tainted) check_address(warp, op, op.source(0), lanes);
  for (LaneMask rest = lanes; rest != 0;) {
    const Accessor accessor(warp, op, space, semantics.flags() | Stamp::writes);
    const Reach reach = accessor.reach(warp.wides(op.source(0)), rest, bytes);
    rest &= ~reach.lanes;
    const auto lock = semantics.strong ? lock_if_global(warp, reach) : std::unique_lock<std::mutex>();
    const Shadow::Hold hold = accessor.hold(reach, bytes);
    const LaneMask unchanged = write_values<Value>(warp, op, reach);
    taint_memory(warp, op, reach, sizeof(Value));
    accessor.track(reach, bytes, unchanged);
    accessor.count_banks(reach, bytes);
    if (!semantics.strong) continue;
    if (unchanged != all_lanes) warp.cluster.activity.progressed = true;
    release(warp, reach, semantics, false);
  }
}

/// The kernel's parameters are known, so a load of one by its name is a constant.
bool fold_parameter(Translator& t) {
  const std::optional<uint64_t> offset = t.parameter_offset("a");
  const std::vector<std::byte>& parameters = t.builder.setting.parameters.bytes;
  const uint64_t bytes = ptx::bits_of(t.type()) / 8;
  const uint64_t total = bytes * t.form.vector;
  if (!offset || bytes > 8 || *offset % total != 0 || *offset > parameters.size() ||
      total > parameters.size() - *offset) {
    return false;
  }
  for (int element = 0; element < t.form.vector; ++element) {
    uint64_t bits = 0;
    std::memcpy(&bits, &parameters[*offset + element * bytes], bytes);
    const uint64_t sign = is_signed(t.type()) ? uint64_t{1} << (8 * bytes - 1) : 0;
    t.assign(t.builder.constant((bits ^ sign) - sign, width_of(t.type())), element);
  }
  return true;
}

void translate_load(Translator& t) {
  if (fold_parameter(t)) return;
  Transfer transfer{t.form.space(), semantics_of(t.form, false)};
  if (transfer.semantics.strong) {
    transfer.memo = t.builder.new_slot(Width::wide);
    t.builder.program.acquires = true;
  } else if (t.any_register("a", &FunctionLayout::peeks)) {
    transfer.semantics.strong = true;
  } else if (t.form.space() == ptx::AddressSpace::global) {
    transfer.tracked = !is_update_in_place(t.function, t.layout(), t.index());
  }
  const int bits = ptx::bits_of(t.type());
  const Handler handler = bits == 8    ? (is_signed(t.type()) ? load<int8_t> : load<uint8_t>)
                          : bits == 16 ? (is_signed(t.type()) ? load<int16_t> : load<uint16_t>)
                          : bits == 32 ? load<uint32_t>
                                       : load<uint64_t>;
  const Slot address = t.source("a");
  check_overrun(t, address);
  t.emit(handler, t.results(), {address}, Op::own_taint).detail = std::make_shared<Transfer>(transfer);
}

void translate_store(Translator& t) {
  const int bits = ptx::bits_of(t.type());
  const Handler handler = bits == 8    ? store<uint8_t>
                          : bits == 16 ? store<uint16_t>
                          : bits == 32 ? store<uint32_t>
                                       : store<uint64_t>;
  const Slots sources = t.sources({"a", "b"});
  check_overrun(t, sources[0]);
  t.emit(handler, {}, sources, Op::own_taint).detail =
      std::make_shared<Transfer>(Transfer{t.form.space(), semantics_of(t.form, false)});
}

void store_zeros(Warp& warp, const Op& op, LaneMask lanes) {
  const Accessor accessor(warp, op, ptx::AddressSpace::shared_cta, Stamp::writes);
  for (const int lane : EachLane(lanes)) {
    const uint64_t bytes = warp.get(op.source(1), lane);
    const Place place = accessor.locate(lane, warp.get(op.source(0), lane), bytes, 8);
    std::memset(place.data(), 0, bytes);
    place.define(bytes);
    accessor.track(place, bytes, lane);
  }
}

}  // namespace

bool translate_load_store(Translator& t) {
  switch (t.operation()) {
    case Operation::ld: translate_load(t); break;
    case Operation::st: translate_store(t); break;
    case Operation::st_bulk: t.emit(store_zeros, {}, t.sources(), Op::decides); break;
    // What only steers the caches has no effect here.
    case Operation::createpolicy: t.assign(t.wide(0)); break;
    case Operation::prefetch:
    case Operation::applypriority:
    case Operation::discard:
    case Operation::cp_async_bulk_prefetch:
    case Operation::cp_async_bulk_prefetch_tensor: break;
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator
