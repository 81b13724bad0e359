#pragma once

#include <condition_variable>
#include <mutex>

#include "runner/rpc/protocol.h"

namespace nncv::rpc {

/// A server's rounds, with no socket. It takes variables until all clients have ended their sending, runs the round,
/// and answers gets until all have ended their receiving. A call that comes early waits for its phase.
class Server {
 public:
  /// `warn` is told of each call that is refused, by one thread at a time.
  Server(Service service, const Protocol& protocol, Seconds timeout, std::function<void(const std::string&)> warn);

  /// What to listen with. It refers to this server.
  Offer offer();
  /// Computes the rounds on this thread, until it is told to stop. Calls that still wait are then refused.
  void run(const std::function<bool()>& should_stop);

 private:
  enum class Phase { receiving, sending, computing };
  using Clock = std::chrono::steady_clock;
  struct Call;

  Reply answer(const Request& request);
  std::string dispatch(Call& call);
  void take(Call& call);
  std::string give(Call& call);
  void end_sending(Call& call);
  void end_receiving(Call& call);
  void wait_for_turn(Call& call);

  void wait(Call& call, const std::function<bool()>& is_over);
  void join(const Call& call);
  void advance();
  void compute(std::unique_lock<std::mutex>& lock);
  void abandon(const std::string& reason);
  void restart();
  [[nodiscard]] std::string describe_phase() const;

  Service service_;
  Protocol protocol_;
  Seconds timeout_;
  std::function<void(const std::string&)> warn_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_stopping_ = false;
  Phase phase_ = Phase::receiving;
  /// The clients that have not said farewell, and the connections of those that have ended this phase.
  int64_t clients_ = 0;
  std::multiset<std::string> ended_;
  int64_t rounds_ = 0, restarts_ = 0;
  /// What has been sent for the coming round.
  Variables sent_;
  /// The connections that have a part in this round, and those that have ended their sending.
  std::set<std::string> members_, senders_;
  /// The members of an abandoned round that have yet to be told, and what to tell them.
  std::set<std::string> dropped_;
  std::string drop_reason_;
  Clock::time_point last_call_;
};

}  // namespace nncv::rpc
