#include "emulator/instructions/system_calls.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "emulator/floats.hpp"
#include "emulator/machine/accessor.hpp"
#include "emulator/reports/reports.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace warploom::emulator {
namespace {

using Arguments = std::array<uint64_t, 4>;

/// A thread's view of memory, with all the checks of its own loads.
class Reader {
 public:
  Reader(Warp& warp, const Op& op, int lane)
      : accessor_(warp, op, ptx::AddressSpace::generic, 0), lane_(lane) {}

  uint64_t number(uint64_t address, size_t bytes) const {
    uint64_t value = 0;
    std::memcpy(&value, accessor_.locate(lane_, address, bytes, 1).data(), bytes);
    return value;
  }

  std::string text(uint64_t address, size_t most = SIZE_MAX) const {
    if (address == 0) return "(null)";
    std::string text;
    while (text.size() < most && number(address, 1) != 0) text += static_cast<char>(number(address++, 1));
    return text;
  }

 private:
  Accessor accessor_;
  int lane_;
};

/// Formats as `printf` does. The C library only ever sees a specification that was put together here.
class Printer {
 public:
  Printer(const Reader& reader, uint64_t arguments) : reader_(reader), next_(arguments) {}

  std::string print(std::string_view format) {
    std::string text;
    for (rest_ = format; !rest_.empty();) {
      const std::string_view start = rest_;
      rest_.remove_prefix(1);
      const std::optional<std::string> converted = start[0] == '%' ? convert() : std::nullopt;
      text += converted ? *converted : start.substr(0, start.size() - rest_.size());
    }
    return text;
  }

  uint64_t count() const { return count_; }

 private:
  static constexpr int widest = 4096;

  std::string_view take_while(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  uint64_t argument(size_t bytes) {
    ++count_;
    next_ = round_up(next_, bytes) + bytes;
    return reader_.number(next_ - bytes, bytes);
  }

  int extent() {
    if (!take_while("*").empty()) return std::clamp(static_cast<int>(argument(4)), -widest, widest);
    const std::string_view digits = take_while("0123456789");
    int value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return std::min(value, widest);
  }

  std::optional<std::string> convert() {
    const std::string flags(take_while("#0- +"));
    const int width = extent();
    const int precision = take_while(".").empty() ? -1 : extent();
    const std::string_view size = take_while("hlzjt");
    if (rest_.empty()) return std::nullopt;
    const char kind = rest_[0];
    rest_.remove_prefix(1);
    const auto formatted = [&](const std::string& conversion, auto value) {
      const std::string specification = "%" + flags + "*.*" + conversion;
      std::string text(std::snprintf(nullptr, 0, specification.c_str(), width, precision, value), ' ');
      std::snprintf(text.data(), text.size() + 1, specification.c_str(), width, precision, value);
      return text;
    };
    const auto among = [&](std::string_view kinds) { return kinds.find(kind) != std::string_view::npos; };
    if (among("diouxX")) {
      if (!size.empty() && size[0] != 'h')
        return formatted(std::string("ll") + kind, static_cast<long long>(argument(8)));
      return formatted(std::string(size.substr(0, 2) == "hh" ? "hh" : size.substr(0, 1)) + kind,
                       static_cast<int>(argument(4)));
    }
    if (among("eEfFgGaA")) return formatted({kind}, as_double(argument(8)));
    if (kind == 'c') return formatted("c", static_cast<int>(argument(4)));
    if (kind == 's') return formatted("s", reader_.text(argument(8), precision).c_str());
    if (kind == 'p') return formatted("s", fmt::format("{:#x}", argument(8)).c_str());
    return kind == '%' ? std::optional<std::string>("%") : std::nullopt;
  }

  const Reader& reader_;
  uint64_t next_;
  uint64_t count_ = 0;
  std::string_view rest_;
};

uint64_t print(Warp& warp, const Op& op, int lane, const Arguments& arguments) {
  const Reader reader(warp, op, lane);
  Printer printer(reader, arguments[1]);
  const std::string text = printer.print(reader.text(arguments[0]));
  Machine& machine = warp.cluster.machine;
  const std::lock_guard lock(machine.mutex);
  machine.printed_bytes += text.size();
  if (machine.printed_bytes > machine.options.limits.memory_bytes / 16) {
    fail<LimitError>(
        "the kernel has printed {} bytes, past a sixteenth of the limit of memory (--max-memory)",
        machine.printed_bytes);
  }
  machine.printed[index_in(machine.shape.grid, warp.block.coordinates)] += text;
  return printer.count();
}

uint64_t fail_assertion(Warp& warp, const Op& op, int lane, const Arguments& arguments) {
  const Reader reader(warp, op, lane);
  const Site site = site_of(warp, op, lane);
  fault(site, "assertion-failed",
        fmt::format("{}:{}: {}: the assertion `{}` fails in {}", reader.text(arguments[1]),
                    static_cast<uint32_t>(arguments[2]), reader.text(arguments[3]), reader.text(arguments[0]),
                    describe_thread(site)));
}

uint64_t allocate(Warp& warp, const Op& /*op*/, int /*lane*/, const Arguments& arguments) {
  Machine& machine = warp.cluster.machine;
  Region& heap = *machine.memory.find(window_base(Window::heap));
  if (arguments[0] > heap.bytes.size()) return 0;
  const uint64_t size = round_up(std::max<uint64_t>(arguments[0], 1), uint64_t{16});
  const std::lock_guard lock(machine.mutex);
  std::map<uint64_t, uint64_t>& taken = machine.heap_allocations;
  uint64_t offset = taken.empty() ? 0 : taken.rbegin()->first + taken.rbegin()->second;
  if (offset + size > heap.bytes.size()) {
    offset = 0;
    for (auto next = taken.begin(); next != taken.end() && next->first - offset < size; ++next)
      offset = next->first + next->second;
    if (offset + size > heap.bytes.size()) return 0;
  }
  taken[offset] = size;
  if (heap.shadow) heap.shadow->forget(offset, size, warp.cluster.worker.arena);
  return heap.address + offset;
}

uint64_t release(Warp& warp, const Op& op, int lane, const Arguments& arguments) {
  Machine& machine = warp.cluster.machine;
  const std::lock_guard lock(machine.mutex);
  if (arguments[0] == 0 || machine.heap_allocations.erase(arguments[0] - window_base(Window::heap)) != 0)
    return 0;
  const Site site = site_of(warp, op, lane);
  fault(site, "invalid-free",
        fmt::format("{} frees {:#x}, which is not allocated", describe_thread(site), arguments[0]));
}

}  // namespace

SystemCall system_call_named(std::string_view name) {
  if (name == "vprintf") return print;
  if (name == "__assertfail") return fail_assertion;
  if (name == "malloc") return allocate;
  return name == "free" ? release : nullptr;
}

}  // namespace warploom::emulator
