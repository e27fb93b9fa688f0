#pragma once

#include <stdexcept>

namespace warploom {

/// The base of everything that Warploom throws. The library never exits or aborts.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's input breaks a rule. The message gives the rule and the values received.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input may be sound, but it is past a stated limit or uses something that Warploom does not implement.
class LimitError : public InputError {
 public:
  using InputError::InputError;
};

/// The machine lacks something: a driver, a supported GPU, memory, a file.
class EnvironmentError : public Error {
 public:
  using Error::Error;
};

/// A bug in Warploom.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace warploom
