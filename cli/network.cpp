#include "cli/network.h"

#include <atomic>
#include <cmath>
#include <csignal>
#include <ostream>

#include "converters/paddle/lower/exchange.h"
#include "formats/paddle/messages.h"
#include "graph/walk.h"
#include "runner/rpc/network.h"

namespace nncv::cli {
namespace {

constexpr double usual_timeout = 60, longest_timeout = 1e9;

const std::map<std::string, rpc::Protocol> protocols = {
    {"fluid", {true, paddle::encode_fluid_message, paddle::decode_fluid_message, paddle::fluid_reply_name}},
    {"2017", {false, paddle::encode_2017_message, paddle::decode_2017_message, paddle::reply_name_2017}},
};

std::atomic<bool> is_told_to_stop = false;

// A second signal ends the process at once, in case a round never does.
void stop_on_signals() {
  for (const int number : {SIGINT, SIGTERM}) {
    std::signal(number, [](int caught) {
      is_told_to_stop = true;
      std::signal(caught, SIG_DFL);
    });
  }
}

}  // namespace

Flags NetworkFlags::flags() {
  const Flags flags = {
      {"--endpoint", &endpoint, "HOST:PORT", "Where it serves, or finds its server; port 0 picks one"},
      {"--rpc", &protocol, "", "The protocol: Fluid 1.x's by default, or that of 2017", {"fluid", "2017"}},
      {"--timeout", &timeout, "SECONDS", "The most that a call may wait; 60 by default"},
  };
  return about(Topic::network, flags);
}

void NetworkFlags::around(const Model& model, const Path& subject, const Console& console,
                          const std::function<void()>& step) const {
  bool communicates = false;
  for_each_node(model.graph, [&](const Node& node) { communicates |= paddle::communicates(node); });
  if (!communicates) {
    if (!endpoint.empty())
      fail(code::usage, "--endpoint is for programs that send, receive or serve, and this one does not");
    return step();
  }
  if (endpoint.empty())
    fail(code::usage,
         "the program sends, receives or serves, so it needs --endpoint HOST:PORT; the address that it stores is never "
         "used");
  const double seconds = timeout.value_or(usual_timeout);
  if (std::isnan(seconds) || seconds <= 0) fail(code::usage, "--timeout takes a number of seconds above 0");

  rpc::NetworkOptions options{endpoint, protocols.at(protocol), rpc::Seconds(std::min(seconds, longest_timeout))};
  options.announce = [&](const std::string& address) {
    stop_on_signals();
    console.print(fmt::format("listening on {}\n", address));
    console.out.flush();
  };
  options.warn = [&](const std::string& warning) {
    console.report(subject, {{Severity::warning, code::call_failed, warning}});
  };
  options.should_stop = [] { return is_told_to_stop.load(); };
  rpc::Network network(std::move(options), rpc::load_carrier());
  step();
  network.finish();
}

}  // namespace nncv::cli
