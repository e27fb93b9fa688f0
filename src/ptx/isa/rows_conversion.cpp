#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr Row rows[] = {
  // Moves.
  // operation  name   modifiers                 operands  needs
  {mov,        "mov", "pred|$int|f32|f64",      "=d, a special symbol"},
  {mov,        "mov", "$bits|b128@sm_70,8.3",   "=d braces, a special symbol braces"},
  {mov,        "mov", "v2 $scalar",             "=d*v, a*v special"},
  {mov,        "mov", "v4 $memory16|$memory32", "=d*v, a*v special"},
  {mov_pack,   "mov", "$bits|b128@sm_70,8.3",   "=d, a:half*2"},
  {mov_pack,   "mov", "b32|b64|b128@sm_70,8.3", "=d, a:quarter*4"},
  {mov_unpack, "mov", "$bits|b128@sm_70,8.3",   "=d:half*2, a special symbol"},
  {mov_unpack, "mov", "b32|b64|b128@sm_70,8.3", "=d:quarter*4, a special symbol"},

  // Addresses.
  {cvta,       "cvta",       "const|global|local|$any_shared|param@sm_70,7.7|param::entry u64", "=p, a symbol"},
  {cvta_to,    "cvta.to",    "const|global|local|$any_shared|param@sm_70,7.7|param::entry u64", "=p, a"},
  {isspacep,   "isspacep",   "const|global|local|$any_shared|param@sm_70,7.7|param::entry",     "=p:pred, a:u32 wider"},
  {mapa,       "mapa",       "{shared::cluster} $long",                                         "=d, a symbol, b:u32", "sm_90"},
  {getctarank, "getctarank", "{shared::cluster} $long",                                         "=d:u32, a symbol",    "sm_90"},

  // Between integers. `.sat` is refused where the destination holds every source.
  {cvt, "cvt", "$any_int $any_int",      "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat u8 s8|$int",         "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat s8 u8|$int",         "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat u16 s8|s16|$long",   "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat s16 u16|$long",      "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat u32 s8|$signed|u64", "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat s32 u32|u64|s64",    "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat u64 s8|$signed",     "=d wider, a:1 wider special"},
  {cvt, "cvt", "sat s64 u64",            "=d wider, a:1 wider special"},

  // Between integers and floats.
  {cvt, "cvt", "$round_int {ftz} {sat} $any_int f32", "=d wider, a:1 wider"},
  {cvt, "cvt", "$round_int {sat} $any_int f16|f64",   "=d wider, a:1 wider"},
  {cvt, "cvt", "$round_int $any_int bf16",            "=d, a:1", "sm_90"},
  {cvt, "cvt", "$round {ftz} {sat} f32 $any_int",     "=d wider, a:1 wider"},
  {cvt, "cvt", "$round {sat} f16|f64 $any_int",       "=d wider, a:1 wider"},
  {cvt, "cvt", "$round bf16 $any_int",                "=d, a:1", "sm_90"},

  // Between floats.
  {cvt, "cvt", "{$round_int} {ftz} {sat} f32 f32",           "=d wider, a:1 wider"},
  {cvt, "cvt", "{$round_int} {sat} f64 f64",                 "=d wider, a:1 wider"},
  {cvt, "cvt", "{$round_int} {sat} f16 f16",                 "=d wider, a:1 wider"},
  {cvt, "cvt", "{$round_int} bf16 bf16",                     "=d, a:1",                                     "sm_90"},
  {cvt, "cvt", "{ftz} {sat} f32 f16",                        "=d wider, a:1 wider"},
  {cvt, "cvt", "{ftz} {sat} f64 f32",                        "=d wider, a:1 wider"},
  {cvt, "cvt", "{sat} f64 f16",                              "=d wider, a:1 wider"},
  {cvt, "cvt", "{$round} {ftz@sm_90} f32 bf16",              "=d, a:1",                                     "sm_80 7.1"},
  {cvt, "cvt", "{$round} f64 bf16",                          "=d, a:1",                                     "sm_90"},
  {cvt, "cvt", "{$round} f16 bf16",                          "=d, a:1",                                     "sm_90"},
  {cvt, "cvt", "{$round} bf16 f16",                          "=d, a:1",                                     "sm_90"},
  {cvt, "cvt", "$round {ftz} {sat} f32 f64",                 "=d wider, a:1 wider"},
  {cvt, "cvt", "$round {ftz} {sat} f16 f32",                 "=d wider, a:1 wider"},
  {cvt, "cvt", "$round {sat} f16 f64",                       "=d wider, a:1 wider"},
  {cvt, "cvt", "$round bf16 f64",                            "=d, a:1",                                     "sm_90"},
  {cvt, "cvt", "rn|rz {relu@sm_80} {satfinite@8.1} f16 f32", "=d wider, a:1 wider"},
  {cvt, "cvt", "rn|rz {relu} {satfinite@8.1} bf16 f32",      "=d, a:1",                                     "sm_80"},
  {cvt, "cvt", "$round {ftz} bf16 f32",                      "=d, a:1",                                     "sm_80"},
  {cvt, "cvt", "rn|rz {relu} {satfinite@8.1} f16x2 f32",     "=d wider, a:1 wider, b:1 wider",              "sm_80"},
  {cvt, "cvt", "rn|rz {relu} {satfinite@8.1} bf16x2 f32",    "=d, a:1, b:1",                                "sm_80"},
  {cvt, "cvt", "rs {relu} {satfinite} f16x2 f32", "=d wider, a:1 wider, b:1 wider, random:tf32", "sm_100a sm_103a 8.7"},
  {cvt, "cvt", "rs {relu} {satfinite} bf16x2 f32", "=d, a:1, b:1, random:tf32", "sm_100a sm_103a 8.7"},
  {cvt, "cvt", "rna {satfinite@8.1} tf32 f32",               "=d, a:1",                                     "sm_80"},
  {cvt, "cvt", "rn|rz {relu} {satfinite@sm_100} tf32 f32",   "=d, a:1",                                     "sm_90"},

  // Floats of 8 bits and fewer. sm_89 got them later than sm_90 did.
  {cvt,      "cvt",      "rn satfinite {relu} $fp8x2 f32",     "=d, a:1, b:1",           "sm_89 8.1"},
  {cvt,      "cvt",      "rn satfinite {relu} $fp8x2 f32",     "=d, a:1, b:1",           "sm_90"},
  {cvt,      "cvt",      "rn satfinite {relu} $fp8x2 f16x2",   "=d, a:1",                "sm_89 8.1"},
  {cvt,      "cvt",      "rn satfinite {relu} $fp8x2 f16x2",   "=d, a:1",                "sm_90"},
  {cvt,      "cvt",      "rn {relu} f16x2 $fp8x2",             "=d, a:1",                "sm_89 8.1"},
  {cvt,      "cvt",      "rn {relu} f16x2 $fp8x2",             "=d, a:1",                "sm_90"},
  {cvt,      "cvt",      "rn satfinite {relu} $narrow_x2 f32", "=d, a:1, b:1",           "sm_100f sm_110f sm_120f"},
  {cvt,      "cvt",      "rn satfinite {relu} e2m1x2 f16x2",   "=d, a:1",                "sm_100f sm_110f sm_120f"},
  {cvt,      "cvt",      "rn {relu} f16x2 $narrow_x2",         "=d, a:1",                "sm_100f sm_110f sm_120f"},
  {cvt,      "cvt",      "rs satfinite {relu} $fp8x4|e2m3x4|e3m2x4|e2m1x4 f32", "=d, a:1*4, random:tf32", "sm_100a sm_103a 8.7"},
  {cvt,      "cvt",      "rz|rp {satfinite} ue8m0x2 f32",      "=d, a:1, b:1",           "sm_100f sm_110f sm_120f"},
  {cvt,      "cvt",      "rz|rp {satfinite} ue8m0x2 bf16x2",   "=d, a:b32 any_vector",   "sm_100f sm_110f sm_120f"},
  {cvt,      "cvt",      "rn bf16x2 ue8m0x2",                  "=d:b32 any_vector, a:1", "sm_100f sm_110f sm_120f"},
  {cvt_pack, "cvt.pack", "sat u16|s16 s32",                    "=d:u32 lax wider, a:1 wider, b:1 wider", "sm_72 6.5"},
  {cvt_pack, "cvt.pack", "sat u8|s8|u4@sm_75|s4@sm_75|u2@sm_75|s2@sm_75 s32 b32",
   "=d:u32 lax wider, a:1 wider, b:1 wider, c:2 wider", "sm_72 6.5"},
};
// clang-format on

}  // namespace

TablePart conversion_rows() { return {rows, {}}; }

}  // namespace warploom::ptx
