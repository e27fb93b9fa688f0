#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/gemm_report.hpp"
#include "target/devices.hpp"

namespace warploom::cli {
namespace {

void print_table(const char* title, std::span<const Device> devices) {
  fmt::print("{:<28}{:<9}{:>4}{:>12}{:>8}{:>7}{:>13}\n", title, "arch", "SMs", "shared KiB", "L2 MiB", "GB/s",
             "f16 TFLOP/s");
  for (const Device& device : devices) {
    fmt::print("  {:<25} {:<9}{:>4}{:>12}{:>8}{:>7.0f}{:>13.0f}\n", device.name, name(device.arch),
               device.multiprocessors, device.shared_bytes_per_block >> 10, device.l2_bytes >> 20,
               device.memory_bytes_per_second * 1e-9, device.dense_f16_flops * 1e-12);
  }
}

std::vector<JsonObject> json_list(std::span<const Device> devices) {
  std::vector<JsonObject> list;
  for (const Device& device : devices) list.push_back(to_json(device));
  return list;
}

class DevicesCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  ExitStatus run(bool json) override {
    std::vector<Device> present;
    std::string no_gpu_reason;
    try {
      present = gpus();
    } catch (const EnvironmentError& error) {
      no_gpu_reason = error.what();
    }
    if (json) {
      JsonObject report;
      report.set("gpus", json_list(present));
      if (present.empty()) report.set("no_gpu_reason", no_gpu_reason);
      report.set("listed", json_list(listed_devices())).print();
      return ExitStatus::fine;
    }
    if (present.empty()) {
      fmt::print("This machine has no GPU to use: {}\n", no_gpu_reason);
    } else {
      print_table("This machine", present);
    }
    fmt::print("\n");
    print_table("For --device", listed_devices());
    return ExitStatus::fine;
  }
};

}  // namespace

std::unique_ptr<Command> make_devices_command() { return std::make_unique<DevicesCommand>(); }

}  // namespace warploom::cli
