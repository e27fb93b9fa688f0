#include <algorithm>
#include <cstdio>
#include <new>

#include "cli/command_line.hpp"
#include "cli/json.hpp"

namespace warploom::cli {
namespace {

// clang-format off
constexpr CommandRow commands[] = {
  {"gemm",       "Compile a matmul, run it and verify it; or emit its plan, IR, PTX or cubin", make_gemm_command},
  {"check",      "Find what is wrong with PTX, without running it", make_check_command},
  {"run",        "Run a PTX kernel on the emulator, which reports its faults, or on a GPU", make_run_command},
  {"tune",       "Time the best plans for some sizes on the GPU, and remember the fastest", make_tune_command},
  {"precompile", "Fill the cache for a named GPU and a range of M, with no GPU", make_precompile_command},
  {"cache",      "Show or clear the cache of cubins and tuned choices", make_cache_command},
  {"devices",    "List this machine's GPUs, and those that can be planned for by name", make_devices_command},
};
// clang-format on

ExitStatus report(bool json, const char* code, const char* message, ExitStatus status) {
  std::fprintf(stderr, "warploom: error: %s\n", message);
  if (json) {
    JsonObject finding;
    finding.set("file", nullptr).set("line", nullptr).set("column", nullptr).set("severity", "error");
    finding.set("code", code).set("message", message).set("fields", JsonObject());
    JsonObject().set("diagnostics", std::vector{finding}).print();
  }
  return status;
}

ExitStatus run(int argc, char** argv) {
  // Read apart from the other options, so that a mistake in those is reported as JSON too.
  char** const options_end = std::find(argv, argv + argc, std::string_view("--"));
  const bool json = std::find(argv, options_end, std::string_view("--json")) != options_end;
  try {
    const std::unique_ptr<Command> command = parse_command_line(commands, argc, argv);
    const ExitStatus status = command ? command->run(json) : ExitStatus::fine;
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      return report(false, "environment", "cannot write to standard output", ExitStatus::unable);
    }
    return status;
  } catch (const UsageError& error) {
    return report(json, "usage", error.what(), ExitStatus::unable);
  } catch (const LimitError& error) {
    return report(json, "limit", error.what(), ExitStatus::unable);
  } catch (const InputError& error) {
    return report(json, "input", error.what(), ExitStatus::wrong);
  } catch (const InternalError& error) {
    return report(json, "internal", error.what(), ExitStatus::unable);
  } catch (const std::bad_alloc&) {
    return report(json, "environment", "out of host memory", ExitStatus::unable);
  } catch (const std::exception& error) {
    return report(json, "environment", error.what(), ExitStatus::unable);
  }
}

}  // namespace
}  // namespace warploom::cli

int main(int argc, char** argv) { return static_cast<int>(warploom::cli::run(argc, argv)); }
