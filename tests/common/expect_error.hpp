#pragma once

#include <gtest/gtest.h>

#include <string>

#include "warploom/error.hpp"

namespace warploom {

/// The message of the `Kind` that `action` throws, so that a test can compare it whole.
template <typename Kind = InputError, typename Action>
std::string error_of(Action&& action) {
  try {
    action();
  } catch (const Kind& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace warploom
