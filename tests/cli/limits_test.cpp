// The limits of docs/limits.md. Each file is small, and would take hours or terabytes without its limit.
#include "graph/base/limits.h"

#include <hdf5.h>

#include "formats/io/zip.h"
#include "runner/machine.h"
#include "tests/formats/nnp/network_text.h"
#include "tests/formats/paddle/programs.h"
#include "tests/support/process.h"

namespace nncv::test {
namespace {

/// Runs a command on a model's bytes, with caps on memory and time. What it says is all in `out`.
Outcome capped(const std::string& command, const std::string& model, const Texts& more = {}) {
  const Scratch scratch;
  Outcome outcome = Process(concat({command, scratch.write("model", model), "--max-memory", "1G"}, more)).wait();
  outcome.out += outcome.err;
  return outcome;
}

void expect_refused(const std::string& model, const std::string& reason) {
  const Outcome outcome = capped("check", model);
  EXPECT_EQ(outcome.status, 3) << reason;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(reason), HasSubstr("[too-large]")));
}

void expect_fine(const std::string& model) {
  const Outcome outcome = capped("check", model);
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

/// A pattern for each of 1 to `count`, with that number as {0} and the one before as {1}.
std::string repeated(const std::string& pattern, int64_t count) {
  std::string text;
  for (int64_t k = 1; k <= count; ++k) text += fmt::format(fmt::runtime(pattern), k, k - 1);
  return text;
}

std::string as_text(const std::string& graph) { return "nncv 1 graph main" + graph; }

std::string nested_text(int depth) {
  return as_text("(c: bool[], x: float32[2]) { " +
                 repeated("y{0} = If(c) block else_branch() {{ return x }} block then_branch() {{ ", depth) +
                 "return x }" + std::ranges::fold_left(iota(0, depth), std::string(), [](const auto& inner, int64_t k) {
                   return fmt::format(" return y{} }}{}", k + 1, inner);
                 }));
}

std::string nested_onnx(int depth) {
  return onnx_bytes(
      "(bool c, float[2] x) => (y) { " +
      repeated("y = If(c) <else_branch = e () => (z) {{ z = Neg(x) }}, then_branch = t () => (y) {{ ", depth) +
      "y = Neg(x)" + repeated("}}>", depth) + "}");
}

TEST(Limits, NestingIsBoundedInEveryFormat) {
  expect_fine(nested_text(limits::nesting));
  expect_refused(nested_text(limits::nesting + 1), "blocks are nested more than 100 deep");
  expect_fine(nested_onnx(30));
  expect_refused(nested_onnx(40), "messages are nested more than 100 deep");
  expect_refused(repeated("network {{ ", 100'000), "messages are nested more than 100 deep");
  expect_refused(repeated("op {{ type: 'If' arg {{ n {{ ", 10'000), "too deep");
  expect_refused(pir_file({repeated("[", 100'000) + repeated("]", 100'000)}), "the JSON is nested more than 1000 deep");

  PaddleProgram program{{{"x", Ints{1}}}, {}, {"x"}};
  for (int k = 1; k < 1000; ++k) program.blocks.push_back({{"while", "Condition=x", "", {{"sub_block", k}}}});
  program.blocks.emplace_back();
  expect_refused(program.bytes(), "blocks are nested more than 100 deep");
}

std::string calling(const std::string& functions) {
  return onnx_bytes(R"(<ir_version: 10, opset_import: ["": 21, "own": 1]> main (float[2] x) => (y) { y = own.f0(x) })" +
                    functions);
}

TEST(Limits, FunctionsAndLoopsUnrollOnlySoFar) {
  const std::string function = R"( <domain: "own", opset_import: ["": 21, "own": 1]> )";
  const auto doubling = [&](int levels) {
    return calling(repeated(function + "f{1} (x) => (y) {{ t = own.f{0}(x) y = own.f{0}(t) }}", levels) + function +
                   fmt::format("f{} (x) => (y) {{ y = Neg(x) }}", levels));
  };
  expect_fine(doubling(10));
  expect_refused(doubling(60), "unroll to more than 1000000 nodes");
  expect_refused(calling(function + "f0 (x) => (y) { a = own.f0(x) b = own.f0(x) y = Add(a, b) }"),
                 "graphs are nested more than 100 deep");

  // Each body is built twice, because what it carries grows.
  constexpr int depth = 60;
  std::string loops =
      repeated("y{0} = Loop(n, _, x) block body(i{0}, c{0}, v{0}) {{ w{0} = Concat(v{0}, x, axis=0) ", depth);
  for (int k = depth; k > 0; --k) loops += fmt::format("return c{0}, w{0} }} ", k);
  expect_refused(as_text("(n: int64[], x: float32[2]) { " + loops + "return y1 }"),
                 "unroll to more than 1000000 nodes");

  NetworkText net;
  net.input("x", {1}).to_network("repeat_info { id: 'r' times: 1000000000000 }");
  expect_refused(net.call("ReLU", {"x"}, {"y"}, "", "repeat_id: 'r'").output("x").text(),
                 "unroll to more than 1000000");
}

TEST(Limits, OneOpBecomesOnlySoManyNodes) {
  const Scratch scratch;
  const std::string model = as_text("(x: float32[1, 1, 1, 1]) { y = LRN(x, size=1000000000000) return y }");
  const Outcome outcome = capped("convert", model, {scratch.path("out.json")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("it would become more than 200000 nodes"));
}

TEST(Limits, RankIsBoundedWhereItIsDeclaredAndWhereItGrows) {
  const auto unsqueezed = [](int count) {
    return as_text("(y0: float32[]) { " + repeated("y{0} = Unsqueeze(y{1}, [0]) ", count) + "return y1 }");
  };
  expect_fine(unsqueezed(limits::rank));
  expect_refused(unsqueezed(limits::rank + 1), "Unsqueeze \"y65\": a tensor has 65 axes, but the most is 64");
  expect_refused(as_text("(x: float32[" + repeated("1,", 100'000) + "]) { return x }"), "\"x\" has 100000 axes");
}

TEST(Limits, ASymbolicSizeThatOutgrowsItsLimitIsTakenAsUnknown) {
  for (const std::string step : {"s{0} = Mul(s{1}, s{1}) ", "t{0} = Add(s{1}, [1]) s{0} = Mul(t{0}, s{1}) "}) {
    const Outcome outcome = capped("info", as_text("(x: float32[N]) { s0 = Shape(x) " + repeated(step, 60) +
                                                   "y = ConstantOfShape(s60) return y }"));
    EXPECT_THAT(outcome.out, HasSubstr("y  float32[?]")) << step;
  }
  expect_refused(as_text("(x: float32[" + repeated("(", 100'000)), "a size takes more than 1000 characters");

  Dim sum = 0;
  for (size_t k = 0; k <= limits::size_terms; ++k) sum = sum - Dim::symbol(fmt::format("s{}", k));
  EXPECT_TRUE(sum.depends_on_data());
  EXPECT_NE(at_most(0, sum), Truth::yes);
}

// An archive whose one member has 1000 bytes, and claims to have this many.
std::string zip_claiming(uint32_t size) {
  const Scratch scratch;
  write_zip(scratch.path("zip"), {{"network.nntxt", Bytes::owning(std::string(1000, ' '))}});
  std::string bytes(map_file(scratch.path("zip")).view);
  for (const size_t at : {size_t{22}, bytes.rfind("PK\1\2") + 24})
    bytes.replace(at, sizeof size, reinterpret_cast<const char*>(&size), sizeof size);
  return bytes;
}

TEST(Limits, ACompressedFileUnpacksOnlySoFar) {
  expect_refused(zip_claiming(4'000'000'000), "more than 2000 times its own size");
  EXPECT_THAT(capped("check", zip_claiming(10)).out, HasSubstr("holds more than its 10 bytes"));

  // A dataset that is never written takes no room. Each of these would fit by itself.
  const Scratch scratch;
  const hid_t file = H5Fcreate(scratch.path("h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hsize_t count = 1 << 20;
  const hid_t space = H5Screate_simple(1, &count, nullptr);
  for (int k = 0; k < 20; ++k)
    H5Dclose(H5Dcreate2(file, fmt::to_string(k).c_str(), H5T_IEEE_F32LE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  H5Sclose(space);
  H5Fclose(file);
  expect_refused(std::string(map_file(scratch.path("h5")).view), "more than 2000 times its own size");
}

TEST(Limits, CheckComputesNoNodeThatWouldTakeLong) {
  const std::string row = fmt::format("float32[1000]{{{}}}", repeated("1,", 1000));
  for (const std::string& node : Texts{
           "MaxPool(float32[1, 1, 1]{1}, kernel_shape=[100000000000], pads=[99999999999, 0])",
           fmt::format("Einsum({0}, {0}, {0}, {0}, equation=\"a,b,c,d->\")", row),
           "RoiAlign(float32[1, 1, 1, 1]{1}, float32[1, 4]{0, 0, 1e12, 1e12}, [0])",
           "ReduceSum(float32[1000000000000, 0]{}, [0])",
       })
    expect_fine(as_text("(x: float32[2]) { y = " + node + " i = Cast(y, to=int64) z = Gather(x, i) return z }"));
}

TEST(Limits, ARunThatOnlyVerifiesGivesUpOnALoop) {
  const Scratch scratch;
  const std::string model =
      as_text("(x: float32[1]) { y = Loop(4000000000000000000, _, x) block body(i, c, v) { return c, v } return y }");
  const std::vector<std::pair<std::string, Texts>> commands = {
      {"check", {"--run"}}, {"convert", {scratch.path("out.onnx")}}, {"diff", {scratch.write("twin.nncv", model)}}};
  for (const auto& [command, more] : commands) {
    const Outcome outcome = capped(command, model, more);
    EXPECT_EQ(outcome.status, command == "diff" ? 0 : 3) << command;
    EXPECT_THAT(outcome.out, HasSubstr("its loops have not ended after 200000 rounds")) << command;
  }
}

TEST(Limits, MemoryIsBoundedForOneTensorAndForAllTogether) {
  const auto running = [](const std::string& graph) {
    return capped("run", as_text(graph), {"--random", "--device", "reference", "--max-memory", "200M"});
  };
  const Outcome one = running("() { y = ConstantOfShape([100000000000]) return y }");
  EXPECT_EQ(one.status, 3);
  EXPECT_THAT(one.out, HasSubstr("[too-large]"));

  const Outcome all = running("(y0: float64[1000000]) { " + repeated("y{0} = Neg(y{1}) ", 200) + "return " +
                              repeated("y{0},", 200) + "}");
  EXPECT_EQ(all.status, 3);
  EXPECT_THAT(all.out, HasSubstr("more memory than the limit of 200 MiB; --max-memory sets it"));
  EXPECT_EQ(running("(x: float64[1000000]) { y = Neg(x) return y }").status, 0);
}

TEST(Limits, TheUsualMemoryIsTheLeastThatTheMachineAndItsGroupsLeave) {
  const Scratch root;
  const auto available = [&] { return memory_available(root.path("")); };
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   800 kB\nSwapFree: 200 kB\n");
  EXPECT_EQ(available(), 1000 * 1024);

  root.write("proc/self/cgroup", "0::/ci/job\n");
  root.write("sys/fs/cgroup/ci/job/memory.max", "max\n");
  root.write("sys/fs/cgroup/ci/memory.max", "5000\n");
  root.write("sys/fs/cgroup/ci/memory.stat", "anon 1000\nfile 3000\n");
  EXPECT_EQ(available(), 4000);
  // The parent's limit is the higher, but others have used it up.
  root.write("sys/fs/cgroup/ci/job/memory.max", "4500\n");
  EXPECT_EQ(available(), 4000);

  root.write("proc/self/cgroup", "4:memory:/docker/1f2e\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(available(), 700);
}

TEST(Limits, ThreadsAreNoMoreThanAGroupsQuotaPaysFor) {
  const Scratch root;
  const auto cores = [&] { return usable_cores(root.path("")); };
  const int all = cores();
  root.write("proc/self/cgroup", "0::/ci/job\n");
  root.write("sys/fs/cgroup/ci/job/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/ci/cpu.max", "150000 100000\n");
  EXPECT_EQ(cores(), std::min(all, 2));
  root.write("sys/fs/cgroup/ci/cpu.max", "50000 100000\n");
  EXPECT_EQ(cores(), 1);

  root.write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/1f2e\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cores(), all);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(cores(), 1);
}

}  // namespace
}  // namespace nncv::test
