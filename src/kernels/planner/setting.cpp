#include "kernels/planner/setting.hpp"

#include <algorithm>
#include <utility>

#include "kernels/parts/reducer.hpp"
#include "support/integers.hpp"

namespace warploom::kernels {
namespace {

/// The order in which a matrix has aligned lines, and `aligned` as its transfer; else its nearer order.
MatrixConfig operand_config(std::span<const BufferMatrix> halves, Transfer aligned) {
  const Element element = halves[0].format.element;
  for (int alignment = 16; alignment >= (aligned == Transfer::tma ? 16 : 4); alignment /= 2) {
    for (const bool column_major : {false, true}) {
      const auto fits = [&](const BufferMatrix& half) {
        return half.has_aligned_lines(column_major, alignment);
      };
      if (std::ranges::all_of(halves, fits)) return {element, column_major, aligned, alignment};
    }
  }
  return {element, halves[0].has_nearer_rows(), Transfer::elements};
}

/// Rows are padded to what a fold reads in one access. The kernel writes the padding too.
BufferMatrix place_partials(Workspace& workspace, int64_t batch, int64_t rows, int64_t columns) {
  return workspace.place(Element::f32, batch, rows, round_up(columns, 4), 16);
}

/// Moves the job's epilogue into a fold, and has the job write its bare sums for that.
FoldJob split_off_epilogue(Job& job, Workspace& workspace) {
  const EpilogueJob whole = job.epilogue;
  const bool transposes = whole.outputs[0].matrix.has_nearer_rows();
  FoldJob fold{.parts = job.parts, .epilogue = transposes ? whole.transposed() : whole};
  job.epilogue = {whole.rows, whole.columns, whole.batch * job.parts, whole.halves};
  for (int half = 0; half < whole.halves; ++half) {
    const BufferMatrix sums =
        place_partials(workspace, job.epilogue.batch, fold.epilogue.rows, fold.epilogue.columns);
    fold.partials.push_back(sums);
    job.epilogue.steps.push_back({Function::sum, half});
    job.epilogue.outputs.push_back({half, transposes ? sums.transposed() : sums});
  }
  return fold;
}

/// Has a reduction write its partial results to the workspace, and gives the fold that finishes them.
FoldJob split_off_reduction(EpilogueJob::Output& output, const EpilogueJob& job, const MatmulConfig& config,
                            Workspace& workspace) {
  const int64_t kept = output.keeps_rows ? job.rows : job.columns;
  const int64_t reduced = output.keeps_rows ? job.columns : job.rows;
  const int64_t parts = Reducer::parts(config, output.keeps_rows, reduced);
  BufferMatrix result = output.keeps_rows ? output.matrix.transposed() : output.matrix;
  result.rows = 1;
  output.matrix = place_partials(workspace, job.batch, parts, kept);

  // To the fold, each row of partial results is a matrix of its own.
  BufferMatrix rows = output.matrix;
  rows.rows = 1;
  rows.batch = job.batch * parts;
  rows.format.batch_stride = rows.format.row_stride;
  FoldJob fold{output.reduction, parts, {rows}, {1, kept, job.batch, 1, {{Function::sum}}}};
  if (output.reduction == Reduction::mean) {
    fold.combine = Reduction::sum;
    fold.epilogue.scalars = {static_cast<float>(reduced)};
    fold.epilogue.steps.insert(fold.epilogue.steps.end(), {{Function::scalar}, {Function::divide, 0, 1}});
  }
  fold.epilogue.outputs = {{static_cast<int>(fold.epilogue.steps.size()) - 1, result}};
  return fold;
}

}  // namespace

Setting::Setting(Job problem, Route route) : route(route), job(std::move(problem)) {
  for (const std::span halves : {std::span(&job.a, 1), std::span(job.b)}) {
    if (route.family == MmaFamily::warp || operand_config(halves, Transfer::tma).transfer == Transfer::tma)
      continue;
    for (BufferMatrix& matrix : halves) matrix = repacks.emplace_back(matrix, workspace).copy;
  }
  job.parts = route.parts;
  if (route.parts > 1) folds.push_back(split_off_epilogue(job, workspace));
  if (route.swapped) job = job.swapped();
}

MatmulConfig Setting::base_config() const {
  const bool has_tma = route.family == MmaFamily::warpgroup;
  const Transfer aligned = has_tma ? Transfer::tma : Transfer::async_copy;
  return {route.family, operand_config({&job.a, 1}, aligned), operand_config(job.b, aligned),
          job.epilogue.config(has_tma)};
}

Plan Setting::to_plan(const MatmulConfig& config, const LaunchTuning& tuning) && {
  if (job.epilogue.is_empty()) return {};
  for (EpilogueJob::Output& output : job.epilogue.outputs) {
    if (output.reduction != Reduction::none)
      folds.push_back(split_off_reduction(output, job.epilogue, config, workspace));
  }
  Plan plan{.workspace_bytes = workspace.bytes()};
  if (!repacks.empty()) plan.launches.push_back(repack_launch(repacks));
  plan.launches.push_back(matmul_launch(config, job, tuning));
  for (const FoldJob& fold : folds) plan.launches.push_back(fold_launch(fold, arch_of(config)));
  return plan;
}

}  // namespace warploom::kernels
