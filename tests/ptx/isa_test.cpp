#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "ptx/isa/resolve.hpp"
#include "ptx/isa/table.hpp"
#include "ptx/parser.hpp"

namespace warploom::ptx {
namespace {

using testing::ElementsAre;

std::vector<Form> forms_of(std::string_view text) {
  Module module;
  const MnemonicId id = module.mnemonic(text);
  return decode(module.mnemonics()[id]);
}

TEST(Table, EveryRowReadsAndEveryOperationHasOne) {
  std::set<Operation> operations;
  for (const std::string_view name : opcode_names()) {
    for (const Pattern& pattern : find_opcode(name)->patterns) {
      operations.insert(pattern.row->operation);
      EXPECT_LE(pattern.slots.size(), most_words) << name;
      EXPECT_FALSE(pattern.needs.least_targets().empty()) << name;
    }
  }
  EXPECT_EQ(operations.size(), operation_count);
}

TEST(Decode, SortsTheWordsOfAMnemonic) {
  const Form form = forms_of("ld.relaxed.cluster.shared::cluster.v2.f32").at(0);
  EXPECT_EQ(form.operation, Operation::ld);
  EXPECT_EQ(form.type(), Type::f32);
  EXPECT_EQ(form.space(), AddressSpace::shared_cluster);
  EXPECT_EQ(form.get(ModifierGroup::scope), Modifier::cluster);
  EXPECT_EQ(form.get(ModifierGroup::rounding), Modifier::none);
  EXPECT_EQ(form.roles[form.find("d")].count, 2);
  EXPECT_EQ(form.needs.describe_targets(), "sm_90");
}

TEST(Decode, OrderMattersOnlyWithinNamesTypesSpacesAndLayouts) {
  EXPECT_EQ(forms_of("add.f32.sat.rn").size(), 1);
  EXPECT_THAT(forms_of("mul.s32.lo"), testing::IsEmpty());
  EXPECT_THAT(forms_of("cp.async.cg.global.shared"), testing::IsEmpty());
  EXPECT_THAT(forms_of("cvt.f64.rn.s32").at(0).types,
              ElementsAre(Type::f64, Type::s32, Type::none, Type::none, Type::none));
}

TEST(Decode, FragmentsAreAsLargeAsTheTableOfMmaInstructionsSays) {
  const auto spelling = [](Element element) {
    Type type = Type::pred;
    while (element_of(type) != element) type = static_cast<Type>(static_cast<int>(type) + 1);
    return name_of(type);
  };
  for (const MmaRow& row : mma_table()) {
    for (const MmaShape shape : shapes_of(row)) {
      const MmaInstruction mma =
          *find_mma(row.family, shape, row.inputs[0], row.inputs[0], row.accumulators.back());
      const std::string types = fmt::format("{0}.{1}.{1}", spelling(mma.accumulator), spelling(mma.a));
      const std::string mnemonic =
          row.family == MmaFamily::warp
              ? fmt::format("mma.sync.aligned.{}.row.col.{}.{}", name(shape), types,
                            spelling(mma.accumulator))
              : fmt::format("wgmma.mma_async.sync.aligned.{}.{}", name(shape), types);
      const std::vector<Form> forms = forms_of(mnemonic);
      ASSERT_FALSE(forms.empty()) << mnemonic;
      const Form& form = forms.back();
      EXPECT_EQ(form.roles[0].count, mma.accumulator_fragment().registers()) << mnemonic;
      EXPECT_EQ(form.roles[1].count, mma.a_fragment().registers()) << mnemonic;
      EXPECT_THAT(form.needs.least_targets(), ElementsAre(row.arch)) << mnemonic;
    }
  }
}

TEST(Requirement, SuffixesLimitWhoInherits) {
  const Requirement family = Requirement::parse("sm_100f sm_110f");
  for (const char* allowed : {"sm_100f", "sm_100a", "sm_103f", "sm_101a"})
    EXPECT_TRUE(family.allows(parse_arch(allowed))) << allowed;
  for (const char* refused : {"sm_90a", "sm_100", "sm_120a"})
    EXPECT_FALSE(family.allows(parse_arch(refused))) << refused;
  Requirement both = Requirement::parse("sm_90a 8.0");
  both &= Requirement::parse("sm_80 8.4");
  EXPECT_EQ(both.describe_targets(), "sm_90a");
  EXPECT_EQ(both.version(), (Version{8, 4}));
}

/// For each instruction of the last function, what its names stand for: `r2` for register 2, `=` if written.
std::vector<std::string> meanings(std::string_view text) {
  constexpr std::string_view kinds[] = {"?",      "r",        "special", "global", "local",    "parameter",
                                        "result", "function", "label",   "list",   "prototype"};
  const Module module = parse_or_throw(text);
  const ResolvedModule resolved = resolve(module);
  const ResolvedFunction& function = resolved.functions.back();
  std::vector<std::string> lines(function.forms.size());
  for (uint32_t i = 0; i < lines.size(); ++i) {
    for (const auto& [operand, symbol, place, access] : function.references(i)) {
      lines[i] += fmt::format("{}{}{}{}", lines[i].empty() ? "" : " ", writes(access) ? "=" : "",
                              kinds[static_cast<int>(symbol.kind)], symbol.index);
    }
  }
  return lines;
}

TEST(Resolve, RegistersAreNumberedAsTheyAreMentioned) {
  EXPECT_THAT(meanings(R"(.entry k() {
    .reg .b32 %r<999999999>; .reg .v2 .b32 %v; .reg .pred %p;
    add.s32 %r900000000, %r7, %r007;
    @%p st.shared.v2.b32 [%r7], %v;
    mov.b32 %v.y, %tid.x; })"),
              ElementsAre("=r0 r1 r1", "r2 r1 r3", "=r4 special0"));
}

TEST(Resolve, AnInnerDeclarationHidesOnlyItsOwnNamesFromWhereItStands) {
  EXPECT_THAT(meanings(R"(.entry k() {
    .reg .b32 %r<8>;
    mov.b32 %r1, %r5;
    { mov.b32 %r1, %r5; .reg .b32 %r<2>; mov.b32 %r1, %r5; .reg .b32 %r5; mov.b32 %r1, %r5; }
    mov.b32 %r1, %r8; })"),
              ElementsAre("=r0 r1", "=r0 r1", "=r2 r1", "=r2 r3", "=r0 ?0"));
}

TEST(Resolve, ANameIsFoundThroughAnyNumberOfNarrowerRanges) {
  constexpr uint32_t depth = 300;
  std::string text = ".entry k() ";
  for (uint32_t size = depth; size > 0; --size) text += fmt::format("{{ .reg .b32 %r<{}>;", size);
  for (uint32_t number = 0; number < depth; ++number) text += fmt::format("mov.b32 %r{}, 0;", number);
  const Module module = parse_or_throw(text + std::string(depth, '}'));
  const ResolvedModule resolved = resolve(module);
  ASSERT_EQ(resolved.functions[0].registers.size(), depth);
  for (const Register& reg : resolved.functions[0].registers)
    EXPECT_EQ(reg.declaration->range, reg.name.number + 1);
}

TEST(Resolve, ARangeClashesOnlyWithItsOwnNamesInItsOwnScope) {
  const auto clashes = [](std::string_view body) {
    const Module module = parse_or_throw(fmt::format(".entry k() {{ {} }}", body));
    return resolve(module).redeclarations.size();
  };
  EXPECT_EQ(clashes(".reg .b32 %r9, %r3, %r7; .reg .b32 %r<4>;"), 1);
  EXPECT_EQ(clashes(".reg .b32 %r9, %r4, %r7; .reg .b32 %r<4>;"), 0);
  EXPECT_EQ(clashes(".reg .b32 %r0; { .reg .b32 %r7; .reg .b32 %r<4>; }"), 0);
  EXPECT_EQ(clashes(".reg .b32 %r7; { .reg .b32 %r0; } .reg .b32 %r<4>;"), 0);
}

TEST(Resolve, LabelsAloneCanBeUsedEarly) {
  EXPECT_THAT(meanings(".entry k() { { bra a; a: bra b; } { bra a; a: } b: bra a; bra c; .reg .b32 c; }"),
              ElementsAre("label0", "label2", "label1", "?0", "?0"));
}

TEST(Resolve, ANameMeansItsDefinition) {
  EXPECT_THAT(meanings(R"(.extern .global .b32 g; .visible .global .b32 g;
    .func f(); .func f() {} .func h(); .alias h, f;
    .entry k(.param .u64 p) { .reg .b64 r; ld.param.u64 r, [p]; mov.u64 r, g; call h; })"),
              ElementsAre("=r0 parameter0", "=r0 global1", "function1"));
}

TEST(Resolve, OperandsChooseAmongForms) {
  const Module module = parse_or_throw(R"(.entry k() { .reg .b32 r; .reg .b64 d; .reg .pred p;
    cp.async.ca.shared.global [r], [d], 4, r;
    cp.async.ca.shared.global [r], [d], 4, p;
    mov.b64 {r, r}, d;
    mov.b64 d; })");
  const ResolvedModule resolved = resolve(module);
  const std::vector<const Form*>& forms = resolved.functions[0].forms;
  EXPECT_EQ(forms[0]->find("src_size"), 3);
  EXPECT_EQ(forms[1]->find("ignore_src"), 3);
  EXPECT_EQ(forms[2]->operation, Operation::mov_unpack);
  EXPECT_EQ(forms[3], nullptr);
}

}  // namespace
}  // namespace warploom::ptx
