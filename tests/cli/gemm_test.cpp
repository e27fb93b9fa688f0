#include <gmock/gmock.h>
#include <unistd.h>

#include "formats/codec.hpp"
#include "formats/element.hpp"
#include "program.hpp"
#include "warploom/array.hpp"

namespace warploom {
namespace {

using enum Element;
using testing::HasSubstr;
using testing::StartsWith;

Array matrix(Element element, int64_t rows, std::vector<double> values, bool column_major = false) {
  Array array{data_type_of(element), {rows, std::ssize(values) / rows}, column_major};
  array.data.resize(values.size() * bytes(element));
  for (size_t i = 0; i < values.size(); ++i)
    store_code(element, array.data.data(), i, encode(element, values[i]));
  return array;
}

class Gemm : public Program {
 protected:
  void save_operands(Element element, char kind = 0) const {
    Array a = matrix(element, 2, {1, 2, 3, 4, 5, 6});
    Array b = matrix(element, 3, {7, 9, 11, 8, 10, 12}, true);
    if (kind != 0) a.type.kind = b.type.kind = kind;
    write_npy(folder / "a.npy", a);
    write_npy(folder / "b.npy", b);
  }

  Array product(const std::string& options) const {
    const Run result = run(files + "--out d.npy " + options);
    EXPECT_EQ(result.status, 0) << result.err;
    return to_row_major(read_npy(folder / "d.npy"));
  }

  bool exists(const std::string& name) const { return ::access((folder / name).c_str(), F_OK) == 0; }

  const std::string files = "gemm --in a=a.npy --in b=b.npy ";
  const std::vector<double> expected{58, 64, 139, 154};
};

TEST_F(Gemm, VerifiesRandomDataAndSaysWhereItRan) {
  const Run result = run("gemm 70 090 110 --a FP16 --b-layout ROW", mock("hidden"));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, StartsWith("problem   D[70, 90] f16 row = A[70, 110] f16 row @ B[110, 90] f16 row\n"
                                     "runs on   the CPU, emulating h100-sxm (sm_90a)\n"
                                     "          the NVIDIA driver finds no GPU"));
  EXPECT_THAT(result.out,
              HasSubstr("verified  on exact data: every element is equal to the float64 reference\n"));
  EXPECT_THAT(run("gemm 0 8 8 --json").out, HasSubstr("\"verified\": true"));
  EXPECT_THAT(run("gemm 8 8 0 --arch sm_80 --on cpu --json").out, HasSubstr("\"verified\": true"));
}

TEST_F(Gemm, MultipliesFilesInAnyLayout) {
  save_operands(f16);
  EXPECT_EQ(product(""), matrix(f16, 2, expected));
  EXPECT_EQ(product("2 2 3 --d f32 --a-layout col --b-layout row --d-layout col"), matrix(f32, 2, expected));
}

TEST_F(Gemm, ReadsRawBitsOnlyAsToldAndSavesThemOnlyWhenAsked) {
  for (const char kind : {'u', 'i', 'V'}) {
    save_operands(bf16, kind);
    EXPECT_EQ(refusal(files), "1: cannot use a.npy: it holds raw bits (" + name(DataType{kind, 2}) +
                                  "); say which format they are, as in --a bf16");
    EXPECT_EQ(product("--a bf16"), matrix(f32, 2, expected));
  }
  EXPECT_EQ(product("--a bf16 --bits"), matrix(bf16, 2, expected));
  EXPECT_EQ(refusal(files + "--a f32"), "1: cannot use a.npy: its items have 16 bits, and --a f32 has 32");
}

TEST_F(Gemm, RoundsWiderFilesOnlyWhenAsked) {
  save_operands(f32);
  EXPECT_THAT(refusal(files), testing::EndsWith("; --a bf16 or --a f16 rounds the files' values"));
  EXPECT_EQ(product("--a f16"), matrix(f16, 2, expected));
  write_npy(folder / "a.npy", matrix(f32, 1, {1, 70000, 3}));
  EXPECT_EQ(refusal(files + "--a f16"), "1: cannot use a.npy: it holds 70000, and f16 ends at 65504");
}

TEST_F(Gemm, BindsAnEpiloguesOperandsAndSavesItsOutputs) {
  save_operands(f16);
  Array bias = matrix(f64, 1, {-60, 0.5});
  bias.shape = {2};
  write_npy(folder / "bias.npy", bias);
  EXPECT_EQ(product("--epilogue 'd = relu(alpha * acc + bias); out total = row_sum(d)' --in bias=bias.npy "
                    "--in alpha=0.5 "
                    "--out total=total.npy"),
            matrix(f16, 2, {0, 32.5, 9.5, 77.5}));
  EXPECT_EQ(read_npy(folder / "total.npy").data, matrix(f32, 1, {32.5, 87}).data);
  EXPECT_EQ(refusal(files + "--epilogue 'acc + bias'"),
            "1: epilogue: unknown name 'bias'; bind it with --in bias=FILE or --in bias=NUMBER\n  acc + "
            "bias\n        ^");
  EXPECT_EQ(refusal(files + "--epilogue 'out x = acc; acc' --out d.npy --out x=./d.npy"),
            "2: --out names ./d.npy twice");
  EXPECT_THAT(refusal(files + "--epilogue 'acc + bias' --in bias=bias.npy --out bias.npy"),
              HasSubstr("would overwrite"));
}

TEST_F(Gemm, DrawsAnEpiloguesOperandsByCustomOrAsTold) {
  EXPECT_THAT(run("gemm 40 48 56 --epilogue 'gelu(0.5 * acc + bias) + skip' --json").out,
              HasSubstr("\"verified\": true"));
  const Run result =
      run("gemm 40 48 56 --batch 2 --epilogue 'swiglu(acc + bias) * w + skip' --operand w=col:f32");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr("D[2, 40, 24]"), HasSubstr("bias[48] bf16"),
                                         HasSubstr("w[40, 1] f32"), HasSubstr("skip[2, 40, 24] bf16")));
  EXPECT_THAT(refusal("gemm 8 8 8 --epilogue 'acc + bais'"), StartsWith("1: epilogue: unknown name 'bais'"));
}

TEST_F(Gemm, BroadcastsAMatrixOverABatch) {
  save_operands(f16);
  Array a = matrix(f16, 2, {1, 2, 3, 4, 5, 6});
  a.shape = {2, 1, 3};
  write_npy(folder / "a.npy", a);
  Array d = matrix(f16, 2, expected);
  d.shape = {2, 1, 2};
  EXPECT_EQ(product(""), d);
}

TEST_F(Gemm, NeverOverwritesAnInput) {
  save_operands(f16);
  const std::string before = read_file(folder / "b.npy");
  ASSERT_EQ(::symlink("b.npy", (folder / "link").c_str()), 0);
  EXPECT_EQ(refusal(files + "--out link"),
            "2: --out: the output link would overwrite the input b.npy; give it another name");
  EXPECT_THAT(refusal(files + "--emit ptx -o ./b.npy"), HasSubstr("would overwrite"));
  EXPECT_EQ(read_file(folder / "b.npy"), before);
}

TEST_F(Gemm, NamesBadInputAndLeavesTheOldOutput) {
  save_operands(f16);
  write_file(folder / "cut.npy", {read_file(folder / "b.npy").substr(0, 130)});
  write_npy(folder / "vector.npy", {{'f', 2}, {1}, false, std::vector<std::byte>(2)});
  write_file(folder / "d.npy", {"old"});
  const std::pair<std::string, std::string> cases[] = {
      {"b=a.npy",
       "1: A's columns have to match B's rows, but a.npy is [2, 3] and a.npy is [2, 3]; if B is a weight [N, "
       "K], save its transpose"},
      {"b=cut.npy",
       "1: cannot read cut.npy: the file is cut short: its header promises 12 bytes of data, and 2 follow"},
      {"b=vector.npy", "1: cannot use vector.npy: a matrix has 2 dimensions and a batch 3, and it has 1"},
      {"b=b.npy 2 2 4", "1: M N K are given as 2 2 4, but a.npy is [2, 3] and b.npy is [3, 2]"},
      {"b=none.npy", "2: cannot read none.npy: No such file or directory"},
      {"c=b.npy", "2: --in takes a=FILE, b=FILE or a name that the epilogue reads, got 'c=b.npy'"},
  };
  for (const auto& [input, message] : cases)
    EXPECT_EQ(refusal("gemm --out d.npy --in a=a.npy --in " + input), message);
  EXPECT_EQ(read_file(folder / "d.npy"), "old");
  EXPECT_EQ(refusal(files + "--out no/d.npy"), "2: cannot write no/d.npy: No such file or directory");
}

TEST_F(Gemm, NamesBadUsage) {
  const std::pair<std::string, std::string> cases[] = {
      {"gemn", "2: unknown command 'gemn'; the commands are gemm"},
      {"gemm 8 8", "2: gemm takes the three sizes M N K"},
      {"gemm 8 8 1.5", "2: K takes a whole number, got '1.5'"},
      {"gemm 8 -8 8", "2: sizes cannot be negative, got 8 -8 8"},
      {"gemm 8 8 4294967296", "2: K can be at most 2147483647, got 4294967296"},
      {"gemm 8 8 8 --a f17", "2: --a: unknown format 'f17'"},
      {"gemm 8 8 8 --emit sass", "2: --emit takes plan|ir|ptx|cubin, got 'sass'"},
      {"gemm 8 8 8 --device h900", "2: --device: unknown device 'h900'"},
      {"gemm 8 8 8 --out d.npy", "2: --out saves the product of the --in files"},
      {"gemm 2000000 2000000 8 --on cpu", "2: out of host memory: the matrices take"},
  };
  for (const auto& [arguments, message] : cases) EXPECT_THAT(refusal(arguments), StartsWith(message));
  EXPECT_THAT(refusal("gemm 16384 16384 16384", mock("hidden")), HasSubstr("pass --on cpu"));
  EXPECT_THAT(run("gemm --json 8").out, HasSubstr("\"code\": \"usage\""));
}

TEST_F(Gemm, EmitsEachStageForANamedGpu) {
  EXPECT_THAT(run("gemm 4096 4096 4096 --device h100-sxm --emit plan").out, HasSubstr("wgmma"));
  EXPECT_THAT(run("gemm 4096 4096 4096 --arch sm_80 --emit ir").out, HasSubstr("mma_manual"));
  EXPECT_EQ(run("gemm 4096 4096 4096 --arch sm_90a --emit ptx -o k.ptx").out, "");
  EXPECT_THAT(read_file(folder / "k.ptx"), HasSubstr(".target sm_90a"));
}

TEST_F(Gemm, NamesWhatTheMachineLacks) {
  EXPECT_EQ(refusal("gemm 8 8 8 --on gpu", mock("old")),
            "2: the NVIDIA driver supports CUDA 11.8, and Warploom needs 12.0 (driver 525) or later");
  EXPECT_EQ(refusal("gemm 8 8 8 --on gpu", mock("broken")),
            "2: the NVIDIA driver does not start: the kernel module is of another version (MOCK_ERROR)");
  EXPECT_EQ(refusal("gemm 8 8 8", mock("v100")),
            "2: GPU 0, Tesla V100, is unsupported: it is sm_70, and Warploom needs sm_75 (Turing) or later");
  EXPECT_EQ(
      refusal("gemm 32768 32768 32768", mock()),
      "2: out of GPU memory: 6144 MiB are needed, and NVIDIA H100 80GB HBM3 has 1024 of its 1024 MiB free");
}

TEST_F(Gemm, NamesAMissingDriverOrAssembler) {
  if (run("devices").out.find("no NVIDIA driver") == std::string::npos)
    GTEST_SKIP() << "a driver is installed";
  EXPECT_THAT(refusal("gemm 8 8 8 --on gpu"), StartsWith("2: no NVIDIA driver is installed (libcuda.so.1: "));
  EXPECT_EQ(refusal("gemm 8 8 8 --emit cubin -o k.cubin", "PATH= WARPLOOM_CACHE_DIR=cache"),
            "2: a cubin needs an NVIDIA driver, or ptxas on the PATH, and there is neither");
  EXPECT_FALSE(exists("k.cubin"));
}

TEST_F(Gemm, AWrongResultFailsAndIsNotSavedAndASecondProcessHitsTheCache) {
  save_operands(f16);
  const Run first = run(files + "--out d.npy --json", mock() + " WARPLOOM_CACHE_DIR=cache");
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(first.out, HasSubstr("the GPU left D[0, 0] unwritten"));
  EXPECT_THAT(first.out, testing::Not(HasSubstr("\"kernels_assembled\": 0")));
  EXPECT_FALSE(exists("d.npy"));
  EXPECT_THAT(run(files + "--json", mock() + " WARPLOOM_CACHE_DIR=cache").out,
              HasSubstr("\"kernels_assembled\": 0"));
}

TEST_F(Program, DevicesListsTheMachinesGpusAndTheNamedOnes) {
  EXPECT_THAT(run("devices", mock()).out, testing::AllOf(HasSubstr("NVIDIA L4"), HasSubstr("h100-sxm")));
  EXPECT_THAT(run("devices --json", mock("hidden")).out, HasSubstr("\"gpus\": []"));
}

}  // namespace
}  // namespace warploom
