#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr Row rows[] = {
  // By one thread, 16 bytes at most.
  // operation               name                        modifiers                    operands    needs
  {cp_async, "cp.async", "ca shared|shared::cta@nothing global {L2::cache_hint} {$prefetch}",
   "=[dst], [src]:1, #size 4|8|16, {src_size:u32 0..16}, policy:u64 if L2::cache_hint", "sm_80"},
  {cp_async, "cp.async", "cg shared|shared::cta@nothing global {L2::cache_hint} {$prefetch}",
   "=[dst], [src]:1, #size 16, {src_size:u32 0..16}, policy:u64 if L2::cache_hint", "sm_80"},
  {cp_async, "cp.async", "ca shared|shared::cta@nothing global {L2::cache_hint} {$prefetch}",
   "=[dst], [src]:1, #size 4|8|16, ignore_src:pred, policy:u64 if L2::cache_hint", "sm_80 7.5"},
  {cp_async, "cp.async", "cg shared|shared::cta@nothing global {L2::cache_hint} {$prefetch}",
   "=[dst], [src]:1, #size 16, ignore_src:pred, policy:u64 if L2::cache_hint", "sm_80 7.5"},
  {cp_async_commit_group,    "cp.async.commit_group",    "",                          "",         "sm_80"},
  {cp_async_wait_group,      "cp.async.wait_group",      "",                          "#pending", "sm_80"},
  {cp_async_wait_all,        "cp.async.wait_all",        "",                          "",         "sm_80"},
  {cp_async_mbarrier_arrive, "cp.async.mbarrier.arrive", "{noinc} {$own_shared} b64", "+[mbar]",  "sm_80"},

  // In bulk.
  {cp_async_bulk, "cp.async.bulk", "shared::cta@8.6 global $complete_tx {L2::cache_hint}",
   "=[dst], [src]:1, size:u32 0..1048560/16, +[mbar] bare, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_async_bulk, "cp.async.bulk", "shared::cluster global $complete_tx {multicast::cluster} {L2::cache_hint}",
   "=[dst], [src]:1, size:u32 0..1048560/16, +[mbar] bare, cta_mask:u16 if multicast::cluster, policy:u64 if L2::cache_hint",
   "sm_90 8.0"},
  {cp_async_bulk, "cp.async.bulk", "shared::cluster shared::cta $complete_tx",
   "=[dst], [src]:1, size:u32 0..1048560/16, +[mbar] bare", "sm_90 8.0"},
  {cp_async_bulk, "cp.async.bulk", "global shared::cta bulk_group {L2::cache_hint} {cp_mask}",
   "=[dst], [src]:1, size:u32 0..1048560/16, policy:u64 if L2::cache_hint, byte_mask:u16 if cp_mask", "sm_90 8.0"},
  {cp_reduce_async_bulk, "cp.reduce.async.bulk",
   "shared::cluster shared::cta $complete_tx $logic|add|inc|dec|min|max b32|$word|u64",
   "+[dst], [src]:1, size:u32 0..1048560/16, +[mbar] bare", "sm_90 8.0"},
  {cp_reduce_async_bulk, "cp.reduce.async.bulk",
   "global shared::cta bulk_group {L2::cache_hint} $logic|add|inc|dec|min|max {noftz} b32|b64|$long|f16|bf16|f32|f64",
   "+[dst], [src]:1, size:u32 0..1048560/16, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_async_bulk_prefetch, "cp.async.bulk.prefetch", "L2 global {L2::cache_hint}",
   "[src], size:u32 0..1048560/16, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_async_bulk_commit_group, "cp.async.bulk.commit_group", "",       "",         "sm_90 8.0"},
  {cp_async_bulk_wait_group,   "cp.async.bulk.wait_group",   "{read}", "#pending", "sm_90 8.0"},

  // Of tensors.
  {cp_async_bulk_tensor, "cp.async.bulk.tensor",
   "$dimensions shared::cta@8.6|shared::cluster global $complete_tx {multicast::cluster} {L2::cache_hint} "
   "{tile|tile::gather4|im2col|im2col::w|im2col::w::128} {$cta_group@sm_100f,sm_110f}",
   "=[dst] bare, src:s32*coordinates tensor, +[mbar] bare, offsets:u16*offsets if im2col|im2col::w|im2col::w::128, "
   "cta_mask:u16 if multicast::cluster, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_async_bulk_tensor, "cp.async.bulk.tensor",
   "$dimensions global shared::cta {tile|tile::scatter4|im2col_no_offs} bulk_group {L2::cache_hint}",
   "=dst:s32*coordinates tensor, [src]:1 bare, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_reduce_async_bulk_tensor, "cp.reduce.async.bulk.tensor",
   "$dimensions global shared::cta $logic|add|inc|dec|min|max {tile|tile::scatter4@sm_100f,sm_110f|im2col_no_offs} bulk_group {L2::cache_hint}",
   "+dst:s32*coordinates tensor, [src]:1 bare, policy:u64 if L2::cache_hint", "sm_90 8.0"},
  {cp_async_bulk_prefetch_tensor, "cp.async.bulk.prefetch.tensor",
   "$dimensions L2 global {tile|tile::gather4|im2col|im2col::w|im2col::w::128} {L2::cache_hint}",
   "src:s32*coordinates tensor, offsets:u16*offsets if im2col|im2col::w|im2col::w::128, policy:u64 if L2::cache_hint",
   "sm_90 8.0"},

  // Tensor maps.
  {tensormap_replace, "tensormap.replace", "tile global_address {global|shared::cta} b1024 b64", "+[map], value"},
  {tensormap_replace, "tensormap.replace", "tile rank {global|shared::cta} b1024 b32",          "+[map], value"},
  {tensormap_replace, "tensormap.replace", "tile box_dim|global_dim|element_stride {global|shared::cta} b1024 b32",
   "+[map], #dimension 0..4, value:u32 lax"},
  {tensormap_replace, "tensormap.replace", "tile global_stride {global|shared::cta} b1024 b64", "+[map], #dimension 0..4, value"},
  {tensormap_replace, "tensormap.replace", "tile elemtype {global|shared::cta} b1024 b32",      "+[map], #value 0..12"},
  {tensormap_replace, "tensormap.replace", "tile elemtype {global|shared::cta} b1024 b32",
   "+[map], #value 13..15", "sm_100f sm_110f sm_120f 8.7"},
  {tensormap_replace, "tensormap.replace", "tile interleave_layout {global|shared::cta} b1024 b32", "+[map], #value 0..2"},
  {tensormap_replace, "tensormap.replace", "tile swizzle_mode {global|shared::cta} b1024 b32",  "+[map], #value 0..3"},
  {tensormap_replace, "tensormap.replace", "tile swizzle_mode {global|shared::cta} b1024 b32",  "+[map], #value 4", "sm_103a"},
  {tensormap_replace, "tensormap.replace", "tile swizzle_atomicity {global|shared::cta} b1024 b32",
   "+[map], #value 0..3", "sm_100f sm_110f sm_120f"},
  {tensormap_replace, "tensormap.replace", "tile fill_mode {global|shared::cta} b1024 b32",     "+[map], #value 0..1"},
  {tensormap_cp_fenceproxy, "tensormap.cp_fenceproxy", "global shared::cta tensormap::generic release $scope sync aligned",
   "=[dst], [src]:1, #size 128", "sm_90 8.3"},
};

constexpr RuleRow rules[] = {
  // name                                                when                                    then  needs
  {"cp.reduce.async.bulk",                               "$logic",                               "b32|b64"},
  {"cp.reduce.async.bulk",                               "b32|b64",                              "$logic"},
  {"cp.reduce.async.bulk",                               "inc|dec",                              "u32"},
  {"cp.reduce.async.bulk",                               "f32|f64",                              "add"},
  {"cp.reduce.async.bulk",                               "s64",                                  "min|max"},
  {"cp.reduce.async.bulk",                               "shared::cluster u64",                  "add"},
  {"cp.reduce.async.bulk",                               "add f16|bf16",                         "noftz"},
  {"cp.reduce.async.bulk",                               "noftz",                                "add f16|bf16"},
  {"cp.async.bulk.tensor",                               "multicast::cluster",                   "shared::cluster"},
  {"cp.async.bulk.tensor|cp.async.bulk.prefetch.tensor", "tile::gather4|tile::scatter4",         "2d", "sm_100"},
  {"cp.async.bulk.tensor|cp.async.bulk.prefetch.tensor", "im2col|im2col::w|im2col::w::128",      "3d|4d|5d"},
  {"cp.async.bulk.tensor|cp.reduce.async.bulk.tensor",   "im2col_no_offs",                       "3d|4d|5d"},
  {"cp.reduce.async.bulk.tensor",                        "tile::scatter4",                       "2d"},
  {"cp.async.bulk.tensor|cp.async.bulk.prefetch.tensor", "im2col::w",                            "",   "sm_100"},
  {"cp.async.bulk.tensor|cp.async.bulk.prefetch.tensor", "tile::scatter4|im2col::w::128",        "",   "sm_100f sm_110f"},
  {"cp.async.bulk.tensor|cp.async.bulk.prefetch.tensor", "tile::gather4|im2col::w !shared::cta", "",   "sm_100f sm_110f"},
  {"tensormap.replace", "tile", "", "sm_90a sm_100f sm_110f sm_120f 8.3"},
};

constexpr IgnoredRow ignored[] = {
  // name           when  words
  {"cp.async.bulk", "", "$scope"},
};
// clang-format on

}  // namespace

TablePart copy_rows() { return {rows, rules, ignored}; }

}  // namespace warploom::ptx
