#include <fmt/core.h>

#include "cli/command.hpp"
#include "target/devices.hpp"

namespace warploom::cli {
namespace {

class DevicesCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  ExitStatus run(bool /*json*/) override {
    for (const Device& device : listed_devices()) fmt::print("{} {}\n", device.name, name(device.arch));
    return ExitStatus::fine;
  }
};

}  // namespace

std::unique_ptr<Command> make_devices_command() { return std::make_unique<DevicesCommand>(); }

}  // namespace warploom::cli
