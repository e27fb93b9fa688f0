#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr std::string_view fragments = "=d*d, a*a, b*b, c*c";
constexpr std::string_view sparse = "=d*d, a*a, b*b, c*c, metadata:b32 register any_vector, #selector";
constexpr std::string_view scaled =
    "=d*d, a*a, b*b, c*c, scale_a:b32 register any_vector, select_a:u16*2, "
    "scale_b:b32 register any_vector, select_b:u16*2";
constexpr std::string_view sparse_scaled =
    "=d*d, a*a, b*b, c*c, metadata:b32 register any_vector, #selector, "
    "scale_a:b32 register any_vector, select_a:u16*2, "
    "scale_b:b32 register any_vector, select_b:u16*2";
constexpr std::string_view warpgroup =
    "+d*d, a_desc:u64 / a*a, b_desc:u64, metadata:b32 register any_vector if sp, #selector if sp, scale_d:pred 0..1, "
    "#scale_a -1|1 if !s32, #scale_b -1|1 if !s32, #trans_a 0..1 with a_desc if f16|bf16 !$fp8, "
    "#trans_b 0..1 if f16|bf16 !$fp8";
constexpr std::string_view tensor_memory = "sm_100f sm_110f";

constexpr Row rows[] = {
  // wmma.
  // operation  name            modifiers                                                  operands   needs
  {wmma_load_a, "wmma.load.a", "sync {aligned@6.3} $layout $wmma_shape {$wmma_space} f16|s8@sm_72|u8@sm_72|bf16@sm_80",
   "=a*a, [p], {stride:u32}", "sm_70"},
  {wmma_load_a, "wmma.load.a",  "sync aligned $layout m16n16k8 {$wmma_space} tf32",        "=a*a, [p], {stride:u32}", "sm_80"},
  {wmma_load_a, "wmma.load.a",  "sync aligned $layout m8n8k4 {$wmma_space} f64",           "=a*a, [p], {stride:u32}", "sm_80"},
  {wmma_load_a, "wmma.load.a",  "sync aligned row m8n8k32 {$wmma_space} s4|u4",            "=a*a, [p], {stride:u32}", "sm_75"},
  {wmma_load_a, "wmma.load.a",  "sync aligned row m8n8k128 {$wmma_space} b1",              "=a*a, [p], {stride:u32}", "sm_75"},
  {wmma_load_b, "wmma.load.b", "sync {aligned@6.3} $layout $wmma_shape {$wmma_space} f16|s8@sm_72|u8@sm_72|bf16@sm_80",
   "=b*b, [p], {stride:u32}", "sm_70"},
  {wmma_load_b, "wmma.load.b",  "sync aligned $layout m16n16k8 {$wmma_space} tf32",        "=b*b, [p], {stride:u32}", "sm_80"},
  {wmma_load_b, "wmma.load.b",  "sync aligned $layout m8n8k4 {$wmma_space} f64",           "=b*b, [p], {stride:u32}", "sm_80"},
  {wmma_load_b, "wmma.load.b",  "sync aligned col m8n8k32 {$wmma_space} s4|u4",            "=b*b, [p], {stride:u32}", "sm_75"},
  {wmma_load_b, "wmma.load.b",  "sync aligned col m8n8k128 {$wmma_space} b1",              "=b*b, [p], {stride:u32}", "sm_75"},
  {wmma_load_c, "wmma.load.c", "sync {aligned@6.3} $layout $wmma_shape {$wmma_space} f16|f32|s32@sm_72",
   "=c*c, [p], {stride:u32}", "sm_70"},
  {wmma_load_c, "wmma.load.c",  "sync aligned $layout m16n16k8 {$wmma_space} f32",         "=c*c, [p], {stride:u32}", "sm_80"},
  {wmma_load_c, "wmma.load.c",  "sync aligned $layout m8n8k4 {$wmma_space} f64",           "=c*c, [p], {stride:u32}", "sm_80"},
  {wmma_load_c, "wmma.load.c",  "sync aligned $layout m8n8k32|m8n8k128 {$wmma_space} s32", "=c*c, [p], {stride:u32}", "sm_75"},
  {wmma_store, "wmma.store.d", "sync {aligned@6.3} $layout $wmma_shape {$wmma_space} f16|f32|s32@sm_72",
   "=[p], d*d, {stride:u32}", "sm_70"},
  {wmma_store,  "wmma.store.d", "sync aligned $layout m16n16k8 {$wmma_space} f32",         "=[p], d*d, {stride:u32}", "sm_80"},
  {wmma_store,  "wmma.store.d", "sync aligned $layout m8n8k4 {$wmma_space} f64",           "=[p], d*d, {stride:u32}", "sm_80"},
  {wmma_store,  "wmma.store.d", "sync aligned $layout m8n8k32|m8n8k128 {$wmma_space} s32", "=[p], d*d, {stride:u32}", "sm_75"},
  {wmma_mma,    "wmma.mma",     "sync {aligned@6.3} $layout $layout $wmma_shape f16|f32 f16|f32", fragments, "sm_70"},
  {wmma_mma,    "wmma.mma",     "sync {aligned@6.3} $layout $layout $wmma_shape s32 s8 s8 s32 {satfinite}", fragments, "sm_72"},
  {wmma_mma,    "wmma.mma",     "sync {aligned@6.3} $layout $layout $wmma_shape s32 u8 u8 s32 {satfinite}", fragments, "sm_72"},
  {wmma_mma,    "wmma.mma",     "sync {aligned@6.3} $layout $layout $wmma_shape f32 bf16 bf16 f32", fragments, "sm_80"},
  {wmma_mma,    "wmma.mma",     "sync aligned $layout $layout m16n16k8 f32 tf32 tf32 f32", fragments, "sm_80"},
  {wmma_mma,    "wmma.mma",     "sync aligned $layout $layout m8n8k4 {$round} f64 f64 f64 f64", fragments, "sm_80"},
  {wmma_mma,    "wmma.mma",     "sync aligned row col m8n8k32 s32 s4 s4 s32 {satfinite}",  fragments, "sm_75"},
  {wmma_mma,    "wmma.mma",     "sync aligned row col m8n8k32 s32 u4 u4 s32 {satfinite}",  fragments, "sm_75"},
  {wmma_mma,    "wmma.mma",     "xor|and@sm_80,7.1 popc sync aligned row col m8n8k128 s32 b1 b1 s32", fragments, "sm_75"},

  // Dense mma.
  {mma, "mma", "sync aligned m8n8k4 $layout $layout f32 f16 f16 f16|f32",                           fragments, "sm_70 6.4"},
  {mma, "mma", "sync aligned m8n8k4 $layout $layout f16 f16 f16 f16",                               fragments, "sm_70 6.4"},
  {mma, "mma", "sync aligned warp(f16) row col f32 f16 f16 f32",                                    fragments, "6.5"},
  {mma, "mma", "sync aligned warp(f16) row col f16 f16 f16 f16",                                    fragments, "6.5"},
  {mma, "mma", "sync aligned warp(bf16) row col f32 bf16 bf16 f32",                                 fragments},
  {mma, "mma", "sync aligned warp(tf32) row col f32 tf32 tf32 f32",                                 fragments},
  {mma, "mma", "sync aligned warp(f64) row col {$round} f64 f64 f64 f64",                           fragments},
  {mma, "mma", "sync aligned warp(e4m3) row col {$kind@sm_100f,sm_110f,sm_120f} f32 $fp8 $fp8 f32", fragments, "8.4"},
  {mma, "mma", "sync aligned warp(e4m3) row col {$kind@sm_100f,sm_110f,sm_120f} f16 $fp8 $fp8 f16", fragments, "8.7"},
  {mma, "mma", "sync aligned warp(s8) row col {satfinite} s32 s8|u8 s8|u8 s32",                     fragments, "6.5"},
  {mma, "mma", "sync aligned warp(s4) row col {satfinite} s32 s4|u4 s4|u4 s32",                     fragments, "6.5"},
  {mma, "mma", "sync aligned m8n8k128|m16n8k128@sm_80|m16n8k256@sm_80 row col s32 b1 b1 s32 xor|and@sm_80,7.1 popc",
   fragments, "sm_75 7.0"},
  {mma, "mma", "sync aligned m16n8k32 row col kind::f8f6f4 f32 $narrow $narrow f32",                fragments, "sm_120f"},
  {mma, "mma", "sync aligned m16n8k32 row col kind::f8f6f4 f16 $narrow $narrow f16",                fragments, "sm_120f"},
  {mma, "mma", "sync aligned m16n8k32 row col kind::mxf8f6f4 block_scale {scale_vec::1X} f32 $narrow $narrow f32 ue8m0",
   scaled, "sm_120f"},
  {mma, "mma", "sync aligned m16n8k64 row col kind::mxf4 block_scale {scale_vec::2X} f32 e2m1 e2m1 f32 ue8m0", scaled, "sm_120f"},
  {mma, "mma", "sync aligned m16n8k64 row col kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0",
   scaled, "sm_120f"},
  {mma, "mma", "sync aligned m16n8k64 row col kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3",
   scaled, "sm_120f"},

  // Sparse mma.
  {mma, "mma", "$sparse sync aligned m16n8k16|m16n8k32 row col f32 f16 f16 f32",                          sparse, "sm_80 7.1"},
  {mma, "mma", "$sparse sync aligned m16n8k16|m16n8k32 row col f16 f16 f16 f16",                          sparse, "sm_80 7.1"},
  {mma, "mma", "$sparse sync aligned m16n8k16|m16n8k32 row col f32 bf16 bf16 f32",                        sparse, "sm_80 7.1"},
  {mma, "mma", "$sparse sync aligned m16n8k8|m16n8k16 row col f32 tf32 tf32 f32",                         sparse, "sm_80 7.1"},
  {mma, "mma", "$sparse sync aligned m16n8k64 row col {$kind@sm_100f,sm_110f,sm_120f} f32 $fp8 $fp8 f32", sparse, "sm_89 8.4"},
  {mma, "mma", "sp::ordered_metadata sync aligned m16n8k64 row col f16 $fp8 $fp8 f16",                    sparse, "sm_120f"},
  {mma, "mma", "$sparse sync aligned m16n8k32|m16n8k64 row col {satfinite} s32 s8|u8 s8|u8 s32",          sparse, "sm_80 7.1"},
  {mma, "mma", "$sparse sync aligned m16n8k64|m16n8k128 row col {satfinite} s32 s4|u4 s4|u4 s32",         sparse, "sm_80 7.1"},
  {mma, "mma", "sp::ordered_metadata sync aligned m16n8k64 row col kind::f8f6f4 f32 $narrow $narrow f32", sparse, "sm_120f"},
  {mma, "mma", "sp::ordered_metadata sync aligned m16n8k64 row col kind::f8f6f4 f16 $narrow $narrow f16", sparse, "sm_120f"},
  {mma, "mma",
   "sp::ordered_metadata sync aligned m16n8k64 row col kind::mxf8f6f4 block_scale {scale_vec::1X} f32 $narrow $narrow f32 ue8m0",
   sparse_scaled, "sm_120f"},
  {mma, "mma",
   "sp::ordered_metadata sync aligned m16n8k128 row col kind::mxf4 block_scale {scale_vec::2X} f32 e2m1 e2m1 f32 ue8m0",
   sparse_scaled, "sm_120a sm_121a"},
  {mma, "mma",
   "sp::ordered_metadata sync aligned m16n8k128 row col kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0",
   sparse_scaled, "sm_120a sm_121a"},
  {mma, "mma",
   "sp::ordered_metadata sync aligned m16n8k128 row col kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3",
   sparse_scaled, "sm_120a sm_121a"},

  // Moving fragments.
  {ldmatrix,  "ldmatrix",  "sync aligned m8n8 x1|x2|x4 {trans} {$own_shared} b16", "=d:b32*matrices, [p]", "sm_75 6.5"},
  {ldmatrix,  "ldmatrix",  "sync aligned m16n16 x1|x2 trans {$own_shared} b8", "=d:b32*matrices, [p]", "sm_100f sm_110f sm_120f"},
  {ldmatrix, "ldmatrix", "sync aligned m16n16 x1|x2 trans {$own_shared} b8x16 b6x16_p32|b4x16_p64",
   "=d:b32*matrices, [p]", "sm_100f sm_110f sm_120f"},
  {ldmatrix, "ldmatrix", "sync aligned m8n16 x1|x2|x4 {$own_shared} b8x16 b6x16_p32|b4x16_p64",
   "=d:b32*matrices, [p]", "sm_100f sm_110f sm_120f"},
  {stmatrix,  "stmatrix",  "sync aligned m8n8 x1|x2|x4 {trans} {$own_shared} b16", "=[p], a:b32*matrices register", "sm_90"},
  {stmatrix, "stmatrix", "sync aligned m16n8 x1|x2|x4 trans {$own_shared} b8",
   "=[p], a:b32*matrices register", "sm_100f sm_110f sm_120f"},
  {movmatrix, "movmatrix", "sync aligned m8n8 trans b16",                      "=d:b32, a:b32 register", "sm_75 7.8"},

  // wgmma.
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(f16) f16|f32 f16 f16", warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(bf16) f32 bf16 bf16",  warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(tf32) f32 tf32 tf32",  warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(e4m3) f16|f32 $fp8 $fp8", warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(s8) {satfinite} s32 s8|u8 s8|u8", warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sync {aligned} warpgroup(b1) s32 b1 b1 and popc", warpgroup},
  {wgmma_mma_async,    "wgmma.mma_async",    "sp sync {aligned} sparse_warpgroup(f16) f16|f32 f16 f16", warpgroup, "8.2"},
  {wgmma_mma_async,    "wgmma.mma_async",    "sp sync {aligned} sparse_warpgroup(bf16) f32 bf16 bf16", warpgroup, "8.2"},
  {wgmma_mma_async,    "wgmma.mma_async",    "sp sync {aligned} sparse_warpgroup(tf32) f32 tf32 tf32", warpgroup, "8.2"},
  {wgmma_mma_async,    "wgmma.mma_async",    "sp sync {aligned} sparse_warpgroup(e4m3) f16|f32 $fp8 $fp8", warpgroup, "8.2"},
  {wgmma_mma_async, "wgmma.mma_async", "sp sync {aligned} sparse_warpgroup(s8) {satfinite} s32 s8|u8 s8|u8", warpgroup, "8.2"},
  {wgmma_fence,        "wgmma.fence",        "sync {aligned}",                                "",        "sm_90a"},
  {wgmma_commit_group, "wgmma.commit_group", "sync {aligned}",                                "",        "sm_90a"},
  {wgmma_wait_group,   "wgmma.wait_group",   "sync {aligned}",                                "#pending 0..2147483647", "sm_90a"},

  // tcgen05.
  {tcgen05_alloc, "tcgen05.alloc", "$cta_group sync aligned {shared::cta} b32",
   "=[dst], columns:u32 32|64|128|256|512", tensor_memory},
  {tcgen05_dealloc, "tcgen05.dealloc", "$cta_group sync aligned b32", "address:u32, columns:u32", tensor_memory},
  {tcgen05_relinquish_alloc_permit, "tcgen05.relinquish_alloc_permit", "$cta_group sync aligned", "", tensor_memory},
  {tcgen05_ld, "tcgen05.ld", "sync {aligned} 16x64b|16x128b|16x256b|32x32b|16x32bx2 $repeat {pack::16b} b32",
   "=d*lanes, [p]:tmem, #split if 16x32bx2", tensor_memory},
  {tcgen05_ld_red, "tcgen05.ld.red", "sync {aligned} 32x32b|16x32bx2 $repeat min|max {abs} {NaN} f32|$word",
   "=d:b32*lanes, =reduced:b32 braces, [p]:tmem, #split if 16x32bx2", "sm_103f sm_110f 8.8"},
  {tcgen05_st, "tcgen05.st", "sync {aligned} 16x64b|16x128b|16x256b|32x32b|16x32bx2 $repeat {unpack::16b} b32",
   "=[p]:tmem, #split if 16x32bx2, a*lanes register", tensor_memory},
  {tcgen05_wait, "tcgen05.wait::ld|tcgen05.wait::st", "sync aligned", "", tensor_memory},
  {tcgen05_cp, "tcgen05.cp", "$cta_group 128x256b|4x256b|128x128b {b8x16 b6x16_p32|b4x16_p64}",
   "=[dst]:tmem, src_desc:u64", tensor_memory},
  {tcgen05_cp, "tcgen05.cp", "$cta_group 64x128b warpx2::02_13|warpx2::01_23 {b8x16 b6x16_p32|b4x16_p64}",
   "=[dst]:tmem, src_desc:u64", tensor_memory},
  {tcgen05_cp, "tcgen05.cp", "$cta_group 32x128b warpx4 {b8x16 b6x16_p32|b4x16_p64}", "=[dst]:tmem, src_desc:u64", tensor_memory},
  {tcgen05_shift, "tcgen05.shift", "$cta_group down", "+[p]:tmem", "sm_100a sm_103a sm_110a"},
  {tcgen05_mma, "tcgen05.mma", "{sp} $cta_group kind::f16|kind::tf32|kind::f8f6f4|kind::i8 {ashift} {$collect_a}",
   "+[d]:tmem, a_desc:u64 if !ashift / [a]:tmem, b_desc:u64, [metadata]:tmem if sp, descriptor:u32, "
   "{disabled_lanes:b32*lane_masks register}, accumulate:pred, {#scale_d 0..15 @sm_100f if kind::f16|kind::tf32}", tensor_memory},
  {tcgen05_mma, "tcgen05.mma",
   "{sp} $cta_group kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4@8.7 block_scale {$collect_a} "
   "{scale_vec::1X|scale_vec::2X|scale_vec::4X|block16@8.8|block32@8.8}",
   "+[d]:tmem, a_desc:u64 / [a]:tmem, b_desc:u64, [metadata]:tmem if sp, descriptor:u32, "
   "[scale_a]:tmem, [scale_b]:tmem, accumulate:pred", tensor_memory},
  {tcgen05_mma_ws, "tcgen05.mma.ws", "{sp} cta_group::1 kind::f16|kind::tf32|kind::f8f6f4|kind::i8 {$collect_b}",
   "+[d]:tmem, a_desc:u64 / [a]:tmem, b_desc:u64, [metadata]:tmem if sp, descriptor:u32, "
   "accumulate:pred, {zero_columns:u64}", tensor_memory},
  {tcgen05_fence, "tcgen05.fence::before_thread_sync|tcgen05.fence::after_thread_sync", "", "", tensor_memory},
  {tcgen05_commit, "tcgen05.commit", "$cta_group mbarrier::arrive::one {shared::cluster} {multicast::cluster} b64",
   "+[mbar], cta_mask:u16 register if multicast::cluster", tensor_memory},
};

constexpr RuleRow rules[] = {
  // name                        when                                         then  needs
  {"mma",                        "m16n8k16 $fp8",                             "", "8.7"},
  {"mma",                        "sp",                                        "!$kind"},
  {"wgmma.mma_async",            "s8 u8",                                     "", "8.4"},
  {"tcgen05.ld|tcgen05.st",      "16x128b",                                   "!x128"},
  {"tcgen05.ld|tcgen05.st",      "16x256b",                                   "!x64|x128"},
  {"tcgen05.ld.red",             "sync",                                      "!x1"},
  {"tcgen05.ld.red",             "abs|NaN",                                   "f32"},
  {"tcgen05.mma|tcgen05.mma.ws", "kind::i8",                                  "", "sm_100a sm_110a"},
  {"tcgen05.mma",                "ashift",                                    "!collector::a::fill|collector::a::use"},
  {"tcgen05.mma",                "kind::mxf8f6f4",                            "!scale_vec::2X|scale_vec::4X|block16"},
  {"tcgen05.mma",                "kind::mxf4",                                "!scale_vec::1X|scale_vec::4X|block16"},
  {"tcgen05.mma",                "kind::mxf4nvf4",                            "scale_vec::2X|scale_vec::4X|block16|block32"},
  {"tcgen05.mma",                "scale_vec::1X|scale_vec::2X|scale_vec::4X", "", "sm_100a sm_103a sm_110a"},
  {"tcgen05.mma",                "block_scale !scale_vec::1X|scale_vec::2X|scale_vec::4X", "", "8.8"},
  {"tcgen05.mma",                "sp kind::mxf4|kind::mxf4nvf4",              "", "sm_100a sm_103a sm_110a"},
};

constexpr IgnoredRow ignored[] = {
  // name                                             when  words
  {"ldmatrix|stmatrix|movmatrix|wgmma.mma_async",     "", "$layout"},
  {"tcgen05.ld|tcgen05.ld.red|tcgen05.st|tcgen05.cp", "", "$layout"},
};
// clang-format on

}  // namespace

TablePart matrix_rows() { return {rows, rules, ignored}; }

}  // namespace warploom::ptx
