#include "ptx/isa/special_registers.hpp"

#include "ptx/isa/notation.hpp"

namespace warploom::ptx {
namespace {

using enum Special;
using enum Type;

// clang-format off
constexpr SpecialRegister all[] = {
  // special                   name                           type  vector  numbers  needs
  {tid,                        "%tid",                        u32,  4,      0,       ""},
  {ntid,                       "%ntid",                       u32,  4,      0,       ""},
  {ctaid,                      "%ctaid",                      u32,  4,      0,       ""},
  {nctaid,                     "%nctaid",                     u32,  4,      0,       ""},
  {clusterid,                  "%clusterid",                  u32,  4,      0,       "sm_90"},
  {nclusterid,                 "%nclusterid",                 u32,  4,      0,       "sm_90"},
  {cluster_ctaid,              "%cluster_ctaid",              u32,  4,      0,       "sm_90"},
  {cluster_nctaid,             "%cluster_nctaid",             u32,  4,      0,       "sm_90"},
  {laneid,                     "%laneid",                     u32,  1,      0,       ""},
  {warpid,                     "%warpid",                     u32,  1,      0,       ""},
  {nwarpid,                    "%nwarpid",                    u32,  1,      0,       ""},
  {smid,                       "%smid",                       u32,  1,      0,       ""},
  {nsmid,                      "%nsmid",                      u32,  1,      0,       ""},
  {gridid,                     "%gridid",                     u64,  1,      0,       ""},
  {is_explicit_cluster,        "%is_explicit_cluster",        pred, 1,      0,       "sm_90"},
  {cluster_ctarank,            "%cluster_ctarank",            u32,  1,      0,       "sm_90"},
  {cluster_nctarank,           "%cluster_nctarank",           u32,  1,      0,       "sm_90"},
  {lanemask_eq,                "%lanemask_eq",                u32,  1,      0,       ""},
  {lanemask_le,                "%lanemask_le",                u32,  1,      0,       ""},
  {lanemask_lt,                "%lanemask_lt",                u32,  1,      0,       ""},
  {lanemask_ge,                "%lanemask_ge",                u32,  1,      0,       ""},
  {lanemask_gt,                "%lanemask_gt",                u32,  1,      0,       ""},
  {Special::clock,             "%clock",                      u32,  1,      0,       ""},
  {clock_hi,                   "%clock_hi",                   u32,  1,      0,       "5.0"},
  {clock64,                    "%clock64",                    u64,  1,      0,       ""},
  {globaltimer,                "%globaltimer",                u64,  1,      0,       ""},
  {globaltimer_lo,             "%globaltimer_lo",             u32,  1,      0,       ""},
  {globaltimer_hi,             "%globaltimer_hi",             u32,  1,      0,       ""},
  {pm,                         "%pm#",                        u32,  1,      8,       ""},
  {pm_64,                      "%pm#_64",                     u64,  1,      8,       "sm_50"},
  {envreg,                     "%envreg#",                    b32,  1,      32,      ""},
  {reserved_smem_offset_begin, "%reserved_smem_offset_begin", b32,  1,      0,       "sm_80 7.6"},
  {reserved_smem_offset_end,   "%reserved_smem_offset_end",   b32,  1,      0,       "sm_80 7.6"},
  {reserved_smem_offset_cap,   "%reserved_smem_offset_cap",   b32,  1,      0,       "sm_80 7.6"},
  {reserved_smem_offset,       "%reserved_smem_offset_#",     b32,  1,      2,       "sm_80 7.6"},
  {total_smem_size,            "%total_smem_size",            u32,  1,      0,       "4.1"},
  {aggr_smem_size,             "%aggr_smem_size",             u32,  1,      0,       "sm_90 8.1"},
  {dynamic_smem_size,          "%dynamic_smem_size",          u32,  1,      0,       "4.1"},
  {current_graph_exec,         "%current_graph_exec",         u64,  1,      0,       "sm_50 8.0"},
};
// clang-format on

}  // namespace

std::span<const SpecialRegister> special_registers() { return all; }

SpecialName find_special_register(std::string_view text) {
  for (const SpecialRegister& special : all) {
    if (special.numbers == 0) {
      if (text == special.name) return {&special};
      continue;
    }
    std::string_view suffix = special.name;
    std::string_view rest = text;
    if (!take_prefix(rest, take_until(suffix, "#"))) continue;
    const int number = take_number(rest).value_or(-1);
    if (number >= 0 && number < special.numbers && rest == suffix) {
      return {&special, static_cast<uint8_t>(number)};
    }
  }
  return {};
}

}  // namespace warploom::ptx
