#include "kernels/fold.hpp"

#include "ir/hardware.hpp"
#include "kernels/parts/accumulator.hpp"
#include "kernels/parts/expression.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {

using ir::Scalar;
using ir::Value;

namespace {

// A block finishes a piece of one row. Its warps take the parts in turn, and then meet in shared memory.
constexpr int warps = 8;
constexpr int run = 4;
constexpr int piece_columns = warp_size * run;
constexpr int parts_in_flight = 4;

int shared_bytes(int halves) { return halves * warps * piece_columns * 4; }

std::string partial_name(size_t half) { return "partial" + std::to_string(half); }

NamedArguments arguments_of(const EpilogueConfig& config, const FoldJob& job) {
  NamedArguments arguments;
  for (size_t half = 0; half < job.partials.size(); ++half)
    StridedMatrix::add_arguments(arguments, partial_name(half), job.partials[half]);
  for (size_t index = 0; index < job.epilogue.outputs.size(); ++index) {
    StridedMatrix::add_arguments(arguments, output_name(index), job.epilogue.outputs[index].matrix);
  }
  Expression::add_arguments(arguments, config, job.epilogue, false);
  arguments.add_count("parts", job.parts);
  Divisor::add_arguments(arguments, "across", ceil_div(job.epilogue.columns, piece_columns));
  Divisor::add_arguments(arguments, "rows", job.epilogue.rows);
  return arguments;
}

/// One warp's share of the parts, for a run of columns in each lane.
Value combine_parts(const Parameters& parameters, Reduction reduction, size_t half, Place own) {
  ir::Builder& b = parameters.builder();
  const StridedMatrix partials(parameters, partial_name(half));
  const Value parts = parameters["parts"];
  const Value identity = b.f32(identity_of(reduction));
  const Value totals = b.variable(b.array(std::vector(run, identity)));
  b.loop(b.special(ir::Special::warp), parts, warps * parts_in_flight, [&](Value first) {
    b.unrolled(parts_in_flight, [&](Value index) {
      const Value part = first + index * warps;
      const Value exists = (part < parts) & partials.contains(own.position);
      const Value values = load_if(exists, partials.address({own.batch * parts + part, own.position}),
                                   ir::Type::array(Scalar::f32, run));
      for (int column = 0; column < run; ++column) {
        const Value total = ir::part(totals, column);
        store(total, combine(reduction, load(total), select(exists, values[column], identity)));
      }
    });
  });
  return load(totals);
}

}  // namespace

ir::Kernel build_kernel(const KernelConfig& kernel, const FoldConfig& config) {
  const EpilogueConfig& epilogue = *config.epilogue;
  ir::Builder b(name(kernel), kernel.arch, warps * warp_size);
  b.kernel().blocks_per_multiprocessor = 4;
  const Parameters parameters(b,
                              arguments_of(epilogue, {.partials = std::vector<BufferMatrix>(epilogue.halves),
                                                      .epilogue = EpilogueJob::placeholder(epilogue)}));
  const Value thread = b.special(ir::Special::thread);
  const Value shared = b.shared(shared_bytes(epilogue.halves), 16);
  const auto slot = [&](int half, ir::Input warp) {
    return shared + (b.u32(warp) + half * warps) * (piece_columns * 4);
  };
  const auto [line, piece] = Divisor(parameters, "across").divide(b.special(ir::Special::block));
  const auto [batch, row] = Divisor(parameters, "rows").divide(line);
  if (provides(kernel.arch, sm_90)) {
    grid_release(b);
    grid_wait(b);
  }

  const Value first_column = b.special(ir::Special::lane) * run;
  for (int half = 0; half < epilogue.halves; ++half) {
    const Value totals =
        combine_parts(parameters, config.combine, half, {batch, {row, piece * piece_columns + first_column}});
    store(slot(half, b.special(ir::Special::warp)) + first_column * 4, totals);
  }
  block_barrier(b);

  const Place own{batch, {row, piece * piece_columns + thread}};
  b.when(thread < piece_columns, [&] {
    std::vector<Value> sums;
    for (int half = 0; half < epilogue.halves; ++half) {
      sums.push_back(load(slot(half, 0) + thread * 4, Scalar::f32));
      for (int warp = 1; warp < warps; ++warp)
        sums.back() = combine(config.combine, sums.back(), load(slot(half, warp) + thread * 4, Scalar::f32));
    }
    const Expression expression(parameters, epilogue, false);
    const std::array here{Coordinate{}};
    const auto results = expression.evaluate(expression.load(own, here), here, sums);
    for (size_t index = 0; index < results.size(); ++index) {
      const Scalar scalar = ir::scalar_of(epilogue.outputs[index].matrix.element);
      StridedMatrix(parameters, output_name(index)).store(own, {}, results[index][0].to(scalar));
    }
  });
  return std::move(b).finish();
}

Launch fold_launch(const FoldJob& job, Arch arch) {
  const EpilogueJob& epilogue = job.epilogue;
  const int64_t blocks = epilogue.batch * epilogue.rows * ceil_div(epilogue.columns, piece_columns);
  if (blocks > INT32_MAX)
    fail<LimitError>("{} reductions need more than 2^31 blocks", epilogue.batch * epilogue.columns);
  const FoldConfig config{job.combine, epilogue.config(false)};
  return {.kernel = {arch, config},
          .shape = {.grid = {static_cast<uint32_t>(blocks)},
                    .block = {warps * warp_size},
                    .shared_bytes = static_cast<uint32_t>(shared_bytes(epilogue.halves))},
          .overlaps_predecessor = provides(arch, sm_90),
          .arguments = arguments_of(*config.epilogue, job).values};
}

}  // namespace warploom::kernels
