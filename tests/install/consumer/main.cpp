#include <array>
#include <cstdint>
#include <cstdio>
#include <warploom/warploom.hpp>

using namespace warploom;

namespace {

bool multiplies() {
  constexpr uint16_t one = 0x3f80;
  constexpr uint16_t two = 0x4000;
  alignas(16) const std::array<uint16_t, 8> row{one, two, two};
  alignas(16) float d = 0;
  const Problem problem{.m = 1,
                        .n = 1,
                        .k = 8,
                        .a = row_major(Element::bf16, 8),
                        .b = column_major(Element::bf16, 8),
                        .d = row_major(Element::f32, 1),
                        .epilogue = Epilogue("acc + 1")};
  const Matmul matmul = Matmul::on_emulator(problem, device_named("h100-sxm"), {}, {.workspace_bytes = 0});
  matmul.launch({.a = row.data(), .b = row.data(), .d = &d});
  return d == 10 && check(emit(problem, matmul.device(), Stage::ptx)).ok();
}

bool throws_across_the_library() {
  try {
    device_named("no such GPU");
  } catch (const InputError&) {
    return true;
  }
  return false;
}

}  // namespace

int main() {
  try {
    return multiplies() && throws_across_the_library() ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
