#include "emulator/reports/reports.hpp"

#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

std::string describe_point(Dim3 box, Dim3 point) {
  return box.y == 1 && box.z == 1 ? std::to_string(point.x)
                                  : fmt::format("({},{},{})", point.x, point.y, point.z);
}

Dim3 block_of(const Site& site) {
  const Machine& machine = site.reporter->machine;
  return machine.block_at(site.cluster, site.warp / machine.warps_in_block);
}

int64_t thread_of(const Site& site) {
  return site.warp % site.reporter->machine.warps_in_block * warp_size + site.lane;
}

std::string_view mnemonic_of(const Site& site) {
  const Program& program = site.reporter->machine.program;
  return program.mnemonic(program.ops[site.op]);
}

std::string describe_source(const ptx::Module& module, ptx::SourceLocation::Point point) {
  for (const ptx::SourceFile& file : module.files) {
    if (file.index == point.file && point.line != 0) return fmt::format("{}:{}", file.name, point.line);
  }
  return {};
}

/// The place in the function itself where the code of `location` was inlined, through any depth of calls.
ptx::SourceLocation::Point outermost_call(const ptx::Function& function,
                                          const ptx::SourceLocation& location) {
  ptx::SourceLocation::Point call = location.inlined_at;
  for (auto index = &location - function.locations.data(); index-- > 0;) {
    const ptx::SourceLocation& earlier = function.locations[index];
    const auto [file, line, column] = earlier.point;
    if (file != call.file || line != call.line || column != call.column) continue;
    if (earlier.function_name == nullptr) break;
    call = earlier.inlined_at;
  }
  return call;
}

/// "kernel.cu:12" or "atomics.h:107, inlined at kernel.cu:12", if the module has line information.
std::string source_of(const Site& site) {
  const Program& program = site.reporter->machine.program;
  const Op& op = program.ops[site.op];
  const ptx::SourceLocation* location = op.function->location_of(op.instruction);
  if (location == nullptr) return {};
  std::string source = describe_source(*program.module, location->point);
  if (source.empty() || location->function_name == nullptr) return source;
  const std::string call = describe_source(*program.module, outermost_call(*op.function, *location));
  return call.empty() ? source : source + ", inlined at " + call;
}

void add_fields(std::vector<Field>& fields, const std::string& prefix, const Site& site) {
  fields.push_back({prefix + "thread", thread_of(site)});
  fields.push_back(
      {prefix + "block", static_cast<int64_t>(index_in(site.reporter->machine.shape.grid, block_of(site)))});
  if (std::string source = source_of(site); !source.empty())
    fields.push_back({prefix + "source", std::move(source)});
}

}  // namespace

Site site_of(Warp& warp, const Op& op, int lane) {
  return {&warp.cluster, warp.program.index_of(op), warp.cluster.index, warp.index, lane};
}

Site site_of(Cluster& reporter, const Stamp& stamp, uint64_t place) {
  return {&reporter, stamp.op, stamp.cluster, stamp.warp, stamp.lane_at(place)};
}

std::string describe_block(const Machine& machine, Dim3 coordinates) {
  return "block " + describe_point(machine.shape.grid, coordinates);
}

std::string describe_thread(const Site& site) {
  const Machine& machine = site.reporter->machine;
  return fmt::format("thread {} of {}",
                     describe_point(machine.shape.block, point_in(machine.shape.block, thread_of(site))),
                     describe_block(machine, block_of(site)));
}

std::string describe(const Site& site) {
  return fmt::format("{} by {}", mnemonic_of(site), describe_thread(site));
}

std::string describe_other(const Site& site) {
  return fmt::format("{} at line {}, by {}", mnemonic_of(site), site.line(), describe_thread(site));
}

std::string describe_place(const Region& region, uint64_t offset) {
  if (region.kind != Region::Kind::shared)
    return fmt::format("byte {} of {}", static_cast<int64_t>(offset), region.name);
  return fmt::format("shared address {:#x}", static_cast<uint32_t>(region.address + offset));
}

std::string describe_set(uint32_t members) {
  std::string text;
  while (members != 0) {
    const int first = std::countr_zero(members);
    const int count = std::countr_one(members >> first);
    members &= members + (1U << first);
    if (!text.empty()) text += members == 0 ? " and " : ", ";
    text += count == 1 ? std::to_string(first) : fmt::format("{} to {}", first, first + count - 1);
  }
  return text;
}

void report(const Site& site, Severity severity, std::string_view code,
            const std::function<std::string()>& message, const Site* other) {
  Machine& machine = site.reporter->machine;
  if (severity == Severity::note && !machine.options.strict) return;
  if (!site.reporter->worker.reported.emplace(site.op, other == nullptr ? site.op : other->op, code).second)
    return;
  Diagnostic diagnostic{machine.options.file, machine.program.ops[site.op].position(), severity,
                        std::string(code), message()};
  if (const std::string source = source_of(site); !source.empty())
    diagnostic.message += " (from " + source + ")";
  add_fields(diagnostic.fields, "", site);
  if (other != nullptr) {
    diagnostic.fields.push_back({"other_line", int64_t{other->line()}});
    add_fields(diagnostic.fields, "other_", *other);
  }
  machine.findings.add(diagnostic, other == nullptr ? 0 : other->line());
}

void fault(const Site& site, std::string_view code, const std::string& message, const Site* other) {
  report(site, Severity::error, code, [&] { return message; }, other);
  throw Halt();
}

void refuse(const Warp& warp, const Op& op, std::string_view what) {
  const std::string& file = warp.cluster.machine.options.file;
  fail<LimitError>("{}{}: {}{}{} is not emulated", file.empty() ? "line " : file + ":", op.position().line,
                   warp.program.mnemonic(op), what.empty() ? "" : " ", what);
}

}  // namespace warploom::emulator
