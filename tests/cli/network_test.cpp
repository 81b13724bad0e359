// Programs that send, receive and serve, over real gRPC. Each client calls only a server that its test has started.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

// No host has this name, so nothing would work if it were used.
const Attribute stored_servers = {"endpoints", "stored.invalid:1"};

std::string server_program() {
  const PaddleOp serve = {"listen_and_serv", "X=g", "", {{"optimize_blocks", 1}, {"endpoint", "stored.invalid:1"}}};
  const auto filled = [](const std::string& name, double value) {
    return PaddleOp{"fill_constant", "", "Out=" + name, {{"shape", Ints{1}}, {"dtype", 5}, {"value", value}}};
  };
  return PaddleProgram{
      {},
      {{filled("w", 10), filled("rate", 0.5), serve}, {{"sgd", "Param=w Grad=g LearningRate=rate", "ParamOut=w"}}},
      {},
      {},
      {{"g", Ints{1}}, {"w", Ints{1}}, {"rate", Ints{1}}}}
      .bytes();
}

// It sends a gradient of this many 4s, and receives the weight.
std::string client_program(int64_t size = 1, bool opens = true) {
  std::vector<PaddleOp> ops = {
      {"fill_constant", "", "Out=g", {{"shape", Ints{size}}, {"dtype", 5}, {"value", 4.0}}},
      {"send", "X=g", "", {stored_servers}},
      {"send_barrier", "", "", {stored_servers}},
      {"recv", "", "Out=w", {stored_servers}},
      {"fetch_barrier", "", "Out=w", {stored_servers}},
  };
  if (opens) ops.insert(ops.begin(), {"fetch_barrier", "", "", {stored_servers}});
  return PaddleProgram{{}, {ops}, {}, {}, {{"g", Ints{size}}, {"w", Ints{1}}}}.bytes();
}

const Path programs = std::filesystem::canonical("/proc/self/exe").parent_path();

/// `nncv run` in a process of its own, on a port that it picks.
class ServerProcess {
 public:
  ServerProcess(const std::string& model, const std::string& protocol) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const std::string program = programs / "nncv";
    const std::array<const char*, 8> words = {program.c_str(), "run",   model.c_str(),   "--endpoint",
                                              "127.0.0.1:0",   "--rpc", protocol.c_str()};
    EXPECT_EQ(posix_spawn(&process_, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    output_ = fdopen(ends[0], "r");
    std::array<char, 32> address{};
    if (std::fscanf(output_, "listening on %31s", address.data()) == 1) endpoint = address.data();
  }
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() {
    int status = -1;
    if (process_ > 0 && kill(process_, SIGTERM) == 0) waitpid(process_, &status, 0);
    EXPECT_EQ(status, 0);
    std::fclose(output_);
  }

  std::string endpoint;

 private:
  FILE* output_;
  pid_t process_ = 0;
};

class Rpc : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(programs / "../lib/nncv/rpc.so")) GTEST_SKIP() << "this build has no gRPC";
  }
  [[nodiscard]] Outcome call(const std::string& program, const ServerProcess& running, const Texts& flags) const {
    return nncv(concat(
        {"run", scratch.write("client.pdmodel", program), "--output", "w", "--endpoint", running.endpoint}, flags));
  }
  Scratch scratch;
  std::string server = scratch.write("server.pdmodel", server_program());
};

TEST_F(Rpc, AServerKeepsItsStateAndOutlivesBadClientsInBothProtocols) {
  for (const auto& [protocol, other] : {std::pair("fluid", "2017"), std::pair("2017", "fluid")}) {
    const ServerProcess running(server, protocol);
    const Texts flags = {"--rpc", protocol};
    EXPECT_THAT(call(client_program(), running, flags).out, HasSubstr("w: float32[1] = [8]")) << protocol;
    EXPECT_THAT(call(client_program(), running, {"--rpc", other}).err, HasSubstr("--rpc"));
    EXPECT_THAT(call(client_program(2), running, flags).err, HasSubstr("takes float32[1], not float32[2]"));
    EXPECT_THAT(call(client_program(1 << 19), running, flags).err, HasSubstr("larger than max"));
    EXPECT_THAT(call(client_program(), running, flags).out, HasSubstr("w: float32[1] = [6]")) << protocol;
  }
}

TEST_F(Rpc, ATimeoutNamesTheCallAndThePhase) {
  const ServerProcess running(server, "fluid");
  const Outcome outcome = call(client_program(1, false), running, {"--timeout", "0.5"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("SendVariable of \"g\" timed out after 0.5 s"), HasSubstr(" phase")));
}

TEST_F(Rpc, ATakenPortGivesOneMessageAndNoLog) {
  const ServerProcess running(server, "fluid");
  testing::internal::CaptureStderr();
  const Outcome outcome = nncv({"run", server, "--endpoint", running.endpoint});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(outcome.err, HasSubstr("cannot listen"));
}

TEST(RpcPrograms, AreShownAndCheckedButNeverRunWithoutAnEndpoint) {
  const Scratch scratch;
  for (const std::string& program : {server_program(), client_program()}) {
    const std::string model = scratch.write("model.pdmodel", program);
    EXPECT_EQ(nncv({"check", model, "--strict"}).status, 0);
    EXPECT_THAT(nncv({"dump", model, "--core"}).out, AllOf(HasSubstr("Receive("), Not(HasSubstr("stored.invalid"))));
    EXPECT_THAT(nncv({"run", model}).err, HasSubstr("needs --endpoint"));
    EXPECT_THAT(nncv({"run", model, "--endpoint", "6164"}).status, testing::AnyOf(2, 3));
    EXPECT_THAT(nncv({"bench", model}).err, HasSubstr("talks to another process"));
    EXPECT_THAT(nncv({"convert", model, scratch.path("copy.pdmodel")}).out, HasSubstr("by its nodes and weights"));
    for (const std::string target : {"out.onnx", "out.json"})
      EXPECT_THAT(nncv({"convert", model, scratch.path(target)}).err, HasSubstr("no Send"));
  }
}

}  // namespace
}  // namespace nncv::test
