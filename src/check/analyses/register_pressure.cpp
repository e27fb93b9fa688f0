// Counts live registers twice. The plain count is what the PTX asks for. The firm count leaves out what ptxas
// can compute again or load later in place of keeping it, and only that count decides whether it would spill.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"
#include "check/flow/register_limit.hpp"

namespace warploom::analysis {
namespace {

using Limit = RegisterLimit;

/// The limit at the start of each block: the kernel's, or the highest `setmaxnreg` that may be in force.
std::vector<Limit> limits_by_block(const Body& body) {
  const Limit own = register_limit_of(body.function());
  std::vector<Limit> limits(body.flow.size(), own);
  const std::vector<Pc> settings = body.find({Operation::setmaxnreg_inc, Operation::setmaxnreg_dec});
  if (settings.empty()) return limits;
  std::vector<int> set_in(body.flow.size());
  for (const Pc pc : settings) {
    int& count = set_in[body.flow.block_of[pc]];
    count = std::max(count, static_cast<int>(body.code.instruction(pc).operands[0].value));
  }
  for (BlockId block = 0; block < body.flow.size(); ++block) {
    Limit inherited = block == 0 ? own : Limit{0};
    for (const BlockId from : body.flow.predecessors[block]) {
      const Limit left =
          set_in[from] != 0 ? Limit{set_in[from], "the count of its setmaxnreg"} : limits[from];
      if (from < block && left.registers > inherited.registers) inherited = left;
    }
    limits[block] =
        set_in[block] > inherited.registers ? Limit{set_in[block], "the count of its setmaxnreg"} : inherited;
  }
  return limits;
}

bool is_cheap(const Code& code, Pc pc) {
  const ptx::Form& form = code.form(pc);
  if (form.operation == Operation::ld)
    return form.space() == ptx::AddressSpace::param || form.space() == ptx::AddressSpace::constant;
  // Arithmetic, bits, comparisons and conversions, in the order of the enumeration.
  const bool is_slow = (form.operation >= Operation::div && form.operation <= Operation::rem) ||
                       (form.operation >= Operation::rcp && form.operation <= Operation::tanh);
  return form.operation <= Operation::mapa && !is_slow;
}

bool is_plain_load(const Code& code, Pc pc) {
  return code.operation(pc) == Operation::ld &&
         code.form(pc).get(ptx::ModifierGroup::semantics) == ptx::Modifier::none;
}

/// Whether ptxas moves no load down past this instruction. It does move them past barriers.
bool holds_loads_back(const Code& code, Pc pc) {
  return code.has_effect(pc) && code.operation(pc) != Operation::barrier_sync;
}

class Pressure {
 public:
  explicit Pressure(Body& body)
      : body_(body),
        code_(body.code),
        registers_(code_.resolved.registers.size()),
        words_(registers_.size() / 64 + 1) {
    for (uint32_t reg = 0; reg < registers_.size(); ++reg) {
      const int bits = ptx::bits_of(code_.resolved.registers[reg].type);
      registers_[reg].size = bits == 1 ? 0 : static_cast<uint8_t>((bits + 31) / 32);
      registers_[reg].kept = reg;
    }
    uint32_t time = 0;
    for (const Block& block : body.flow.blocks) {
      for (Pc pc = block.begin; pc < block.end; ++pc) note_writes(pc, ++time);
      note_needed_loads(block, time);
    }
    for (uint32_t reg = 0; reg < registers_.size(); ++reg) {
      if (registers_[reg].born == none) words_[reg / 64].unborn |= uint64_t{1} << reg % 64;
    }
  }

  int run() {
    const std::vector<Limit> limits = limits_by_block(body_);
    uint32_t time = 0;
    for (const Block& block : body_.flow.blocks) time += block.end - block.begin;
    for (BlockId id = body_.flow.size(); id-- > 0;) {
      scan(id, time, limits[id]);
      time -= body_.flow.blocks[id].end - body_.flow.blocks[id].begin;
    }
    if (worst_.excess > 0) {
      body_.report(
          worst_.pc, Severity::warning, "register-pressure-exceeded",
          fmt::format("{} registers of 32 bits are live here, but {} is {}, so ptxas is likely to spill",
                      worst_.count, worst_.limit.reason, worst_.limit.registers),
          {{"count", worst_.count}, {"most_allowed", worst_.limit.registers}});
    }
    return peak_;
  }

 private:
  struct Register {
    uint32_t kept =
        none;  ///< what must be kept in order to have this one: itself, its one source, or nothing
    uint32_t born = none;  ///< the time of its first write; before that it holds nothing worth keeping
    uint32_t keepers = 0;  ///< how many live registers keep this one
    uint8_t size = 0;
    bool waiting = false;  ///< it is loaded by now, but nothing has needed it, so ptxas can load it later

    int firm_size() const { return keepers > 0 && !waiting ? size : 0; }
  };

  /// 64 registers, a bit for each.
  struct Word {
    uint64_t live = 0;
    uint64_t unborn = 0;
    uint64_t wanted = 0;
  };

  void note_writes(Pc pc, uint32_t time) {
    const std::span<const Touch> writes = code_.writes[pc];
    for (const Touch& write : writes) registers_[write.reg].born = std::min(registers_[write.reg].born, time);
    if (writes.empty() || !is_cheap(code_, pc)) return;
    uint32_t source = none;
    for (const Touch& read : code_.reads[pc]) {
      const uint32_t kept = registers_[read.reg].kept;
      if (kept == none || registers_[kept].size == 0) continue;
      if (source != none && source != kept) return;
      source = kept;
    }
    for (const Touch& write : writes) {
      const bool is_no_dearer = source == none || registers_[source].size <= registers_[write.reg].size;
      if (body_.values.write_counts[write.reg] == 1 && is_no_dearer) registers_[write.reg].kept = source;
    }
  }

  /// A load is needed when something computes with it, or memory may change, or its block ends.
  void note_needed_loads(const Block& block, uint32_t end_time) {
    const auto need = [&](uint32_t reg, Pc pc) {
      if (reg != none && std::exchange(registers_[reg].waiting, false))
        needed_.emplace_back(end_time - (block.end - 1 - pc), reg);
    };
    for (Pc pc = block.begin; pc < block.end; ++pc) {
      const std::span<const Touch> writes = code_.writes[pc];
      if (!loaded_.empty() && (writes.empty() || registers_[writes[0].reg].kept == writes[0].reg)) {
        for (const Touch& read : code_.reads[pc]) need(registers_[read.reg].kept, pc);
      }
      for (const Touch& write : is_plain_load(code_, pc) ? writes : std::span<const Touch>()) {
        registers_[write.reg].waiting = true;
        loaded_.push_back(write.reg);
      }
      if (loaded_.empty() || (pc + 1 < block.end && !holds_loads_back(code_, pc))) continue;
      for (const uint32_t reg : loaded_) need(reg, pc);
      loaded_.clear();
    }
  }

  void set_waiting(uint32_t reg, bool waiting) {
    firm_ -= registers_[reg].firm_size();
    registers_[reg].waiting = waiting;
    firm_ += registers_[reg].firm_size();
  }

  void set_live(uint32_t reg, bool live) {
    Register& state = registers_[reg];
    uint64_t& word = words_[reg / 64].live;
    if ((word >> reg % 64 & 1) == (live ? 1 : 0)) return;
    word ^= uint64_t{1} << reg % 64;
    plain_ += live ? state.size : -state.size;
    if (state.kept == none) return;
    Register& kept = registers_[state.kept];
    firm_ -= kept.firm_size();
    kept.keepers += live ? 1 : -1;
    firm_ += kept.firm_size();
  }

  /// Goes from what is live at the start of the next block to what is live at the end of this one. They
  /// differ little.
  void take_live_out(BlockId id) {
    groups_.clear();
    for (const RegisterWord& word :
         id + 1 < body_.flow.size() ? body_.live[id + 1] : std::span<RegisterWord>())
      groups_.push_back(word.group);
    for (const BlockId next : body_.flow.successors[id]) {
      for (const RegisterWord& word : body_.live[next]) {
        words_[word.group].wanted |= word.bits & ~words_[word.group].unborn;
        groups_.push_back(word.group);
      }
    }
    body_.budget.spend(4 * groups_.size());
    for (const uint32_t group : groups_) {
      const Word word = words_[group];
      const RegisterWord changed{group, word.live ^ word.wanted};
      for_each_register({&changed, 1},
                        [&](uint32_t reg) { set_live(reg, (word.wanted >> reg % 64 & 1) != 0); });
    }
    for (const uint32_t group : groups_) words_[group].wanted = 0;
  }

  /// Goes backwards through a block that ends at `time`.
  void scan(BlockId id, uint32_t time, Limit limit) {
    const Block& block = body_.flow.blocks[id];
    take_live_out(id);
    for (Pc pc = block.end; pc-- > block.begin; --time) {
      peak_ = std::max(peak_, plain_);
      const int excess = firm_ - limit.registers;
      if (excess > 0 && excess >= worst_.excess) worst_ = {excess, plain_, pc, limit};
      for (const Touch& write : code_.writes[pc]) {
        const bool is_first = registers_[write.reg].born == time;
        if (is_first) words_[write.reg / 64].unborn |= uint64_t{1} << write.reg % 64;
        if (is_first || !code_.guarded(pc)) set_live(write.reg, false);
      }
      for (; !needed_.empty() && needed_.back().first == time; needed_.pop_back())
        set_waiting(needed_.back().second, true);
      if (code_.operation(pc) == Operation::ld) {
        for (const Touch& write : code_.writes[pc]) set_waiting(write.reg, false);
      }
      for (const Touch& read : code_.reads[pc]) {
        if (registers_[read.reg].born < time) set_live(read.reg, true);
      }
    }
  }

  Body& body_;
  const Code& code_;
  std::vector<Register> registers_;
  std::vector<Word> words_;
  std::vector<uint32_t> groups_;
  std::vector<uint32_t> loaded_;
  std::vector<std::pair<uint32_t, uint32_t>>
      needed_;  ///< when each load is needed, and its register, in time's order
  int plain_ = 0;
  int firm_ = 0;
  int peak_ = 0;
  struct {
    int excess = 0;
    int count = 0;
    Pc pc = 0;
    Limit limit;
  } worst_;
};

}  // namespace

int check_register_pressure(Body& body) { return Pressure(body).run(); }

}  // namespace warploom::analysis
