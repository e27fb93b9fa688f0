#include "runtime/gpu.hpp"

#include <algorithm>
#include <cctype>

#include "support/fail.hpp"
#include "target/arch.hpp"
#include "target/devices.hpp"

namespace warploom::runtime {
namespace {

using cuda::check;
using cuda::driver;

/// The listed GPU whose model is a word of the driver's name ("NVIDIA H100 80GB HBM3"), and whose number of
/// multiprocessors tells its variant.
const Device* find_listed(const Device& device) {
  std::string words = "-" + device.name + "-";
  std::ranges::transform(words, words.begin(),
                         [](unsigned char c) { return c == ' ' ? '-' : std::tolower(c); });
  for (const Device& listed : listed_devices()) {
    const std::string model =
        listed.name.substr(0, std::min(listed.name.find("-sxm"), listed.name.find("-pcie")));
    if (listed.arch.number == device.arch.number && listed.multiprocessors == device.multiprocessors &&
        words.find("-" + model + "-") != std::string::npos) {
      return &listed;
    }
  }
  return nullptr;
}

/// The listed GPU of the nearest architecture that is no newer.
const Device& nearest_listed(Arch arch) {
  const Device* nearest = &listed_devices().front();
  for (const Device& listed : listed_devices()) {
    if (listed.arch.number <= arch.number && listed.arch.number > nearest->arch.number) nearest = &listed;
  }
  return *nearest;
}

Device describe_device(cuda::DeviceHandle handle) {
  using enum cuda::DeviceAttribute;
  const auto attribute = [handle](cuda::DeviceAttribute which) {
    int value = 0;
    check(driver().device_attribute(&value, which, handle), "query the GPU");
    return value;
  };
  char name[256] = {};
  check(driver().device_name(name, sizeof name - 1, handle), "query the GPU");
  const int number = attribute(major) * 10 + attribute(minor);
  Device device{.name = name,
                .arch = {number, number >= sm_90.number ? Arch::Suffix::specific : Arch::Suffix::none},
                .multiprocessors = attribute(multiprocessors),
                .shared_bytes_per_block = attribute(most_shared_bytes_per_block),
                .l2_bytes = attribute(l2_bytes)};

  if (const Device* listed = find_listed(device)) {
    device.memory_bytes_per_second = listed->memory_bytes_per_second;
    device.dense_f16_flops = listed->dense_f16_flops;
    return device;
  }
  // The driver does not know the tensor cores' rate, so a relative's is scaled. Memory moves twice a clock.
  const Device& relative = nearest_listed(device.arch);
  const double share = static_cast<double>(device.multiprocessors) / relative.multiprocessors;
  const double bandwidth = 2e3 * attribute(memory_clock_kilohertz) * attribute(memory_bus_bits) / 8;
  device.memory_bytes_per_second = bandwidth > 0 ? bandwidth : relative.memory_bytes_per_second * share;
  device.dense_f16_flops = relative.dense_f16_flops * share;
  return device;
}

std::deque<Gpu> find_gpus() {
  int count = 0;
  check(driver().device_count(&count), "count the GPUs");
  if (count == 0) fail<EnvironmentError>("the NVIDIA driver finds no GPU");
  std::deque<Gpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) gpus.emplace_back(ordinal);
  return gpus;
}

int current_ordinal() {
  cuda::DeviceHandle handle = 0;
  if (driver().context_device(&handle) != cuda::Result::success) return 0;
  return static_cast<int>(std::ranges::find(Gpu::all(), handle, &Gpu::handle) - Gpu::all().begin());
}

}  // namespace

const std::deque<Gpu>& Gpu::all() {
  static const auto& gpus = *new std::deque<Gpu>(find_gpus());
  return gpus;
}

const Gpu& Gpu::get(int ordinal) {
  const std::deque<Gpu>& gpus = all();
  if (ordinal == -1) ordinal = current_ordinal();
  if (ordinal < 0 || ordinal >= std::ssize(gpus)) {
    fail<EnvironmentError>("there is no GPU {}: this machine has {}, counted from 0", ordinal, gpus.size());
  }
  const Gpu& gpu = gpus[ordinal];
  if (gpu.device().arch.number < sm_75.number) {
    fail<EnvironmentError>("GPU {}, {}, is unsupported: it is {}, and Warploom needs sm_75 (Turing) or later",
                           ordinal, gpu.device().name, name(gpu.device().arch));
  }
  return gpu;
}

Gpu::Gpu(int ordinal) : ordinal_(ordinal) {
  check(driver().device_get(&handle_, ordinal), "query the GPU");
  device_ = describe_device(handle_);
}

cuda::Context Gpu::primary_context() const {
  const std::scoped_lock lock(mutex_);
  if (primary_context_ == nullptr) {
    check(driver().primary_context_retain(&primary_context_, handle_), "make a context on the GPU");
  }
  return primary_context_;
}

ContextScope::ContextScope(const Gpu& gpu) {
  cuda::DeviceHandle current = 0;
  if (driver().context_device(&current) == cuda::Result::success && current == gpu.handle()) return;
  check(driver().context_push(gpu.primary_context()), "enter the GPU's context");
  pushed_ = true;
}

ContextScope::ContextScope(cuda::Context context) : pushed_(true) {
  check(driver().context_push(context), "enter the GPU's context");
}

cuda::Context ContextScope::current() {
  cuda::Context context = nullptr;
  check(driver().context_current(&context), "find the thread's context");
  return context;
}

ContextScope::~ContextScope() {
  cuda::Context left = nullptr;
  if (pushed_) driver().context_pop(&left);
}

}  // namespace warploom::runtime
