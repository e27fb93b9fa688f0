#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "warploom/error.hpp"

namespace CLI {
class App;
}

namespace warploom::cli {

enum class ExitStatus : uint8_t {
  fine = 0,
  wrong = 1,   ///< The input has errors, or the result is wrong.
  unable = 2,  ///< Bad usage, the environment, or a limit.
};

/// The command line itself is at fault, which exits as `unable`. Any other InputError exits as `wrong`.
class UsageError : public InputError {
 public:
  using InputError::InputError;
};

/// Binds a command's options to variables. It hides CLI11, which is slow to compile, from the commands.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  /// `names` is like "-o,--out", or like "FILE" for a positional argument. `value_name` is shown in the help.
  ///
  /// A `Value` is a std::string, int64_t or double, which keeps its value if the option is absent; an
  /// optional of one of those; or a vector of strings, which takes one value each time that an option is
  /// given, and all that are left as a positional argument.
  template <typename Value>
  void add(const char* names, const char* value_name, Value& value, const char* help);

  /// An option that takes one of `choices`, in any letter case.
  void add_choice(const char* names, const std::vector<std::string>& choices, std::string& value,
                  const char* help);

  void add_flag(const char* names, bool& value, const char* help);

  /// Text for the end of the command's help.
  void add_examples(const char* text);

 private:
  CLI::App& app_;
};

/// One of the program's commands. To add one, define its `make_` function in a file of its own and give it a
/// row in main.cpp, which reports whatever `run` throws.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  /// With `json`, which every command takes, standard output gets one JSON object and nothing else.
  virtual ExitStatus run(bool json) = 0;
};

std::unique_ptr<Command> make_gemm_command();
std::unique_ptr<Command> make_check_command();
std::unique_ptr<Command> make_run_command();
std::unique_ptr<Command> make_tune_command();
std::unique_ptr<Command> make_precompile_command();
std::unique_ptr<Command> make_cache_command();
std::unique_ptr<Command> make_devices_command();

/// Calls `parse` on an option's text, and blames the command line for an InputError.
template <typename Parse>
auto parse_option(const char* option, const std::string& text, Parse&& parse) {
  try {
    return parse(text);
  } catch (const InputError& error) {
    throw UsageError(std::string(option) + ": " + error.what());
  }
}

}  // namespace warploom::cli
