#include "emulator/instructions/overrun.hpp"

#include "emulator/reports/reports.hpp"
#include "emulator/simd.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

struct Extent {
  std::string name;
  uint32_t begin = 0;
  uint32_t bytes = 0;
  uint32_t access_bytes = 0;

  int32_t offset_of(uint64_t address) const {
    return static_cast<int32_t>(address % (1U << rank_shift) - begin);
  }
};

[[gnu::noinline]] void report_overrun(Warp& warp, const Op& op, int lane) {
  const auto& extent = op.as<Extent>();
  const uint64_t address = warp.wides(op.source(0))[lane];
  // Outside the block's memory, the access itself faults.
  if (address - warp.block.shared.address >= warp.block.shared.bytes.size()) return;
  const Site site = site_of(warp, op, lane);
  report(site, Severity::error, "shared-overrun", [&] {
    return fmt::format("{} accesses {} bytes at byte {} of variable '{}', which has {} bytes", describe(site),
                       extent.access_bytes, extent.offset_of(address), extent.name, extent.bytes);
  });
}

void check_extent(Warp& warp, const Op& op, LaneMask lanes) {
  const auto& extent = op.as<Extent>();
  const uint64_t* addresses = warp.wides(op.source(0));
  const auto last = static_cast<int32_t>(extent.bytes - extent.access_bytes);
  const LaneMask outside = lanes & lanes_where([&](int lane) {
                             const int32_t offset = extent.offset_of(addresses[lane]);
                             return (offset | (last - offset)) < 0;
                           });
  if (outside != 0) report_overrun(warp, op, first_lane(outside));
}

}  // namespace

void check_overrun(Translator& t, Slot address) {
  if (t.form.space() != ptx::AddressSpace::shared_cta || !t.operand("a").name) return;
  ptx::Symbol origin = t.symbol(t.operand("a"));
  if (origin.is_register()) origin = t.layout().origins[origin.index];
  const ptx::Variable* variable = t.function.variable(origin);
  if (variable == nullptr || variable->space != ptx::Space::shared || variable->bytes() == 0) return;
  // A variable that is alone has no neighbour to run into.
  if (variable->bytes() == t.builder.program.static_shared_bytes + t.builder.setting.dynamic_shared_bytes)
    return;
  const bool of_module = origin.kind == ptx::Symbol::Kind::module_variable;
  if (!of_module && origin.kind != ptx::Symbol::Kind::local_variable) return;
  // The address is also the result, so that an undefined guard counts as it does for the access.
  t.emit(vectorised<check_extent>(), {address}, {address}).detail = std::make_shared<Extent>(Extent{
      .name = std::string(t.function.module->text(variable->name)),
      .begin = of_module ? t.builder.shared_addresses.at(origin.index) : t.layout().variables[origin.index],
      .bytes = static_cast<uint32_t>(variable->bytes()),
      .access_bytes = static_cast<uint32_t>(ptx::bits_of(t.type()) / 8 * t.form.vector)});
}

}  // namespace warploom::emulator
