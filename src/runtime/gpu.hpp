#pragma once

#include <deque>
#include <mutex>

#include "runtime/driver.hpp"
#include "warploom/device.hpp"

namespace warploom::runtime {

/// One of this machine's GPUs. It lives as long as the process.
class Gpu {
 public:
  /// Takes the driver's ordinal, or -1 for the GPU of the calling thread's context (0 if it has none). Throws
  /// an EnvironmentError if there is no such GPU, or if it is too old for Warploom.
  static const Gpu& get(int ordinal = -1);

  /// Old ones too. Throws an EnvironmentError that says why if there is none.
  static const std::deque<Gpu>& all();

  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  cuda::DeviceHandle handle() const { return handle_; }
  const Device& device() const { return device_; }

  /// Made on first use, and kept: releasing it could destroy what other libraries hold in it.
  cuda::Context primary_context() const;

 private:
  int ordinal_;
  cuda::DeviceHandle handle_ = 0;
  Device device_;
  mutable std::mutex mutex_;
  mutable cuda::Context primary_context_ = nullptr;
};

/// While it lives, the calling thread has a context on `gpu`: its own if that is one, else the primary one.
class ContextScope {
 public:
  explicit ContextScope(const Gpu& gpu);
  /// For a thread that works on behalf of the one whose `context` that is.
  explicit ContextScope(cuda::Context context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  static cuda::Context current();

 private:
  bool pushed_ = false;
};

}  // namespace warploom::runtime
