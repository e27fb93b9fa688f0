#include <algorithm>
#include <bit>

#include "check/flow/register_limit.hpp"
#include "check/legality/site.hpp"
#include "support/integers.hpp"

namespace warploom::legality {
namespace {

using ptx::Modifier;
using ptx::Operand;
using ptx::Operation;
using ptx::Role;

void refuse(Site& site, std::string_view role, std::string_view complaint,
            std::string_view code = "illegal-operand") {
  const int place = site.form.find(role);
  site.refuse(site.form.roles[place], site.instruction.operands[place], complaint, code);
}

void refuse_modifiers(Site& site, std::string_view complaint) {
  site.context.error(site.instruction.position, "illegal-modifier", "'{}' {}", site.mnemonic(), complaint)
      .with("instruction", site.mnemonic());
}

/// The value of an operand that is present and an integer constant.
std::optional<int64_t> constant(const Site& site, std::string_view role) {
  const Operand* operand = site.operand(role);
  if (operand == nullptr || operand->kind != Operand::Kind::integer) return std::nullopt;
  return operand->value;
}

void refuse_constant(Site& site, std::string_view role, std::string_view allowed) {
  const int place = site.form.find(role);
  site.refuse_value(site.form.roles[place], site.instruction.operands[place], allowed);
}

void check_multiple_of_warp(Site& site, std::string_view role) {
  if (constant(site, role).value_or(0) % warp_size != 0) refuse_constant(site, role, "a multiple of 32");
}

void check_at_most(Site& site, std::string_view role, std::string_view bounding_role) {
  const std::optional<int64_t> bound = constant(site, bounding_role);
  if (bound && constant(site, role) > bound)
    refuse_constant(site, role, fmt::format("at most {}, the {}", *bound, bounding_role));
}

void check_thread_count(Site& site) {
  check_multiple_of_warp(site, "count");
  if (site.form.operation == Operation::barrier_arrive && constant(site, "count") == 0)
    refuse_constant(site, "count", "positive");
}

void check_alignment(Site& site) {
  const int64_t alignment = constant(site, "alignment").value_or(1);
  if (!is_power_of_two(alignment) || alignment > 1 << 23)
    refuse_constant(site, "alignment", "a power of two, up to 8388608");
}

void check_policy(Site& site) {
  check_at_most(site, "primary_size", "total_size");
  const Operand* fraction = site.operand("fraction");
  if (fraction == nullptr || !fraction->is_constant()) return;
  const double value = fraction->kind == Operand::Kind::f32
                           ? std::bit_cast<float>(static_cast<uint32_t>(fraction->value))
                           : std::bit_cast<double>(fraction->value);
  if (value <= 0 || value > 1)
    refuse(site, "fraction", "must be above 0 and at most 1", "immediate-out-of-range");
}

/// `{byte, thread}` picks the scales out of a register's four bytes, and the threads of a quad that hold
/// them.
void check_scale_selectors(Site& site) {
  if (!site.form.has(Modifier::block_scale)) return;
  const std::string_view bytes = site.form.has(Modifier::scale_vec_4x)    ? "0"
                                 : site.form.has(Modifier::kind_mxf8f6f4) ? "0..3"
                                                                          : "0|2";
  for (const auto& [name, threads] : {std::pair{"select_a", "0..1"}, std::pair{"select_b", "0..3"}}) {
    const std::span<const Operand> pair = site.operand(name)->elements();
    for (size_t i = 0; i < pair.size(); ++i) {
      if (pair[i].kind == Operand::Kind::integer)
        check_constant(site, {.name = name, .values = i == 0 ? bytes : threads}, pair[i]);
    }
  }
}

/// Volta's threads do not move in step, so PTX 6.4 dropped the forms that assume it.
void check_has_sync(Site& site) {
  if (site.form.has(Modifier::sync) || !site.context.target ||
      !site.context.meets(ptx::Requirement::parse("sm_70 6.4")))
    return;
  refuse_modifiers(site, "needs .sync and a mask of threads on sm_70 and later");
}

/// A direction in a cube is in floats, a sample's place in integers, and a depth is compared at floats only.
void check_coordinate_type(Site& site) {
  const bool needs_floats =
      site.form.has(Modifier::cube) || site.form.has(Modifier::acube) || site.operand("depth") != nullptr;
  const bool needs_integers = site.form.has(Modifier::dim_2dms) || site.form.has(Modifier::a2dms);
  if (site.form.types[1] == ptx::Type::f32 ? !needs_integers : !needs_floats) return;
  refuse_modifiers(site, fmt::format("needs {} for its coordinates", needs_floats ? ".f32" : ".s32"));
}

/// An instruction's own vectors cannot be spilled, and `ptxas` needs `reserved` registers beside them. It
/// holds the sum against the kernel's bound even after a `setmaxnreg`.
void check_fits_in_registers(Site& site, int reserved) {
  int count = reserved;
  for (const Role& role : site.form.roles) count += role.count;
  const bool is_thor =
      site.context.target && ptx::assembles_for({110, Arch::Suffix::family}, *site.context.target);
  const analysis::RegisterLimit limit =
      analysis::register_limit_of(*site.function.function, is_thor ? 48 : 64);
  if (count <= limit.registers) return;
  site.context
      .error(site.instruction.position, "register-pressure-exceeded",
             "ptxas needs {} registers for this one instruction, but {} is {}", count, limit.reason,
             limit.registers)
      .with("count", count)
      .with("most_allowed", limit.registers);
}

/// Before PTX 6.3 it was implied.
void check_has_aligned(Site& site) {
  if (site.form.has(Modifier::aligned) || site.context.module.version < ptx::Version{6, 3}) return;
  refuse_modifiers(site, "also needs .aligned");
}

bool consists_of(std::string_view digits, char highest) {
  return std::ranges::all_of(digits, [&](char digit) { return digit >= '0' && digit <= highest; });
}

/// `lanes` is 1 for the scalar video instructions, which pick one byte or half of a register. The others pick
/// each lane of a source from both sources, and name the lanes of the result from high to low.
bool is_selector(std::string_view text, size_t lanes, bool is_result) {
  const char unit = text.front();
  const std::string_view digits = text.substr(1);
  if (lanes == 1)
    return digits.size() == 1 && (unit == 'b' || unit == 'h') && consists_of(digits, unit == 'b' ? '3' : '1');
  if (unit != (lanes == 2 ? 'h' : 'b') || digits.empty()) return false;
  if (!is_result)
    return digits.size() == lanes && consists_of(digits, static_cast<char>('0' + 2 * lanes - 1));
  return consists_of(digits, static_cast<char>('0' + lanes - 1)) &&
         std::ranges::adjacent_find(digits, std::less_equal()) == digits.end();
}

void check_video(Site& site, size_t lanes) {
  const std::span<const Operand> operands = site.instruction.operands;
  const auto selects = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::name && operand.suffix != 0;
  };
  for (size_t place = 0; place < operands.size(); ++place) {
    if (!selects(operands[place])) continue;
    const std::string_view selector = site.context.module.text(operands[place].suffix);
    if (!is_selector(selector, lanes, place == 0)) {
      site.refuse(site.form.roles[place], operands[place],
                  fmt::format("cannot have the selector '.{}'", selector));
    }
  }
  if (site.form.name == "vmad") {
    if (operands[1].minus != operands[2].minus && operands[3].minus)
      refuse(site, "c", "cannot be negated along with the product");
  } else if (lanes == 1) {
    const bool accumulates = site.form.get(ptx::ModifierGroup::reduction) != Modifier::none;
    if (static_cast<int>(accumulates) + static_cast<int>(selects(operands[0])) >
        static_cast<int>(operands.size()) - 3) {
      refuse(site, "d",
             "can have a selector or a second operation, not both, and either needs a fourth operand");
    }
  }
}

}  // namespace

void check_particulars(Site& site) {
  switch (site.form.operation) {
    case Operation::shfl:
    case Operation::vote: return check_has_sync(site);
    case Operation::barrier_sync:
    case Operation::barrier_arrive:
    case Operation::barrier_red: return check_thread_count(site);
    case Operation::cp_async: return check_at_most(site, "src_size", "size");
    case Operation::createpolicy: return check_policy(site);
    case Operation::alloca_: return check_alignment(site);
    case Operation::tcgen05_dealloc: return check_multiple_of_warp(site, "columns");
    case Operation::tex: return check_coordinate_type(site);
    case Operation::wgmma_mma_async: return check_fits_in_registers(site, 26);
    case Operation::tcgen05_ld:
    case Operation::tcgen05_st: return check_fits_in_registers(site, 18);
    case Operation::tcgen05_ld_red: return check_fits_in_registers(site, 19);
    case Operation::wmma_load_a:
    case Operation::wmma_load_b:
    case Operation::wmma_load_c:
    case Operation::wmma_store:
    case Operation::wmma_mma: return check_has_aligned(site);
    case Operation::mma: return check_scale_selectors(site);
    case Operation::video_scalar: return check_video(site, 1);
    case Operation::video_simd2: return check_video(site, 2);
    case Operation::video_simd4: return check_video(site, 4);
    default: return;
  }
}

}  // namespace warploom::legality
