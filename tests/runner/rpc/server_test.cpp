// A server's rounds, called directly and with no socket.
#include "runner/rpc/server.h"

#include <future>
#include <thread>

#include "formats/paddle/messages.h"
#include "tests/formats/paddle/programs.h"

namespace nncv::test {
namespace {

using namespace rpc;
using namespace std::string_literals;

const Protocol fluid = {true, paddle::encode_fluid_message, paddle::decode_fluid_message, paddle::fluid_reply_name};
const Protocol early = {false, paddle::encode_2017_message, paddle::decode_2017_message, paddle::reply_name_2017};

Tensor number(double value) { return floats({1}, {value}); }

// Each round adds "a" and "b" to "sum". Only "b" has a first value.
Variables add_up(Variables all) {
  if (!all.contains("a")) fail(code::undefined_value, "there is no a");
  all.insert_or_assign("sum", number(all.at("sum").real() + all.at("a").real() + all.at("b").real()));
  return all;
}

class Running {
 public:
  Running(const Protocol& protocol, int64_t clients, double timeout = 60)
      : protocol_(protocol),
        server_({clients,
                 {{"b", number(0)}, {"sum", number(0)}},
                 {{"a", type_of(number(0))}, {"b", type_of(number(0))}},
                 add_up},
                protocol, Seconds(timeout), [](const std::string&) {}),
        thread_([this](const std::stop_token& stop) { server_.run([&] { return stop.stop_requested(); }); }) {}

  Reply answer(const Request& request) { return server_.offer().answer(request); }
  Reply call(const std::string& caller, const std::string& method, const NamedDatum& variable) {
    return answer({service_path + method, protocol_.encode(variable), caller});
  }

  /// A client's whole round. Gives the sum, or what went wrong.
  std::string round(const std::string& caller, const std::string& name, double value) {
    using Step = std::pair<std::string, NamedDatum>;
    const Step send = {send_method, {name, number(value)}}, get = {get_method, {"sum", {}}},
               fetch = {get_method, {fetch_barrier, {}}};
    const std::vector<Step> steps = protocol_.has_barriers
                                        ? std::vector<Step>{fetch, send,  {send_method, {send_barrier, {}}},
                                                            get,   fetch, {send_method, {farewell, {}}}}
                                        : std::vector<Step>{send, {wait_method, {}}, get};
    std::string sum;
    for (const auto& [method, variable] : steps) {
      const Reply reply = call(caller, method, variable);
      if (reply.outcome != rpc::Outcome::fine) return reply.contents;
      if (variable.name == "sum") sum = fmt::to_string(protocol_.decode(reply.contents).datum.tensor().real());
    }
    return sum;
  }

 private:
  Protocol protocol_;
  Server server_;
  std::jthread thread_;
};

TEST(RpcMessages, HaveTheFieldsThatPaddleReads) {
  const NamedDatum x = {"X", number(2)};
  EXPECT_EQ(fluid.encode(x), "\x0a\x01X\x18\x05\x22\x01\x01\x42\x04\0\0\0\x40"s);
  EXPECT_EQ(fluid.encode({"X", {}}), "\x0a\x01X\x52\x01X");
  EXPECT_EQ(early.encode(x), "\x0a\x01X\x12\x1c" + tensor_stream(number(2)));
  // Dims need not be packed.
  EXPECT_EQ(fluid.decode("\x0a\x01X\x18\x05\x20\x01\x42\x04\0\0\0\x40"s).datum.tensor(), number(2));
}

TEST(RpcServer, ARoundWaitsForAllItsClientsAndTheNextGoesOnFromIt) {
  for (const Protocol& protocol : {fluid, early}) {
    Running server(protocol, 2);
    for (const std::string sum : {"3", "6"}) {
      auto other = std::async(std::launch::async, [&] { return server.round("second", "b", 2); });
      EXPECT_EQ(server.round("first", "a", 1), sum);
      EXPECT_EQ(other.get(), sum);
    }
  }
}

TEST(RpcServer, AClientThatLeavesDoesNotEndThePhaseForTheOthers) {
  Running server(fluid, 2, 0.01);
  server.call("early", get_method, {fetch_barrier, {}});
  server.call("early", send_method, {farewell, {}});
  EXPECT_EQ(server.round("late", "a", 4), "4");
}

TEST(RpcServer, RefusesBadCallsAndGoesOn) {
  for (const Protocol& protocol : {fluid, early}) {
    Running server(protocol, 1);
    EXPECT_EQ(server.call("x", send_method, {"nothing", number(1)}).outcome, rpc::Outcome::not_found);
    EXPECT_EQ(server.call("x", get_method, {"nothing", {}}).outcome, rpc::Outcome::not_found);
    EXPECT_THAT(server.call("x", send_method, {"a", ramp({2})}).contents,
                HasSubstr("takes float32[1], not float32[2]"));
    const std::string message = protocol.encode({"a", number(1)});
    for (size_t length = 4; length < message.size(); ++length)
      EXPECT_EQ(server.answer({service_path + send_method, message.substr(0, length)}).outcome, rpc::Outcome::invalid);
    EXPECT_THAT(server.round("x", "b", 100), HasSubstr("the server's blocks failed: there is no a"));
    EXPECT_EQ(server.round("y", "a", 4), "4");
  }
}

TEST(RpcServer, ANewClientTakesThePlaceOfOneThatVanished) {
  Running server(fluid, 1);
  server.call("gone", get_method, {fetch_barrier, {}});
  server.call("gone", send_method, {"b", number(100)});
  EXPECT_EQ(server.round("new", "a", 4), "4");
  EXPECT_THAT(server.call("gone", send_method, {send_barrier, {}}).contents, HasSubstr("the round was abandoned"));
}

TEST(RpcServer, AWaitEndsWithTheTimeoutOrItsCallerAndNamesThePhase) {
  Running server(fluid, 2, 0.01);
  EXPECT_EQ(server.round("alone", "a", 1),
            "it waited 0.01 s while the server was in its get phase, which 1 of 2 clients had ended");
  Running patient(early, 2);
  EXPECT_THAT(patient.answer({service_path + wait_method, "", "gone", [] { return true; }}).contents,
              HasSubstr("gave up"));
  auto other = std::async(std::launch::async, [&] { return patient.round("second", "b", 2); });
  EXPECT_EQ(patient.round("first", "a", 1), "3");
  EXPECT_EQ(other.get(), "3");
}

}  // namespace
}  // namespace nncv::test
