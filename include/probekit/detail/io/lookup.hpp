#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include <probekit/detail/asio.hpp>
#include <probekit/detail/io/address.hpp>
#include <probekit/detail/io/thread.hpp>
#include <probekit/result.hpp>

namespace probekit::detail {

/// The most names that one context looks up at once. Further ones queue.
inline constexpr std::size_t max_lookup_threads = 64;

/// With this many threads busy, a stuck lookup is joined, not repeated.
inline constexpr std::size_t max_threads_to_ask_again = 16;

/// The lookups of one context. `getaddrinfo` cannot be cancelled, so each question gets a
/// detached thread, shared by all who ask meanwhile: a stuck one holds up no deadline, no other
/// name and no shutdown. The threads own this object with the context, and may outlive that.
class LookupPool : public std::enable_shared_from_this<LookupPool> {
 public:
  using Resolver = std::function<LookupResult(const std::string&)>;
  using Handler = std::function<void(const LookupResult&)>;

  /// Tests put their own resolver here.
  void set_resolver(Resolver resolver) {
    const std::lock_guard lock{mutex_};
    resolver_ = std::move(resolver);
  }

  /// Posts `done` to `executor`, unless `withdraw` is called with the same `key` first.
  /// Gives 0, or the errno of a thread that could not be made.
  int ask(const std::string& name, const void* key, const Executor& executor, Handler done) {
    const std::lock_guard lock{mutex_};
    auto question = question_to_join(name);
    if (question == questions_.end()) {
      // Made first, so that running out of memory leaves nothing half done.
      Queue place(1);
      if (threads_ < max_lookup_threads) {
        if (const int error = run_detached([self = shared_from_this()] { self->work(); })) {
          return error;
        }
        ++threads_;
      }
      question = place.front() = questions_.emplace(name, Question{});
      queue_.splice(queue_.end(), place);
    }
    question->second.waiters.insert_or_assign(key, Waiter{executor, std::move(done)});
    return 0;
  }

  void withdraw(const std::string& name, const void* key) noexcept {
    const std::lock_guard lock{mutex_};
    const auto question = newest(name);
    if (question == questions_.end()) return;
    question->second.waiters.erase(key);
    if (question->second.started || !question->second.waiters.empty()) return;
    queue_.erase(std::find(queue_.begin(), queue_.end(), question));
    questions_.erase(question);
  }

  /// True while the resolver has the question of `key`: neither queued here, nor answered.
  bool is_resolving(const std::string& name, const void* key) {
    const std::lock_guard lock{mutex_};
    const auto question = newest(name);
    return question != questions_.end() && question->second.started &&
           question->second.waiters.contains(key);
  }

  /// After this no thread touches the context.
  void shut_down() noexcept {
    const std::lock_guard lock{mutex_};
    for (const Questions::iterator queued : queue_) questions_.erase(queued);
    queue_.clear();
    for (auto& question : questions_) question.second.waiters.clear();
  }

 private:
  struct Waiter {
    Executor executor;
    Handler done;
  };

  struct Question {
    std::map<const void*, Waiter> waiters{};
    bool started = false;
  };

  /// Of the questions about one name, only the newest can have waiters.
  using Questions = std::multimap<std::string, Question>;
  using Queue = std::list<Questions::iterator>;

  Questions::iterator newest(const std::string& name) noexcept {
    const auto [first, last] = questions_.equal_range(name);
    return first == last ? questions_.end() : std::prev(last);
  }

  /// One that everybody has given up on may have been lost on the network. Joining it would make
  /// one lost packet fail every attempt until the resolver tries again, seconds later.
  Questions::iterator question_to_join(const std::string& name) noexcept {
    const auto question = newest(name);
    if (question == questions_.end()) return question;
    const bool given_up = question->second.started && question->second.waiters.empty();
    return given_up && threads_ < max_threads_to_ask_again ? questions_.end() : question;
  }

  void work() {
    std::unique_lock lock{mutex_};
    while (!queue_.empty()) {
      const Questions::iterator question = queue_.front();
      queue_.pop_front();
      question->second.started = true;
#if defined(__cpp_exceptions)
      try {
        answer(*question, lock);
      } catch (const std::bad_alloc&) {
        // The waiters' deadlines will find the name no longer resolving, and give unknown.
        if (!lock) lock.lock();
      }
#else
      answer(*question, lock);
#endif
      questions_.erase(question);
    }
    --threads_;
  }

  void answer(Questions::value_type& question, std::unique_lock<std::mutex>& lock) {
    const Resolver resolve = resolver_;
    lock.unlock();
    const LookupResult result = resolve(question.first);
    lock.lock();
    for (auto& waiter : question.second.waiters) {
      asio::post(waiter.second.executor,
                 [done = std::move(waiter.second.done), answer = result] { done(answer); });
    }
  }

  std::mutex mutex_;
  Resolver resolver_ = resolve_with_system;
  Questions questions_;
  Queue queue_;
  std::size_t threads_ = 0;
};

class LookupService : public ContextService<LookupService> {
 public:
  using ContextService::ContextService;

  const std::shared_ptr<LookupPool>& pool() const noexcept { return pool_; }

 private:
  void shutdown() override { pool_->shut_down(); }

  std::shared_ptr<LookupPool> pool_ = std::make_shared<LookupPool>();
};

/// One caller's interest in a name, which ends when this does.
class Lookup {
 public:
  Lookup(const Executor& executor, std::string name)
      : pool_(service_of<LookupService>(executor).pool()), name_(std::move(name)) {}
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup() { pool_->withdraw(name_, this); }

  int start(const Executor& executor, LookupPool::Handler done) {
    return pool_->ask(name_, this, executor, std::move(done));
  }

  bool is_resolving() const { return pool_->is_resolving(name_, this); }

 private:
  std::shared_ptr<LookupPool> pool_;
  std::string name_;
};

}  // namespace probekit::detail
