#include "runtime/driver.hpp"

#include <dlfcn.h>

#include "support/fail.hpp"

namespace warploom::cuda {
namespace {

constexpr int least_version = 12000;

std::string describe(const Driver& table, Result result) {
  const char* name = nullptr;
  const char* words = nullptr;
  table.error_name(result, &name);
  table.error_string(result, &words);
  if (name == nullptr || words == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", words, name);
}

/// Fills `table`, and returns what stands in the way of using it, if anything does.
std::string load(Driver& table) {
  // It is never closed: the driver's threads outlive any owner.
  void* library = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return fmt::format("no NVIDIA driver is installed ({})", ::dlerror());

  const char* missing = nullptr;
#define WARPLOOM_LOAD(member, symbol, ...)                                            \
  table.member = reinterpret_cast<decltype(table.member)>(::dlsym(library, #symbol)); \
  if (table.member == nullptr) missing = #symbol;
  WARPLOOM_DRIVER_FUNCTIONS(WARPLOOM_LOAD)
#undef WARPLOOM_LOAD

  int version = 0;
  if (table.driver_version != nullptr && table.driver_version(&version) == Result::success &&
      version < least_version) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{}, and Warploom needs 12.0 (driver 525) or later",
                       version / 1000, version % 1000 / 10);
  }
  if (missing != nullptr) return fmt::format("the NVIDIA driver lacks {}", missing);
  const Result result = table.init(0);
  if (result == Result::success) return {};
  if (result == Result::no_device)
    return "the NVIDIA driver finds no GPU (is CUDA_VISIBLE_DEVICES hiding it?)";
  return fmt::format("the NVIDIA driver does not start: {}", describe(table, result));
}

struct Attempt {
  Driver table;
  std::string obstacle = load(table);
};

const Attempt& attempt() {
  // Never destroyed, so that the destructors of a user's static objects can still release their handles.
  static const Attempt& once = *new Attempt;
  return once;
}

}  // namespace

bool has_driver() { return attempt().obstacle.empty(); }

const Driver& driver() {
  const Attempt& loaded = attempt();
  if (!loaded.obstacle.empty()) throw EnvironmentError(loaded.obstacle);
  return loaded.table;
}

std::string describe(Result result) { return describe(driver(), result); }

void fail_to(std::string_view action, Result result) {
  fail<EnvironmentError>("cannot {}: {}", action, describe(result));
}

}  // namespace warploom::cuda
