#pragma once

#include <cstdint>
#include <string_view>

namespace warploom::ptx {

/// Modifiers that answer one question, such as how to round. Most instructions take one of a group at most.
// clang-format off
enum class ModifierGroup : uint8_t {
  flag,  ///< each stands alone
  space, vector, rounding, comparison, reduction, semantics, scope, layout, mode, cache, eviction_l1, eviction_l2,
  prefetch_size, proxy, restriction, geometry, tensor_mode, field, accumulation, sparsity, repeat, kind,
  scale_vector, packing, cta_group, tmem_shape, warp_multicast, collector,
};
// clang-format on

enum class Modifier : uint16_t {
  none,
#define WARPLOOM_MODIFIER(enumerator, spelling, group, needs) enumerator,
#include "ptx/isa/modifiers.def"
#undef WARPLOOM_MODIFIER
  past_last,
};

/// Without its leading dot.
std::string_view name_of(Modifier modifier);
ModifierGroup group_of(Modifier modifier);

}  // namespace warploom::ptx
