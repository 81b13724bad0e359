#include "runner/rpc/network.h"

#include "graph/base/numbers.h"
#include "runner/plugin.h"
#include "runner/rpc/server.h"

namespace nncv::rpc {

const Carrier& load_carrier() { return *static_cast<const Carrier*>(load_plugin("rpc", Carrier::version)); }

Network::Network(NetworkOptions options, Carrier carrier) : options_(std::move(options)), carrier_(std::move(carrier)) {
  const std::string& endpoint = options_.endpoint;
  const size_t colon = endpoint.rfind(':');
  const auto port = parse_number<uint16_t>(endpoint.substr(colon + 1));
  host_ = endpoint.substr(0, colon);
  const bool is_host = !host_.empty() && !host_.contains('/') && (!host_.contains(':') || host_.starts_with('['));
  if (colon == std::string::npos || !port || !is_host)
    fail(code::usage, "--endpoint takes HOST:PORT, as in 127.0.0.1:6164, not \"{}\"", endpoint);
  port_ = *port;
}

void Network::send(const std::string& name, const Tensor& tensor) {
  call(send_method, {name, tensor}, "send");
  is_sending_ = true;
}

Tensor Network::receive(const std::string& name) {
  if (is_sending_ && !options_.protocol.has_barriers) end_sending();
  const std::string reply = call(get_method, {name, {}}, "get");
  const Datum datum = options_.protocol.decode(reply).datum;
  if (!datum) fail(code::call_failed, "the server has no value for \"{}\", or speaks the other protocol", name);
  return datum.tensor();
}

void Network::end_sending() {
  if (options_.protocol.has_barriers)
    call(send_method, {send_barrier, {}}, "send");
  else
    call(wait_method, {}, "send");
  is_sending_ = false;
}

void Network::end_receiving() {
  if (options_.protocol.has_barriers) call(get_method, {fetch_barrier, {}}, "get");
}

void Network::finish() {
  if (channel_ && options_.protocol.has_barriers) call(send_method, {farewell, {}}, "closing");
}

void Network::serve(Service service) {
  Server server(std::move(service), options_.protocol, options_.timeout, options_.warn);
  const Listener listener = carrier_.listen(options_.endpoint, server.offer());
  if (listener.port == 0)
    fail(code::call_failed, "cannot listen on {}: the port is taken, or the host is not this machine",
         options_.endpoint);
  options_.announce(fmt::format("{}:{}", host_, listener.port));
  server.run(options_.should_stop);
}

void Network::connect(const std::string& first_call) {
  if (port_ == 0) fail(code::usage, "only a server can take port 0; give a client the port that its server printed");
  Channel channel = carrier_.open(options_.endpoint);
  if (!channel.connect(options_.timeout))
    fail(code::call_failed, "{} timed out after {:g} s in the connect phase: no server answers at {}", first_call,
         options_.timeout.count(), options_.endpoint);
  channel_ = std::move(channel);
}

std::string Network::call(const std::string& method, const NamedDatum& variable, std::string_view phase) {
  const std::string what = describe_call(method, variable.name);
  if (!channel_) connect(what);
  Reply reply = channel_->call({service_path + method, options_.protocol.encode(variable)}, options_.timeout);
  if (reply.outcome == Outcome::fine) return std::move(reply.contents);

  // A server's own timeout comes with its account of the round. gRPC's says nothing.
  if (reply.outcome == Outcome::too_late && !reply.contents.contains("phase"))
    fail(code::call_failed,
         "{} timed out after {:g} s, waiting for the {} phase of the server at {}; a client may be "
         "missing, or a barrier",
         what, options_.timeout.count(), phase, options_.endpoint);
  if (reply.outcome == Outcome::unimplemented)
    reply.contents = "the server has no such call; both sides need the same --rpc";
  fail(code::call_failed, "{} to {} failed in the {} phase: {}", what, options_.endpoint, phase, reply.contents);
}

}  // namespace nncv::rpc
