#include "ir/passes/passes.hpp"

#include <gtest/gtest.h>

#include <random>

#include "emulator/emulate.hpp"
#include "expect_error.hpp"
#include "ir/builder.hpp"
#include "ir/lower/lower.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"

namespace warploom::ir {
namespace {

/// The optimised body of a kernel with the parameters `out` and `n`.
std::string optimised(const std::function<void(Builder&, Value out, Value n)>& build) {
  Builder b("k", sm_80, 32);
  const Value out = b.parameter("out", Type::pointer(Space::global));
  build(b, out, b.parameter("n", Scalar::u32));
  Kernel kernel = std::move(b).finish();
  verify(kernel);
  optimise(kernel);
  const std::string text = to_string(kernel);
  const std::string last_parameter = "n : u32\n";
  return "\n" + text.substr(text.find(last_parameter) + last_parameter.size());
}

TEST(Passes, UnrollPromoteAndFoldAnArrayAway) {
  EXPECT_EQ(optimised([](Builder& b, Value out, Value n) {
              const Value squares = b.local(Type::local(Type::array(Scalar::u32, 4)));
              b.unrolled(4, [&](Value index) { store(part(squares, index), index * index); });
              store(out, n * load(part(squares, 1)) / load(part(squares, 2)) + load(part(squares, 0)));
            }),
            R"(
  %0 = shr n, 2 : u32
  store out, %0
}
)");
}

TEST(Passes, KeepAnArrayWithAVaryingIndexInMemory) {
  EXPECT_EQ(optimised([](Builder& b, Value out, Value n) {
              store(out, load(part(b.variable(b.array({n, n})), n)));
            }),
            R"(
  %0 = array n, n : u32[2]
  %1 = local promoted=0 : local<u32[2]>
  store %1, %0
  %2 = part %1, n : local<u32>
  %3 = load %2 : u32
  store out, %3
}
)");
}

TEST(Passes, ShareAndHoistOnlyWhatIsSafeAndCheapToHold) {
  EXPECT_EQ(optimised([](Builder& b, Value out, Value n) {
              const Value thread = b.special(Special::thread);
              b.loop(0, n, 1, [&](Value) {
                b.variable(n + 7);
                store(out, (n * 3 + n * 3) ^ thread ^ load(out, Scalar::u32));
              });
            }),
            R"(
  %0 = special of=thread : u32
  %1 = mul n, 3 : u32
  %2 = add %1, %1 : u32
  %3 = for 0, n, 1 unroll=0 : u32 {
    %4 = load out : u32
    %5 = xor %2, %0 : u32
    %6 = xor %5, %4 : u32
    store out, %6
  }
}
)");
}

TEST(Passes, RefuseAConstantIndexPastALocal) {
  EXPECT_EQ(error_of([] {
              optimised([](Builder& b, Value out, Value n) {
                store(out, load(part(b.variable(b.array({n, n})), 2)));
              });
            }),
            "index 2 is outside a local of 2 scalars");
}

/// Seeded programs of integer arithmetic, locals, branches and loops, whose locals end up in `out`.
class RandomProgram {
 public:
  static constexpr int threads = 32;
  static constexpr int length = 4;

  explicit RandomProgram(uint64_t seed) : random_(seed), scalar_(seed % 2 == 0 ? Scalar::u32 : Scalar::i32) {}

  Kernel build() && {
    const Value out = b_.parameter("out", Type::pointer(Space::global));
    const Value thread = b_.special(Special::thread);
    values_ = {thread.as(scalar_), b_.parameter("n", scalar_)};
    for (Value& local : locals_) local = b_.variable(b_.array({pick(), pick(), pick(), pick()}));
    statements(3);
    for (int index = 0; index < std::ssize(locals_); ++index) {
      store(out + ((thread * std::ssize(locals_) + index) * (4 * length)).to(Scalar::i64),
            load(locals_[index]));
    }
    return std::move(b_).finish();
  }

 private:
  int below(size_t bound) { return static_cast<int>(random_() % bound); }

  Value pick() {
    constexpr std::array<int64_t, 8> numbers{0, 1, -1, 2, 8, 31, 1000003, INT32_MIN};
    return below(3) == 0 ? b_.constant(scalar_, numbers[below(numbers.size())])
                         : values_[below(values_.size())];
  }

  Value element() {
    const Value index = below(12) == 0 ? pick().as(Scalar::u32) % length : b_.u32(below(length));
    return part(locals_[below(locals_.size())], index);
  }

  Value expression() {
    const Value x = pick();
    const Value y = pick();
    switch (below(14)) {
      case 0: return x + y;
      case 1: return x - y;
      case 2: return x * y;
      case 3: return x / (1 + below(8));
      case 4: return x % (1 + below(8));
      case 5: return x & y;
      case 6: return x | y;
      case 7: return x ^ y;
      case 8: return x << (y.as(Scalar::u32) % 40);
      case 9: return x >> (y.as(Scalar::u32) % 40);
      case 10: return select(x <= y, min(x, pick()), max(y, pick()));
      case 11: return load(locals_[below(locals_.size())])[below(length)];
      default: return load(element());
    }
  }

  void statements(int depth) {
    const size_t visible = values_.size();
    const auto body = [&](Value counter) {
      values_.push_back(counter.as(scalar_));
      statements(depth - 1);
      values_.pop_back();
    };
    for (int count = 3 + below(8); count > 0; --count) {
      switch (below(depth > 0 ? 10 : 7)) {
        case 0:
        case 1: store(element(), expression()); break;
        case 2: store(part(locals_[below(2)], 1, 3), load(part(locals_[below(2)], 0, 3))); break;
        case 7:
          b_.when(pick() < pick(), [&] { statements(depth - 1); }, [&] { statements(depth - 1); });
          break;
        case 8: b_.loop(0, pick().as(Scalar::u32) % 4, 1, body); break;
        case 9: b_.unrolled(below(3), body); break;
        default: values_.push_back(expression());
      }
    }
    values_.resize(visible);
  }

  std::mt19937_64 random_;
  Scalar scalar_;
  Builder b_{"k", sm_80, threads};
  std::vector<Value> values_;
  std::array<Value, 2> locals_;
};

std::vector<uint32_t> results_of(const Kernel& kernel) {
  verify(kernel);
  std::vector<uint32_t> out(RandomProgram::threads * 2 * RandomProgram::length);
  const HostLaunch launch{.shape = {.block = {RandomProgram::threads}},
                          .buffers = {{"out", std::as_writable_bytes(std::span(out))}},
                          .arguments = {Pointer{0}, int64_t{5}}};
  EXPECT_TRUE(emulate(lower(kernel), launch, {.host_threads = 1}).passed);
  return out;
}

// Before the passes every local lives in memory, so this also tests the registers that lowering lets loads
// share.
TEST(Passes, EachLeavesARandomProgramsBitsAsTheyWere) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    Kernel kernel = RandomProgram(seed).build();
    const std::vector<uint32_t> expected = results_of(kernel);
    for (const Pass& pass : pipeline()) {
      pass.run(kernel);
      ASSERT_EQ(results_of(kernel), expected) << "seed " << seed << " after " << pass.name << "\n"
                                              << to_string(kernel);
    }
  }
}

}  // namespace
}  // namespace warploom::ir
