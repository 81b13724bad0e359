#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace nncv {

/// Thrown at a thread whose work nobody waits for any more.
struct ChannelClosed {};

/// A short queue from one thread to another, which holds back whichever is faster.
template <class T>
class Channel {
 public:
  void push(T item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || items_.size() < capacity; });
    if (is_closed_) throw ChannelClosed();
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  /// Nothing once the channel is closed and empty.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    T item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr size_t capacity = 4;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool is_closed_ = false;
};

}  // namespace nncv
