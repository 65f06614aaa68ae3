#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/async/post.hpp>
#include <probekit/detail/os/thread.hpp>
#include <probekit/detail/util/callback.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The most calls that one pool makes at once. Further ones queue.
inline constexpr std::size_t max_call_threads = 64;

/// With this many threads busy, a stuck call is joined, not repeated.
inline constexpr std::size_t max_threads_to_ask_again = 16;

/// How far down the queue a name is sought when its turn comes, since that is done under the lock.
inline constexpr std::size_t max_queue_scanned = 4096;

/// One context's blocking calls of one kind. They cannot be cancelled, so each question gets a
/// detached thread, shared by all who ask by its name meanwhile: a stuck one holds up no deadline,
/// no other name and no shutdown. The threads own this object with the context, and may outlive
/// that.
template <std::copy_constructible Answer>
class CallPool : public std::enable_shared_from_this<CallPool<Answer>> {
 public:
  using Function = std::function<Answer(const std::string& name)>;
  using Handler = Callback<const Answer&>;

  struct Caller;
  using Callers = std::list<Caller*>;

  /// The pool's from `ask` until `withdraw`.
  struct Caller {
    /// These two are taken by the question that it poses.
    std::string name;
    Function function;
    Executor executor;
    Handler done{};
    /// The queue or a question's callers; null once it has been answered.
    Callers* among = nullptr;
    typename Callers::iterator place{};
  };

  /// Posts the caller's handler to its executor, unless it is withdrawn first.
  /// Gives 0, or the errno of a thread that could not be made.
  int ask(Caller& caller) {
    const std::lock_guard lock{mutex_};
    caller.place = queue_.insert(queue_.end(), &caller);
    caller.among = &queue_;
    if (join(caller)) return 0;
    for (Question& question : questions_) {
      if (question.has_thread) continue;
      const int error =
          run_detached([self = this->shared_from_this(), &question] { self->work(question); });
      if (error != 0) {
        remove(caller);
        return error;
      }
      question.has_thread = true;
      ++threads_;
      pose(question, caller);
      break;
    }
    return 0;
  }

  void withdraw(Caller& caller) noexcept {
    const std::lock_guard lock{mutex_};
    remove(caller);
  }

  /// True while a thread works on the caller's question: neither queued here, nor answered.
  bool is_running(const Caller& caller) {
    const std::lock_guard lock{mutex_};
    for (const Question& question : questions_) {
      if (caller.among == &question.callers) return question.started;
    }
    return false;
  }

  /// After this no thread touches the context.
  void shut_down() noexcept {
    const std::lock_guard lock{mutex_};
    dismiss(queue_);
    for (Question& question : questions_) dismiss(question.callers);
  }

 private:
  /// What one thread is asking.
  struct Question {
    std::string name{};
    Function function{};
    Callers callers{};
    bool has_thread = false;
    bool started = false;
  };

  static void remove(Caller& caller) noexcept {
    if (caller.among != nullptr) caller.among->erase(caller.place);
    caller.among = nullptr;
  }

  static void dismiss(Callers& callers) noexcept {
    while (!callers.empty()) remove(*callers.front());
  }

  void dequeue(Caller& caller, Question& question) noexcept {
    question.callers.splice(question.callers.end(), queue_, caller.place);
    caller.among = &question.callers;
  }

  void pose(Question& question, Caller& caller) noexcept {
    question.name = std::move(caller.name);
    question.function = std::move(caller.function);
    dequeue(caller, question);
  }

  /// A question that everybody has given up on may have been lost on the network. Joining it would
  /// make one lost packet fail every attempt until the resolver tries again, seconds later.
  bool join(Caller& caller) noexcept {
    Question* best = nullptr;
    for (Question& question : questions_) {
      if (!question.has_thread || question.name != caller.name) continue;
      const bool given_up = question.started && question.callers.empty();
      if (!given_up || (best == nullptr && threads_ >= max_threads_to_ask_again)) best = &question;
    }
    if (best != nullptr) dequeue(caller, *best);
    return best != nullptr;
  }

  void work(Question& question) {
    std::unique_lock lock{mutex_};
    do {
#if defined(__cpp_exceptions)
      try {
        answer(question, lock);
      } catch (const std::bad_alloc&) {
        // The callers' deadlines will find the name no longer running, and give unknown.
        if (!lock) lock.lock();
      }
#else
      answer(question, lock);
#endif
      dismiss(question.callers);
      question.name.clear();
      question.started = false;
    } while (pose_next(question));
    question.has_thread = false;
    --threads_;
  }

  bool pose_next(Question& question) noexcept {
    while (!queue_.empty()) {
      if (join(*queue_.front())) continue;
      pose(question, *queue_.front());
      auto next = queue_.begin();
      for (std::size_t seen = 0; seen < max_queue_scanned && next != queue_.end(); ++seen) {
        Caller& other = **next++;
        if (other.name == question.name) dequeue(other, question);
      }
      return true;
    }
    return false;
  }

  void answer(Question& question, std::unique_lock<std::mutex>& lock) {
    if (question.callers.empty()) return;
    question.started = true;
    lock.unlock();
    const Answer result = std::exchange(question.function, nullptr)(question.name);
    lock.lock();
    for (Caller* const caller : question.callers) {
      post_to(caller->executor,
              [done = std::move(caller->done), answer = result] { done(answer); });
    }
  }

  std::mutex mutex_;
  std::array<Question, max_call_threads> questions_;
  /// Those for whom there was no thread.
  Callers queue_;
  std::size_t threads_ = 0;
};

template <std::copy_constructible Answer>
class CallPoolService : public ContextService<CallPoolService<Answer>> {
 public:
  using ContextService<CallPoolService>::ContextService;

  const std::shared_ptr<CallPool<Answer>>& pool() const noexcept { return pool_; }

 private:
  void shutdown() override { pool_->shut_down(); }

  std::shared_ptr<CallPool<Answer>> pool_ = std::make_shared<CallPool<Answer>>();
};

/// One caller's interest in a blocking call, which ends when this does.
template <std::copy_constructible Answer>
class BlockingCall {
  using Pool = CallPool<Answer>;

 public:
  BlockingCall(const Executor& executor, std::string name, typename Pool::Function function)
      : pool_(service_of<CallPoolService<Answer>>(executor).pool()),
        caller_{std::move(name), std::move(function), executor} {}
  BlockingCall(const BlockingCall&) = delete;
  BlockingCall& operator=(const BlockingCall&) = delete;
  ~BlockingCall() { pool_->withdraw(caller_); }

  /// Gives 0, or the errno of a thread that could not be made.
  int start(typename Pool::Handler done) {
    caller_.done = std::move(done);
    return pool_->ask(caller_);
  }

  bool is_running() const { return pool_->is_running(caller_); }

 private:
  std::shared_ptr<Pool> pool_;
  typename Pool::Caller caller_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
