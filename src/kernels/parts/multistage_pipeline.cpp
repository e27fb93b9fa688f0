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
    // The loads run `lead` trips ahead. One loop for filling and draining keeps each part's code single.
    b.loop(0, scheduler.steps() + lead, 1, [&](Value trip) {
      copy_wait(b, lead - 1);
      block_barrier(b);
      b.when(trip < scheduler.steps(), [&] { stages.load(trip % config.stages, work, trip); });
      copy_commit(b);
      b.when(b.u32(lead) <= trip, [&] {
        const Value step = trip - lead;
        const Value stage = step % config.stages;
        multiplier->multiply(stages.a(stage), stages.b(stage), step);
      });
    });
    epilogue.take(tile);
  });
  epilogue.finish();
}

}  // namespace warploom::kernels
