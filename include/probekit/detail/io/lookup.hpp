#pragma once

#include <cstddef>
#include <functional>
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

/// The lookups of one context. `getaddrinfo` cannot be cancelled, so each name gets a detached
/// thread, shared by all who ask for it: a stuck one holds up no deadline, no other name and no
/// shutdown. The threads own this object with the context, and may outlive that.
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
    auto entry = names_.find(name);
    if (entry == names_.end()) {
      // Made first, so that running out of memory leaves nothing half done.
      std::list<std::string> place{name};
      if (threads_ < max_lookup_threads) {
        if (const int error = run_detached([self = shared_from_this()] { self->work(); })) {
          return error;
        }
        ++threads_;
      }
      entry = names_.try_emplace(name).first;
      entry->second.place = place.begin();
      queue_.splice(queue_.end(), place);
    }
    entry->second.waiters.insert_or_assign(key, Waiter{executor, std::move(done)});
    return 0;
  }

  void withdraw(const std::string& name, const void* key) noexcept {
    const std::lock_guard lock{mutex_};
    const auto entry = names_.find(name);
    if (entry == names_.end()) return;
    entry->second.waiters.erase(key);
    if (entry->second.started || !entry->second.waiters.empty()) return;
    queue_.erase(entry->second.place);
    names_.erase(entry);
  }

  /// True while the resolver has the question: neither queued here, nor answered.
  bool is_resolving(const std::string& name) {
    const std::lock_guard lock{mutex_};
    const auto entry = names_.find(name);
    return entry != names_.end() && entry->second.started;
  }

  /// After this no thread touches the context.
  void shut_down() noexcept {
    const std::lock_guard lock{mutex_};
    queue_.clear();
    names_.clear();
  }

 private:
  struct Waiter {
    Executor executor;
    Handler done;
  };

  struct Name {
    std::map<const void*, Waiter> waiters;
    std::list<std::string>::iterator place;
    bool started = false;
  };

  void work() {
    std::unique_lock lock{mutex_};
    while (!queue_.empty()) {
      const std::string name = std::move(queue_.front());
      queue_.pop_front();
      names_.find(name)->second.started = true;
#if defined(__cpp_exceptions)
      try {
        answer(name, lock);
      } catch (const std::bad_alloc&) {
        // The waiters' deadlines will find the name no longer resolving, and give unknown.
        if (!lock) lock.lock();
      }
#else
      answer(name, lock);
#endif
      names_.erase(name);
    }
    --threads_;
  }

  void answer(const std::string& name, std::unique_lock<std::mutex>& lock) {
    const Resolver resolve = resolver_;
    lock.unlock();
    const LookupResult result = resolve(name);
    lock.lock();
    const auto entry = names_.find(name);
    if (entry == names_.end()) return;
    for (auto& waiter : entry->second.waiters) {
      asio::post(waiter.second.executor,
                 [done = std::move(waiter.second.done), result] { done(result); });
    }
  }

  std::mutex mutex_;
  Resolver resolver_ = resolve_with_system;
  std::map<std::string, Name> names_;
  std::list<std::string> queue_;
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

  bool is_resolving() const { return pool_->is_resolving(name_); }

 private:
  std::shared_ptr<LookupPool> pool_;
  std::string name_;
};

}  // namespace probekit::detail
