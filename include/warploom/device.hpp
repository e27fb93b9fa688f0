#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace warploom {

/// A PTX target, such as sm_80 or sm_90a.
struct Arch {
  enum class Suffix : uint8_t {
    none,      ///< Runs on this and every later GPU.
    family,    ///< "f": also has the instructions of its family, and runs on that family's later members.
    specific,  ///< "a": has everything, and runs on this GPU alone.
  };

  int number = 0;  ///< 90 for compute capability 9.0.
  Suffix suffix = Suffix::none;

  auto operator<=>(const Arch&) const = default;
};

std::string name(Arch arch);

/// Takes "sm_90a", and also "sm90a", "90a" and "9.0a".
Arch parse_arch(std::string_view spelling);

/// What the planner knows of a GPU.
struct Device {
  std::string name;
  Arch arch;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;  ///< The most that a kernel can opt in to.
  int64_t l2_bytes = 0;
  double memory_bytes_per_second = 0;
  double dense_f16_flops = 0;  ///< The tensor cores' peak for 16-bit operands and f32 sums.

  bool operator==(const Device&) const = default;
};

/// A listed GPU, such as "h100-sxm".
Device device_named(std::string_view name);

/// The usual GPU of an architecture, restricted to that target: sm_90 gives an H100 without wgmma.
Device device_for(Arch arch);

}  // namespace warploom
