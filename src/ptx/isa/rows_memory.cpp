#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr Row rows[] = {
  // Loads and stores.
  // operation  name        modifiers                                  operands                                  needs
  {ld, "ld",
   "{mmio} {weak@sm_70|volatile|relaxed@sm_70|acquire@sm_70} {$scope} {global|$not_global} {nc} {$load_cache} "
   "{$evict_l1} {$evict_l2@sm_100,8.8} {L2::cache_hint} {$prefetch} {v2|v4|v8} $memory|b128@sm_70,8.3",
   "=d*v wider braces, [a] long unified, policy:u64 if L2::cache_hint"},
  {ld,       "ldu",      "{global} {v2|v4} $memory|b128@sm_70,8.3", "=d*v wider braces braces, [a] long"},
  {st, "st",
   "{mmio} {weak@sm_70|volatile|relaxed@sm_70|release@sm_70} {$scope} {global|local|$any_shared|param|param::func} "
   "{$store_cache} {$evict_l1} {$evict_l2@sm_100,8.8} {L2::cache_hint} {v2|v4|v8} $memory|b128@sm_70,8.3",
   "=[a] long, b*v wider braces, policy:u64 if L2::cache_hint"},
  {st_async, "st.async", "{weak|cluster} {shared::cluster} $complete_tx {v2|v4} $memory32|$memory64",
   "=[a], b*v braces, {+[mbar] if !v2|v4}, +[mbar] if v2|v4", "sm_90 8.1"},
  {st_async, "st.async", "{weak} {global@sm_100,8.7} $memory",      "=[a], b braces",                         "sm_90 8.1"},
  {st_async, "st.async", "{mmio} release gpu|sys {global} $memory", "=[a], b",                                "sm_100 8.7"},
  {st_bulk,  "st.bulk",  "{weak} {shared::cta}",                    "=[a], size:u64 0..16777216/8, #value 0", "sm_100 8.6"},
  {st_bulk,  "st.bulk",  "{weak} {shared::cta}",                    "=[a], size:u32 0..16777216/8, #value 0", "sm_100 9.0"},

  // Atomics.
  {atom, "atom",
   "{relaxed|acquire|release|acq_rel} {$scope@sm_60} {global|$any_shared} $logic|exch|add|inc|dec|min|max {noftz} "
   "{L2::cache_hint} {v2|v4|v8} b32|b64|b128|$long|f32|f64|$half|$bhalf",
   "=d*v sink, +[a] long, b*v, policy:u64 if L2::cache_hint, {unused if b32 !L2::cache_hint}"},
  {atom, "atom", "{relaxed|acquire|release|acq_rel} {$scope@sm_60} {global|$any_shared} cas b16@sm_70,6.3|b32|b64|b128",
   "=d sink, +[a] long, b, c"},
  {red, "red",
   "{relaxed|release} {$scope@sm_60} {global|$any_shared} $logic|add|inc|dec|min|max {noftz} "
   "{L2::cache_hint} {v2|v4|v8} b32|b64|$long|f32|f64|$half|$bhalf",
   "+[a] long, b*v, policy:u64 if L2::cache_hint"},
  {red_async, "red.async", "relaxed cluster {shared::cluster} $complete_tx $logic|add|inc|dec|min|max b32|$long",
   "+[a], b, {+[mbar]}", "sm_90 8.1"},
  {red_async, "red.async", "{mmio} release gpu|sys {global} $logic|add|inc|dec|min|max b32|$long", "+[a], b", "sm_100 8.7"},
  {multimem_ld_reduce, "multimem.ld_reduce",
   "{weak|relaxed|acquire} {$scope} {global} $logic|add|min|max {acc::f32@8.2|acc::f16} {v2|v4|v8} "
   "b32|b64|$long|f32|f64|$half|$bhalf|$fp8|$fp8x2|$fp8x4",
   "=d*v braces, [a] long", "sm_90 8.1"},
  {multimem_st, "multimem.st",
   "{weak|relaxed|release} {$scope} {global} {v2|v4|v8} b32|b64|$long|f32|f64|$half|$bhalf|$fp8|$fp8x2|$fp8x4",
   "=[a] long, b*v braces", "sm_90 8.1"},
  {multimem_red, "multimem.red",
   "{relaxed|release} {$scope} {global} $logic|add|min|max {v2|v4|v8} b32|b64|$long|f32|f64|$half|$bhalf",
   "+[a] long, b*v braces", "sm_90 8.1"},

  // Caches.
  {prefetch,      "prefetch",         "{global|local} L1|L2",                     "[a] long"},
  {prefetch,      "prefetch",         "{global} L2::evict_last|L2::evict_normal", "[a] long",                  "sm_80 7.4"},
  {prefetch,      "prefetch",         "{const|param} tensormap",                  "[a]",                       "sm_90 8.0"},
  {prefetch,      "prefetchu",        "L1",                                       "[a] long"},
  {applypriority, "applypriority",    "{global} L2::evict_normal",                "[a] long, #size 128",       "sm_80 7.4"},
  {discard,       "discard",          "{global} L2",                              "=[a] long, #size 128",      "sm_80 7.4"},
  {createpolicy, "createpolicy.range", "{global} $evict_l2|L2::evict_unchanged {L2::evict_first|L2::evict_unchanged} b64",
   "=policy:u64, [a], primary_size:u32, total_size:u32", "sm_80 7.4"},
  {createpolicy, "createpolicy.fractional", "$evict_l2|L2::evict_unchanged {L2::evict_first|L2::evict_unchanged} b64",
   "=policy:u64, {fraction:f32}", "sm_80 7.4"},
  {createpolicy,  "createpolicy.cvt", "L2 b64",                                   "=policy:u64, property:u64", "sm_80 7.4"},

  // The stack.
  {stacksave,    "stacksave",    "u32|u64", "=d",                           "sm_52 7.3"},
  {stackrestore, "stackrestore", "u32|u64", "a register",                   "sm_52 7.3"},
  {alloca_,      "alloca",       "u32|u64", "=pointer, size, {#alignment}", "sm_52 7.3"},
};

constexpr RuleRow rules[] = {
  // name                            when                                then                             needs
  {"ld|st",                          "relaxed|acquire|release",          "$scope"},
  {"ld|st",                          "$scope",                           "relaxed|acquire|release"},
  {"ld|st",                          "relaxed|acquire|release|volatile", "!local|const|$any_param !$load_cache|$store_cache"},
  {"ld|st",                          "volatile",                         "!$evict_l1|$evict_l2|L2::cache_hint"},
  {"ld|st", "mmio", "relaxed sys !$not_global|$evict_l1|$evict_l2|L2::cache_hint|$prefetch|v2|v4|v8"},
  {"ld|st",                          "$evict_l1|$evict_l2|L2::cache_hint|$prefetch", "!$not_global"},
  {"ld|st",                          "$evict_l1|$evict_l2",              "!$load_cache|$store_cache"},
  {"ld|st",                          "$evict_l2 !v8",                    "v4 $memory64"},
  {"ld|st",                          "$evict_l2 v8",                     "$memory32"},
  {"ld|st",                          "v8",                               "!$memory64"},
  {"ld|st",                          "v8 $memory32",                     "!$not_global",                  "sm_100 8.8"},
  {"ld|st",                          "v4 $memory64",                     "!$not_global",                  "sm_100 8.8"},
  {"ld|st|ldu|atom",                 "b128",                             "!v2|v4|v8"},
  {"ld|st|atom",                     "b128 sys",                         "",                              "8.4"},
  {"ld",                             "nc",                               "global !weak|volatile|relaxed|acquire|lu|cv"},
  {"ldu|st.async",                   "v4",                               "!$memory64"},
  {"atom",                           "b128",                             "exch|cas",                      "sm_90 8.3"},
  {"atom|red",                       "relaxed|acquire|release|acq_rel",  "",                              "sm_70"},
  {"atom|red|red.async|multimem.ld_reduce|multimem.red", "$logic",       "b32|b64"},
  {"atom|red|red.async|multimem.ld_reduce|multimem.red", "b32|b64",      "$logic|exch|cas"},
  {"atom",                           "exch",                             "b32|b64|b128"},
  {"atom|red|red.async",             "inc|dec",                          "u32"},
  {"atom|red|multimem.ld_reduce|multimem.red", "add",                    "!s64"},
  {"atom|red|multimem.ld_reduce|multimem.red", "f32|f64",                "add"},
  {"atom|red",                       "f64",                              "",                              "sm_60"},
  {"atom|red",                       "$half|$bhalf",                     "noftz"},
  {"atom|red",                       "noftz",                            "$half|$bhalf"},
  {"atom|red",                       "noftz !v2|v4|v8",                  "add",                           "sm_60 6.2"},
  {"atom|red",                       "f16",                              "",                              "sm_70 6.3"},
  {"atom|red",                       "$bhalf",                           "",                              "sm_90"},
  {"atom|red",                       "v2|v4|v8",                         "f32|$half|$bhalf !$any_shared", "sm_90 8.1"},
  {"atom|red",                       "v8",                               "f16|bf16"},
  {"atom|red",                       "L2::cache_hint",                   "!$any_shared"},
  {"red.async",                      "u64|s64",                          "add"},
  {"multimem.ld_reduce|multimem.st|multimem.red", "relaxed|acquire|release", "$scope"},
  {"multimem.ld_reduce|multimem.st|multimem.red", "$scope",              "relaxed|acquire|release"},
  {"multimem.ld_reduce|multimem.st|multimem.red", "v2|v4|v8",            "!b32|b64|$long|f64"},
  {"multimem.ld_reduce|multimem.st|multimem.red", "v8",                  "f16|bf16|$fp8|$fp8x2"},
  {"multimem.ld_reduce|multimem.st|multimem.red", "f16|bf16|$fp8x2",     "v2|v4|v8"},
  {"multimem.ld_reduce|multimem.st", "$fp8",                             "v4|v8"},
  {"multimem.ld_reduce|multimem.st", "$fp8|$fp8x2|$fp8x4", "", "sm_100f sm_110f sm_120a sm_121a"},
  {"multimem.ld_reduce",             "acc::f32",                         "$half|$bhalf"},
  {"multimem.ld_reduce",             "acc::f16",                         "$fp8|$fp8x2|$fp8x4"},
  {"multimem.ld_reduce",             "acc::f32|acc::f16",                "add"},
  {"multimem.red",                   "$half|$bhalf !v2|v4|v8",           "add"},
};
// clang-format on

}  // namespace

TablePart memory_rows() { return {rows, rules}; }

}  // namespace warploom::ptx
