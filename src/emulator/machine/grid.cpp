#include "emulator/machine/grid.hpp"

#include <algorithm>
#include <cfenv>
#include <condition_variable>
#include <thread>
#include <utility>

#include "emulator/machine/cluster.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

/// The most clusters that the GPU could hold at once, if registers were no object.
uint64_t capacity_of(const Machine& machine) {
  constexpr uint64_t most_blocks = 32;
  constexpr uint64_t most_warps = 64;
  const uint64_t shared = uint64_t{machine.program.static_shared_bytes} + machine.shape.shared_bytes;
  const uint64_t by_shared = machine.device.shared_bytes_per_block / std::max<uint64_t>(shared, 1);
  const uint64_t blocks = std::min({most_blocks, most_warps / machine.warps_in_block, by_shared});
  return blocks * machine.device.multiprocessors / machine.shape.cluster.count();
}

class Grid {
 public:
  Grid(Machine& machine, int host_threads)
      : machine_(machine),
        clusters_(clusters_of(machine.shape).count()),
        capacity_(capacity_of(machine)),
        workers_(host_threads),
        stalls_(host_threads),
        working_(host_threads) {}

  void run(Emulation& result) {
    {
      std::vector<std::jthread> threads;
      try {
        for (size_t worker = 0; worker < workers_.size(); ++worker) {
          threads.emplace_back([this, worker] { guard(worker); });
        }
        watch();
      } catch (...) {
        machine_.stopping = true;
        throw;
      }
    }
    if (error_) std::rethrow_exception(error_);
    result.completed = finished_ == clusters_;
    result.bank_conflicts = bank_conflicts();
  }

 private:
  using Clusters = std::vector<std::unique_ptr<Cluster>>;

  /// How a host thread's clusters stood at some epoch.
  struct Stall {
    enum class Degree : uint8_t { none, waiting, hopeless, gone };

    Degree degree = Degree::none;
    uint64_t epoch = 0;
  };

  void watch() {
    const auto& on_progress = machine_.options.on_progress;
    const uint64_t blocks = machine_.shape.cluster.count();
    std::unique_lock lock(mutex_);
    while (!all_done_.wait_for(lock, std::chrono::milliseconds(50), [&] { return working_ == 0; })) {
      lock.unlock();
      if (on_progress &&
          !on_progress({finished_ * blocks, clusters_ * blocks, machine_.thread_instructions})) {
        machine_.stopping = true;
      }
      lock.lock();
    }
  }

  void guard(size_t worker) {
    std::exception_ptr error;
    try {
      // The caller may have had subnormals flushed, and a thread inherits that.
      std::fesetenv(FE_DFL_ENV);
      work(worker);
    } catch (const Halt&) {
      machine_.stopping = true;
    } catch (...) {
      machine_.stopping = true;
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    stalls_[worker].degree = Stall::Degree::gone;
    --working_;
    all_done_.notify_one();
  }

  void work(size_t index) {
    // A cluster that keeps busy while it waits must not keep the one that it waits for from starting.
    constexpr int most_rounds_of_waiting = 4096;
    Worker& worker = workers_[index];
    worker.banks.resize(machine_.program.ops.size());
    Clusters running;
    Clusters spare;
    uint64_t epoch = 0;
    uint64_t idleness = 0;
    int rounds = 0;
    while (!machine_.stopping && (!running.empty() || start(worker, running, spare))) {
      const uint64_t before = machine_.epoch;
      const uint64_t looked = advance(running, spare);
      if (looked == 0) rounds = 0;
      if (running.empty()) continue;
      machine_.anyone_waits = true;
      idleness = std::exchange(epoch, before) == before ? idleness + looked : 0;
      const Stall::Degree everyone = stall(index, idleness > patience, before);
      if (everyone == Stall::Degree::none && ++rounds < most_rounds_of_waiting) {
        std::this_thread::yield();
        continue;
      }
      rounds = 0;
      const size_t had = running.size();
      while (running.size() < 2 * had && resident_ < capacity_ && start(worker, running, spare)) {
      }
      if (running.size() == had && everyone == Stall::Degree::hopeless && !machine_.stopping.exchange(true)) {
        report_deadlock(*running.front(), clusters_ - std::min(clusters_, started_.load()));
      }
    }
  }

  /// Gives each cluster a turn. Returns a measure of the looking in vain that it took, or 0 if one finished.
  uint64_t advance(Clusters& running, Clusters& spare) {
    uint64_t looked = 0;
    for (std::unique_ptr<Cluster>& cluster : running) {
      if (cluster->advance()) {
        spare.push_back(std::move(cluster));
        --resident_;
        ++finished_;
      } else {
        looked += 4 * cluster->warps.size();
      }
    }
    return std::erase(running, nullptr) == 0 ? looked : 0;
  }

  /// Notes that a thread's clusters all wait, and returns how far that holds of every thread.
  Stall::Degree stall(size_t index, bool hopeless, uint64_t epoch) {
    const std::lock_guard lock(mutex_);
    stalls_[index] = {hopeless ? Stall::Degree::hopeless : Stall::Degree::waiting, epoch};
    Stall::Degree least = Stall::Degree::gone;
    for (const Stall& stall : stalls_) {
      const bool current = stall.degree == Stall::Degree::gone || stall.epoch == machine_.epoch;
      least = std::min(least, current ? stall.degree : Stall::Degree::none);
    }
    return least;
  }

  bool start(Worker& worker, Clusters& running, Clusters& spare) {
    if (started_ >= clusters_) return false;
    const uint64_t index = started_++;
    if (index >= clusters_) return false;
    ++resident_;
    if (spare.empty()) {
      const uint64_t bytes = ++allocated_ * Cluster::footprint(machine_);
      if (bytes > machine_.options.limits.memory_bytes) {
        fail<LimitError>(
            "the blocks that have to run at once take {} bytes, past the limit of {} (--max-memory)", bytes,
            machine_.options.limits.memory_bytes);
      }
      spare.push_back(std::make_unique<Cluster>(machine_, worker));
    }
    running.push_back(std::move(spare.back()));
    spare.pop_back();
    running.back()->start(static_cast<uint32_t>(index));
    if (machine_.anyone_waits) ++machine_.epoch;
    return true;
  }

  std::vector<BankConflicts> bank_conflicts() const {
    std::map<uint32_t, BankCount> lines;
    for (const Worker& worker : workers_) {
      for (size_t op = 0; op < worker.banks.size(); ++op) {
        if (worker.banks[op].requests == 0) continue;
        BankCount& count = lines[machine_.program.ops[op].position().line];
        count.requests += worker.banks[op].requests;
        count.conflicts += worker.banks[op].conflicts;
      }
    }
    std::vector<BankConflicts> counts;
    counts.reserve(lines.size());
    for (const auto& [line, count] : lines) counts.push_back({line, count.requests, count.conflicts});
    return counts;
  }

  Machine& machine_;
  const uint64_t clusters_;
  const uint64_t capacity_;
  std::deque<Worker> workers_;
  std::atomic<uint64_t> started_ = 0;
  std::atomic<uint64_t> finished_ = 0;
  std::atomic<uint64_t> resident_ = 0;
  std::atomic<uint64_t> allocated_ = 0;

  std::mutex mutex_;
  std::condition_variable all_done_;
  std::vector<Stall> stalls_;
  int working_;
  std::exception_ptr error_;
};

}  // namespace

void run_grid(Machine& machine, int host_threads, Emulation& result) {
  Grid(machine, host_threads).run(result);
}

}  // namespace warploom::emulator
