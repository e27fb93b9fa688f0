#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr Row rows[] = {
  // Control flow.
  // operation     name              modifiers                 operands                      needs
  {bra,            "bra",            "{uni}",                  "target label"},
  {brx_idx,        "brx.idx",        "{uni}",                  "index:u32, targets targets", "6.0"},
  {call,           "call",           "{uni}",                  "{=(results)}, callee callee, {(arguments)}, {targets targets}"},
  {ret,            "ret",            "{uni}",                  ""},
  {exit,           "exit",           "",                       ""},
  {trap,           "trap",           "",                       ""},
  {brkpt,          "brkpt",          "",                       ""},
  {nanosleep,      "nanosleep",      "u32",                    "time fixed",                 "sm_70 6.3"},
  {pmevent,        "pmevent",        "",                       "#event 0..15"},
  {pmevent,        "pmevent.mask",   "",                       "#events 0..65535"},
  {setmaxnreg_inc, "setmaxnreg.inc", "sync aligned $word",     "#count 24..256/8",           "sm_90a sm_100f sm_110f sm_120f"},
  {setmaxnreg_dec, "setmaxnreg.dec", "sync aligned $word",     "#count 24..256/8",           "sm_90a sm_100f sm_110f sm_120f"},
  {griddepcontrol, "griddepcontrol", "launch_dependents|wait", "",                           "sm_90"},
  {clusterlaunchcontrol_try_cancel, "clusterlaunchcontrol.try_cancel.async",
   "{shared::cta} $complete_tx {multicast::cluster::all@sm_100f,sm_110f,sm_120f} b128",
   "=[response], +[mbar]", "sm_100"},
  {clusterlaunchcontrol_query_cancel, "clusterlaunchcontrol.query_cancel", "is_canceled pred b128", "=p, response:1", "sm_100"},
  {clusterlaunchcontrol_query_cancel, "clusterlaunchcontrol.query_cancel", "get_first_ctaid v4 b32 b128",
   "=d*v, response:1", "sm_100"},
  {clusterlaunchcontrol_query_cancel, "clusterlaunchcontrol.query_cancel",
   "get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z b32 b128",
   "=d, response:1", "sm_100"},

  // Barriers.
  {barrier_sync,   "bar|bar.cta@7.8",                     "sync",                  "barrier:u32 0..15, {count:u32}"},
  {barrier_sync,   "barrier@6.0|barrier.cta@7.8",         "sync {aligned}",        "barrier:u32 0..15, {count:u32}"},
  {barrier_arrive, "bar.arrive|bar.cta.arrive@7.8",       "",                      "barrier:u32 0..15, count:u32"},
  {barrier_arrive, "barrier.arrive@6.0|barrier.cta.arrive@7.8", "{aligned}",       "barrier:u32 0..15, count:u32"},
  {barrier_red,    "bar.red|bar.cta.red@7.8",             "popc u32",              "=d, barrier:u32 0..15, {count:u32}, c:pred"},
  {barrier_red,    "bar.red|bar.cta.red@7.8",             "and|or pred",           "=d, barrier:u32 0..15, {count:u32}, c:pred"},
  {barrier_red,    "barrier.red@6.0|barrier.cta.red@7.8", "popc {aligned} u32",    "=d, barrier:u32 0..15, {count:u32}, c:pred"},
  {barrier_red,    "barrier.red@6.0|barrier.cta.red@7.8", "and|or {aligned} pred", "=d, barrier:u32 0..15, {count:u32}, c:pred"},
  {bar_warp_sync,  "bar.warp",                            "sync",                  "mask:u32", "6.0"},
  {barrier_cluster_arrive, "barrier.cluster.arrive",      "{release@8.0|relaxed@8.0} {aligned}", "", "sm_90"},
  {barrier_cluster_wait, "barrier.cluster.wait",          "{acquire@8.0} {aligned}", "",       "sm_90"},

  // Fences.
  {fence,       "membar",      "cta|gl|sys",                                                    ""},
  {fence,       "fence",       "{sc|acq_rel|acquire|release} $scope",                           "",                 "sm_70"},
  {fence,       "fence",       "mbarrier_init release cluster",                                 "",                 "sm_90 8.0"},
  {fence,       "fence",       "acquire sync_restrict::shared::cluster cluster",                "",                 "sm_90 8.6"},
  {fence,       "fence",       "release sync_restrict::shared::cta cluster",                    "",                 "sm_90 8.6"},
  {fence_proxy, "fence.proxy@sm_70|membar.proxy@sm_60", "alias",                                "",                 "7.5"},
  {fence_proxy, "fence.proxy", "async {global|shared::cta|shared::cluster}",                    "",                 "sm_90 8.0"},
  {fence_proxy, "fence.proxy", "tensormap::generic release $scope",                             "",                 "sm_90 8.3"},
  {fence_proxy, "fence.proxy", "tensormap::generic acquire $scope",                             "[map], #size 128", "sm_90 8.3"},
  {fence_proxy, "fence.proxy", "async::generic acquire sync_restrict::shared::cluster cluster", "",                 "sm_90 8.6"},
  {fence_proxy, "fence.proxy", "async::generic release sync_restrict::shared::cta cluster",     "",                 "sm_90 8.6"},

  // Barriers in memory.
  {mbarrier_init,      "mbarrier.init",      "{$own_shared} b64",                       "=[mbar] long, count:u32", "sm_80"},
  {mbarrier_inval,     "mbarrier.inval",     "{$own_shared} b64",                       "=[mbar] long",          "sm_80"},
  {mbarrier_expect_tx, "mbarrier.expect_tx", "{relaxed cta|cluster} {$any_shared} b64", "+[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_complete_tx, "mbarrier.complete_tx", "{relaxed cta|cluster} {$any_shared} b64",
   "+[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_arrive, "mbarrier.arrive", "{release@8.0|relaxed@sm_90,8.6 cta|cluster} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, {count:u32 1..2147483647 any_vector @sm_90}", "sm_80"},
  {mbarrier_arrive, "mbarrier.arrive", "{release|relaxed@8.6 cta|cluster} shared::cluster b64",
   "=state:u64 only_sink, +[mbar] long, {count:u32 1..2147483647 any_vector}", "sm_90 8.0"},
  {mbarrier_arrive, "mbarrier.arrive", "noComplete {release@8.0 cta} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, count:u32 1..2147483647 any_vector", "sm_80"},
  {mbarrier_arrive_drop, "mbarrier.arrive_drop", "{release@8.0|relaxed@sm_90,8.6 cta|cluster} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, {count:u32 1..2147483647 any_vector @sm_90}", "sm_80"},
  {mbarrier_arrive_drop, "mbarrier.arrive_drop", "{release|relaxed@8.6 cta|cluster} shared::cluster b64",
   "=state:u64 only_sink, +[mbar] long, {count:u32 1..2147483647 any_vector}", "sm_90 8.0"},
  {mbarrier_arrive_drop, "mbarrier.arrive_drop", "noComplete {release@8.0 cta} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, count:u32 1..2147483647 any_vector", "sm_80"},
  {mbarrier_arrive_expect_tx, "mbarrier.arrive.expect_tx", "{release|relaxed@8.6 cta|cluster} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_arrive_expect_tx, "mbarrier.arrive.expect_tx", "{release|relaxed@8.6 cta|cluster} shared::cluster b64",
   "=state:u64 only_sink, +[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_arrive_drop_expect_tx, "mbarrier.arrive_drop.expect_tx", "{release|relaxed@8.6 cta|cluster} {$own_shared} b64",
   "=state:u64 sink, +[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_arrive_drop_expect_tx, "mbarrier.arrive_drop.expect_tx", "{release|relaxed@8.6 cta|cluster} shared::cluster b64",
   "=state:u64 only_sink, +[mbar] long, bytes:u32", "sm_90 8.0"},
  {mbarrier_test_wait, "mbarrier.test_wait", "{acquire@8.0|relaxed@sm_90,8.6 cta|cluster} {$own_shared} b64",
   "=done:pred, [mbar] long, state:u64", "sm_80"},
  {mbarrier_test_wait_parity, "mbarrier.test_wait.parity", "{acquire@8.0|relaxed@sm_90,8.6 cta|cluster} {$own_shared} b64",
   "=done:pred, [mbar] long, parity:u32 0..1", "sm_80 7.1"},
  {mbarrier_try_wait, "mbarrier.try_wait", "{acquire@8.0|relaxed@8.6 cta|cluster} {$own_shared} b64",
   "=done:pred, [mbar] long, state:u64, {time:u32}", "sm_90"},
  {mbarrier_try_wait_parity, "mbarrier.try_wait.parity", "{acquire@8.0|relaxed@8.6 cta|cluster} {$own_shared} b64",
   "=done:pred, [mbar] long, parity:u32 0..1, {time:u32}", "sm_90"},
  {mbarrier_pending_count, "mbarrier.pending_count", "b64",                             "=count:u32, state:u64", "sm_80"},

  // Across a warp.
  {shfl,       "shfl",       "sync up|down|bfly|idx b32",    "=d predicate_output, a, b, c, mask:u32",    "6.0"},
  {shfl,       "shfl",       "up|down|bfly|idx b32",         "=d predicate_output, a, b, c"},
  {vote,       "vote",       "{sync@6.0} all|any|uni pred",  "=d, a, mask:u32 if sync"},
  {vote,       "vote",       "{sync@6.0} ballot b32",        "=d, a:pred, mask:u32 if sync"},
  {match,      "match",      "any sync b32|b64",             "=d:u32, a, mask:u32",                       "sm_70"},
  {match,      "match",      "all sync b32|b64",             "=d:u32 predicate_output sink, a, mask:u32", "sm_70"},
  {redux,      "redux",      "sync add|min|max $word",       "=d fixed, a fixed, mask:u32",               "sm_80"},
  {redux,      "redux",      "sync $logic b32",              "=d:u32, a:u32, mask:u32",                   "sm_80"},
  {redux,      "redux",      "sync min|max {abs} {NaN} f32", "=d, a, mask:u32",                           "sm_100f"},
  {activemask, "activemask", "b32",                          "=d",                                        "6.2"},
  {elect,      "elect",      "sync",                         "=d:u32 needs_predicate sink, mask:u32",     "sm_90 8.0"},
};

constexpr IgnoredRow ignored[] = {
  // name                when                              words
  {"bar",                "",                               "all|any"},
  {"bar.arrive|bar.red", "",                               "any"},
  {"fence",              "mbarrier_init",                  "$sync_restrict"},
  {"fence.proxy",        "alias|async|tensormap::generic", "$sync_restrict"},
  {"fence.proxy",        "async::generic",                 "global|$any_shared"},
  {"fence.proxy",        "tensormap::generic release",     "global|$any_shared"},
};
// clang-format on

}  // namespace

TablePart control_rows() { return {rows, {}, ignored}; }

}  // namespace warploom::ptx
