#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "cli/array_difference.hpp"
#include "cli/command.hpp"
#include "cli/findings.hpp"
#include "cli/progress_line.hpp"
#include "runtime/gpu_launch.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "warploom/check.hpp"

namespace warploom::cli {
namespace {

/// All that one `run` has to tell.
struct Outcome {
  std::optional<Emulation> emulation;
  const runtime::Gpu* gpu = nullptr;
  std::vector<ArrayDifference> from_gpu;
  std::vector<ArrayDifference> from_expected;

  bool completed() const { return !emulation || emulation->completed; }
  bool passed() const {
    const auto agrees = [](const ArrayDifference& difference) { return difference.differing == 0; };
    return (!emulation || emulation->passed) && std::ranges::all_of(from_gpu, agrees) &&
           std::ranges::all_of(from_expected, agrees);
  }
};

void print_differences(const std::vector<ArrayDifference>& differences, std::string_view other) {
  for (const ArrayDifference& difference : differences) {
    if (difference.differing == 0) {
      fmt::print("{}: all {} elements match {}\n", difference.name, difference.elements, other);
    } else {
      fmt::print("{}: {} of {} elements differ from {}; the first is {}, with {} for {}\n", difference.name,
                 difference.differing, difference.elements, other, difference.first, difference.found,
                 difference.expected);
    }
  }
}

std::vector<JsonObject> as_json(const std::vector<ArrayDifference>& differences) {
  std::vector<JsonObject> objects;
  for (const ArrayDifference& difference : differences) {
    JsonObject& object = objects.emplace_back();
    object.set("name", difference.name)
        .set("elements", difference.elements)
        .set("differing", difference.differing);
    if (difference.differing != 0)
      object.set("first", difference.first)
          .set("found", difference.found)
          .set("expected", difference.expected);
  }
  return objects;
}

void print_emulation(const LaunchFile& file, const Emulation& run) {
  const bool colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
  fmt::print("{}{}{}", run.printed, run.printed.empty() || run.printed.ends_with('\n') ? "" : "\n",
             render(run.diagnostics, file.ptx, colour));
  for (const BankConflicts& line : run.bank_conflicts) {
    if (line.conflicts != 0)
      fmt::print("{}:{}: {} bank conflicts in {} requests\n", file.ptx_path, line.line, line.conflicts,
                 line.requests);
  }
  for (size_t index = 0; index < run.unwritten_bytes.size() && run.completed; ++index) {
    const NamedArray& buffer = file.arrays[index];
    if (run.unwritten_bytes[index] == 0) continue;
    fmt::print("{}: {} of its {} bytes were never written, and hold 0xff\n", buffer.name,
               run.unwritten_bytes[index], buffer.array.data.size());
  }
  const auto errors = std::ranges::count(run.diagnostics, Severity::error, &Diagnostic::severity);
  fmt::print("{} on an emulated {} after {} thread-instructions: {} fault{}\n",
             run.completed ? "finished" : "stopped", name(run.arch), run.thread_instructions, errors,
             errors == 1 ? "" : "s");
}

void print_text(const LaunchFile& file, const Outcome& outcome) {
  if (outcome.emulation) print_emulation(file, *outcome.emulation);
  if (outcome.gpu != nullptr) fmt::print("finished on {}\n", outcome.gpu->device().name);
  print_differences(outcome.from_gpu, "the GPU's");
  print_differences(outcome.from_expected, "those expected");
}

void print_json(const LaunchFile& file, const Outcome& outcome) {
  const Emulation run = outcome.emulation.value_or(Emulation());
  std::vector<JsonObject> banks;
  for (const BankConflicts& line : run.bank_conflicts) {
    banks.emplace_back()
        .set("line", line.line)
        .set("requests", line.requests)
        .set("conflicts", line.conflicts);
  }
  JsonObject unwritten;
  for (size_t index = 0; index < run.unwritten_bytes.size(); ++index) {
    if (!file.arrays[index].has_value)
      unwritten.set(file.arrays[index].name.c_str(), run.unwritten_bytes[index]);
  }
  JsonObject json;
  json.set("passed", outcome.passed())
      .set("completed", outcome.completed())
      .set("diagnostics", findings_as_json(run.diagnostics));
  if (outcome.emulation) {
    json.set("arch", name(run.arch))
        .set("thread_instructions", run.thread_instructions)
        .set("printed", run.printed);
    json.set("bank_conflicts", banks).set("unwritten_bytes", unwritten);
  }
  if (outcome.gpu != nullptr)
    json.set("gpu", outcome.gpu->device().name).set("against_gpu", as_json(outcome.from_gpu));
  json.set("against_expected", as_json(outcome.from_expected)).print();
}

class RunCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.add("LAUNCH", "", path_, "A launch.json, or a folder that has one");
    options.add("-o,--out", "DIR", out_, "Write DIR/NAME.npy for each buffer and variable");
    options.add_choice("--on", {"cpu", "gpu"}, place_, "Run on the emulator (the default) or on a GPU");
    options.add_flag("--compare", compare_, "Run on both, and show where they differ");
    options.add("--arch", "ARCH", arch_, "The GPU to emulate; default: the module's .target");
    options.add("--device", "NAME", device_, "The same, by a name from `warploom devices`");
    options.add("--expect", "DIR", expect_,
                "Compare with each DIR/NAME.npy, within DIR/tolerance.json if there is one");
    options.add("--rtol", "X", rtol_, "Relative tolerance for floats; default: every bit counts");
    options.add("--atol", "X", atol_, "Absolute tolerance for floats");
    options.add("--as", "FORMAT", as_, "The format of arrays that hold its bits, such as bf16 in uint16");
    options.add_flag("--strict", strict_, "Also show notes, and fail on any finding");
    options.add_flag("--no-ordering", no_ordering_,
                     "Look for no races, missing waits or uninitialised memory");
    options.add("--threads", "N", threads_, "Host threads; default: one for each core");
    options.add("--max-steps", "N", steps_, "Limit of warp instructions in one block");
    options.add("--max-threads", "N", grid_threads_, "Limit of threads in the grid");
    options.add("--max-memory", "BYTES", memory_,
                "Limit of declared buffers, of variables, and of running blocks");
    options.add_examples(
        "Examples:\n"
        "  warploom run launch.json --out results\n"
        "  warploom run launch.json --arch sm_90a --expect expected --strict\n"
        "  warploom run launch.json --compare --rtol 1e-5");
  }

  ExitStatus run(bool json) override {
    if (path_.empty()) throw UsageError("run needs a launch.json");
    EmulationOptions options = emulation_options();
    const std::optional<Tolerance> allowed = tolerance();
    Outcome outcome;
    if (compare_ || place_ == "gpu") outcome.gpu = &runtime::Gpu::get();
    if (compare_ && !options.arch) options.arch = outcome.gpu->device().arch;
    std::error_code ignored;
    LaunchFile file =
        read_launch_file(std::filesystem::is_directory(path_, ignored) ? path_ + "/launch.json" : path_,
                         options.limits.memory_bytes);
    prepare_output(file);

    std::optional<LaunchFile> twin = compare_ ? std::optional(file) : std::nullopt;
    if (compare_ || place_ != "gpu") outcome.emulation = emulate_with_progress(file, options);
    // A kernel that deadlocks here would hang the GPU.
    if (!outcome.completed()) outcome.gpu = nullptr;
    if (outcome.gpu != nullptr)
      runtime::launch_on_gpu(*outcome.gpu, file.ptx, (twin ? *twin : file).launch(), file.ptx_path);

    for (size_t index = 0; index < file.arrays.size() && outcome.completed(); ++index) {
      const NamedArray& named = file.arrays[index];
      if (twin)
        outcome.from_gpu.push_back(difference_of(named, std::move(twin->arrays[index].array), allowed));
      if (out_) write_npy(output_path(named), named.array);
    }
    if (expect_ && outcome.completed())
      outcome.from_expected = differences_from(*expect_, file.arrays, allowed);
    (json ? print_json : print_text)(file, outcome);
    return outcome.passed() ? ExitStatus::fine : ExitStatus::wrong;
  }

 private:
  static uint64_t positive(const char* option, std::optional<int64_t> value, uint64_t otherwise) {
    if (value && *value <= 0)
      throw UsageError(fmt::format("{} has to be positive, and is {}", option, *value));
    return value ? *value : otherwise;
  }

  EmulationOptions emulation_options() const {
    if (arch_ && device_) throw UsageError("--arch and --device both name the GPU; give one");
    EmulationOptions options{.strict = strict_, .check_ordering = !no_ordering_};
    if (arch_)
      options.arch = parse_option("--arch", *arch_, [](const std::string& text) {
                       return device_for(parse_arch(text));
                     }).arch;
    if (device_) options.arch = parse_option("--device", *device_, device_named).arch;
    options.host_threads =
        static_cast<int>(std::min<uint64_t>(positive("--threads", threads_, 0), INT32_MAX));
    options.limits = {positive("--max-steps", steps_, options.limits.steps),
                      positive("--max-threads", grid_threads_, options.limits.threads),
                      positive("--max-memory", memory_, options.limits.memory_bytes)};
    return options;
  }

  std::optional<Tolerance> tolerance() const {
    if (!rtol_ && !atol_ && !as_) return std::nullopt;
    if (!expect_ && !compare_) throw UsageError("a tolerance needs --expect or --compare");
    if (rtol_.value_or(0) < 0 || atol_.value_or(0) < 0) throw UsageError("a tolerance cannot be negative");
    return Tolerance{rtol_.value_or(0), atol_.value_or(0),
                     as_ ? std::optional(parse_option("--as", *as_, parse_element)) : std::nullopt};
  }

  std::string output_path(const NamedArray& named) const {
    return fmt::format("{}/{}.npy", *out_, named.name);
  }

  /// Before the run, so that no long one is lost to a folder that cannot be used.
  void prepare_output(const LaunchFile& file) const {
    std::error_code error;
    if (expect_ && !std::filesystem::is_directory(*expect_, error))
      fail<EnvironmentError>("--expect: {} is no folder", *expect_);
    if (!out_) return;
    std::filesystem::create_directories(*out_, error);
    if (error) fail<EnvironmentError>("cannot make the folder '{}': {}", *out_, error.message());
    if (expect_ && std::filesystem::equivalent(*out_, *expect_, error))
      throw UsageError("--out would overwrite the arrays of --expect");
    for (const NamedArray& named : file.arrays) refuse_to_overwrite(output_path(named), file.paths);
  }

  static Emulation emulate_with_progress(LaunchFile& file, EmulationOptions options) {
    ProgressLine line("emulating");
    options.file = file.ptx_path;
    options.on_progress = [&](const EmulationProgress& progress) {
      line.show(static_cast<double>(progress.blocks_done) / static_cast<double>(progress.blocks));
      return true;
    };
    return emulate(file.ptx, file.launch(), options);
  }

  std::string path_;
  std::string place_ = "cpu";
  std::optional<std::string> out_;
  std::optional<std::string> arch_;
  std::optional<std::string> device_;
  std::optional<std::string> expect_;
  std::optional<std::string> as_;
  std::optional<double> rtol_;
  std::optional<double> atol_;
  std::optional<int64_t> threads_;
  std::optional<int64_t> steps_;
  std::optional<int64_t> grid_threads_;
  std::optional<int64_t> memory_;
  bool compare_ = false;
  bool strict_ = false;
  bool no_ordering_ = false;
};

}  // namespace

std::unique_ptr<Command> make_run_command() { return std::make_unique<RunCommand>(); }

}  // namespace warploom::cli
