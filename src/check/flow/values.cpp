#include "check/flow/values.hpp"

#include <algorithm>

namespace warploom::analysis {

class Values::Builder {
 public:
  Builder(Values& result, Code& code, const ControlFlow& flow, const Lists<RegisterWord>& live,
          Budget& budget)
      : result_(result), code_(code), flow_(flow), current_(code.resolved.registers.size(), 0) {
    result.values_.reserve(code.writes.total() * 3 / 2 + 1);
    add(Value::Kind::argument, 0, 0);
    // A register with one write, which every read follows, is a value already. Only the others need merges.
    std::vector<bool> varies(current_.size());
    for (uint32_t reg = 0; reg < varies.size(); ++reg) varies[reg] = result.write_counts[reg] > 1;
    for_each_register(live[0], [&](uint32_t reg) {
      current_[reg] = add(Value::Kind::unwritten, reg, 0);
      varies[reg] = result.write_counts[reg] > 0;
    });
    for (const ptx::Symbol parameter : code.resolved.parameters) {
      for (uint32_t part = 0; parameter.is_register() && part < parameter.width; ++part) {
        result.values_[current_[parameter.index + part]].kind = Value::Kind::argument;
      }
    }
    size_t arrivals = 0;
    for (BlockId block = 0; block < flow.size(); ++block) {
      for_each_register(live[block], [&](uint32_t reg) {
        budget.spend(1);
        if (varies[reg]) varying_.push(reg);
      });
      varying_.close();
      first_arrival_.push_back(arrivals);
      arrivals += varying_[block].size() * ways_into(block);
      budget.spend(4 * varying_[block].size() * ways_into(block));
    }
    result.inputs_.resize(arrivals);
  }

  void build() {
    arrive(0, ways_into(0) - 1);
    for (BlockId block = 0; block < flow_.size(); ++block) {
      enter(block);
      for (Pc pc = flow_.blocks[block].begin; pc < flow_.blocks[block].end; ++pc) execute(pc);
      for (const BlockId next : flow_.successors[block]) {
        const std::span<const BlockId> from = flow_.predecessors[next];
        arrive(next, std::lower_bound(from.begin(), from.end(), block) - from.begin());
      }
    }
  }

 private:
  /// The function's entry is one more way into block 0, its last.
  size_t ways_into(BlockId block) const { return flow_.predecessors[block].size() + (block == 0 ? 1 : 0); }

  ValueId add(Value::Kind kind, uint32_t reg, uint32_t at, std::initializer_list<ValueId> inputs = {}) {
    result_.values_.push_back(
        {kind, reg, at, static_cast<uint32_t>(result_.inputs_.size()), static_cast<uint32_t>(inputs.size())});
    for (const ValueId input : inputs) result_.inputs_.push_back(input);
    return result_.size() - 1;
  }

  /// Notes what each varying register holds on one way into a block. These notes are the inputs of its
  /// merges.
  void arrive(BlockId block, size_t way) {
    const size_t ways = ways_into(block);
    size_t slot = first_arrival_[block] + way;
    for (const uint32_t reg : varying_[block]) {
      result_.inputs_[slot] = current_[reg];
      slot += ways;
    }
  }

  void enter(BlockId block) {
    const auto ways = static_cast<uint32_t>(ways_into(block));
    const bool heads_loop = flow_.loop_headed_by(block) != none;
    auto slot = static_cast<uint32_t>(first_arrival_[block]);
    for (const uint32_t reg : varying_[block]) {
      const ValueId* const arrived = &result_.inputs_[slot];
      current_[reg] = arrived[0];
      if (heads_loop ||
          std::any_of(arrived + 1, arrived + ways, [&](ValueId other) { return other != arrived[0]; })) {
        current_[reg] = result_.size();
        result_.values_.push_back({Value::Kind::merge, reg, block, slot, ways});
      }
      slot += ways;
    }
  }

  bool copies(Pc pc, size_t sources) const {
    if (code_.operation(pc) != Operation::mov || sources != code_.writes[pc].size()) return false;
    const ptx::Operand& source = code_.instruction(pc).operands[1];
    return source.has_elements() || (source.value == 0 && !source.negated);
  }

  void execute(Pc pc) {
    std::span<Touch> reads = code_.reads[pc];
    for (Touch& read : reads) read.value = current_[read.reg];
    if (!reads.empty() && reads[0].place == Touch::guard) reads = reads.subspan(1);
    const std::span<Touch> writes = code_.writes[pc];
    const bool is_copy = copies(pc, reads.size());
    for (size_t index = 0; index < writes.size(); ++index) {
      Touch& write = writes[index];
      write.value = is_copy ? add(Value::Kind::copy, write.reg, pc, {reads[index].value})
                            : add(Value::Kind::result, write.reg, pc);
    }
    const bool guarded = code_.guarded(pc);
    for (const Touch& write : writes) {
      ValueId& held = current_[write.reg];
      held = guarded ? add(Value::Kind::choice, write.reg, pc, {write.value, held}) : write.value;
    }
  }

  Values& result_;
  Code& code_;
  const ControlFlow& flow_;
  std::vector<ValueId> current_;
  Lists<uint32_t> varying_;  ///< of each block: the registers that are live on entry, and may need a merge
  std::vector<size_t> first_arrival_;
};

Values::Values(Code& code, const ControlFlow& flow, const Lists<RegisterWord>& live, Budget& budget)
    : write_counts(code.resolved.registers.size()) {
  for (Pc pc = 0; pc < code.size(); ++pc) {
    for (const Touch& write : code.writes[pc]) ++write_counts[write.reg];
  }
  Builder(*this, code, flow, live, budget).build();
  find_sources();
}

void Values::find_sources() {
  sources_.resize(size());
  for (ValueId id = 0; id < size(); ++id) {
    sources_[id] = id;
    if (!values_[id].passes_on()) continue;
    const std::span<const ValueId> all = inputs(id);
    if (all[0] >= id) continue;
    const ValueId first = sources_[all[0]];
    const auto adds_nothing = [&](ValueId input) {
      return input == id || (input < id && sources_[input] == first);
    };
    if (std::all_of(all.begin(), all.end(), adds_nothing)) sources_[id] = first;
  }
}

}  // namespace warploom::analysis
