#include "warploom/check.hpp"

namespace warploom {
namespace {

// clang-format off
constexpr CheckCode codes[] = {
  // The text.
  {"not-text",                    "The file is binary or UTF-16."},
  {"byte-order-mark",             "The file starts with a byte-order mark."},
  {"non-ascii-character",         "A character is not ASCII."},
  {"trailing-nul",                "The file ends in a NUL byte."},
  {"truncated-file",              "The file ends within a statement, function, comment or string."},
  {"syntax-error",                "The text does not follow the grammar of PTX."},
  {"invalid-constant",            "A number is malformed or out of range, or an expression has no value."},
  {"unknown-directive",           "A directive of a newer PTX is not checked."},

  // What else ptxas rejects.
  {"missing-version-directive",   "The module does not start with .version."},
  {"missing-target-directive",    ".target does not follow .version."},
  {"invalid-address-size",        ".address_size is not 64, or is absent."},
  {"unsupported-version",         "There is no such .version, or it is too old for the target."},
  {"newer-version",               "The .version is newer than any that Warploom knows."},
  {"unknown-target",              "There is no such target."},
  {"incompatible-target",         "The module's target cannot be assembled for the given architecture."},
  {"invalid-directive",           "A directive breaks one of its rules."},
  {"invalid-declaration",         "A variable, parameter or function cannot be declared so."},
  {"invalid-initializer",         "An initializer does not suit its variable."},
  {"duplicate-definition",        "A name is defined twice in one scope."},
  {"conflicting-declaration",     "Two declarations of one name disagree."},
  {"invalid-shared-mem-size",     "A kernel has more static shared memory than its target allows."},
  {"invalid-const-mem-size",      "The module has too much constant memory."},
  {"invalid-param-size",          "A kernel's parameters are too large."},
  {"undefined-register",          "A register is not declared."},
  {"undefined-label",             "A label is not defined."},
  {"undefined-symbol",            "A variable or function is not declared."},
  {"unknown-instruction",         "PTX has no such instruction."},
  {"unchecked-instruction",       "An instruction of a newer PTX is not checked."},
  {"illegal-modifier",            "An instruction lacks a modifier, or cannot take one."},
  {"ignored-modifier",            "A modifier has no effect on its instruction."},
  {"operand-count-mismatch",      "An instruction has too few or too many operands."},
  {"illegal-operand",             "An operand is of a kind that its place does not take."},
  {"type-mismatch",               "An operand has the wrong type."},
  {"vector-size-mismatch",        "A vector has the wrong number of elements."},
  {"immediate-out-of-range",      "A constant is not one that its place takes."},
  {"state-space-mismatch",        "A variable is not in the instruction's state space."},
  {"invalid-call",                "A call does not fit its callee."},
  {"sm-incompatible-instruction", "The target does not have an instruction."},
  {"version-incompatible-instruction", "The .version does not have an instruction."},
  {"fragment-shape-mismatch",     "A fragment has the wrong number of registers."},
  {"register-decl-inconsistent",  "A fragment's register is outside its .reg range."},

  // The structure of tensor-core code.
  {"missing-op",                  "A fragment is never loaded, or a result is never stored."},
  {"fragment-load-mismatch",      "A fragment was made for another shape, type, layout or role."},
  {"accumulator-not-chained",     "A partial sum is dropped."},
  {"mma-count-mismatch",          "The MMA instructions do not make up the expected tile."},

  // What assembles, but is wrong.
  {"register-pressure-exceeded",  "More registers are live than a thread may have."},
  {"uninitialised-register",      "A register is read before it is written."},
  {"wgmma-fence-missing",         "A wgmma lacks the wgmma.fence that must precede it."},
  {"wgmma-commit-missing",        "A wgmma is waited for, but was not committed."},
  {"wgmma-wait-missing",          "The registers of a running wgmma are used."},
  {"proxy-fence-missing",         "The async proxy reads what a thread wrote, with no fence between."},
  {"cp-async-wait-missing",       "Nothing waits for a cp.async."},
  {"mbarrier-wait-missing",       "Nothing waits for a bulk copy."},
  {"transaction-count-mismatch",  "An mbarrier expects a count of bytes that no copy matches."},
  {"divergent-barrier",           "Only some of the threads that must execute a barrier do."},
  {"misaligned-access",           "A shared address is not aligned as its instruction needs."},
  {"shared-out-of-bounds",        "A shared address is outside its variable."},
  {"analysis-incomplete",         "A function is too tangled for its warnings to be found."},

  // What bends the manual, but works.
  {"wgmma-fence-early",           "A register of a wgmma is written after its fence."},
  {"wgmma-accumulator-moved",     "The accumulator of a running wgmma is copied."},
  {"wgmma-fragment-reused",       "The A fragment of a running wgmma is written, behind a wait for an older group."},
  {"cp-async-not-fenced",         "The async proxy reads what cp.async wrote, with no fence between."},
  {"proxy-fence-after-barrier",   "A proxy fence follows the barrier that it should precede."},
  {"mbarrier-init-not-fenced",    "No fence comes between an mbarrier's initialisation and a bulk copy."},
  {"shared-overrun-if-reached",   "What may be a surplus trip of an unrolled loop is past a shared array."},
  {"barrier-after-exit",          "Some lanes of a warp exit before an aligned barrier."},
};
// clang-format on

}  // namespace

std::span<const CheckCode> check_codes() { return codes; }

}  // namespace warploom
