// The analyses' foundations, on random programs, against definitions too plain to be wrong.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "check/flow/evaluation.hpp"
#include "ptx/parser.hpp"

namespace warploom::analysis {
namespace {

/// A kernel, and all that the analyses build from it.
struct Analysed {
  explicit Analysed(const std::string& statements)
      : module(
            ptx::parse_or_throw(".version 8.0 .target sm_80 .entry k() { .reg .b32 %r<200>; .reg .pred %p; " +
                                statements + "}")) {}

  ptx::Module module;
  ptx::ResolvedModule resolved = ptx::resolve(module);
  std::vector<Diagnostic> findings;
  Body body{resolved.functions[0], findings};
};

/// Every instruction has a label, and any may be jumped to, so loops overlap and have several entrances.
std::string tangled_program(std::mt19937& random) {
  const size_t size = 1 + random() % 60;
  const size_t registers = random() % 2 == 0 ? 4 : 150;
  std::string text;
  for (size_t pc = 0; pc < size; ++pc) {
    text += fmt::format("L{}: {}", pc, random() % 3 == 0 ? "" : "@%p ");
    const size_t kind = random() % 20;
    text += kind == 0  ? "ret;\n"
            : kind < 5 ? fmt::format("bra L{};\n", random() % size)
                       : fmt::format("add.s32 %r{}, %r{}, %r{};\n", random() % registers,
                                     random() % registers, random() % registers);
  }
  return text;
}

/// The instructions whose write of `reg` may be what `pc` finds there; `none` stands for the function's
/// entry.
std::set<Pc> reaching_writes(const Code& code, Pc pc, uint32_t reg) {
  std::set<Pc> found;
  std::set<std::pair<Pc, Pc>> seen;
  for (std::vector<std::pair<Pc, Pc>> pending = {{0, none}}; !pending.empty();) {
    const auto [at, writer] = pending.back();
    pending.pop_back();
    if (at == code.size() || !seen.emplace(at, writer).second) continue;
    if (at == pc) found.insert(writer);
    if (code.guarded(at)) pending.emplace_back(at + 1, writer);
    if (code.operation(at) == Operation::bra)
      pending.emplace_back(code.resolved.destination(code.symbol(at, 0)), writer);
    if (code.operation(at) == Operation::add)
      pending.emplace_back(at + 1, code.writes[at][0].reg == reg ? at : writer);
  }
  return found;
}

void add_origins(const Values& values, ValueId id, std::set<ValueId>& seen, std::set<Pc>& origins) {
  if (!seen.insert(id).second) return;
  if (!values[id].passes_on()) origins.insert(values[id].kind == Value::Kind::result ? values[id].at : none);
  for (const ValueId input : values.inputs(id)) add_origins(values, input, seen, origins);
}

TEST(Values, LeadFromEachReadToJustTheWritesThatReachIt) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    const std::string program = tangled_program(random);
    const Analysed analysed(program);
    const Body& body = analysed.body;
    for (const Pc pc : body.find({Operation::add})) {
      const Touch read = body.code.reads[pc].back();
      std::set<ValueId> seen;
      std::set<Pc> origins;
      add_origins(body.values, body.values.source(read.value), seen, origins);
      ASSERT_EQ(origins, reaching_writes(body.code, pc, read.reg)) << "at " << pc << " of\n" << program;
    }
  }
}

struct Arithmetic {
  const char* mnemonic;
  uint32_t (*compute)(uint32_t, uint32_t);
};

int32_t as_signed(uint32_t value) { return static_cast<int32_t>(value); }

const Arithmetic arithmetic[] = {
    {"add.s32", [](uint32_t a, uint32_t b) { return a + b; }},
    {"sub.u32", [](uint32_t a, uint32_t b) { return a - b; }},
    {"mul.lo.s32", [](uint32_t a, uint32_t b) { return a * b; }},
    {"and.b32", [](uint32_t a, uint32_t b) { return a & b; }},
    {"or.b32", [](uint32_t a, uint32_t b) { return a | b; }},
    {"xor.b32", [](uint32_t a, uint32_t b) { return a ^ b; }},
    {"shl.b32", [](uint32_t a, uint32_t b) { return b < 32 ? a << b : 0; }},
    {"shr.u32", [](uint32_t a, uint32_t b) { return b < 32 ? a >> b : 0; }},
    {"shr.s32",
     [](uint32_t a, uint32_t b) { return static_cast<uint32_t>(as_signed(a) >> std::min(b, 31U)); }},
    {"div.u32", [](uint32_t a, uint32_t b) { return b != 0 ? a / b : UINT32_MAX; }},
    {"rem.u32", [](uint32_t a, uint32_t b) { return b != 0 ? a % b : UINT32_MAX; }},
    {"min.u32", [](uint32_t a, uint32_t b) { return std::min(a, b); }},
    {"max.s32", [](uint32_t a, uint32_t b) { return as_signed(a) > as_signed(b) ? a : b; }},
};

TEST(Evaluation, ProvesNothingThatARunContradicts) {
  std::mt19937 random(1);
  int informative = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    struct Step {
      const Arithmetic& arithmetic;
      size_t to, a, b;
    };
    // Registers 0 and 1 vary, and 2 and 3 are constants.
    const uint32_t thread = random() % 1024;
    uint32_t registers[] = {thread, static_cast<uint32_t>(random() % 64), static_cast<uint32_t>(random() % 9),
                            static_cast<uint32_t>(random() % 4096 - 1024) << random() % 24};
    std::string program =
        fmt::format("mov.u32 %r0, %tid.x; mov.u32 %r1, {}; mov.u32 %r2, {}; mov.u32 %r3, {};\nloop:\n",
                    registers[1], registers[2], registers[3]);
    std::vector<Step> steps;
    std::vector<OperandAt> wanted;
    for (Pc pc = 4; pc < 8; ++pc) {
      const Step& step = steps.emplace_back(arithmetic[random() % std::size(arithmetic)], random() % 2,
                                            random() % 4, random() % 4);
      program += fmt::format("{} %r{}, %r{}, %r{};\n", step.arithmetic.mnemonic, step.to, step.a, step.b);
      wanted.push_back({pc, 1});
    }
    const int trips = trial % 2 == 0 ? 1 : 40;
    Analysed analysed(program + (trips > 1 ? "@%p bra loop;" : ""));
    const Evaluation evaluate(analysed.body, wanted);
    for (int index = 0; index < 4 * trips; ++index) {
      const Step& step = steps[index % 4];
      const Number known = evaluate(4 + index % 4, 1).narrowed(32);
      const int64_t actual = as_signed(registers[step.a]);
      ASSERT_TRUE(known.low <= actual && actual <= known.high)
          << "step " << index << " in thread " << thread << " of\n"
          << program;
      ASSERT_GE(std::countr_zero(known.residue ^ static_cast<uint64_t>(actual)), known.known_bits)
          << "step " << index << " of\n"
          << program;
      informative += known.known_bits > 0 && !known.constant() ? 1 : 0;
      registers[step.to] = step.arithmetic.compute(registers[step.a], registers[step.b]);
    }
  }
  EXPECT_GT(informative, 1000);
}

}  // namespace
}  // namespace warploom::analysis
