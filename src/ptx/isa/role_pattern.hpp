#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ptx/isa/form.hpp"
#include "ptx/isa/word.hpp"

namespace warploom::ptx {

/// Appends a copy of `form` for each operand list that the table's operands column gives it. `words` are the
/// mnemonic's, for the column's conditions.
void add_forms(std::vector<Form>& forms, const Form& form, std::string_view operands,
               std::span<const Word> words);

}  // namespace warploom::ptx
