// An access is reported when it is wrong for every thread that could make it, or for one thread that surely
// does.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "check/analyses/analyses.hpp"
#include "check/analyses/uniformity.hpp"
#include "check/flow/evaluation.hpp"

namespace warploom::analysis {
namespace {

using ptx::AddressSpace;
using enum Operation;

struct SharedAccess {
  OperandAt address;
  int64_t bytes = 0;  ///< the least that it touches
  int64_t alignment = 1;
  bool names_shared =
      false;  ///< else it is generic, and judged only if it is known to point to a shared variable
};

SharedAccess describe(const Code& code, Pc pc, int place) {
  const ptx::Form& form = code.form(pc);
  const ptx::Role& role = form.roles[place];
  const auto access = [&](int64_t bytes, int64_t alignment) {
    return SharedAccess{{pc, place}, bytes, alignment, role.space != AddressSpace::generic};
  };
  if (role.name == "mbar") return access(8, 8);
  const int size = form.find("size");
  const bool is_stated = size >= 0 && code.instruction(pc).operands[size].kind == ptx::Operand::Kind::integer;
  const int64_t stated =
      is_stated ? std::clamp<int64_t>(code.instruction(pc).operands[size].value, 1, INT32_MAX) : 16;
  switch (form.operation) {
    case ldmatrix:
    case stmatrix:
    case wmma_load_a:
    case wmma_load_b:
    case wmma_load_c:
    case wmma_store: return access(16, form.operation == ldmatrix || form.operation == stmatrix ? 16 : 4);
    case cp_async: return access(stated, stated);
    case cp_async_bulk:
    case cp_reduce_async_bulk: return access(stated, 16);
    case cp_async_bulk_tensor:
    case cp_reduce_async_bulk_tensor: return access(16, 128);
    default: break;
  }
  const int bytes = std::max(ptx::bits_of(form.type()) / 8, 1) * form.vector;
  return access(bytes, bytes);
}

std::vector<SharedAccess> find_accesses(const Body& body) {
  std::vector<SharedAccess> accesses;
  for (const Pc pc : body.find({ld,
                                st,
                                atom,
                                red,
                                st_async,
                                red_async,
                                ldmatrix,
                                stmatrix,
                                wmma_load_a,
                                wmma_load_b,
                                wmma_load_c,
                                wmma_store,
                                cp_async,
                                cp_async_bulk,
                                cp_reduce_async_bulk,
                                cp_async_bulk_tensor,
                                cp_reduce_async_bulk_tensor,
                                mbarrier_init,
                                mbarrier_arrive,
                                mbarrier_arrive_expect_tx,
                                mbarrier_try_wait_parity})) {
    const std::vector<ptx::Role>& roles = body.code.form(pc).roles;
    for (size_t place = 0; place < roles.size(); ++place) {
      const AddressSpace space = roles[place].space;
      const bool may_be_shared = space == AddressSpace::shared_cta || space == AddressSpace::shared_cluster ||
                                 space == AddressSpace::generic;
      if (roles[place].kind == ptx::Role::Kind::address && may_be_shared)
        accesses.push_back(describe(body.code, pc, static_cast<int>(place)));
    }
  }
  return accesses;
}

/// A compiler unrolls a loop that starts at the thread's index into accesses at growing displacements from
/// one register. It does not know that the loop is short, so the last of them can lie past the array, behind
/// branches that no thread takes.
class UnrolledTrips {
 public:
  explicit UnrolledTrips(Body& body) : body_(body) {}

  void add_sound(OperandAt address) { sound_bases_.insert(body_.value_of(address.pc, address.place)); }

  bool may_be_surplus(OperandAt address) {
    const ValueId base = body_.value_of(address.pc, address.place);
    if (base == none || !sound_bases_.contains(base)) return false;
    if (behind_thread_branch_.empty()) find_thread_branches();
    return behind_thread_branch_[body_.flow.block_of[address.pc]];
  }

 private:
  void find_thread_branches() {
    const ControlFlow& flow = body_.flow;
    std::vector<ValueId> conditions(flow.size());
    for (BlockId block = 0; block < flow.size(); ++block) conditions[block] = body_.condition_of(block);
    const std::vector<Variation> variations = find_variation(body_, conditions);
    const auto follows_thread = [&](BlockId block) {
      const ValueId condition = conditions[block];
      return behind_thread_branch_[block] || (condition != none && (variations[condition].between_lanes() ||
                                                                    variations[condition].between_warps));
    };
    behind_thread_branch_.resize(flow.size());
    for (BlockId block = 0; block < flow.size(); ++block) {
      behind_thread_branch_[block] =
          !flow.blocks[block].always_runs() && std::ranges::any_of(flow.predecessors[block], follows_thread);
    }
  }

  Body& body_;
  std::unordered_set<ValueId> sound_bases_;
  std::vector<bool> behind_thread_branch_;
};

/// Reports the access if this address proves it wrong.
bool judge(Body& body, const SharedAccess& access, const Number& address, std::optional<int> thread,
           UnrolledTrips& trips) {
  if (!access.names_shared && address.base == nullptr) return false;
  const auto report = [&](Severity severity, std::string_view code, std::string message,
                          std::vector<Field> fields) {
    if (thread) {
      message += fmt::format(", in thread {}", *thread);
      fields.push_back({"thread", *thread});
    }
    body.report(access.address.pc, severity, code, std::move(message), std::move(fields));
    return true;
  };
  const Number absolute = address.absolute();
  const int64_t modulus = std::min(access.alignment, int64_t{1} << std::min(absolute.known_bits, 32));
  if (const auto excess = static_cast<int64_t>(absolute.residue % modulus); excess != 0) {
    return report(Severity::warning, "misaligned-access",
                  fmt::format("this shared address must be a multiple of {}, but is {} past a multiple of {}",
                              access.alignment, excess, modulus),
                  {{"alignment", access.alignment}, {"remainder", excess}});
  }
  // From this offset on, an address may name another block of the cluster.
  constexpr int64_t next_block = 1 << 24;
  if (address.base == nullptr ||
      (address.low >= next_block &&
       body.code.form(access.address.pc).roles[access.address.place].space == AddressSpace::shared_cluster))
    return false;
  const auto size = static_cast<int64_t>(std::min<uint64_t>(address.base->bytes(), INT32_MAX));
  const bool is_past = size != 0 && address.low > size - access.bytes;
  if (!is_past && address.high >= 0) return false;
  const std::string name = body.code.resolved.module->text(address.base->name);
  const int64_t offset = is_past ? address.low : address.high;
  const bool may_be_surplus = is_past && address.low != address.high && trips.may_be_surplus(access.address);
  return report(may_be_surplus ? Severity::note : Severity::warning,
                may_be_surplus ? "shared-overrun-if-reached" : "shared-out-of-bounds",
                fmt::format("this accesses {} bytes at offset {}{} of '{}', which {}", access.bytes, offset,
                            address.low == address.high ? ""
                            : is_past                   ? " or more"
                                                        : " or less",
                            name, is_past ? fmt::format("has {} bytes", size) : "is before its start"),
                {{"name", name}, {"offset", offset}, {"bytes", access.bytes}, {"size", size}});
}

/// Judges each access, and removes those that it reports.
void judge_all(Body& body, std::vector<SharedAccess>& accesses, std::optional<int> thread) {
  if (accesses.empty()) return;
  std::vector<OperandAt> addresses;
  addresses.reserve(accesses.size());
  for (const SharedAccess& access : accesses) addresses.push_back(access.address);
  const Evaluation evaluate(body, addresses, {.thread = thread});
  UnrolledTrips trips(body);
  std::erase_if(accesses, [&](const SharedAccess& access) {
    const Number address = evaluate(access.address.pc, access.address.place);
    if (judge(body, access, address, thread, trips)) return true;
    trips.add_sound(access.address);
    // What is proven sound for all threads needs no second look at single ones.
    const bool is_aligned = int64_t{1} << std::min(address.absolute().known_bits, 32) >= access.alignment;
    const auto size = static_cast<int64_t>(
        address.base != nullptr ? std::min<uint64_t>(address.base->bytes(), INT32_MAX) : 0);
    return !thread && is_aligned && (size == 0 || (address.low >= 0 && address.high <= size - access.bytes));
  });
}

}  // namespace

void check_shared_accesses(Body& body) {
  std::vector<SharedAccess> accesses = find_accesses(body);
  judge_all(body, accesses, std::nullopt);
  if (!body.function().is_kernel) return;
  // ldmatrix and stmatrix ignore the addresses of some lanes.
  std::erase_if(accesses, [&](const SharedAccess& access) {
    const Pc pc = access.address.pc;
    const bool is_matrix = body.code.operation(pc) == ldmatrix || body.code.operation(pc) == stmatrix;
    return body.code.guarded(pc) || !body.block_at(pc).always_runs() ||
           (is_matrix && body.code.form(pc).repeat != 4);
  });
  const ptx::TuningDirective* const required = body.function().signature.find(ptx::Tuning::reqntid);
  // With no .reqntid, a kernel that computes addresses from %tid.x is taken to have a thread 1.
  const int last =
      required != nullptr ? static_cast<int>(std::clamp(required->values.at(0), 1U, 1024U)) - 1 : 1;
  judge_all(body, accesses, 0);
  if (last >= 1) judge_all(body, accesses, 1);
  if (last > 1) judge_all(body, accesses, last);
}

}  // namespace warploom::analysis
