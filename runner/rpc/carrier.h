// What the plug-in does: it carries bytes over gRPC, and knows nothing of their meaning.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace nncv::rpc {

using Seconds = std::chrono::duration<double>;

/// gRPC's status codes, as far as they are told apart here.
enum class Outcome {
  fine = 0,
  invalid = 3,
  too_late = 4,
  not_found = 5,
  aborted = 10,
  unimplemented = 12,
  unavailable = 14,
};

struct Request {
  /// The whole path, as in "/package.Service/Method".
  std::string method;
  std::string message;
  /// Tells the callers' connections apart.
  std::string caller = {};
  std::function<bool()> is_cancelled = [] { return false; };
};

struct Reply {
  Outcome outcome = Outcome::fine;
  /// The message, which even a call that went well may lack, or else what went wrong.
  std::string contents = {};
};

/// A connection to one server.
struct Channel {
  /// Waits for the server to come up, and says whether it did in time.
  std::function<bool(Seconds timeout)> connect;
  std::function<Reply(const Request& request, Seconds timeout)> call;
};

struct Offer {
  std::vector<std::string> methods;
  int most_message_bytes;
  /// Is called on many threads at once, may wait, and must not throw.
  std::function<Reply(const Request&)> answer;
};

struct Listener {
  /// 0 if it could not listen.
  int port = 0;
  /// Releasing this ends the listening, once all calls have been answered.
  std::shared_ptr<void> server = {};
};

struct Carrier {
  static constexpr int version = 1;
  std::function<Channel(const std::string& endpoint)> open;
  std::function<Listener(const std::string& endpoint, const Offer& offer)> listen;
};

}  // namespace nncv::rpc
