#include "target/devices.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "support/fail.hpp"
#include "target/arch.hpp"

namespace warploom {

std::span<const Device> listed_devices() {
  constexpr int64_t mib = 1 << 20;
  constexpr auto specific = Arch::Suffix::specific;
  // Bandwidths and dense peaks are NVIDIA's data-sheet figures.
  // clang-format off
  static const std::vector<Device> devices{
    // name       arch             SMs  shared      L2         bytes/s   FLOP/s
    {"t4",        sm_75,           40,  64 * 1024,  4 * mib,   320e9,    65e12},
    {"a100",      sm_80,           108, 163 * 1024, 40 * mib,  2039e9,   312e12},
    {"a10",       {86},            72,  99 * 1024,  6 * mib,   600e9,    125e12},
    {"l40s",      sm_89,           142, 99 * 1024,  96 * mib,  864e9,    362e12},
    {"rtx-4090",  sm_89,           128, 99 * 1024,  72 * mib,  1008e9,   165e12},
    {"h100-sxm",  sm_90a,          132, 227 * 1024, 50 * mib,  3350e9,   989e12},
    {"h100-pcie", sm_90a,          114, 227 * 1024, 50 * mib,  2000e9,   756e12},
    {"h200",      sm_90a,          132, 227 * 1024, 60 * mib,  4800e9,   989e12},
    {"b200",      {100, specific}, 148, 227 * 1024, 126 * mib, 8000e9,   2250e12},
    {"rtx-5090",  {120, specific}, 170, 99 * 1024,  96 * mib,  1792e9,   209e12},
  };
  // clang-format on
  return devices;
}

Device device_named(std::string_view name) {
  std::string wanted(name);
  std::ranges::transform(wanted, wanted.begin(),
                         [](unsigned char c) { return c == '_' || c == ' ' ? '-' : std::tolower(c); });
  std::string known;
  for (const Device& device : listed_devices()) {
    if (device.name == wanted || device.name == wanted + "-sxm") return device;
    known += " " + device.name;
  }
  fail("unknown device '{}'; the listed ones are{}", name, known);
}

Device device_for(Arch arch) {
  static constexpr int assembled[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
  if (std::ranges::find(assembled, arch.number) == std::end(assembled)) {
    fail("unsupported architecture {}; Warploom knows sm_75 to sm_121", name(arch));
  }
  Device nearest;
  for (const Device& device : listed_devices()) {
    if (device.arch.number <= arch.number && device.arch.number > nearest.arch.number) nearest = device;
  }
  if (nearest.arch.number != arch.number) nearest.name = fmt::format("{} like {}", name(arch), nearest.name);
  nearest.arch = arch;
  return nearest;
}

}  // namespace warploom
