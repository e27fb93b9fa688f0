#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/gemm_report.hpp"
#include "cli/gemm_request.hpp"
#include "cli/progress_line.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/stopwatch.hpp"

namespace warploom::cli {
namespace {

/// Past this many products the emulator takes minutes, so it has to be asked for.
constexpr double most_products_to_emulate_unasked = 0x1p37;

struct Place {
  Device device;
  bool is_gpu = false;
  std::string no_gpu_reason;
};

/// The file for each output that is saved. What --emit makes takes D's place.
using OutputPaths = std::map<std::string, std::string>;

Matmul compile(const GemmRequest& request, const PlanLimits& limits, const Place& place,
               ProgressLine& progress) {
  const Problem& problem = request.problem;
  try {
    if (place.is_gpu) return Matmul::on_gpu(problem, current_gpu, limits);
    return Matmul::on_emulator(
        problem, place.device, [&progress](double share) { progress.show(share); }, limits);
  } catch (const LimitError& error) {
    // NumPy's default types have no kernel, and nothing is rounded unasked.
    if (!request.has_all_operands() || std::max(bits(problem.a.element), bits(problem.b.element)) <= 16)
      throw;
    fail<LimitError>("{}; --a bf16 or --a f16 rounds the files' values", error.what());
  }
}

class GemmCommand : public Command {
 public:
  void declare(Options& options) override {
    request_options_.declare(options);
    options.add("-o,--out", "[NAME=]FILE", out_,
                "Where to write D or an epilogue's output, as .npy, or what --emit makes");
    options.add_flag(
        "--bits", as_bits_,
        "Save results as the unsigned integers of their bits; without this, bf16 is saved as f32");
    options.add_choice("--on", {"gpu", "cpu"}, on_,
                       "Where to run (the GPU if there is one, else the emulator)");
    device_options_.declare(options);
    options.add_choice("--emit", {"plan", "ir", "ptx", "cubin"}, emit_, "Compile this far, and run nothing");
    options.add("--seed", "N", seed_, "The seed of the random data (0)");
    options.add_examples(
        "Examples:\n"
        "  warploom gemm 512 512 512 --a f16 --d f32\n"
        "  warploom gemm --in a=A.npy --in b=B.npy --out D.npy\n"
        "  warploom gemm 256 512 128 --epilogue 'swiglu(acc + bias)'\n"
        "  warploom gemm 4096 4096 4096 --arch sm_90a --emit ptx -o gemm.ptx");
  }

  ExitStatus run(bool json) override {
    const GemmRequest request = request_options_.resolve();
    const OutputPaths paths = output_paths(request, json);
    const Place place = choose_place();
    if (emit_.empty()) return compute(request, paths, place, json);
    emit_stage(request.problem, place.device, paths, json);
    return ExitStatus::fine;
  }

 private:
  OutputPaths output_paths(const GemmRequest& request, bool json) const {
    if (as_bits_ && (out_.empty() || !emit_.empty()))
      fail<UsageError>("--bits says how --out saves D, and D is not saved");
    if (emit_ == "cubin" && out_.empty() && (json || ::isatty(STDOUT_FILENO) != 0)) {
      fail<UsageError>("a cubin is binary; name a file for it with -o");
    }
    if (!out_.empty() && emit_.empty() && !request.has_all_operands()) {
      fail<UsageError>(
          "--out saves the product of the --in files, or what --emit makes, and there is neither");
    }
    OutputPaths paths;
    for (const std::string& text : out_) {
      const std::string name = text.substr(0, text.find('='));
      const bool is_named =
          name != text && emit_.empty() &&
          (name == "d" || std::ranges::count(request.problem.epilogue.output_names(), name) > 0);
      const std::string path = is_named ? text.substr(name.size() + 1) : text;
      for (const auto& [other, other_path] : paths) {
        if (same_file(path, other_path)) fail<UsageError>("--out names {} twice", path);
      }
      if (!paths.emplace(is_named ? name : "d", path).second) {
        fail<UsageError>("--out {} is a second file for {}", text, is_named ? name : "d");
      }
      parse_option("--out", path,
                   [&](const std::string& each) { refuse_to_overwrite(each, request.input_paths()); });
      require_writable(path);
    }
    return paths;
  }

  Place choose_place() const {
    const std::optional<Device> named = device_options_.named();
    const Device emulated = named ? *named : device_named("h100-sxm");
    if (on_ == "cpu" || (named && !emit_.empty())) return {emulated};
    Device gpu;
    try {
      gpu = gpus().front();
    } catch (const EnvironmentError& error) {
      if (on_ == "gpu") throw;
      return {emulated, false, error.what()};
    }
    if (device_options_.admit(gpu)) return {gpu, true};
    if (on_ == "gpu") {
      fail<UsageError>(
          "--on gpu means this machine's {} ({}), and {} ({}) is another GPU; --on cpu emulates that",
          gpu.name, name(gpu.arch), emulated.name, name(emulated.arch));
    }
    return {emulated};
  }

  void emit_stage(const Problem& problem, const Device& device, const OutputPaths& paths, bool json) const {
    const Stage stage = emit_ == "plan"  ? Stage::plan
                        : emit_ == "ir"  ? Stage::ir
                        : emit_ == "ptx" ? Stage::ptx
                                         : Stage::cubin;
    Stopwatch watch;
    std::string text = emit(problem, device, stage, request_options_.limits());
    const double seconds = watch.lap();
    if (stage != Stage::cubin && !text.ends_with('\n')) text += '\n';
    const bool to_file = !paths.empty();
    if (to_file) write_file(paths.at("d"), {text});
    if (json) {
      JsonObject report;
      report.set("problem", to_json(problem)).set("device", to_json(device)).set("emit", emit_);
      report.set("compile_seconds", JsonObject().set("total", seconds));
      report.set(to_file ? "file" : "text", to_file ? paths.at("d") : text).print();
    } else if (!to_file) {
      std::fwrite(text.data(), 1, text.size(), stdout);
    }
  }

  ExitStatus compute(const GemmRequest& request, const OutputPaths& paths, const Place& place, bool json) {
    // Making the context takes longer than compiling, and is no part of it.
    if (place.is_gpu) synchronize(nullptr);
    Stopwatch watch;
    const Matmul matmul = compile(request, request_options_.limits(), place, progress_);
    GemmReport report(json);
    report.add_matmul(matmul, watch.lap(), place.no_gpu_reason);
    for (const auto& [name, file] : request.files) report.add_conversion(file.conversion);
    if (!place.is_gpu && on_ != "cpu" && products(request.problem) > most_products_to_emulate_unasked) {
      fail<LimitError>(
          "{:.3g} products would take the emulator minutes, and unasked it takes at most 2^37; pass --on cpu "
          "to run them, or --emit ptx to compile only",
          products(request.problem));
    }
    if (request.has_all_operands()) {
      run_on_files(matmul, request, paths, report);
    } else {
      run_on_random_data(matmul, request, report);
    }
    report.finish();
    return report.verified() ? ExitStatus::fine : ExitStatus::wrong;
  }

  void run_on_files(const Matmul& matmul, const GemmRequest& request, const OutputPaths& paths,
                    GemmReport& report) {
    std::map<std::string, OperandFile> results;
    const auto room_for = [&](const std::string& name) {
      return (results[name] = request.make_output(name)).array.data.data();
    };
    Operands operands = request.given();
    operands.d = room_for("d");
    for (const ArrayFormat& output : request.problem.outputs)
      operands.outputs.push_back(room_for(output.name));
    const auto divergence = compute_and_verify(matmul, operands);
    progress_.clear();
    report.add_verification(request.problem, "given", false, divergence);
    if (divergence) return;
    for (const auto& [output, path] : paths) {
      results.at(output).path = path;
      report.add_output(output, path, name(write_result(std::move(results.at(output)), as_bits_)));
    }
  }

  void run_on_random_data(const Matmul& matmul, const GemmRequest& request, GemmReport& report) {
    const Problem& problem = request.problem;
    for (const auto& [data, data_name] :
         {std::pair{TestData::normal, "normal"}, std::pair{TestData::exact, "exact"}}) {
      const auto divergence = verify(matmul, data, seed_, request.given());
      progress_.clear();
      report.add_verification(problem, data_name, data == TestData::exact && !problem.epilogue, divergence);
    }
    const bool has_work = problem.m > 0 && problem.n > 0 && problem.batch > 0;
    if (matmul.gpu() && report.verified() && has_work) report.add_time(matmul, time_launch(matmul));
  }

  GemmRequestOptions request_options_;
  DeviceOptions device_options_;
  std::vector<std::string> out_;
  bool as_bits_ = false;
  std::string on_;
  std::string emit_;
  int64_t seed_ = 0;
  ProgressLine progress_{"emulating"};
};

}  // namespace

std::unique_ptr<Command> make_gemm_command() { return std::make_unique<GemmCommand>(); }

}  // namespace warploom::cli
