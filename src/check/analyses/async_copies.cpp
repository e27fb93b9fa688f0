// An mbarrier's phase ends when the bytes that were announced to it have arrived. Announce too many, and its
// waiters hang; too few, and they read a buffer that is still filling.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "check/analyses/analyses.hpp"
#include "check/flow/evaluation.hpp"

namespace warploom::analysis {
namespace {

using enum Operation;

/// An instruction that announces bytes to an mbarrier, or brings them.
struct Transaction {
  Pc pc = 0;
  bool announces = false;
  std::optional<int64_t> bytes;
};

constexpr OperationSet announcements = {mbarrier_expect_tx, mbarrier_arrive_expect_tx,
                                        mbarrier_arrive_drop_expect_tx};

int size_place(const ptx::Form& form) { return std::max(form.find("bytes"), form.find("size")); }

/// By the typical address of their mbarrier.
std::map<int64_t, std::vector<Transaction>> find_transactions(Body& body) {
  const Code& code = body.code;
  std::vector<OperandAt> barriers;
  std::vector<OperandAt> sizes;
  for (const Pc pc :
       body.find({mbarrier_expect_tx, mbarrier_arrive_expect_tx, mbarrier_arrive_drop_expect_tx,
                  mbarrier_complete_tx, cp_async_bulk, cp_reduce_async_bulk, cp_async_bulk_tensor, st_async,
                  red_async, clusterlaunchcontrol_try_cancel})) {
    const ptx::Form& form = code.form(pc);
    if (form.find("mbar") < 0) continue;
    barriers.push_back({pc, form.find("mbar")});
    if (size_place(form) >= 0) sizes.push_back({pc, size_place(form)});
  }
  const Evaluation typical(body, barriers, {.typical = true});
  const Evaluation proven(body, sizes);
  std::map<int64_t, std::vector<Transaction>> result;
  for (const auto [pc, place] : barriers) {
    const ptx::Form& form = code.form(pc);
    Transaction transaction{pc, announcements.has(form.operation)};
    if (size_place(form) >= 0) transaction.bytes = proven(pc, size_place(form)).narrowed(32).constant();
    if (form.operation == st_async || form.operation == red_async)
      transaction.bytes = ptx::bits_of(form.type()) / 8 * form.vector;
    // The bits above these say which block of a cluster is meant.
    result[typical(pc, place).low & 0xFFFFFF].push_back(transaction);
  }
  return result;
}

void report(Body& body, const Transaction& announcement, std::string_view rest,
            std::optional<int64_t> copied = {}) {
  std::vector<Field> fields = {{"expected", *announcement.bytes}};
  if (copied) fields.push_back({"copied", *copied});
  body.report(announcement.pc, Severity::warning, "transaction-count-mismatch",
              fmt::format("the mbarrier is told to expect {} bytes, but {}", *announcement.bytes, rest),
              std::move(fields));
}

/// Compares the sums in each block. That is right only where one thread announces a phase's bytes and asks
/// for them in one place, so it returns false for anything else.
bool compare_in_place(Body& body, std::span<const Transaction> transactions) {
  struct Sums {
    const Transaction* announcement = nullptr;
    int64_t announced = 0;
    int64_t copied = 0;
  };
  std::map<std::pair<BlockId, ValueId>, Sums> places;
  for (const Transaction& transaction : transactions) {
    const ptx::Form& form = body.code.form(transaction.pc);
    if (!transaction.bytes || form.has(ptx::Modifier::multicast_cluster)) return false;
    const ValueId guard = body.value_of(transaction.pc, Touch::guard);
    Sums& sums =
        places[{body.flow.block_of[transaction.pc], guard == none ? none : body.values.source(guard)}];
    (transaction.announces ? sums.announced : sums.copied) += *transaction.bytes;
    if (transaction.announces && sums.announcement == nullptr) sums.announcement = &transaction;
  }
  const auto is_partial = [](const auto& place) {
    return place.second.announcement == nullptr || place.second.copied == 0;
  };
  if (body.code.has_any({mapa}) || std::any_of(places.begin(), places.end(), is_partial)) return false;
  for (const auto& [place, sums] : places) {
    if (sums.announced == sums.copied) continue;
    report(body, {sums.announcement->pc, true, sums.announced},
           fmt::format("its copies bring {}", sums.copied), sums.copied);
  }
  return true;
}

/// What every total of these copies is a multiple of, however often each runs; 0 if there is no copy.
int64_t common_divisor(const Code& code, std::span<const Transaction> transactions) {
  int64_t divisor = 0;
  for (const Transaction& transaction : transactions) {
    if (transaction.announces) continue;
    divisor = std::gcd(
        divisor, transaction.bytes.value_or(code.operation(transaction.pc) == mbarrier_complete_tx ? 1 : 16));
  }
  return divisor;
}

void check_transaction_counts(Body& body) {
  if (!body.code.has_any(announcements)) return;
  const auto by_barrier = find_transactions(body);
  int64_t divisor_of_all = 0;
  for (const auto& [address, transactions] : by_barrier)
    divisor_of_all = std::gcd(divisor_of_all, common_divisor(body.code, transactions));
  for (const auto& [address, transactions] : by_barrier) {
    if (compare_in_place(body, transactions)) continue;
    const int64_t own = common_divisor(body.code, transactions);
    const int64_t divisor = own != 0 ? own : divisor_of_all;
    // Several announcements may add up to one copy, whether they are several instructions or one in each
    // thread.
    int64_t total = 0;
    for (const Transaction& transaction : transactions)
      total += transaction.announces ? transaction.bytes.value_or(0) : 0;
    for (const Transaction& transaction : transactions) {
      if (!transaction.announces || transaction.bytes.value_or(0) == 0) continue;
      if (divisor == 0) {
        report(body, transaction, "the kernel has no copy that signals an mbarrier", 0);
      } else if (*transaction.bytes % divisor != 0 && total % divisor != 0 &&
                 divisor % (*transaction.bytes * warp_size) != 0) {
        report(body, transaction, fmt::format("its copies can only bring a multiple of {}", divisor));
      }
    }
  }
}

void check_waits(Body& body) {
  const Code& code = body.code;
  if (!code.has_any({cp_async_wait_group, cp_async_wait_all, cp_async_mbarrier_arrive})) {
    if (const std::vector<Pc> copies = body.find({cp_async}); !copies.empty()) {
      body.report(copies[0], Severity::warning, "cp-async-wait-missing",
                  "nothing in the kernel waits for this copy; a barrier does not, only cp.async.wait_group "
                  "and its like");
    }
  }
  if (code.has_any(mbarrier_waits)) return;
  for (const Pc pc : body.find({cp_async_bulk, cp_async_bulk_tensor})) {
    if (code.form(pc).find("mbar") < 0) continue;
    return body.report(pc, Severity::warning, "mbarrier-wait-missing",
                       "nothing in the kernel waits on this copy's mbarrier");
  }
}

/// Whether it calls only functions without a body, such as `vprintf`, which neither copy nor wait.
bool stands_alone(const Body& body) {
  const std::vector<Pc> calls = body.find({call});
  return body.function().is_kernel && std::all_of(calls.begin(), calls.end(), [&](Pc pc) {
           const ptx::Symbol callee = body.code.is_known(pc)
                                          ? body.code.symbol(pc, body.code.form(pc).find("callee"))
                                          : ptx::Symbol();
           return callee.kind == ptx::Symbol::Kind::function &&
                  !body.code.resolved.module->functions[callee.index].has_body;
         });
}

}  // namespace

void check_async_copies(Body& body) {
  if (!stands_alone(body)) return;
  check_transaction_counts(body);
  check_waits(body);
}

}  // namespace warploom::analysis
