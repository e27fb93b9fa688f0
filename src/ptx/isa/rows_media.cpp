#include "ptx/isa/rows.hpp"

namespace warploom::ptx {
namespace {

using enum Operation;

// clang-format off
constexpr Row rows[] = {
  // Textures.
  // operation  name         modifiers                    operands  needs
  {tex, "tex|tex.base", "$geometry v4 $word|f32|f16@sm_53 s32|f32",
   "=d*v predicate_output, texture:1*point image, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}"},
  {tex, "tex|tex.base", "$geometry v2 f16x2 s32|f32",
   "=d*v predicate_output, texture:1*point image, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}",
   "sm_53"},
  {tex, "tex.level", "$geometry v4 $word|f32|f16@sm_53 s32|f32",
   "=d*v predicate_output, texture:1*point image, level:1 braces, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}"},
  {tex, "tex.level", "$geometry v2 f16x2 s32|f32",
   "=d*v predicate_output, texture:1*point image, level:1 braces, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}",
   "sm_53"},
  {tex, "tex.grad", "$geometry v4 $word|f32|f16@sm_53 s32|f32",
   "=d*v predicate_output, texture:1*point image, dx:f32*axes, dy:f32*axes, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}"},
  {tex, "tex.grad", "$geometry v2 f16x2 s32|f32",
   "=d*v predicate_output, texture:1*point image, dx:f32*axes, dy:f32*axes, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}",
   "sm_53"},
  {tld4, "tld4", "r|g|b|a 2d|a2d|cube|acube v4 $word|f32 f32",
   "=d*v predicate_output, texture:1*point image, {offset:s32*axes braces any_vector if !cube|acube}, {depth:f32 if f32 !3d|2dms|a2dms}"},
  {txq, "txq", "width|height|depth|channel_data_type|channel_order|normalized_coords|array_size|num_mipmap_levels b32",
   "=d, texture image"},
  {txq, "txq", "num_samples|force_unnormalized_coords|memory_layout|filter_mode|addr_mode_0|addr_mode_1|addr_mode_2 b32",
   "=d, texture image"},
  {txq,     "txq.level", "width|height|depth b32",    "=d, texture image, level:s32 any_vector"},
  {istypep, "istypep",   "texref|samplerref|surfref", "=p:pred, a:u64 symbol"},

  // Surfaces.
  {suld,  "suld.b",  "$surface {ca|cg|cs|cv} {v2|v4} b8|$bits $bounds",  "=d*v wider braces any_vector, surface:s32*point image"},
  {sust,  "sust.b",  "$surface {$store_cache} {v2|v4} b8|$bits $bounds", "=surface:s32*point image, c*v wider braces any_vector"},
  {sust,  "sust.p",  "$surface {$store_cache} {v2|v4} b32 $bounds",      "=surface:s32*point image, c*v wider braces any_vector"},
  {sured, "sured.b", "add 1d|2d|3d $word|u64 $bounds",                   "+surface:s32*point image, c wider"},
  {sured, "sured.b", "min|max 1d|2d|3d $word|u64@8.1|s64@8.1 $bounds",   "+surface:s32*point image, c wider"},
  {sured, "sured.b", "and|or 1d|2d|3d b32 $bounds",                      "+surface:s32*point image, c wider"},
  {sured, "sured.p", "add|min|max|and|or 1d|2d|3d b32 $bounds",          "+surface:s32*point image, c wider"},
  {sured, "sured.p", "min|max 1d|2d|3d b64 $bounds",                     "+surface:s32*point image, c wider", "8.1"},
  {suq,   "suq",     "width|height|depth|channel_data_type|channel_order|array_size|memory_layout b32", "=d, surface image"},

  // Video.
  {video_scalar, "vadd|vsub|vabsdiff|vmin|vmax", "$word $word $word {sat} {add|min|max}",
   "=d selector, a selector, b selector, {c}"},
  {video_scalar, "vshl|vshr", "$word $word u32 {sat} clamp|wrap {add|min|max}", "=d selector, a selector, b selector, {c}"},
  {video_scalar, "vset",  "$word $word $order {add|min|max}", "=d selector fixed, a selector, b selector, {c}"},
  {video_scalar, "vmad",  "$word $word $word {sat} {shr7|shr15}", "=d, a selector minus, b selector minus, c minus"},
  {video_scalar, "vmad",  "$word $word $word po {sat} {shr7|shr15}", "=d, a selector, b selector, c"},
  {video_simd2, "vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2", "$word $word $word {sat|add}",
   "=d selector, a selector register, b selector register, c register"},
  {video_simd2,  "vset2", "$word $word $order {add}", "=d selector fixed, a selector register, b selector register, c register"},
  {video_simd4, "vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4", "$word $word $word {sat|add}",
   "=d selector, a selector register, b selector register, c register"},
  {video_simd4,  "vset4", "$word $word $order {add}", "=d selector fixed, a selector register, b selector register, c register"},
};

constexpr RuleRow rules[] = {
  // name                when     then  needs
  {"tex.level|tex.grad", "v2|v4", "!2dms|a2dms"},
  {"suld.b|sust.b",      "v4",    "!b64"},
};

constexpr IgnoredRow ignored[] = {
  // name                                  when  words
  {"tex|tex.base|tex.level|tex.grad|tld4", "", "uni"},
};
// clang-format on

}  // namespace

TablePart media_rows() { return {rows, rules, ignored}; }

}  // namespace warploom::ptx
