// Bulk copies and tensor cores reach shared memory through the async proxy. What a thread wrote is sure to be
// seen there only after `fence.proxy.async`, which the writer executes before it synchronises with the
// reader.

#include <fmt/core.h>

#include <algorithm>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"
#include "check/flow/paths.hpp"

namespace warploom::analysis {
namespace {

using ptx::AddressSpace;
using Step = PathWalker::Step;
using enum Operation;

bool is_shared(AddressSpace space) {
  return space == AddressSpace::shared_cta || space == AddressSpace::shared_cluster;
}

bool is_proxy_fence(const Code& code, Pc pc) {
  if (code.operation(pc) != fence_proxy) return code.operation(pc) == call;
  const ptx::Form& form = code.form(pc);
  return (form.has(ptx::Modifier::async) && form.space() != AddressSpace::global) ||
         form.has(ptx::Modifier::async_generic);
}

bool is_barrier(Operation operation) {
  return operation == barrier_sync || operation == barrier_red || operation == barrier_cluster_wait;
}

bool is_bulk_load(const Code& code, Pc pc) {
  return (code.operation(pc) == cp_async_bulk || code.operation(pc) == cp_async_bulk_tensor) &&
         is_shared(code.form(pc).space());
}

/// Typical addresses, from `begin` up to `end`.
struct Buffer {
  int64_t begin = 0;
  int64_t end = 0;

  bool holds(int64_t address) const { return address >= begin && address < end; }
};

class ProxyFences {
 public:
  explicit ProxyFences(Body& body) : body_(body), code_(body.code), walker_(body) {}

  void check_data() {
    const std::vector<OperandAt> reads = find_async_reads();
    if (reads.empty()) return;
    std::vector<OperandAt> wanted = find_writes();
    const size_t write_count = wanted.size();
    if (std::all_of(wanted.begin(), wanted.end(),
                    [&](OperandAt write) { return is_bulk_load(code_, write.pc); }))
      return;
    for (const OperandAt read : reads) {
      wanted.push_back(read);
      if (const int size = code_.form(read.pc).find("size"); size >= 0) wanted.push_back({read.pc, size});
    }
    const Evaluation typical(body_, wanted, {.typical = true});
    written_.assign(code_.size(), -1);
    for (const OperandAt write : std::span(wanted).first(write_count))
      note_write(write, typical(write.pc, write.place).low);
    std::sort(writes_.begin(), writes_.end());
    const std::vector<Pc> fences = body_.find({fence_proxy, call});
    has_fence_ = std::any_of(fences.begin(), fences.end(), [&](Pc pc) { return is_proxy_fence(code_, pc); });
    for (const OperandAt read : reads) check_read(read.pc, buffer_of(read, typical));
  }

  /// A bulk copy signals its mbarrier through the async proxy too.
  void check_barrier_initialisation() {
    if (!code_.has_any({cp_async_bulk, cp_async_bulk_tensor})) return;
    for (const Pc init : body_.find({mbarrier_init})) {
      Pc copy = none;
      walker_.walk(init, PathWalker::Direction::forwards, [&](Pc pc, int&) {
        const bool is_fence = is_proxy_fence(code_, pc) || (code_.operation(pc) == fence &&
                                                            code_.form(pc).has(ptx::Modifier::mbarrier_init));
        if (is_fence || code_.operation(pc) == mbarrier_init) return Step::end_path;
        if (is_bulk_load(code_, pc)) copy = pc;
        return copy == none ? Step::go_on : Step::end_walk;
      });
      if (copy == none) continue;
      return body_.report(
          init, Severity::note, "mbarrier-init-not-fenced",
          fmt::format(
              "no fence.mbarrier_init or fence.proxy.async comes between this and the bulk copy at line {}",
              code_.line(copy)),
          {{"copy_line", code_.line(copy)}});
    }
  }

 private:
  std::vector<OperandAt> find_async_reads() const {
    std::vector<OperandAt> reads;
    for (const Pc pc :
         body_.find({cp_async_bulk, cp_reduce_async_bulk, cp_async_bulk_tensor, cp_reduce_async_bulk_tensor,
                     wgmma_mma_async, tcgen05_mma, tcgen05_mma_ws, tcgen05_cp})) {
      const std::vector<ptx::Role>& roles = code_.form(pc).roles;
      for (size_t place = 0; place < roles.size(); ++place) {
        const ptx::Role& role = roles[place];
        if (role.name.ends_with("_desc") ||
            (role.name == "src" && role.kind == ptx::Role::Kind::address && is_shared(role.space))) {
          reads.push_back({pc, static_cast<int>(place)});
        }
      }
    }
    return reads;
  }

  std::vector<OperandAt> find_writes() const {
    std::vector<OperandAt> writes;
    for (const Pc pc :
         body_.find({st, stmatrix, wmma_store, atom, red, cp_async, cp_async_bulk, cp_async_bulk_tensor})) {
      const AddressSpace space = code_.form(pc).space();
      if (is_shared(space) || space == AddressSpace::generic)
        writes.push_back({pc, code_.operation(pc) == atom ? 1 : 0});
    }
    return writes;
  }

  void note_write(OperandAt write, int64_t address) {
    const bool is_generic = code_.form(write.pc).space() == AddressSpace::generic;
    if (is_generic && address / shared_window != 1) return;
    written_[write.pc] = address & (shared_window - 1);
    writes_.emplace_back(written_[write.pc], write.pc);
    has_async_load_ =
        has_async_load_ || code_.operation(write.pc) == cp_async || is_bulk_load(code_, write.pc);
  }

  /// Where the instruction does not state a size, the least that it could be.
  Buffer buffer_of(OperandAt read, const Evaluation& typical) const {
    const ptx::Form& form = code_.form(read.pc);
    const int64_t value = typical(read.pc, read.place).low;
    const bool is_descriptor = form.roles[read.place].kind != ptx::Role::Kind::address;
    const int64_t begin = is_descriptor ? (value & 0x3FFF) << 4 : value & (shared_window - 1);
    const int64_t stated = form.find("size") >= 0 ? typical(read.pc, form.find("size")).low : 0;
    return {begin, begin + std::clamp<int64_t>(stated, is_descriptor ? 256 : 16, INT32_MAX)};
  }

  void check_read(Pc read, Buffer buffer) {
    if (body_.flow.block_of[read] == reported_block_) return;
    // Where threads alone fill shared memory, it needs no address to know whose data this is.
    if (!has_fence_ && !has_async_load_) buffer = {0, shared_window};
    Pc by_thread = none;
    bool by_bulk_load = false;
    for (auto write = std::lower_bound(writes_.begin(), writes_.end(), std::pair(buffer.begin, Pc{0}));
         write != writes_.end() && write->first < buffer.end; ++write) {
      body_.budget.spend(1);
      if (is_bulk_load(code_, write->second)) {
        by_bulk_load = true;
      } else if (by_thread == none || code_.operation(write->second) == cp_async) {
        by_thread = write->second;
      }
    }
    if (by_thread == none) return;
    // The writer may be another warp, on no path to here.
    if (!search_paths(read, buffer, by_bulk_load) && !has_fence_ && !by_bulk_load &&
        has_async_load_ == (code_.operation(by_thread) == cp_async)) {
      report_unfenced(read, by_thread);
    }
  }

  bool search_paths(Pc read, Buffer buffer, bool by_bulk_load) {
    enum State : uint8_t { unfenced, fenced, barrier_before_fence };
    bool found = false;
    walker_.walk(read, PathWalker::Direction::backwards, [&](Pc pc, int& state) {
      if (is_proxy_fence(code_, pc))
        return std::exchange(state, fenced) == barrier_before_fence ? Step::end_path : Step::go_on;
      // Waiting for a bulk load into the buffer ends the life of what threads once wrote there.
      if (by_bulk_load && mbarrier_waits.has(code_.operation(pc))) return Step::end_path;
      if (state == fenced && is_barrier(code_.operation(pc))) state = barrier_before_fence;
      if (!buffer.holds(written_[pc])) return Step::go_on;
      if (state == fenced || is_bulk_load(code_, pc)) return Step::end_path;
      state == unfenced ? report_unfenced(read, pc) : report_late_fence(read, pc);
      found = true;
      return Step::end_walk;
    });
    return found;
  }

  void report(Pc read, Pc write, Severity severity, std::string_view code, std::string_view rest) {
    reported_block_ = body_.flow.block_of[read];
    body_.report(read, severity, code,
                 fmt::format("this reads, in the async proxy, shared memory that the {} at line {} wrote, {}",
                             code_.form(write).name, code_.line(write), rest),
                 {{"write_line", code_.line(write)}});
  }

  void report_unfenced(Pc read, Pc write) {
    const bool is_copy = code_.operation(write) == cp_async;
    report(read, write, is_copy ? Severity::note : Severity::warning,
           is_copy ? "cp-async-not-fenced" : "proxy-fence-missing", "with no fence.proxy.async between them");
  }

  void report_late_fence(Pc read, Pc write) {
    report(read, write, Severity::note, "proxy-fence-after-barrier",
           "and the fence.proxy.async between them belongs before the barrier");
  }

  Body& body_;
  const Code& code_;
  PathWalker walker_;
  std::vector<int64_t> written_;  ///< of each instruction, the typical shared address that it writes, or -1
  std::vector<std::pair<int64_t, Pc>> writes_;  ///< the same, by address
  bool has_fence_ = false;
  bool has_async_load_ = false;
  BlockId reported_block_ = none;
};

}  // namespace

void check_proxy_fences(Body& body) {
  ProxyFences fences(body);
  fences.check_data();
  fences.check_barrier_initialisation();
}

}  // namespace warploom::analysis
