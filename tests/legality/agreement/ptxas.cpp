#include "ptxas.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "ptx/isa/notation.hpp"
#include "ptx/module.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace warploom::agreement {
namespace {

/// A folder for one process's input and log.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "warploom-ptxas-XXXXXX";
    ensure(mkdtemp(pattern.data()) != nullptr, "a temporary folder can be made");
    path = pattern;
    // The shell reads the folder from the environment, so that no character of it is taken as syntax.
    setenv("WARPLOOM_PTXAS_FOLDER", path.c_str(), 1);
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

int line_after(std::string_view message, std::string_view marker) {
  const size_t at = message.find(marker);
  if (at == std::string_view::npos) return 0;
  message.remove_prefix(at + marker.size());
  return ptx::take_number(message).value_or(0);
}

std::map<int, std::string> read_errors(std::string_view log) {
  std::map<int, std::string> errors;
  while (!log.empty()) {
    std::string_view message = ptx::take_until(log, "\n");
    const std::string_view origin = ptx::take_until(message, ": ");
    // The error for a 32-bit address has no line, but the warning before it does.
    if (const int line = line_after(message, "32-bit address on line '")) errors.try_emplace(line, message);
    const bool is_error =
        origin.find("error") != std::string_view::npos || origin.find("fatal") != std::string_view::npos;
    if (is_error && !message.starts_with("Ptx assembly aborted"))
      errors.try_emplace(line_after(origin, ", line "), message);
  }
  return errors;
}

}  // namespace

Outcome assemble(std::string_view text, Arch arch, bool link) {
  static const Scratch scratch;
  std::ofstream(scratch.path / "in.ptx", std::ios::binary) << text;
  const std::string command =
      fmt::format(R"(cd "$WARPLOOM_PTXAS_FOLDER" && exec ptxas {} -arch={} in.ptx -o out.cubin 2>log)",
                  link ? "" : "-c", name(arch));
  const int status = std::system(command.c_str());
  if (status == 0) return {.accepted = true};
  return {.crashed = WIFSIGNALED(status), .errors = read_errors(read_file(scratch.path / "log"))};
}

bool has_ptxas() {
  const std::string text =
      fmt::format(".version {}.{}\n.target sm_90\n", ptx::newest_version.major, ptx::newest_version.minor);
  return assemble(text, {90}).accepted;
}

}  // namespace warploom::agreement
