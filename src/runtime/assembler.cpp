#include "runtime/assembler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <optional>
#include <system_error>

#include "support/fail.hpp"
#include "support/files.hpp"

namespace warploom::runtime {
namespace {

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

/// NVIDIA's PTX Compiler API, as the driver's JIT library exports it. Each call returns 0 for success.
class JitCompiler {
 public:
  static const JitCompiler* find() {
    static const JitCompiler compiler;
    return compiler.complete_ ? &compiler : nullptr;
  }

  Cubin assemble(const std::string& ptx, Arch arch) const {
    Handle handle = nullptr;
    if (create_(&handle, ptx.size(), ptx.c_str()) != 0)
      fail<EnvironmentError>("cannot start the driver's assembler");
    const std::unique_ptr<Handle, decltype(destroy_)> owner(&handle, destroy_);
    const std::vector<std::string> options = assembler_options(arch);
    if (compile_(handle, static_cast<int>(options.size()), c_strings(options).data()) != 0) {
      fail<EnvironmentError>("the driver cannot assemble for {}:\n{}", name(arch), errors_.read(handle));
    }
    // A log's size may or may not count its final NUL.
    return {.image = program_.read(handle),
            .log = information_.read(handle).c_str()};  // NOLINT(*-redundant-string-cstr)
  }

 private:
  using Handle = struct OpaqueCompiler*;

  struct Output {
    int (*size)(Handle, size_t*) = nullptr;
    int (*copy)(Handle, void*) = nullptr;

    std::string read(Handle handle) const {
      size_t count = 0;
      if (size(handle, &count) != 0 || count == 0) return {};
      std::string bytes(count, '\0');
      copy(handle, bytes.data());
      return bytes;
    }
  };

  JitCompiler() {
    void* library = ::dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_LAZY | RTLD_LOCAL);
    complete_ = library != nullptr;
    const auto load = [&]<typename Function>(Function& function, const std::string& symbol) {
      if (complete_)
        function = reinterpret_cast<Function>(::dlsym(library, ("nvPTXCompiler" + symbol).c_str()));
      complete_ = function != nullptr;
    };
    load(create_, "Create");
    load(destroy_, "Destroy");
    load(compile_, "Compile");
    for (const auto& [output, symbol] :
         {std::pair{&program_, "GetCompiledProgram"}, std::pair{&errors_, "GetErrorLog"},
          std::pair{&information_, "GetInfoLog"}}) {
      load(output->copy, symbol);
      load(output->size, std::string(symbol) + "Size");
    }
  }

  bool complete_ = false;
  int (*create_)(Handle*, size_t, const char*) = nullptr;
  int (*destroy_)(Handle*) = nullptr;
  int (*compile_)(Handle, int, const char* const*) = nullptr;
  Output program_;
  Output errors_;
  Output information_;
};

std::optional<std::string> find_ptxas() {
  const char* path = std::getenv("PATH");
  for (std::string_view rest = path != nullptr ? path : ""; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
    std::string program = fmt::format("{}/ptxas", folder);
    if (!folder.empty() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

/// Runs a program, with no shell, and returns whether it succeeded. All that it prints goes to `log_path`.
bool run_program(const std::vector<std::string>& arguments, const std::string& log_path) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log_path.c_str(), O_WRONLY | O_CREAT, 0600);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, arguments[0].c_str(), &actions, nullptr,
                                  const_cast<char* const*>(c_strings(arguments).data()), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail<EnvironmentError>("cannot run {}: {}", arguments[0], std::generic_category().message(error));
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

Cubin assemble_with_ptxas(const std::string& program, const std::string& ptx, Arch arch) {
  const TemporaryFolder folder;
  write_file(folder / "kernel.ptx", {ptx});
  std::vector<std::string> arguments = assembler_options(arch);
  arguments.insert(arguments.begin(), {program, folder / "kernel.ptx", "-o", folder / "kernel.cubin"});
  const bool succeeded = run_program(arguments, folder / "log");
  std::string log = read_file(folder / "log");
  if (!succeeded) fail<EnvironmentError>("{} cannot assemble for {}:\n{}", program, name(arch), log);
  return {.image = read_file(folder / "kernel.cubin"), .log = std::move(log)};
}

}  // namespace

std::vector<std::string> assembler_options(Arch arch) { return {"--gpu-name=" + name(arch), "--verbose"}; }

bool has_assembler() { return JitCompiler::find() != nullptr || find_ptxas(); }

Cubin assemble(const std::string& ptx, Arch arch) {
  if (const JitCompiler* compiler = JitCompiler::find()) return compiler->assemble(ptx, arch);
  if (const auto program = find_ptxas()) return assemble_with_ptxas(*program, ptx, arch);
  fail<EnvironmentError>("a cubin needs an NVIDIA driver, or ptxas on the PATH, and there is neither");
}

std::vector<std::string> performance_warnings(const std::string& log) {
  std::vector<std::string> warnings;
  for (size_t start = 0; start < log.size();) {
    std::string line = log.substr(start, log.find('\n', start) - start);
    start += line.size() + 1;
    const auto has = [&line](const char* words) { return line.find(words) != std::string::npos; };
    if (has("(C75") || (has("spill") && !has(" 0 bytes spill stores, 0 bytes spill loads"))) {
      warnings.push_back(std::move(line));
    }
  }
  return warnings;
}

}  // namespace warploom::runtime
