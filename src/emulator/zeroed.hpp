#pragma once

#include <cstdlib>
#include <memory>
#include <new>

namespace warploom::emulator {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <typename Value>
using ZeroedArray = std::unique_ptr<Value[], Free>;

/// Unlike a vector's, a large array's pages take neither time nor memory until they are touched.
template <typename Value>
ZeroedArray<Value> zeroed_array(size_t count) {
  void* memory = std::calloc(count + 1, sizeof(Value));
  if (memory == nullptr) throw std::bad_alloc();
  return ZeroedArray<Value>(static_cast<Value*>(memory));
}

}  // namespace warploom::emulator
