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
constexpr double most_products_to_emulate_unasked = 0x1p36;

double products(const Problem& problem) {
  return static_cast<double>(problem.m) * static_cast<double>(problem.n) * static_cast<double>(problem.k);
}

struct Place {
  Device device;
  bool is_gpu = false;
  std::string no_gpu_reason;
};

Matmul compile(const GemmRequest& request, const Place& place, ProgressLine& progress) {
  const Problem& problem = request.problem;
  try {
    if (place.is_gpu) return Matmul::on_gpu(problem);
    return Matmul::on_emulator(problem, place.device, [&progress](double share) { progress.show(share); });
  } catch (const LimitError& error) {
    // NumPy's default types have no kernel, and nothing is rounded unasked.
    if (!request.has_files() || std::max(bits(problem.a.element), bits(problem.b.element)) <= 16) throw;
    fail<LimitError>("{}; --a bf16 or --a f16 rounds the files' values", error.what());
  }
}

class GemmCommand : public Command {
 public:
  void declare(Options& options) override {
    request_options_.declare(options);
    options.add("-o,--out", "FILE", out_, "Where to write D, as .npy, or what --emit makes");
    options.add_flag("--bits", as_bits_,
                     "Save D as the unsigned integers of its bits; without this, bf16 is saved as f32");
    options.add_choice("--on", {"gpu", "cpu"}, on_,
                       "Where to run (the GPU if there is one, else the emulator)");
    options.add("--arch", "ARCH", arch_, "The architecture to compile for or to emulate, such as sm_90a");
    options.add("--device", "NAME", device_, "The same by a GPU's name: see warploom devices");
    options.add_choice("--emit", {"plan", "ir", "ptx", "cubin"}, emit_, "Compile this far, and run nothing");
    options.add("--seed", "N", seed_, "The seed of the random data (0)");
    options.add_examples(
        "Examples:\n"
        "  warploom gemm 512 512 512 --a f16 --d f32\n"
        "  warploom gemm --in a=A.npy --in b=B.npy --out D.npy\n"
        "  warploom gemm 4096 4096 4096 --arch sm_90a --emit ptx -o gemm.ptx");
  }

  ExitStatus run(bool json) override {
    const std::optional<Device> named = named_device();
    const GemmRequest request = request_options_.resolve();
    check_output(request, json);
    const Place place = choose_place(named);
    if (emit_.empty()) return compute(request, place, json);
    emit_stage(request.problem, place.device, json);
    return ExitStatus::fine;
  }

 private:
  std::optional<Device> named_device() const {
    if (arch_ && device_) fail<UsageError>("--arch and --device both name a GPU; give one of them");
    if (device_) return parse_option("--device", *device_, device_named);
    if (!arch_) return std::nullopt;
    return parse_option("--arch", *arch_,
                        [](const std::string& text) { return device_for(parse_arch(text)); });
  }

  void check_output(const GemmRequest& request, bool json) const {
    if (as_bits_ && (!out_ || !emit_.empty()))
      fail<UsageError>("--bits says how --out saves D, and D is not saved");
    if (emit_ == "cubin" && !out_ && (json || ::isatty(STDOUT_FILENO) != 0)) {
      fail<UsageError>("a cubin is binary; name a file for it with -o");
    }
    if (!out_) return;
    if (emit_.empty() && !request.has_files()) {
      fail<UsageError>(
          "--out saves the product of the --in files, or what --emit makes, and there is neither");
    }
    parse_option("--out", *out_,
                 [&](const std::string& path) { refuse_to_overwrite(path, request.input_paths); });
    require_writable(*out_);
  }

  Place choose_place(const std::optional<Device>& named) const {
    const Device emulated = named ? *named : device_named("h100-sxm");
    if (on_ == "cpu" || (named && !emit_.empty())) return {emulated};
    Device gpu;
    try {
      gpu = gpus().front();
    } catch (const EnvironmentError& error) {
      if (on_ == "gpu") throw;
      return {emulated, false, error.what()};
    }
    if (!named || (named->arch == gpu.arch && (arch_ || named->multiprocessors == gpu.multiprocessors)))
      return {gpu, true};
    if (on_ == "gpu") {
      fail<UsageError>("--on gpu means this machine's {} ({}), and {} is another GPU; --on cpu emulates that",
                       gpu.name, name(gpu.arch), arch_ ? *arch_ : *device_);
    }
    return {emulated};
  }

  void emit_stage(const Problem& problem, const Device& device, bool json) const {
    const Stage stage = emit_ == "plan"  ? Stage::plan
                        : emit_ == "ir"  ? Stage::ir
                        : emit_ == "ptx" ? Stage::ptx
                                         : Stage::cubin;
    Stopwatch watch;
    std::string text = emit(problem, device, stage);
    const double seconds = watch.lap();
    if (stage != Stage::cubin && !text.ends_with('\n')) text += '\n';
    if (out_) write_file(*out_, {text});
    if (json) {
      JsonObject report;
      report.set("problem", to_json(problem)).set("device", to_json(device)).set("emit", emit_);
      report.set("compile_seconds", JsonObject().set("total", seconds));
      report.set(out_ ? "file" : "text", out_ ? *out_ : text).print();
    } else if (!out_) {
      std::fwrite(text.data(), 1, text.size(), stdout);
    }
  }

  ExitStatus compute(const GemmRequest& request, const Place& place, bool json) const {
    const Problem& problem = request.problem;
    ProgressLine progress("emulating");
    // Making the context takes longer than compiling, and is no part of it.
    if (place.is_gpu) synchronize(nullptr);
    Stopwatch watch;
    const Matmul matmul = compile(request, place, progress);
    GemmReport report(json);
    report.add_conversions(request.conversions);
    report.add_matmul(matmul, watch.lap(), place.no_gpu_reason);
    if (!place.is_gpu && on_ != "cpu" && products(problem) > most_products_to_emulate_unasked) {
      fail<LimitError>(
          "{:.3g} products would take the emulator many minutes, and unasked it takes at most 4096^3; "
          "pass --on cpu to run them, or --emit ptx to compile only",
          products(problem));
    }

    if (request.has_files()) {
      Array d = output_array(problem);
      const auto divergence =
          compute_and_verify(matmul, {request.a.data.data(), request.b.data.data(), d.data.data()});
      progress.clear();
      report.add_verification(problem, "given", false, divergence);
      if (out_ && !divergence) {
        d = saved_form(std::move(d), problem.d.element, as_bits_);
        write_npy(*out_, d);
        report.add_output(*out_, name(d.type));
      }
    } else {
      for (const auto& [data, data_name] :
           {std::pair{TestData::normal, "normal"}, std::pair{TestData::exact, "exact"}}) {
        const auto divergence = verify(matmul, data, seed_);
        progress.clear();
        report.add_verification(problem, data_name, data == TestData::exact, divergence);
      }
      if (place.is_gpu && report.verified() && problem.m > 0 && problem.n > 0)
        report.add_time(matmul, time_launch(matmul));
    }
    report.finish();
    return report.verified() ? ExitStatus::fine : ExitStatus::wrong;
  }

  GemmRequestOptions request_options_;
  std::optional<std::string> out_;
  bool as_bits_ = false;
  std::string on_;
  std::optional<std::string> arch_;
  std::optional<std::string> device_;
  std::string emit_;
  int64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_gemm_command() { return std::make_unique<GemmCommand>(); }

}  // namespace warploom::cli
