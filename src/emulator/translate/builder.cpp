#include "emulator/translate/builder.hpp"

#include <algorithm>

#include "emulator/machine/warp.hpp"
#include "emulator/translate/origins.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::emulator {
namespace {

using ptx::Space;
using ptx::Symbol;

constexpr uint32_t driver_shared_bytes = 1024;

/// Hands out aligned offsets, up to a limit.
class Allocator {
 public:
  Allocator(uint64_t begin, uint64_t most, std::string what)
      : begin_(begin), end_(begin), most_(most), what_(std::move(what)) {}

  uint32_t add(uint64_t bytes, uint64_t alignment) {
    const uint64_t offset = round_up(end_, std::max<uint64_t>(alignment, 1));
    end_ = offset + std::min<uint64_t>(bytes, UINT64_MAX / 2);
    if (size() > most_)
      fail<LimitError>("{} takes at least {} bytes, past the GPU's limit of {}", what_, size(), most_);
    return static_cast<uint32_t>(offset);
  }
  uint32_t add(const ptx::Variable& variable) { return add(variable.bytes(), variable.alignment()); }
  uint64_t size() const { return end_ - begin_; }

 private:
  uint64_t begin_;
  uint64_t end_;
  uint64_t most_;
  std::string what_;
};

void note_uses(const ptx::ResolvedFunction& function, FunctionLayout& layout) {
  layout.reads.resize(function.registers.size());
  layout.peeks.resize(function.registers.size());
  for (uint32_t instruction = 0; instruction < function.forms.size(); ++instruction) {
    const ptx::Form* form = function.forms[instruction];
    const bool atomic = form != nullptr &&
                        (form->operation == ptx::Operation::atom || form->operation == ptx::Operation::red);
    const bool peeks = atomic && (form->has(ptx::Modifier::min) || form->has(ptx::Modifier::max));
    for (const ptx::Reference& reference : function.references(instruction)) {
      if (!reference.symbol.is_register() || !reads(reference.access)) continue;
      for (uint32_t part = 0; part < reference.symbol.width; ++part)
        ++layout.reads[reference.symbol.index + part];
      if (peeks && reference.operand->kind == ptx::Operand::Kind::address) {
        ++layout.peeks[reference.symbol.index];
      }
    }
  }
}

}  // namespace

Width width_of(ptx::Type type) {
  return type == ptx::Type::pred ? Width::predicate : ptx::bits_of(type) > 32 ? Width::wide : Width::word;
}

ProgramBuilder::ProgramBuilder(const Setting& setting) : setting(setting) {
  program.module = setting.module.module;
  ensure(constant(1, Width::predicate) == Program::always, "the first slot holds all lanes");
  carry = new_slot(Width::word);
  for (const Width width : {Width::predicate, Width::word, Width::wide}) {
    for (Slot& slot : program.staging[static_cast<int>(width)]) slot = new_slot(width);
  }
  find_reachable();
  for (uint32_t routine = 0; routine < functions.size(); ++routine) lay_out_routine(routine);
  lay_out_shared_memory();
}

Slot ProgramBuilder::new_slot(Width width) {
  const auto slot = static_cast<Slot>(program.widths.size());
  program.widths.resize(slot + (width == Width::wide ? 2 : 1), width);
  program.image.resize(program.widths.size() * slot_words);
  return slot;
}

Slot ProgramBuilder::constant(uint64_t bits, Width width) {
  if (width == Width::word) bits = static_cast<uint32_t>(bits);
  const auto [entry, added] = constants_[static_cast<int>(width)].try_emplace(bits);
  if (!added) return entry->second;
  entry->second = new_slot(width);
  uint32_t* words = &program.image[entry->second * slot_words];
  if (width == Width::predicate) {
    *words = bits != 0 ? all_lanes : 0;
  } else {
    const size_t bytes = width == Width::wide ? 8 : 4;
    for (size_t lane = 0; lane < warp_size; ++lane) std::memcpy(words + lane * bytes / 4, &bits, bytes);
  }
  return entry->second;
}

Slot ProgramBuilder::preset(Symbol special, Width width) {
  for (const Preset& known : program.presets) {
    if (known.symbol == special) return known.slot;
  }
  return program.presets.emplace_back(Preset{new_slot(width), special}).slot;
}

Slot ProgramBuilder::temporary(Width width) {
  std::vector<Slot>& pool = temporaries_[static_cast<int>(width)];
  size_t& used = temporaries_used_[static_cast<int>(width)];
  if (used == pool.size()) pool.push_back(new_slot(width));
  return pool[used++];
}

void ProgramBuilder::find_reachable() {
  const ptx::Module& module = *program.module;
  const auto reach = [&](Symbol symbol) {
    if (symbol.kind == Symbol::Kind::module_variable &&
        module.variables[symbol.index].space == Space::shared) {
      shared_addresses[symbol.index] = 0;
    }
    if (symbol.kind == Symbol::Kind::special &&
        symbol.special() >= ptx::Special::reserved_smem_offset_begin &&
        symbol.special() <= ptx::Special::reserved_smem_offset) {
      program.reserved_shared_bytes = driver_shared_bytes;
    }
    if (symbol.kind != Symbol::Kind::function) return;
    const ptx::Function& function = module.functions[symbol.index];
    if (!function.has_body || (function.is_kernel && &function != &setting.kernel)) return;
    if (routine_of.try_emplace(symbol.index, functions.size()).second) functions.push_back(symbol.index);
  };
  reach({.kind = Symbol::Kind::function,
         .index = static_cast<uint32_t>(&setting.kernel - module.functions.data())});
  bool calls_indirectly = false;
  for (size_t next = 0; next < functions.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    const ptx::ResolvedFunction& function = setting.module.functions[functions[next]];
    for (const ptx::Reference& reference : function.all_references) reach(reference.symbol);
    const bool has_prototypes =
        !function.function->prototypes.empty() || !function.function->target_lists.empty();
    if (calls_indirectly || !has_prototypes) continue;
    calls_indirectly = true;
    for (const uint32_t index : setting.variables.functions())
      reach({.kind = Symbol::Kind::function, .index = index});
  }
}

void ProgramBuilder::lay_out_routine(uint32_t routine) {
  const ptx::ResolvedFunction& resolved = setting.module.functions[functions[routine]];
  const ptx::Function& function = *resolved.function;
  Routine& result =
      program.routines.emplace_back(Routine{.function = &function, .frame = new_slot(Width::word)});
  FunctionLayout& layout = layouts.emplace_back();
  for (const ptx::Register& reg : resolved.registers) {
    layout.registers.push_back(new_slot(width_of(reg.type)));
    if (reg.type == ptx::Type::b128) new_slot(Width::wide);
  }
  note_uses(resolved, layout);
  layout.origins = origins_of(resolved);
  result.end_of_registers = static_cast<Slot>(program.widths.size());

  Allocator frame(0, Stacks::most_bytes, "the local memory of " + program.module->text(function.name));
  const auto place = [&](const ptx::Variable& variable) {
    result.frame_alignment = std::clamp(variable.alignment(), result.frame_alignment, Stacks::most_bytes);
    return frame.add(variable);
  };
  const auto bind = [&](Symbol symbol, const ptx::Variable& variable) {
    const uint32_t where = symbol.is_register() ? layout.registers[symbol.index] : place(variable);
    return Binding{!symbol.is_register(), where, static_cast<uint32_t>(variable.bytes())};
  };
  for (size_t index = 0; !function.is_kernel && index < resolved.parameters.size(); ++index) {
    result.parameters.push_back(bind(resolved.parameters[index], function.signature.parameters[index]));
  }
  for (size_t index = 0; index < resolved.results.size(); ++index) {
    result.results.push_back(bind(resolved.results[index], function.signature.results[index]));
  }
  for (const ptx::Variable& variable : function.variables) {
    layout.variables.push_back(
        variable.space == Space::local || variable.space == Space::param ? place(variable) : 0);
  }
  result.frame_bytes = static_cast<uint32_t>(frame.size());
}

void ProgramBuilder::lay_out_shared_memory() {
  // From Hopper on, the driver's own kilobyte comes first.
  const uint32_t begin =
      setting.device.arch.number >= 90 ? driver_shared_bytes : program.reserved_shared_bytes;
  program.shared_begin = begin - program.reserved_shared_bytes;
  Allocator shared(begin, setting.device.shared_bytes_per_block,
                   fmt::format("on {}, the block's shared memory", name(setting.device.arch)));
  std::vector<uint32_t*> dynamic;
  uint32_t dynamic_alignment = 16;
  const auto place = [&](const ptx::Variable& variable, uint32_t& address) {
    if (variable.bytes() != 0) {
      address = shared.add(variable);
      return;
    }
    dynamic.push_back(&address);
    dynamic_alignment = std::max(dynamic_alignment, variable.alignment());
  };
  for (auto& [index, address] : shared_addresses) place(program.module->variables[index], address);
  for (size_t routine = 0; routine < layouts.size(); ++routine) {
    const std::vector<ptx::Variable>& variables = program.routines[routine].function->variables;
    for (size_t index = 0; index < variables.size(); ++index) {
      if (variables[index].space == Space::shared) place(variables[index], layouts[routine].variables[index]);
    }
  }
  const uint32_t end = shared.add(setting.dynamic_shared_bytes, dynamic.empty() ? 1 : dynamic_alignment);
  for (uint32_t* address : dynamic) *address = end;
  program.static_shared_bytes = end - begin;
}

}  // namespace warploom::emulator
