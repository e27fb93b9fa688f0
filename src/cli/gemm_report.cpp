#include "cli/gemm_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "problem/buffers.hpp"

namespace warploom::cli {
namespace {

const char* layout_name(const Matrix& matrix) {
  return matrix.format.column_stride == 1 && matrix.format.row_stride == matrix.columns ? "row" : "col";
}

std::string describe(char operand, const Matrix& matrix) {
  return fmt::format("{}[{}{}, {}] {} {}", operand,
                     matrix.batch == 1 ? "" : fmt::format("{}, ", matrix.batch), matrix.rows, matrix.columns,
                     name(matrix.format.element), layout_name(matrix));
}

std::string describe_epilogue(const Problem& problem) {
  std::string text(problem.epilogue.text());
  for (const auto* arrays : {&problem.inputs, &problem.outputs}) {
    for (const ArrayFormat& array : *arrays)
      text += fmt::format("\n  {}{} {}", array.name, describe_shape(array.shape), name(array.element));
  }
  return text;
}

JsonObject to_json(const Matrix& matrix) {
  return JsonObject().set("format", name(matrix.format.element)).set("layout", layout_name(matrix));
}

std::string describe_seconds(double seconds) {
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.1f} us", seconds * 1e6);
}

/// The least time that a device's arithmetic and its memory each allow.
struct Roofline {
  double flops;
  double bytes = 0;
  double arithmetic_seconds;
  double memory_seconds;

  Roofline(const Problem& problem, const Device& device) {
    for (const ProblemBuffer& buffer : buffers_of(problem))
      bytes += static_cast<double>(buffer.matrix.footprint().bytes);
    flops = 2 * products(problem);
    arithmetic_seconds = flops / device.dense_f16_flops;
    memory_seconds = bytes / device.memory_bytes_per_second;
  }
};

}  // namespace

JsonObject to_json(const Problem& problem) {
  JsonObject json;
  json.set("m", problem.m).set("n", problem.n).set("k", problem.k).set("batch", problem.batch);
  json.set("a", to_json(matrix_a(problem)))
      .set("b", to_json(matrix_b(problem)))
      .set("d", to_json(matrix_d(problem)));
  if (problem.epilogue) json.set("epilogue", problem.epilogue.text());
  return json;
}

JsonObject to_json(const Device& device) {
  return JsonObject()
      .set("name", device.name)
      .set("arch", name(device.arch))
      .set("multiprocessors", device.multiprocessors)
      .set("shared_bytes_per_block", device.shared_bytes_per_block)
      .set("l2_bytes", device.l2_bytes)
      .set("memory_bytes_per_second", device.memory_bytes_per_second)
      .set("dense_f16_flops", device.dense_f16_flops);
}

void GemmReport::say(const char* label, const std::string& text) const {
  if (as_json_) return;
  for (size_t start = 0; start < text.size();) {
    const std::string line = text.substr(start, text.find('\n', start) - start);
    fmt::print("{:<10}{}\n", start == 0 ? label : "", line);
    start += line.size() + 1;
  }
  std::fflush(stdout);
}

void GemmReport::add_matmul(const Matmul& matmul, double compile_seconds, const std::string& no_gpu_reason) {
  const Problem& problem = matmul.problem();
  const Device& device = matmul.device();
  const CompileTimes& times = matmul.compile_times();
  json_.set("problem", to_json(problem))
      .set("on", matmul.gpu() ? "gpu" : "cpu")
      .set("device", to_json(device));
  json_.set("plan", matmul.plan()).set("workspace_bytes", matmul.workspace_bytes());
  json_.set("kernels_assembled", times.kernels_assembled);
  JsonObject phases;
  phases.set("plan", times.plan)
      .set("ptx", times.ptx)
      .set("check", times.check)
      .set("assemble", times.assemble);
  json_.set("compile_seconds",
            phases.set("cache", times.cache).set("load", times.load).set("total", compile_seconds));

  say("problem", fmt::format("{} = {} @ {}", describe('D', matrix_d(problem)),
                             describe('A', matrix_a(problem)), describe('B', matrix_b(problem))));
  if (problem.epilogue) say("epilogue", describe_epilogue(problem));
  say("runs on", fmt::format("{} {} ({}){}{}", matmul.gpu() ? "the GPU," : "the CPU, emulating", device.name,
                             name(device.arch), no_gpu_reason.empty() ? "" : "\n", no_gpu_reason));
  say("plan", matmul.plan());
  const bool from_cache = times.load > 0 && times.kernels_assembled == 0;
  say("compiled",
      fmt::format("in {}{}", describe_seconds(compile_seconds), from_cache ? ", from the disk cache" : ""));
}

void GemmReport::add_verification(const Problem& problem, const char* data, bool exact,
                                  const std::optional<Divergence>& divergence) {
  const char* method = is_verified_in_full(problem) ? "every element"
                       : problem.epilogue           ? "a sample of elements"
                                                    : "each row's projection, and a sample of elements,";
  JsonObject& json = verifications_.emplace_back();
  json.set("data", data).set("in_full", is_verified_in_full(problem)).set("passed", !divergence);
  if (!divergence) {
    say("verified", fmt::format("on {} data: {} is {} the float64 reference", data, method,
                                exact ? "equal to" : "within the error bound of"));
    return;
  }
  verified_ = false;
  json.set("message", divergence->message);
  if (!divergence->output.empty()) {
    json.set("output", divergence->output).set("batch", divergence->batch).set("row", divergence->row);
    json.set("column", divergence->column)
        .set("found", divergence->found)
        .set("expected", divergence->expected);
  }
  say("WRONG", fmt::format("on {} data: {}", data, divergence->message));
}

void GemmReport::add_time(const Matmul& matmul, double seconds) {
  const Roofline roofline(matmul.problem(), matmul.device());
  const double share = std::max(roofline.arithmetic_seconds, roofline.memory_seconds) / seconds;
  const char* bound = roofline.arithmetic_seconds >= roofline.memory_seconds ? "arithmetic" : "memory";
  json_.set("seconds", seconds).set("tflops", roofline.flops / seconds * 1e-12);
  json_.set("roofline_share", share).set("roofline_bound", bound);
  say("time", fmt::format("{}: {:.1f} TFLOP/s, {:.0f} GB/s, {:.0f}% of the roofline, which {} bounds",
                          describe_seconds(seconds), roofline.flops / seconds * 1e-12,
                          roofline.bytes / seconds * 1e-9, share * 100, bound));
}

void GemmReport::add_output(const std::string& output, const std::string& path, const std::string& type) {
  outputs_.emplace_back().set("name", output).set("file", path).set("dtype", type);
  say("wrote", fmt::format("{}, as {}", path, type));
}

void GemmReport::finish() {
  if (as_json_)
    json_.set("verified", verified_).set("verifications", verifications_).set("outputs", outputs_).print();
}

}  // namespace warploom::cli
