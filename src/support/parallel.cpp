#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace warploom {

void parallel_for(int64_t count, const std::function<void(int64_t)>& task) {
  std::atomic<int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (int64_t index = next++; index < count && !failed.test(); index = next++) task(index);
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    const int64_t threads = count > 1 ? std::min<int64_t>(count, std::thread::hardware_concurrency()) : 1;
    std::vector<std::jthread> helpers;
    for (int64_t helper = 1; helper < threads; ++helper) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace warploom
