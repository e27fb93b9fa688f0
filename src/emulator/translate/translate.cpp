#include "emulator/translate/translate.hpp"

#include "emulator/instructions/families.hpp"
#include "emulator/ordering/wgmma_registers.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"

namespace warploom::emulator {
namespace {

void not_emulated(Warp& warp, const Op& op, LaneMask /*lanes*/) { refuse(warp, op); }

void translate_instruction(ProgramBuilder& builder, uint32_t routine, uint32_t instruction) {
  const ptx::ResolvedFunction& function = builder.setting.module.functions[builder.functions[routine]];
  std::vector<Op>& ops = builder.program.ops;
  const size_t first = ops.size();
  if (function.forms[instruction] == nullptr) {
    ops.push_back({.run = not_emulated, .function = function.function, .instruction = instruction});
    return;
  }
  try {
    Translator translator(builder, routine, instruction);
    for (const auto family : families) {
      if (family(translator)) return translator.finish();
    }
    throw NotEmulated();
  } catch (const NotEmulated&) {
    ops.resize(first);
    Translator(builder, routine, instruction).emit(not_emulated, {}, {});
  }
}

void translate_routine(ProgramBuilder& builder, uint32_t routine) {
  std::vector<Op>& ops = builder.program.ops;
  const ptx::Function& function = *builder.program.routines[routine].function;
  const auto count = static_cast<uint32_t>(function.instructions.size());
  std::vector<uint32_t> first_ops;
  for (uint32_t instruction = 0; instruction <= count; ++instruction) {
    first_ops.push_back(static_cast<uint32_t>(ops.size()));
    if (instruction < count) translate_instruction(builder, routine, instruction);
    if (ops.size() >= Stamp::most_ops)
      fail<LimitError>("the kernel has more than {} operations", Stamp::most_ops);
  }
  ops.push_back(
      {.run = return_handler(routine), .traits = Op::ends_flow, .function = &function, .instruction = count});
  // Until here, targets are instructions.
  for (size_t index = first_ops[0]; index < ops.size(); ++index) {
    for (uint32_t& target : ops[index].targets) target = first_ops[target];
  }
  builder.program.routines[routine].entry = first_ops[0];
  rank_ops(ops, first_ops[0]);
}

}  // namespace

Program translate(const Setting& setting) {
  ProgramBuilder builder(setting);
  for (uint32_t routine = 0; routine < builder.functions.size(); ++routine)
    translate_routine(builder, routine);
  // The interpreter looks at the op after one that exits.
  builder.program.ops.push_back(builder.program.ops.back());
  if (setting.options.check_ordering) watch_wgmma_registers(builder.program);
  return std::move(builder.program);
}

}  // namespace warploom::emulator
