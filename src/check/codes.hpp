#pragma once

#include <string_view>

namespace warploom {

/// Throws an InputError unless `code` is one of `check_codes()`.
void require_check_code(std::string_view code);

}  // namespace warploom
