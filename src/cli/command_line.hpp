#pragma once

#include <span>

#include "cli/command.hpp"

namespace warploom::cli {

struct CommandRow {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> (*make)();
};

/// The command that the arguments name, with its options set; or null, after printing the help or the version
/// that they ask for. Throws a UsageError.
std::unique_ptr<Command> parse_command_line(std::span<const CommandRow> rows, int argc, char** argv);

}  // namespace warploom::cli
