#include "ptx/isa/rows.hpp"

namespace warploom::ptx {

std::span<const WordSet> word_sets() {
  // clang-format off
  static constexpr WordSet sets[] = {
    {"int",             "u16|u32|u64|s16|s32|s64"},
    {"long",            "u32|u64|s32|s64"},
    {"signed",          "s16|s32|s64"},
    {"word",            "u32|s32"},
    {"bits",            "b16|b32|b64"},
    {"scalar",          "$bits|$int|f32|f64"},
    {"any_int",         "u8|s8|$int"},
    {"half",            "f16|f16x2"},
    {"bhalf",           "bf16|bf16x2"},
    {"memory8",         "b8|u8|s8"},
    {"memory16",        "b16|u16|s16"},
    {"memory32",        "b32|u32|s32|f32"},
    {"memory64",        "b64|u64|s64|f64"},
    {"memory",          "$memory8|$memory16|$memory32|$memory64"},
    {"fp8",             "e4m3|e5m2"},
    {"fp8x2",           "e4m3x2|e5m2x2"},
    {"fp8x4",           "e4m3x4|e5m2x4"},
    {"narrow",          "$fp8|e3m2|e2m3|e2m1"},
    {"narrow_x2",       "e2m1x2|e2m3x2|e3m2x2"},
    {"round",           "rn|rz|rm|rp"},
    {"round_int",       "rni|rzi|rmi|rpi"},
    {"order",           "eq|ne|lt|le|gt|ge"},
    {"order_unsigned",  "$order|lo|ls|hi|hs"},
    {"order_float",     "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"logic",           "and|or|xor"},
    {"scope",           "cta|cluster|gpu|sys"},
    {"own_shared",      "shared|shared::cta"},
    {"any_shared",      "$own_shared|shared::cluster"},
    {"any_param",       "param|param::entry|param::func"},
    {"not_global",      "local|const|$any_shared|$any_param"},
    {"evict_l1",        "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"},
    {"evict_l2",        "L2::evict_normal|L2::evict_first|L2::evict_last"},
    {"prefetch",        "L2::64B|L2::128B|L2::256B"},
    {"load_cache",      "ca|cg|cs|lu|cv"},
    {"store_cache",     "wb|cg|cs|wt"},
    {"complete_tx",     "mbarrier::complete_tx::bytes"},
    {"dimensions",      "1d|2d|3d|4d|5d"},
    {"cta_group",       "cta_group::1|cta_group::2"},
    {"layout",          "row|col"},
    {"wmma_shape",      "m16n16k16|m8n32k16@6.1|m32n8k16@6.1"},
    {"wmma_space",      "global|$own_shared"},
    {"sparse",          "sp|sp::ordered_metadata@8.5"},
    {"kind",            "kind::f16|kind::tf32|kind::f8f6f4|kind::i8|kind::mxf8f6f4|kind::mxf4|kind::mxf4nvf4"},
    {"sync_restrict",   "sync_restrict::shared::cta|sync_restrict::shared::cluster"},
    {"repeat",          "x1|x2|x4|x8|x16|x32|x64|x128"},
    {"collect_a",       "collector::a::fill|collector::a::use|collector::a::lastuse|collector::a::discard"},
    {"collect_b0",      "collector::b0::fill|collector::b0::use|collector::b0::lastuse|collector::b0::discard"},
    {"collect_b1",      "collector::b1::fill|collector::b1::use|collector::b1::lastuse|collector::b1::discard"},
    {"collect_b2",      "collector::b2::fill|collector::b2::use|collector::b2::lastuse|collector::b2::discard"},
    {"collect_b3",      "collector::b3::fill|collector::b3::use|collector::b3::lastuse|collector::b3::discard"},
    {"collect_b",       "$collect_b0|$collect_b1|$collect_b2|$collect_b3"},
    {"geometry",        "1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms"},
    {"surface",         "1d|2d|3d|a1d|a2d"},
    {"bounds",          "trap|clamp|zero"},
    {"test",            "finite|infinite|number|notanumber|normal|subnormal"},
    {"map_layout",      "interleave_layout|swizzle_mode|swizzle_atomicity|fill_mode"},
    {"map_field",       "global_address|rank|box_dim|global_dim|global_stride|element_stride|elemtype|$map_layout"},
    // ptxas ignores these on the instructions that have no use for them, and a second one of these.
    {"stray",           "$test|$map_field|acc::f32|acc::f16|b8x16|b6x16_p32|b4x16_p64"},
    {"repeatable",      "sat|satfinite|relu|NaN|approx|cc|shiftamt|sync|uni"},
  };
  // clang-format on
  return sets;
}

}  // namespace warploom::ptx
