#include <algorithm>

#include "ir/hardware.hpp"
#include "kernels/parts/epilogue.hpp"
#include "kernels/parts/multiplier.hpp"
#include "kernels/parts/pipeline.hpp"
#include "kernels/parts/stages.hpp"

namespace warploom::kernels {

using ir::Value;

namespace {

/// A role's place in the ring of stages, and the parity of its lap.
class Cursor {
 public:
  Cursor(ir::Builder& b, int stages, int parity)
      : stages_(stages), stage_(b.variable(b.u32(0))), parity_(b.variable(b.u32(parity))) {}

  Value stage() const { return load(stage_); }
  Value parity() const { return load(parity_); }

  void advance() const {
    const Value next = stage() + 1;
    const Value wraps = next == stages_;
    store(parity_, select(wraps, parity() ^ 1, parity()));
    store(stage_, select(wraps, next.builder().u32(0), next));
  }

  void skip(Value steps) const {
    const Value next = stage() + steps;
    store(parity_, parity() ^ (next / stages_ & 1));
    store(stage_, next % stages_);
  }

 private:
  int stages_;
  Value stage_;
  Value parity_;
};

class SpecialisedPipeline {
 public:
  SpecialisedPipeline(const Parameters& parameters, const MatmulConfig& config)
      : b_(parameters.builder()),
        parameters_(parameters),
        config_(config),
        scheduler_(parameters, config),
        stages_(parameters, config),
        barriers_(b_.shared(specialised_barrier_bytes(config), ir::mbarrier_bytes)),
        cluster_sum_(b_, config, stages_.memory(b_.u32(0)),
                     barriers_ + (2 * config.stages + config.teams()) * ir::mbarrier_bytes),
        team_warps_(config.multiplying_threads() / config.teams() / warp_size),
        sharers_(config.cluster.m * config.cluster.n) {}

  void build() const {
    const Roles roles = *specialised_roles(config_);
    start();
    b_.when(
        b_.special(ir::Special::warpgroup) < config_.all_groups(),
        [&] {
          if (roles.producer_registers != 0) grow_registers(b_, roles.consumer_registers);
          consume();
        },
        [&] {
          if (roles.producer_registers != 0) shrink_registers(b_, roles.producer_registers);
          by_producer([&] { produce(); });
        });
  }

 private:
  Value full(Value stage) const { return barriers_ + stage * ir::mbarrier_bytes; }
  Value empty(Value stage) const { return full(stage) + config_.stages * ir::mbarrier_bytes; }

  /// Completes when a team may start its next tile's steps. Without it, a team could take a stage's earlier
  /// lap of the same parity for its own.
  Value turn(Value team) const { return full(team) + 2 * config_.stages * ir::mbarrier_bytes; }

  void by_producer(const ir::Builder::Body& body) const {
    b_.when(b_.special(ir::Special::warp) == config_.teams() * team_warps_,
            [&] { b_.when(elect(b_), body); });
  }

  /// Nothing here depends on the kernel before, so all of it overlaps that kernel's end.
  void start() const {
    by_producer([&] {
      stages_.prepare();
      b_.unrolled(config_.stages, [&](Value stage) {
        mbarrier_init(full(stage), 1);
        mbarrier_init(empty(stage), team_warps_ * sharers_);
      });
      if (config_.teams() > 1) b_.unrolled(2, [&](Value team) { mbarrier_init(turn(team), team_warps_); });
      if (config_.cluster.k > 1) cluster_sum_.initialise();
      mbarrier_publish(b_);
    });
    if (config_.cluster.count() > 1) cluster_arrive(b_, false);
    // Blocks that only split K meet again after their last step, and can wait for the cluster then.
    sharers_ > 1 ? cluster_wait(b_) : block_barrier(b_);
  }

  void produce() const {
    const Work first = scheduler_.work(scheduler_.first_tile());
    b_.loop(0, parameters_["prefetch_a"], 1,
            [&](Value step) { stages_.prefetch(Source::Side::a, first, step); });
    b_.loop(0, parameters_["prefetch_b"], 1,
            [&](Value step) { stages_.prefetch(Source::Side::b, first, step); });
    grid_wait(b_);

    const StagedInputs inputs(parameters_, config_);
    const Cursor cursor(b_, config_.stages, 1);
    const auto fill = [&](ir::Input bytes, const ir::Builder::LoopBody& load) {
      const Value stage = cursor.stage();
      mbarrier_wait(empty(stage), cursor.parity());
      mbarrier_expect(full(stage), bytes);
      load(stage);
      cursor.advance();
    };
    scheduler_.for_each_tile([&](Value tile) {
      const Work work = scheduler_.work(tile);

      const Value step_bytes = stages_.bytes(work);
      const Value release_step =
          select(scheduler_.is_last(tile), parameters_["release_step"], scheduler_.steps());
      b_.loop(0, scheduler_.steps(), 1, [&](Value step) {
        fill(step_bytes, [&](Value stage) { stages_.load(stage, work, step, full(stage)); });
        inputs.prefetch(work.output, scheduler_.steps() - 1 - step);
        b_.when(step == release_step, [&] { grid_release(b_); });
      });
      for (int round = 0; round < inputs.rounds(); ++round) {
        fill(inputs.bytes(round),
             [&](Value stage) { inputs.load(round, work.output, stages_.memory(stage), full(stage)); });
      }
    });
    if (sharers_ == 1) return;
    // A block must outlive the other blocks' arrivals on its barriers.
    b_.loop(0, config_.stages, 1, [&](Value) {
      mbarrier_wait(empty(cursor.stage()), cursor.parity());
      cursor.advance();
    });
  }

  void consume() const {
    const Accumulator accumulator(b_, config_);
    const auto multiplier = Multiplier::make(b_, config_, accumulator);
    const Epilogue epilogue(parameters_, config_, scheduler_, accumulator);
    const Cursor cursor(b_, config_.stages, 0);
    const Value previous = b_.variable(b_.u32(0));
    const bool alternates = config_.teams() > 1;
    const Value team = alternates ? accumulator.group() / config_.groups.count() : b_.u32(0);
    const Value turn_parity = b_.variable(team ^ 1);
    if (alternates) cursor.skip(team * scheduler_.steps());
    epilogue.prepare();
    grid_wait(b_);

    scheduler_.for_each_tile(team, config_.teams(), [&](Value tile) {
      multiplier->begin_tile();
      epilogue.begin_tile(tile);
      if (alternates) mbarrier_wait(turn(team), load(turn_parity));
      b_.loop(0, scheduler_.steps(), 1, [&](Value step) {
        const Value stage = cursor.stage();
        mbarrier_wait(full(stage), cursor.parity());
        multiplier->multiply(stages_.a(stage), stages_.b(stage), step);
        multiplier->wait(1);
        release(load(previous), step != 0);
        store(previous, stage);
        cursor.advance();
        epilogue.overlap(step);
      });
      if (alternates) {
        b_.when(b_.special(ir::Special::lane) == 0, [&] { mbarrier_arrive(turn(team ^ 1)); });
        store(turn_parity, load(turn_parity) ^ 1);
        cursor.skip(scheduler_.steps());
      }
      multiplier->wait(0);
      release(load(previous), b_.constant(ir::Scalar::pred, 1));
      if (config_.cluster.k == 1) return epilogue.take(tile, ring_at(cursor));
      if (sharers_ == 1) cluster_wait(b_);
      epilogue.take(tile, cluster_sum_);
    });
    epilogue.finish();
  }

  StagedInputs::Ring ring_at(const Cursor& cursor) const {
    const auto acquire = [&] {
      mbarrier_wait(full(cursor.stage()), cursor.parity());
      return stages_.memory(cursor.stage());
    };
    const auto give_back = [&] {
      // The threads read this stage, and TMA will overwrite it.
      proxy_fence(b_);
      warp_barrier(b_);
      release(cursor.stage(), b_.constant(ir::Scalar::pred, 1));
      cursor.advance();
    };
    return {acquire, give_back};
  }

  /// Each warp tells every block that loads into this stage, one lane a block.
  void release(Value stage, Value condition) const {
    const Value lane = b_.special(ir::Special::lane);
    const Value first_sharer = ClusterPlace(b_, config_.cluster).k * sharers_;
    b_.when(condition & (lane < sharers_), [&] {
      mbarrier_arrive(sharers_ == 1 ? empty(stage) : in_block(empty(stage), first_sharer + lane));
    });
  }

  ir::Builder& b_;
  const Parameters& parameters_;
  const MatmulConfig& config_;
  Scheduler scheduler_;
  Stages stages_;
  Value barriers_;
  ClusterSum cluster_sum_;
  int team_warps_;
  int sharers_;
};

}  // namespace

void build_specialised_pipeline(const Parameters& parameters, const MatmulConfig& config) {
  SpecialisedPipeline(parameters, config).build();
}

int specialised_barrier_bytes(const MatmulConfig& config) {
  return (2 * config.stages + config.teams() + ClusterSum::barriers) * ir::mbarrier_bytes;
}

void Overlap::add_arguments(NamedArguments& arguments, int64_t steps) const {
  arguments.add_count("prefetch_a", std::min<int64_t>(prefetch_a, steps));
  arguments.add_count("prefetch_b", std::min<int64_t>(prefetch_b, steps));
  arguments.add_count("release_step", std::max<int64_t>(steps - release_lead, 0));
}

std::optional<Roles> specialised_roles(const MatmulConfig& config) {
  constexpr int loop_registers = 28;
  const int needed =
      config.bands() * config.band_columns() / 2 + Epilogue::registers(config) + loop_registers;

  // Each quarter of a multiprocessor has 512 registers a lane, for one warp of each warpgroup, in steps of 8.
  const int consumers = config.all_groups();
  const int at_launch = 512 / ((consumers + 1) * config.resident_blocks) / 8 * 8;
  if (needed <= std::min(at_launch, 255))
    return Roles{config.multiplying_threads() + warp_size, 0, at_launch};
  // The assembler wants each single instruction to fit the registers that a thread starts with.
  if (config.band_columns() / 2 + 26 > at_launch) return std::nullopt;
  for (const int producer : {56, 40, 24}) {
    const int consumer = std::min((at_launch * (consumers + 1) - producer) / consumers / 8 * 8, 248);
    const bool suffices = config.stages_inputs ? producer == 56 : producer <= 40;
    if (suffices && needed <= consumer)
      return Roles{config.multiplying_threads() + warpgroup_size, producer, consumer};
  }
  return std::nullopt;
}

}  // namespace warploom::kernels
