#include "runner/rpc/server.h"

#include "graph/value.h"

namespace nncv::rpc {
namespace {

// Nothing signals a cancelled call or a request to stop, so waits look up this often.
constexpr Seconds glance{0.02};
// How long a round may be silent once a new client waits for its turn.
constexpr Seconds patience{1};

struct Refusal {
  Outcome outcome;
  std::string reason;
};

// Room for the largest variable and its description.
int most_message_bytes(const Service& service) {
  constexpr double header = 1 << 20, unbounded = 1 << 30;
  double largest = 0;
  for (const auto& [name, type] : service.accepted) {
    const double bytes = type.is_fixed() ? 1.0 * product(*type.shape).value() * size_of(type.dtype) : unbounded;
    largest = std::max(largest, bytes);
  }
  return static_cast<int>(std::min<double>(largest + header, INT32_MAX));
}

}  // namespace

struct Server::Call {
  const Request& request;
  std::string method;
  std::unique_lock<std::mutex> lock;
  NamedDatum variable = {};
};

Server::Server(Service service, const Protocol& protocol, Seconds timeout, std::function<void(const std::string&)> warn)
    : service_(std::move(service)), protocol_(protocol), timeout_(timeout), warn_(std::move(warn)) {
  restart();
}

Offer Server::offer() {
  std::vector<std::string> methods = {service_path + send_method, service_path + get_method};
  if (!protocol_.has_barriers) methods.push_back(service_path + wait_method);
  return {methods, most_message_bytes(service_), [this](const Request& request) { return answer(request); }};
}

void Server::run(const std::function<bool()>& should_stop) {
  std::unique_lock lock(mutex_);
  while (!should_stop())
    if (changed_.wait_for(lock, glance, [&] { return phase_ == Phase::computing; })) compute(lock);
  is_stopping_ = true;
  changed_.notify_all();
}

Reply Server::answer(const Request& request) {
  Call call{request, request.method.substr(service_path.size()), std::unique_lock(mutex_)};
  Refusal refusal;
  try {
    call.variable = protocol_.decode(request.message);
    return {Outcome::fine, dispatch(call)};
  } catch (const Refusal& refused) {
    refusal = refused;
  } catch (const std::exception& error) {
    refusal = {Outcome::invalid, error.what()};
  }
  const std::string& name = call.variable.name;
  warn_(fmt::format("{} from {} is refused: {}", name.empty() ? call.method : describe_call(call.method, name),
                    request.caller, refusal.reason));
  return {refusal.outcome, refusal.reason};
}

std::string Server::dispatch(Call& call) {
  const std::string& name = call.variable.name;
  const auto is = [&](const std::string& method, const std::string& reserved) {
    return protocol_.has_barriers && call.method == method && name == reserved;
  };
  // A fetch barrier may be a fresh start.
  if (dropped_.erase(call.request.caller) > 0 && !is(get_method, fetch_barrier))
    throw Refusal{Outcome::aborted, drop_reason_};

  if (is(get_method, fetch_barrier)) {
    end_receiving(call);
  } else if (is(send_method, send_barrier) || call.method == wait_method) {
    end_sending(call);
  } else if (is(send_method, farewell)) {
    wait(call, [&] { return phase_ != Phase::computing; });
    members_.erase(call.request.caller);
    // The barrier of a client that leaves must not stand in for that of one that stays.
    if (ended_.contains(call.request.caller)) ended_.erase(ended_.find(call.request.caller));
    --clients_ == 0 ? restart() : advance();
  } else if (call.method == send_method) {
    take(call);
  } else {
    return give(call);
  }
  return "";
}

void Server::take(Call& call) {
  const auto& [name, datum] = call.variable;
  if (!service_.accepted.contains(name)) throw Refusal{Outcome::not_found, "the server takes no variable of that name"};
  if (!datum) throw Refusal{Outcome::invalid, "the message holds no tensor; both sides need the same --rpc"};
  if (const Type& type = service_.accepted.at(name); !fits(datum.tensor(), type))
    throw Refusal{Outcome::invalid, fmt::format("the server takes {}, not {}", type, type_of(datum.tensor()))};
  wait(call, [&] { return phase_ == Phase::sending; });
  join(call);
  sent_.insert_or_assign(name, datum.tensor());
}

std::string Server::give(Call& call) {
  const std::string& name = call.variable.name;
  if (name == fetch_barrier)
    throw Refusal{Outcome::not_found, "the server speaks the protocol of 2017; pass --rpc 2017"};
  wait(call, [&] { return phase_ == (protocol_.has_barriers ? Phase::receiving : Phase::sending); });
  if (!service_.variables.contains(name)) throw Refusal{Outcome::not_found, "the server has no value of that name"};
  if (protocol_.has_barriers) join(call);
  return protocol_.encode({protocol_.reply_name(call.request.message), service_.variables.at(name)});
}

void Server::end_sending(Call& call) {
  wait(call, [&] { return phase_ == Phase::sending; });
  join(call);
  senders_.insert(call.request.caller);
  ended_.insert(call.request.caller);
  advance();
  if (call.method == wait_method) wait(call, [&, round = rounds_] { return rounds_ != round; });
}

void Server::end_receiving(Call& call) {
  if (phase_ != Phase::receiving && !senders_.contains(call.request.caller)) wait_for_turn(call);
  wait(call, [&] { return phase_ == Phase::receiving; });
  join(call);
  ended_.insert(call.request.caller);
  advance();
}

// A client that opens in the middle of a round is a new one. Either those before it say farewell, or they have
// vanished.
void Server::wait_for_turn(Call& call) {
  members_.erase(call.request.caller);
  wait(call, [&, earlier = restarts_] {
    const bool is_silent = phase_ != Phase::computing && Clock::now() - last_call_ > patience;
    if (restarts_ == earlier && is_silent) abandon("a new client came while its clients were silent");
    return restarts_ != earlier;
  });
}

// A member that waits in vain takes its round with it, so that the next clients start afresh.
void Server::wait(Call& call, const std::function<bool()>& is_over) {
  const std::string& caller = call.request.caller;
  const auto deadline = Clock::now() + timeout_;
  while (true) {
    if (is_stopping_) throw Refusal{Outcome::unavailable, "the server is stopping"};
    if (dropped_.erase(caller) > 0) throw Refusal{Outcome::aborted, drop_reason_};
    if (is_over()) return;
    if (call.request.is_cancelled() || Clock::now() > deadline) break;
    changed_.wait_for(call.lock, glance);
  }
  const std::string cause =
      call.request.is_cancelled() ? "the client gave up" : fmt::format("it waited {:g} s", timeout_.count());
  const std::string reason = fmt::format("{} while {}", cause, describe_phase());
  if (members_.erase(caller) > 0 && phase_ != Phase::computing) abandon("a client's call failed: " + reason);
  throw Refusal{Outcome::too_late, reason};
}

void Server::join(const Call& call) {
  members_.insert(call.request.caller);
  last_call_ = Clock::now();
}

void Server::advance() {
  if (std::ssize(ended_) < clients_) return;
  ended_.clear();
  if (phase_ == Phase::receiving) senders_.clear();
  phase_ = phase_ == Phase::receiving ? Phase::sending : Phase::computing;
  changed_.notify_all();
}

// A round that fails changes no variable.
void Server::compute(std::unique_lock<std::mutex>& lock) {
  Variables variables = std::exchange(sent_, {});
  variables.insert(service_.variables.begin(), service_.variables.end());
  std::string fault;
  lock.unlock();
  try {
    variables = service_.run_round(std::move(variables));
  } catch (const std::exception& error) {
    fault = error.what();
  }
  lock.lock();
  if (!fault.empty()) return abandon("the server's blocks failed: " + fault);
  service_.variables = std::move(variables);
  phase_ = protocol_.has_barriers ? Phase::receiving : Phase::sending;
  ++rounds_;
  members_.clear();
  if (!protocol_.has_barriers) senders_.clear();
  last_call_ = Clock::now();
  changed_.notify_all();
}

void Server::abandon(const std::string& reason) {
  drop_reason_ = "the round was abandoned, because " + reason;
  warn_(drop_reason_);
  dropped_ = members_;
  restart();
}

// Fluid's server starts by answering gets, so that clients can fetch its first values.
void Server::restart() {
  phase_ = protocol_.has_barriers ? Phase::receiving : Phase::sending;
  clients_ = service_.clients;
  ended_.clear();
  ++restarts_;
  sent_.clear();
  members_.clear();
  senders_.clear();
  changed_.notify_all();
}

std::string Server::describe_phase() const {
  if (phase_ == Phase::computing) return "the server was in its compute phase";
  return fmt::format("the server was in its {} phase, which {} of {} clients had ended",
                     phase_ == Phase::sending ? "send" : "get", ended_.size(), clients_);
}

}  // namespace nncv::rpc
