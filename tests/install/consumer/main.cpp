#include <warploom/device.hpp>
#include <warploom/error.hpp>

int main() {
  try {
    warploom::device_named("no such GPU");
  } catch (const warploom::InputError&) {
    return warploom::device_named("h100-sxm").arch.number == 90 ? 0 : 1;
  }
  return 1;
}
