#pragma once

#include <fmt/core.h>

#include <source_location>
#include <string_view>

#include "warploom/error.hpp"

namespace warploom {

/// Throws a `Kind` with a formatted message.
template <typename Kind = InputError, typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Kind(fmt::vformat(message, fmt::make_format_args(args...)));
}

/// Throws an InternalError that says which of our own assumptions broke, and where.
[[noreturn]] void bug(std::string_view what, std::source_location where = std::source_location::current());

/// Guards an assumption that no input can break. `rule` states the assumption in words.
inline void ensure(bool holds, std::string_view rule,
                   std::source_location where = std::source_location::current()) {
  if (!holds) bug(rule, where);
}

}  // namespace warploom
