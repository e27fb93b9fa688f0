#include "ir/hardware.hpp"
#include "kernels/parts/epilogue.hpp"
#include "kernels/parts/multiplier.hpp"
#include "kernels/parts/pipeline.hpp"
#include "kernels/parts/stages.hpp"

namespace warploom::kernels {

using ir::Value;

void build_multistage_pipeline(const Parameters& parameters, const MatmulConfig& config) {
  ir::Builder& b = parameters.builder();
  const Scheduler scheduler(parameters, config);
  const Stages stages(parameters, config);
  const Accumulator accumulator(b, config);
  const auto multiplier = Multiplier::make(b, config, accumulator);
  const Epilogue epilogue(parameters, config, scheduler, accumulator);
  const int lead = config.stages - 1;

  scheduler.for_each_tile([&](Value tile) {
    const Work work = scheduler.work(tile);
    multiplier->begin_tile();
    epilogue.begin_tile(tile);
    // Every step commits a group, empty or not, so that a fixed number of the latest may stay pending.
    const auto load = [&](Value step) {
      b.when(step < scheduler.steps(), [&] { stages.load(step % config.stages, work, step); });
      copy_commit(b);
    };
    block_barrier(b);
    b.loop(0, lead, 1, load);
    b.loop(0, scheduler.steps(), 1, [&](Value step) {
      copy_wait(b, lead - 1);
      block_barrier(b);
      load(step + lead);
      multiplier->multiply(stages.a(step % config.stages), stages.b(step % config.stages), step);
    });
    epilogue.take(tile);
  });
  epilogue.finish();
}

}  // namespace warploom::kernels
