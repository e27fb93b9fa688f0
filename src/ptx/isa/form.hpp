#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ptx/isa/modifier.hpp"
#include "ptx/isa/operation.hpp"
#include "ptx/isa/requirement.hpp"
#include "ptx/module.hpp"
#include "target/mma.hpp"

namespace warploom::ptx {

/// Where an instruction's address points. Plain `.shared` is `shared_cta`.
enum class AddressSpace : uint8_t {
  generic,
  global,
  local,
  constant,
  param,
  shared_cta,
  shared_cluster,
  tensor_memory,
};

enum class Access : uint8_t { read = 1, write = 2, read_write = 3 };

constexpr bool reads(Access access) { return access != Access::write; }
constexpr bool writes(Access access) { return access != Access::read; }

/// What an instruction takes in one operand's place.
struct Role {
  enum class Kind : uint8_t {
    value,     ///< a register or a constant; or, where `count` is not 0, that many in braces
    constant,  ///< an integer that is known when assembling
    address,   ///< `[base+offset]` in `space`; `access` is to the memory, and the base is only read
    tensor,    ///< `[map, {coordinates}]`, with `count` coordinates
    image,     ///< `[texture or surface, sampler, {coordinates}]`
    label,     ///< of `bra`
    callee,    ///< a function, or a register that holds one's address
    list,      ///< `(a, b)`: a call's results or arguments
    targets,   ///< the `.branchtargets`, `.calltargets` or `.callprototype` of an indirect jump
  };

  /// What else may stand here.
  enum Trait : uint32_t {
    wider = 1 << 0,             ///< a register wider than `type`
    sink = 1 << 1,              ///< `_`
    only_sink = 1 << 2,         ///< nothing but `_`
    special = 1 << 3,           ///< a special register
    symbol = 1 << 4,            ///< a variable or function, for its address
    predicate_output = 1 << 5,  ///< `d|p`, where p is written too
    needs_predicate = 1 << 6,   ///< nothing but `d|p`
    only_register = 1 << 7,     ///< no constant
    selector = 1 << 8,          ///< `%r1.b0`, of the video instructions
    minus = 1 << 9,             ///< `-%r1`
    unified = 1 << 10,          ///< `[a].unified`
    braces = 1 << 11,           ///< one value, with or without braces
    long_address = 1 << 12,     ///< no 32-bit base where the address is generic or global
    bare = 1 << 13,             ///< an address without its brackets
    any_vector = 1 << 14,       ///< a vector for a scalar or the reverse, which `ptxas` overlooks
    // These two say what the operand is, not what else it may be.
    fixed_type = 1 << 15,  ///< its type is not one that the mnemonic writes, or is one that no register has
    fragment = 1 << 16,    ///< a thread's share of an MMA's matrix
  };

  std::string_view name;  ///< as in the instruction table: "d", "a", "mask", "policy"
  Kind kind = Kind::value;
  Access access = Access::read;
  Type type = Type::none;  ///< of the value, or of each element; `f16x2` for a fragment of `f16`
  AddressSpace space = AddressSpace::generic;
  uint16_t count = 0;
  uint32_t traits = 0;
  std::string_view values;  ///< the constants allowed, as "4|8|16" or "24..256/8"; empty for any

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool allows(int64_t constant) const;
};

/// A mnemonic, decoded, with one of the operand lists that it takes. An optional operand gives two forms, so
/// `roles` always lines up with the operands of an instruction that has this form.
///
/// `ld.relaxed.gpu.global.v2.f32` has the operation `ld`, `type()` f32, `space()` global, `vector` 2, and
/// `get(ModifierGroup::scope)` gpu.
struct Form {
  Operation operation{};
  std::string_view name;  ///< the words that cannot be reordered: "mul.lo", "cp.async.bulk.tensor", "vadd"

  /// In the order written, then `none`: d and a for `cvt`; d, a, b and c for `mma`.
  std::array<Type, 5> types{};
  /// In the order written, then `generic`: the destination and the source of a copy.
  std::array<AddressSpace, 2> spaces{};
  /// All but the types and the shape, in the order written, then `none`.
  std::array<Modifier, 12> modifiers{};
  MmaShape shape;      ///< k is 0 for `.m8n8`
  int vector = 1;      ///< 4 for `.v4`
  int repeat = 1;      ///< 4 for `.x4`
  int dimensions = 0;  ///< 2 for `.2d`

  /// A modifier that is written, but that the instruction has no use for and `ptxas` ignores.
  Modifier ignored = Modifier::none;

  std::vector<Role> roles;
  Requirement needs;

  Type type() const { return types[0]; }
  AddressSpace space() const { return spaces[0]; }
  bool has(Modifier modifier) const;
  /// The first modifier of the group, or with `nth` 1 the second, as for B's layout. Else `none`.
  Modifier get(ModifierGroup group, int nth = 0) const;
  bool sparse() const { return get(ModifierGroup::sparsity) != Modifier::none; }
  /// Whether all threads of a warp must execute it together: `.aligned`, written or implied as by `bar.sync`.
  bool aligned() const;

  /// The place of the operand with this role, or -1 if this form has none.
  int find(std::string_view role) const;
};

/// The element types of a matrix multiplication, wherever its mnemonic writes or implies them.
struct MmaTypes {
  Type d, a, b, c;
};
/// For `wmma_mma`, `mma` and `wgmma_mma_async`.
MmaTypes mma_types(const Form& form);

/// The matrix element that a PTX type names, if Warploom has it: `e4m3` is `f8e4m3`, and `s32` is `i32`.
std::optional<Element> element_of(Type type);

/// Every form of a mnemonic, whatever the target. Empty if the instruction table has no such spelling.
std::vector<Form> decode(const Mnemonic& mnemonic);

}  // namespace warploom::ptx
