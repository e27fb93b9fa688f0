#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ptx/types.hpp"

namespace warploom::ptx {

// clang-format off
enum class Special : uint8_t {
  tid, ntid, ctaid, nctaid, clusterid, nclusterid, cluster_ctaid, cluster_nctaid,
  laneid, warpid, nwarpid, smid, nsmid, gridid, is_explicit_cluster, cluster_ctarank, cluster_nctarank,
  lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt,
  clock, clock_hi, clock64, globaltimer, globaltimer_lo, globaltimer_hi, pm, pm_64, envreg,
  reserved_smem_offset_begin, reserved_smem_offset_end, reserved_smem_offset_cap, reserved_smem_offset,
  total_smem_size, aggr_smem_size, dynamic_smem_size, current_graph_exec,
};
// clang-format on

struct SpecialRegister {
  Special special;
  std::string_view name;  ///< with `#` for the number of a numbered one: "%envreg#"
  Type type;
  uint8_t vector;          ///< 4 for those with `.x`, else 1
  uint8_t numbers;         ///< 32 for `%envreg0` to `%envreg31`, else 0
  std::string_view needs;  ///< for Requirement::parse
};

/// In the order of `Special`.
std::span<const SpecialRegister> special_registers();

struct SpecialName {
  const SpecialRegister* special = nullptr;  ///< null if the text names none
  uint8_t number = 0;
};
SpecialName find_special_register(std::string_view text);

}  // namespace warploom::ptx
