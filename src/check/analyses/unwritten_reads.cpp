// Compilers copy and pack registers that they never wrote, and leave one unwritten on a path that never uses
// it. So a read is a finding only where it computes with a value that is garbage on every path, or where one
// that is garbage on some path surely has an effect.

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"

namespace warploom::analysis {
namespace {

/// Whether the result can be sound although an operand is garbage, because that operand may be left out or
/// masked.
bool may_mask_operand(Operation operation) {
  using enum Operation;
  static constexpr OperationSet masking = {mov,  mov_pack, mov_unpack, selp,  slct,  prmt, bfi,
                                           lop3, and_,     or_,        shf_l, shf_r, shfl};
  return masking.has(operation);
}

/// Which fragment an operand is: "a", "b", "c" or "d"; else nothing.
std::string_view fragment_role(const Code& code, Pc pc, int place) {
  if (place == Touch::guard || (!code.is_mma(pc) && code.operation(pc) != Operation::wmma_store)) return {};
  const std::string_view role = code.form(pc).roles[place].name;
  return role.size() == 1 && role != "p" ? role : std::string_view();
}

class UnwrittenReads {
 public:
  explicit UnwrittenReads(Body& body)
      : body_(body),
        code_(body.code),
        states_(body.values.size()),
        reported_(code_.resolved.registers.size()) {}

  void run(bool fragments_only) {
    std::vector<ValueId> all(body_.values.size());
    std::iota(all.begin(), all.end(), 0);
    body_.sweep(all, [&](ValueId id) { return update(id); });
    for (const Block& block : body_.flow.blocks) {
      for (Pc pc = block.begin; pc < block.end; ++pc) {
        if (code_.is_known(pc)) judge(pc, fragments_only);
      }
    }
  }

 private:
  struct State {
    bool sound = false;      ///< on some path
    uint32_t origin = none;  ///< an unwritten register that it holds, unchanged, on some path
    /// The first result of computing with such a register, on some path to this value.
    ValueId tainted = none;
    BlockId mixed_in = none;  ///< the first block in which it is sound on some paths only

    bool is_clean() const { return sound && origin == none && tainted == none; }
    bool operator==(const State&) const = default;
  };

  /// A wgmma reads its accumulator unless `scale-d` is false, which is how a loop's first trip can clear it.
  bool matters(Pc pc, const Touch& read) const {
    return code_.operation(pc) != Operation::wgmma_mma_async || read.place != 0 || scale_d_[pc] == true;
  }

  State of_result(ValueId id, Pc pc) const {
    if (!code_.is_known(pc) || code_.operation(pc) == Operation::call) return {.sound = true};
    if (code_.operation(pc) == Operation::mov_unpack && !code_.reads[pc].empty())
      return states_[code_.reads[pc].back().value];
    if (may_mask_operand(code_.operation(pc))) return {.sound = true};
    State state{.sound = true};
    for (const Touch& read : code_.reads[pc]) {
      if (!matters(pc, read)) continue;
      const State& input = states_[read.value];
      state.sound = state.sound && input.sound;
      state.tainted = std::min({state.tainted, input.tainted, input.origin != none ? id : none});
      state.mixed_in = std::min(state.mixed_in, input.mixed_in);
    }
    return state;
  }

  /// Two guarded writes are taken to complement each other. And a masked load leaves its register unwritten
  /// by design, in the lanes whose results are masked too.
  bool covers_all_lanes(ValueId choice) const {
    return body_.values[body_.values.inputs(choice)[1]].kind == Value::Kind::choice ||
           code_.operation(body_.values[choice].at) == Operation::ld;
  }

  State of_inputs(ValueId id) const {
    const Value& value = body_.values[id];
    const bool is_merge = value.kind == Value::Kind::merge;
    const bool heads_loop = is_merge && body_.flow.loop_headed_by(value.at) != none;
    State state = heads_loop ? states_[id] : State{};
    bool has_clean = false;
    for (const ValueId input : body_.values.inputs(id)) {
      const State& other = states_[input];
      has_clean = has_clean || other.is_clean();
      state = {state.sound || other.sound, std::min(state.origin, other.origin),
               std::min(state.tainted, other.tainted), std::min(state.mixed_in, other.mixed_in)};
    }
    // A second branch that replaces a partly written value is a selection, as `selp` is.
    const bool selects = is_merge && !heads_loop && has_clean && state.mixed_in != none;
    if (selects || (value.kind == Value::Kind::choice && state.sound && covers_all_lanes(id)))
      return {.sound = true};
    if (state.sound && !state.is_clean() && state.mixed_in == none)
      state.mixed_in = is_merge ? value.at : body_.flow.block_of[value.at];
    return state;
  }

  bool update(ValueId id) {
    const Value& value = body_.values[id];
    State state{.sound = value.kind == Value::Kind::argument};
    if (value.kind == Value::Kind::unwritten) state.origin = value.reg;
    if (value.kind == Value::Kind::result)
      state = body_.values.follows_sibling(id) ? states_[id - 1] : of_result(id, value.at);
    if (value.passes_on()) state = of_inputs(id);
    return std::exchange(states_[id], state) != state;
  }

  void judge(Pc pc, bool fragments_only) {
    const Operation operation = code_.operation(pc);
    const bool masks =
        may_mask_operand(operation) && operation != Operation::and_ && operation != Operation::or_;
    for (const Touch& read : code_.reads[pc]) {
      const State& state = states_[read.value];
      if ((state.origin == none && state.tainted == none) || !matters(pc, read)) continue;
      const bool decides = read.place == Touch::guard || (operation == Operation::selp && read.place == 3);
      if (masks && !decides) continue;
      const std::string_view role = fragment_role(code_, pc, read.place);
      if (state.origin != none && !role.empty() && (!state.sound || is_unwritten_on_first_trip(pc, read))) {
        report_fragment(pc, read, role);
      } else if (fragments_only || is_padding(pc, read)) {
        continue;
      } else if (!state.sound) {
        if (state.origin != none) report_register(pc, state.origin, "before it is written");
      } else if (code_.has_effect(pc) && !code_.guarded(pc) &&
                 body_.block_at(pc).sure_from <= state.mixed_in && state.mixed_in != none &&
                 !is_scratch_data(pc, read)) {
        report_some_path(pc, state);
      }
    }
  }

  /// A pipelined loop loads each trip's fragments in the trip before, and needs the first ones loaded ahead
  /// of it.
  bool is_unwritten_on_first_trip(Pc pc, const Touch& read) const {
    const ValueId source = body_.values.source(read.value);
    const BlockId block = body_.flow.block_of[pc];
    const bool is_carried =
        body_.values[source].kind == Value::Kind::merge && body_.values[source].at == block;
    return is_carried && !code_.guarded(pc) && body_.flow.predecessors[block].size() == 2 &&
           body_.flow.loop_headed_by(block) != none && !states_[body_.values.inputs(source)[0]].sound;
  }

  /// A struct's padding is passed and stored like its members, though nothing ever wrote it.
  bool is_padding(Pc pc, const Touch& read) const {
    if (code_.operation(pc) != Operation::st || read.place != 1) return false;
    const std::span<const Touch> data = code_.reads_of(pc, 1);
    return code_.form(pc).space() == ptx::AddressSpace::param ||
           (data.size() > 1 && std::any_of(data.begin(), data.end(),
                                           [&](const Touch& part) { return states_[part.value].sound; }));
  }

  /// The threads past the end of a partial tile pass garbage through shared memory, and it goes no further.
  bool is_scratch_data(Pc pc, const Touch& read) const {
    const ptx::AddressSpace space = code_.form(pc).space();
    return read.place == 1 && (space == ptx::AddressSpace::shared_cta || space == ptx::AddressSpace::local);
  }

  void report_fragment(Pc pc, const Touch& read, std::string_view role) {
    const uint32_t origin = states_[read.value].origin;
    if (reported_[origin]) return;
    for (const Touch& part : code_.reads_of(pc, read.place)) {
      if (states_[part.value].origin != none) reported_[states_[part.value].origin] = true;
    }
    const bool is_store = code_.operation(pc) == Operation::wmma_store;
    const std::string name = code_.register_name(origin);
    body_.report(pc, Severity::warning, "missing-op",
                 fmt::format("fragment {} is never {}: nothing writes {} before this", role,
                             is_store                     ? "computed"
                             : role == "a" || role == "b" ? "loaded"
                                                          : "loaded or cleared",
                             name),
                 {{"op", is_store ? "mma" : "load"}, {"operand", std::string(role)}, {"name", name}});
  }

  void report_some_path(Pc pc, const State& state) {
    constexpr const char* when = "although one path to here does not write it";
    if (state.origin != none) return report_register(pc, state.origin, when);
    const Pc first_use = body_.values[state.tainted].at;
    for (const Touch& read : code_.reads[first_use]) {
      if (states_[read.value].origin != none)
        return report_register(first_use, states_[read.value].origin, when);
    }
  }

  void report_register(Pc pc, uint32_t reg, const char* when) {
    if (reported_[reg]) return;
    reported_[reg] = true;
    const std::string name = code_.register_name(reg);
    body_.report(pc, Severity::warning, "uninitialised-register", fmt::format("{} is read {}", name, when),
                 {{"name", name}});
  }

  Body& body_;
  const Code& code_;
  std::vector<State> states_;
  std::vector<bool> reported_;
  std::vector<std::optional<bool>> scale_d_ = find_constant_scale_d(body_);
};

}  // namespace

void check_unwritten_reads(Body& body, bool fragments_only) {
  if (!body.live[0].empty()) UnwrittenReads(body).run(fragments_only);
}

}  // namespace warploom::analysis
