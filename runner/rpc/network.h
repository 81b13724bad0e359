#pragma once

#include "runner/rpc/protocol.h"

namespace nncv::rpc {

struct NetworkOptions {
  /// As in "localhost:6164". A server may leave the port to the system, with 0.
  std::string endpoint;
  Protocol protocol;
  /// The most that any one wait may take.
  Seconds timeout;

  /// A server tells where it listens, once it does, and of each call that it refuses. It runs until it should stop.
  std::function<void(const std::string& endpoint)> announce = {};
  std::function<void(const std::string& warning)> warn = {};
  std::function<bool()> should_stop = {};
};

/// The gRPC plug-in.
const Carrier& load_carrier();

/// Makes a graph the client of an endpoint, or its server. It opens no socket before an op needs one.
class Network : public Exchange {
 public:
  Network(NetworkOptions options, Carrier carrier);

  void send(const std::string& name, const Tensor& tensor) override;
  Tensor receive(const std::string& name) override;
  void end_sending() override;
  void end_receiving() override;
  void serve(Service service) override;

  /// Tells the server, if one was called, not to wait for this client any more.
  void finish();

 private:
  void connect(const std::string& first_call);
  std::string call(const std::string& method, const NamedDatum& variable, std::string_view phase);

  NetworkOptions options_;
  Carrier carrier_;
  std::string host_;
  int port_ = 0;
  std::optional<Channel> channel_;
  bool is_sending_ = false;
};

}  // namespace nncv::rpc
