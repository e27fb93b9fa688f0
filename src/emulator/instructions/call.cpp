#include <algorithm>

#include "emulator/instructions/families.hpp"
#include "emulator/instructions/system_calls.hpp"
#include "emulator/ordering/taint.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

// Calls, and the stack.

namespace warploom::emulator {
namespace {

using ptx::Operation;
using ptx::Symbol;

struct CallSite {
  uint32_t caller = 0;
  std::vector<Binding> arguments;
  std::vector<Binding> results;
  SystemCall system = nullptr;
};

/// Values on their way between two functions, with a mark for each byte that is undefined.
class Parcel {
 public:
  Parcel(Warp& warp, int lane) : warp_(warp), lane_(lane) {}

  void collect(const std::vector<Binding>& bindings, const Routine& routine) {
    for (const Binding& binding : bindings) {
      const size_t start = starts_.emplace_back(bytes_.size());
      bytes_.resize(start + std::max<size_t>(binding.bytes, sizeof(uint64_t)));
      undefined_.resize(bytes_.size());
      if (binding.in_frame) {
        const Place place = place_of(binding, routine);
        std::copy_n(place.data(), binding.bytes, &bytes_[start]);
        std::copy_n(place.region->undefined + place.offset, binding.bytes, &undefined_[start]);
      } else {
        const uint64_t value = warp_.get(binding.where, lane_);
        std::memcpy(&bytes_[start], &value, sizeof value);
      }
    }
  }

  void add(uint64_t value) {
    starts_.push_back(bytes_.size());
    bytes_.resize(bytes_.size() + sizeof value);
    undefined_.resize(bytes_.size());
    std::memcpy(&bytes_[starts_.back()], &value, sizeof value);
  }

  uint64_t operator[](size_t index) const {
    uint64_t value = 0;
    if (index < starts_.size()) std::memcpy(&value, &bytes_[starts_[index]], sizeof value);
    return value;
  }

  void deliver(const std::vector<Binding>& bindings, const Routine& routine) {
    for (size_t index = 0; index < std::min(bindings.size(), starts_.size()); ++index) {
      const Binding& binding = bindings[index];
      if (!binding.in_frame) {
        warp_.set(binding.where, lane_, (*this)[index]);
        set_taint(warp_, binding.where, {}, lane_bit[lane_]);
        continue;
      }
      const Place place = place_of(binding, routine);
      const size_t size = std::min<size_t>(binding.bytes, bytes_.size() - starts_[index]);
      std::copy_n(&bytes_[starts_[index]], size, place.data());
      std::copy_n(&undefined_[starts_[index]], size, place.region->undefined + place.offset);
    }
  }

 private:
  Place place_of(const Binding& binding, const Routine& routine) const {
    Stacks& stacks = warp_.stacks;
    return {&stacks.region,
            uint64_t{stacks.pitch} * lane_ + warp_.words(routine.frame)[lane_] + binding.where};
  }

  Warp& warp_;
  int lane_;
  std::vector<size_t> starts_;
  std::vector<std::byte> bytes_;
  std::vector<uint8_t> undefined_;
};

/// Takes `bytes` more of a lane's stack, on which its saved registers count too.
uint32_t push(Warp& warp, const Op& op, int lane, uint64_t bytes, uint32_t alignment) {
  Stacks& stacks = warp.stacks;
  const uint64_t used =
      stacks.tops[lane] + stacks.saved[lane].size() * sizeof(uint32_t) + stacks.calls[lane].size() * 16;
  if (bytes > Stacks::most_bytes || used + bytes > Stacks::most_bytes) {
    const Site site = site_of(warp, op, lane);
    fault(site, "stack-overflow",
          fmt::format("{} takes its stack past {} bytes, {} calls deep", describe(site), Stacks::most_bytes,
                      stacks.calls[lane].size()));
  }
  return stacks.push(lane, static_cast<uint32_t>(bytes), alignment);
}

template <typename Visitor>
void each_register(const Program& program, const Routine& routine, Visitor visit) {
  for (Slot slot = routine.frame; slot < routine.end_of_registers;
       slot += program.widths[slot] == Width::wide ? 2 : 1)
    visit(slot);
}

void enter(Warp& warp, const Op& op, uint32_t index, LaneMask lanes) {
  const Program& program = warp.program;
  const auto& site = op.as<CallSite>();
  const Routine& callee = program.routines[index];
  for (const int lane : EachLane(lanes)) {
    std::vector<Stacks::Call>& calls = warp.stacks.calls[lane];
    Parcel arguments(warp, lane);
    arguments.collect(site.arguments, program.routines[site.caller]);
    const bool recursive = std::any_of(calls.rbegin(), calls.rend(),
                                       [&](const Stacks::Call& call) { return call.routine == index; });
    if (recursive)
      each_register(program, callee,
                    [&](Slot slot) { warp.stacks.saved[lane].push_back(warp.get(slot, lane)); });
    calls.push_back({program.index_of(op), index, warp.stacks.tops[lane], recursive});
    warp.words(callee.frame)[lane] = push(warp, op, lane, callee.frame_bytes, callee.frame_alignment);
    arguments.deliver(callee.parameters, callee);
  }
  warp.jump(lanes, callee.entry, warp.running.depth + 1);
}

void call_directly(Warp& warp, const Op& op, LaneMask lanes) { enter(warp, op, op.mode, lanes); }

void call_indirectly(Warp& warp, const Op& op, LaneMask lanes) {
  const std::vector<Routine>& routines = warp.program.routines;
  const uint64_t* addresses = warp.wides(op.source(0));
  while (lanes != 0) {
    const uint64_t address = addresses[first_lane(lanes)];
    const auto callee = std::find_if(routines.begin() + 1, routines.end(), [&](const Routine& routine) {
      return function_address(routine.function - warp.program.module->functions.data()) == address;
    });
    if (callee == routines.end()) {
      const Site site = site_of(warp, op, first_lane(lanes));
      fault(site, "invalid-target",
            fmt::format("{} calls {:#x}, which is no function that the module defines", describe(site),
                        address));
    }
    const LaneMask same = lanes & lanes_where([&](int lane) { return addresses[lane] == address; });
    enter(warp, op, callee - routines.begin(), same);
    lanes &= ~same;
  }
}

void call_system(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& site = op.as<CallSite>();
  const Routine& caller = warp.program.routines[site.caller];
  for (const int lane : EachLane(lanes)) {
    Parcel arguments(warp, lane);
    arguments.collect(site.arguments, caller);
    Parcel result(warp, lane);
    result.add(site.system(warp, op, lane, {arguments[0], arguments[1], arguments[2], arguments[3]}));
    result.deliver(site.results, caller);
  }
}

void call_undefined(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  refuse(warp, op, fmt::format("of {}, which the module does not define,", op.as<std::string>()));
}

void save_stack(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) warp.set(op.result(), lane, warp.stacks.tops[lane]);
}

void restore_stack(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    warp.stacks.tops[lane] = std::min<uint64_t>(warp.stacks.tops[lane], warp.get(op.source(0), lane));
  }
}

void allocate_on_stack(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes))
    warp.set(op.result(), lane, push(warp, op, lane, warp.get(op.source(0), lane), op.mode));
}

std::vector<Binding> bindings_of(Translator& t, std::string_view role, const ptx::Function* callee) {
  std::vector<Binding> bindings;
  if (!t.has_operand(role)) return bindings;
  for (const ptx::Operand& operand : t.operand(role).elements()) {
    const bool declared = callee != nullptr && bindings.size() < callee->signature.parameters.size();
    if (role == "results" && operand.is_constant()) t.reject("has a constant for a result");
    bindings.push_back(
        t.binding(operand, declared ? callee->signature.parameters[bindings.size()].type : ptx::Type::b64));
  }
  return bindings;
}

void translate_call_itself(Translator& t) {
  const Symbol target = t.symbol(t.operand("callee"));
  const ptx::Function* callee =
      target.kind == Symbol::Kind::function ? &t.function.module->functions[target.index] : nullptr;
  const auto site = std::make_shared<CallSite>(
      CallSite{t.routine, bindings_of(t, "arguments", callee), bindings_of(t, "results", nullptr)});
  if (callee == nullptr) {
    t.emit(call_indirectly, {}, {t.value(t.operand("callee"), ptx::Type::u64)}, Op::decides).detail = site;
  } else if (callee->has_body && !callee->is_kernel) {
    Op& op = t.emit(call_directly, {}, {});
    op.mode = t.builder.routine_of.at(target.index);
    op.detail = site;
  } else {
    const auto name = std::make_shared<std::string>(t.function.module->text(callee->name));
    site->system = system_call_named(*name);
    Op& op = t.emit(site->system != nullptr ? call_system : call_undefined, {}, {});
    op.detail = site->system != nullptr ? std::shared_ptr<const void>(site) : name;
  }
}

}  // namespace

void return_from_call(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  const Program& program = warp.program;
  Stacks& stacks = warp.stacks;
  Lanes<uint32_t> call_ops{};
  for (const int lane : EachLane(lanes)) {
    const Stacks::Call call = stacks.calls[lane].back();
    stacks.calls[lane].pop_back();
    const Routine& callee = program.routines[call.routine];
    Parcel results(warp, lane);
    results.collect(callee.results, callee);
    if (call.saved_registers) {
      size_t next = stacks.saved[lane].size();
      each_register(program, callee, [&](Slot /*slot*/) { --next; });
      const size_t kept = next;
      each_register(program, callee, [&](Slot slot) { warp.set(slot, lane, stacks.saved[lane][next++]); });
      stacks.saved[lane].resize(kept);
    }
    stacks.tops[lane] = call.top_before;
    const auto& site = program.ops[call.op].as<CallSite>();
    results.deliver(site.results, program.routines[site.caller]);
    call_ops[lane] = call.op;
  }
  while (lanes != 0) {
    const uint32_t call = call_ops[first_lane(lanes)];
    const LaneMask same = lanes & lanes_where([&](int lane) { return call_ops[lane] == call; });
    warp.jump(same, call + 1, warp.running.depth - 1);
    lanes &= ~same;
  }
}

bool translate_call(Translator& t) {
  switch (t.operation()) {
    case Operation::call: translate_call_itself(t); break;
    case Operation::stacksave: t.emit(save_stack, t.results(), {}); break;
    case Operation::stackrestore: t.emit(restore_stack, {}, t.sources()); break;
    case Operation::alloca_: {
      const int64_t alignment = t.has_operand("alignment") ? t.immediate("alignment") : 8;
      t.emit(allocate_on_stack, t.results(), {t.source("size")}).mode =
          std::clamp<int64_t>(alignment, 8, Stacks::most_bytes);
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace warploom::emulator
