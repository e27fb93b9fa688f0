#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "check/options.hpp"
#include "cli/command.hpp"
#include "cli/findings.hpp"
#include "cli/heap.hpp"
#include "ptx/parser.hpp"
#include "support/files.hpp"
#include "warploom/check.hpp"

namespace warploom::cli {
namespace {

struct CheckedFile {
  std::string name;
  CheckReport report;
  std::string rendered;
  bool unable = false;  ///< it could not be read, or is past a limit; the one finding says which
};

std::string read_stream(auto&& read) {
  std::string text;
  char piece[1 << 16];
  while (const size_t size = read(piece, sizeof piece)) {
    ptx::require_parsable_size(text.size() + size);
    text.append(piece, size);
  }
  return text;
}

/// A file that is too large is refused unread, and an endless stream once it is.
std::string read_ptx(const std::string& path) {
  if (path == "-") {
    std::string text =
        read_stream([](char* piece, size_t size) { return std::fread(piece, 1, size, stdin); });
    if (std::ferror(stdin) != 0) throw EnvironmentError("cannot read standard input");
    return text;
  }
  InputFile file(path);
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return read_stream([&](char* piece, size_t size) { return file.read(piece, size); });
  }
  ptx::require_parsable_size(status.st_size);
  return file.read_rest();
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_summary(const CheckedFile& file) {
  for (const KernelSummary& kernel : file.report.kernels) {
    fmt::print("{}:{}: kernel {}: {} live, {} of static shared memory; needs {} and PTX {}\n", file.name,
               kernel.position.line, kernel.name, counted(kernel.registers, "register"),
               counted(kernel.static_shared_bytes, "byte"), kernel.least_arch, kernel.least_version);
    for (const KernelSummary::MmaCount& mma : kernel.mma)
      fmt::print("{:7} x {}\n", mma.count, mma.instruction);
  }
}

JsonObject summary_as_json(const std::string& file, const KernelSummary& kernel) {
  JsonObject mma;
  for (const KernelSummary::MmaCount& one : kernel.mma) mma.set(one.instruction.c_str(), one.count);
  return JsonObject()
      .set("file", file)
      .set("line", kernel.position.line)
      .set("name", kernel.name)
      .set("registers", kernel.registers)
      .set("static_shared_bytes", kernel.static_shared_bytes)
      .set("mma", mma)
      .set("least_arch", kernel.least_arch)
      .set("least_version", kernel.least_version);
}

class CheckCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.add("FILE", "", paths_, "PTX files, or - for standard input");
    options.add("--arch", "ARCH", arch_,
                "Judge for this architecture, as ptxas -arch would; default: each file's .target");
    options.add("--expect-tile", "MxNxK", tile_,
                "What one warp (for wgmma, one warpgroup) multiplies in one trip of the K loop");
    options.add_flag("--werror", werror_, "Fail on warnings");
    options.add_flag("--strict", strict_, "Also show notes, and fail on any finding");
    options.add("--ignore", "CODE,...", ignore_, "Leave out the findings with these codes");
    options.add_flag("--summary", summary_,
                     "Show each kernel's registers, shared memory, MMA instructions and least architecture");
    options.add_flag("--sarif", sarif_, "Print a SARIF 2.1.0 log");
    options.add_flag("--list-codes", list_codes_, "List the codes of all findings");
    options.add_examples(
        "Examples:\n"
        "  warploom check kernels/*.ptx --werror\n"
        "  nvcc -ptx -o /dev/stdout kernel.cu | warploom check - --summary\n"
        "  warploom check gemm.ptx --expect-tile 64x128x64");
  }

  ExitStatus run(bool json) override {
    use_huge_pages();
    if (list_codes_) return list_codes(json);
    if (paths_.empty()) throw UsageError("check needs a file, or - for standard input");
    if (json && sarif_) throw UsageError("--json and --sarif are two formats; choose one");
    if (std::count(paths_.begin(), paths_.end(), "-") > 1)
      throw UsageError("standard input can be read only once");
    const std::vector<CheckedFile> files = check_all(check_options(), !json && !sarif_);

    CheckReport all;
    for (const CheckedFile& file : files) {
      all.diagnostics.insert(all.diagnostics.end(), file.report.diagnostics.begin(),
                             file.report.diagnostics.end());
      all.unchecked += file.report.unchecked;
    }
    if (json) {
      print_json(files, all);
    } else if (sarif_) {
      findings_as_sarif(all.diagnostics).print();
    } else {
      print_text(files, all);
    }
    if (std::any_of(files.begin(), files.end(), [](const CheckedFile& file) { return file.unable; }))
      return ExitStatus::unable;
    return (werror_ || strict_ ? all.diagnostics.empty() : all.ok()) ? ExitStatus::fine : ExitStatus::wrong;
  }

 private:
  static ExitStatus list_codes(bool json) {
    JsonObject codes;
    for (const CheckCode& code : check_codes()) {
      codes.set(std::string(code.code).c_str(), code.meaning);
      if (!json) fmt::print("{:30}{}\n", code.code, code.meaning);
    }
    if (json) JsonObject().set("codes", codes).print();
    return ExitStatus::fine;
  }

  CheckOptions check_options() const {
    CheckOptions options{.strict = strict_};
    if (arch_) options.arch = parse_option("--arch", *arch_, parse_arch);
    if (tile_) options.expect_tile = parse_option("--expect-tile", *tile_, parse_tile);
    for (const std::string& list : ignore_) {
      for (size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
        end = std::min(list.find(',', begin), list.size());
        options.ignore.push_back(list.substr(begin, end - begin));
      }
    }
    try {
      validate(options);
    } catch (const InputError& error) {
      throw UsageError(error.what());
    }
    return options;
  }

  static CheckedFile check_file(const std::string& path, CheckOptions options, bool as_text) {
    CheckedFile file{.name = path == "-" ? "<stdin>" : path};
    options.file = file.name;
    const auto give_up = [&](const char* code, const Error& error) {
      file.report.diagnostics = {{.file = file.name, .code = code, .message = error.what()}};
      file.unable = true;
    };
    try {
      const std::string text = read_ptx(path);
      file.report = check(text, options);
      const bool colour = isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
      if (as_text) file.rendered = render(file.report.diagnostics, text, colour);
    } catch (const EnvironmentError& error) {
      give_up("environment", error);
    } catch (const LimitError& error) {
      give_up("limit", error);
    }
    return file;
  }

  std::vector<CheckedFile> check_all(const CheckOptions& options, bool as_text) const {
    std::vector<CheckedFile> files(paths_.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      for (size_t index = next++; index < files.size(); index = next++)
        files[index] = check_file(paths_[index], options, as_text);
    };
    std::vector<std::future<void>> helpers;
    const size_t threads =
        files.size() == 1 ? 1 : std::min<size_t>(files.size(), std::thread::hardware_concurrency());
    for (size_t thread = 1; thread < threads; ++thread)
      helpers.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
    return files;
  }

  void print_text(std::span<const CheckedFile> files, const CheckReport& all) const {
    size_t checked = 0;
    int errors = 0;
    for (const CheckedFile& file : files) {
      if (file.unable) {
        fmt::print(stderr, "warploom: error: {}\n", file.report.diagnostics[0].message);
        continue;
      }
      ++checked;
      errors += file.report.count(Severity::error);
      std::fwrite(file.rendered.data(), 1, file.rendered.size(), stdout);
      if (summary_) print_summary(file);
    }
    if (checked == 0) return;
    std::string tally =
        fmt::format("{} checked: {}, {}", counted(static_cast<int64_t>(checked), "file"),
                    counted(errors, "error"), counted(all.count(Severity::warning), "warning"));
    if (strict_) tally += ", " + counted(all.count(Severity::note), "note");
    if (all.unchecked != 0) tally += fmt::format("; {} unchecked", counted(all.unchecked, "instruction"));
    fmt::print("{}\n", tally);
  }

  static void print_json(std::span<const CheckedFile> files, const CheckReport& all) {
    std::vector<JsonObject> kernels;
    for (const CheckedFile& file : files) {
      for (const KernelSummary& kernel : file.report.kernels)
        kernels.push_back(summary_as_json(file.name, kernel));
    }
    JsonObject()
        .set("diagnostics", findings_as_json(all.diagnostics))
        .set("kernels", kernels)
        .set("unchecked", all.unchecked)
        .print();
  }

  std::vector<std::string> paths_;
  std::vector<std::string> ignore_;
  std::optional<std::string> arch_;
  std::optional<std::string> tile_;
  bool werror_ = false;
  bool strict_ = false;
  bool summary_ = false;
  bool sarif_ = false;
  bool list_codes_ = false;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace warploom::cli
