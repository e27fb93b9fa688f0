#include "kernels/matmul.hpp"

#include "kernels/parts/epilogue.hpp"

#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

bool is_specialised(const MatmulConfig& config) { return config.family == MmaFamily::warpgroup; }

int threads_of(const MatmulConfig& config) {
  if (!is_specialised(config)) return config.multiplying_threads();
  const std::optional<Roles> roles = specialised_roles(config);
  ensure(roles.has_value(), "the planner picks tiles that fit the registers");
  return roles->threads;
}

NamedArguments arguments_of(const MatmulConfig& config, const Job& job, const LaunchTuning& tuning) {
  NamedArguments arguments;
  for (const Source source : sources_of(config)) {
    const BufferMatrix& matrix = source.side == Source::Side::a ? job.a : job.b[source.half];
    Loader::add_arguments(arguments, config, source, matrix, tuning.cache);
  }
  Epilogue::add_arguments(arguments, config, job.epilogue, tuning.pace);
  Scheduler::add_arguments(arguments, config, job, tuning.order);
  if (is_specialised(config))
    tuning.overlap.add_arguments(arguments, Scheduler::steps(config, job.k(), job.parts));
  return arguments;
}

}  // namespace

Arch arch_of(const MatmulConfig& config) { return is_specialised(config) ? sm_90a : sm_80; }

int shared_bytes(const MatmulConfig& config) {
  const int barriers = is_specialised(config) ? specialised_barrier_bytes(config) : 0;
  return round_up(config.stages * config.stage_bytes() + barriers, 1024) +
         config.all_groups() * config.staging_slots * Writer::slot_bytes(config);
}

ir::Kernel build_kernel(const KernelConfig& kernel, const MatmulConfig& config) {
  ir::Builder builder(name(kernel), kernel.arch, threads_of(config));
  builder.kernel().blocks_per_cluster = config.cluster.count();
  builder.kernel().blocks_per_multiprocessor = config.resident_blocks;
  const Job any{.b = std::vector<BufferMatrix>(config.epilogue->halves),
                .epilogue = EpilogueJob::placeholder(*config.epilogue)};
  const Parameters parameters(builder, arguments_of(config, any, {}));
  (is_specialised(config) ? build_specialised_pipeline : build_multistage_pipeline)(parameters, config);
  ensure(builder.kernel().shared_bytes == shared_bytes(config),
         "a launch has the shared memory that its kernel uses");
  return std::move(builder).finish();
}

Launch matmul_launch(const MatmulConfig& config, const Job& job, const LaunchTuning& tuning) {
  const auto cluster = static_cast<uint32_t>(config.cluster.count());
  return {.kernel = {arch_of(config), config},
          .shape = {.grid = {static_cast<uint32_t>(tuning.clusters) * cluster},
                    .block = {static_cast<uint32_t>(threads_of(config))},
                    .cluster = {cluster},
                    .shared_bytes = static_cast<uint32_t>(shared_bytes(config))},
          .overlaps_predecessor = is_specialised(config),
          .arguments = arguments_of(config, job, tuning).values};
}

}  // namespace warploom::kernels
