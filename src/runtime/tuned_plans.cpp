#include "runtime/tuned_plans.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "formats/element.hpp"
#include "problem/buffers.hpp"
#include "runtime/disk_cache.hpp"
#include "support/fail.hpp"

namespace warploom {
namespace runtime {
namespace {

/// The choices that the disk cache could not take.
struct Choices {
  std::mutex mutex;
  std::map<std::string, std::string> by_subject;
};

Choices& choices() {
  static auto& instance = *new Choices;
  return instance;
}

std::atomic<uint64_t> epoch;

std::string describe(const Matrix& any, int64_t batch) {
  const bool by_rows = any.runs_along_rows();
  const Matrix matrix = by_rows ? any : any.transposed();
  const MatrixFormat& format = matrix.format;
  const auto is_aligned = [&](int64_t count, int64_t stride) {
    return count == 1 || stride * bytes(format.element) % 16 == 0;
  };
  const bool has_lines = matrix.columns == 1 || format.column_stride == 1;
  const bool aligned = format.alignment >= 16 && is_aligned(matrix.rows, format.row_stride) &&
                       is_aligned(batch, format.batch_stride);
  return fmt::format("{},{},{}{}", name(format.element), by_rows ? "row" : "col",
                     !has_lines ? "strided"
                     : aligned  ? "aligned"
                                : "misaligned",
                     batch != 1 && format.batch_stride == 0 ? ",shared" : "");
}

/// Its structure, and for each of its arrays the format and the axes that it has.
std::string describe_epilogue(const Problem& problem) {
  std::string text = problem.epilogue.structure();
  const std::vector<ProblemBuffer> buffers = buffers_of(problem);
  const auto extras = std::span(buffers).subspan(first_extra_buffer);
  for (const auto names : {problem.epilogue.operand_names(), problem.epilogue.output_names()}) {
    for (const std::string& operand : names) {
      const auto array = std::ranges::find(extras, operand, &ProblemBuffer::name);
      text += array == extras.end()
                  ? " scalar"
                  : fmt::format(" {},{}{}", describe(array->matrix, problem.batch),
                                array->matrix.rows == 1 ? "1" : "m", array->matrix.columns == 1 ? "1" : "n");
    }
  }
  return text;
}

std::optional<std::string> find_choice(const std::string& subject) {
  {
    const std::scoped_lock lock(choices().mutex);
    const auto found = choices().by_subject.find(subject);
    if (found != choices().by_subject.end()) return found->second;
  }
  return DiskCache::from_environment().find_choice(subject);
}

}  // namespace

std::string tuning_subject(const Problem& problem, const Device& device, const PlanLimits& limits) {
  // The driver and the list of devices name a GPU differently, but agree on these.
  std::string subject = fmt::format(
      "{} sms={} l2={} m={} n={} k={} a={} b={} d={}", name(device.arch), device.multiprocessors,
      device.l2_bytes, problem.m, problem.n, problem.k, describe(matrix_a(problem), problem.batch),
      describe(matrix_b(problem), problem.batch), describe(matrix_d(problem), problem.batch));
  if (problem.batch != 1) subject += fmt::format(" batch={}", problem.batch);
  if (limits.workspace_bytes != PlanLimits().workspace_bytes)
    subject += fmt::format(" workspace={}", limits.workspace_bytes);
  if (limits.batch_invariant) subject += " batch-invariant";
  if (problem.epilogue) subject += " epilogue=" + describe_epilogue(problem);
  return subject;
}

kernels::Plan choose_plan(const Problem& problem, const Device& device, const PlanLimits& limits) {
  if (const std::optional<std::string> choice = find_choice(tuning_subject(problem, device, limits))) {
    if (std::optional<kernels::Plan> plan = kernels::find_plan(problem, device, limits, *choice))
      return std::move(*plan);
  }
  return kernels::best_plan(problem, device, limits);
}

bool remember_choice(const Problem& problem, const Device& device, const PlanLimits& limits,
                     const std::string& choice) {
  const std::string subject = tuning_subject(problem, device, limits);
  const bool stored = DiskCache::from_environment().store_choice(subject, choice);
  const std::scoped_lock lock(choices().mutex);
  if (stored) {
    choices().by_subject.erase(subject);
  } else {
    choices().by_subject[subject] = choice;
  }
  ++epoch;
  return stored;
}

uint64_t tuning_epoch() { return epoch; }

}  // namespace runtime

void clear_cache() {
  runtime::DiskCache::from_environment().clear();
  const std::scoped_lock lock(runtime::choices().mutex);
  runtime::choices().by_subject.clear();
  ++runtime::epoch;
}

}  // namespace warploom
