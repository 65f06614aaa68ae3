#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/async/asio.hpp>
#include <probekit/detail/attempt/blocking.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/detail/supervisor/wording.hpp>
#include <probekit/detail/testing/service_lines.hpp>
#include <probekit/detail/testing/service_output.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/handlers.hpp>
#include <probekit/match.hpp>
#include <probekit/probe.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// The result of a process that ended too soon. `when` follows an exit code in the message.
inline Result exit_result(const Exit& exit, std::string_view when) {
  Result result = Result::failure(exit.error, describe_exit(exit));
  if (exit.error == Reason::none) {
    result.reason = Reason::exit_code;
    result.code = exit.code;
    result.message += when;
  } else if (exit.error != Reason::cannot_start) {
    result.status = Status::unknown;
  }
  return result;
}

/// `wanted` is such as `contain "ready"`.
inline Result no_line(Duration timeout, std::string_view wanted) {
  return Result::failure(
      Reason::timeout,
      concat({"wrote no matching line in ", format_duration(timeout), "; one must ", wanted}));
}

struct ServiceProcess {
  std::optional<int> pid{};
  /// What all its processes descend from; 0 if they are not ours to find.
  int subreaper = 0;
};

/// What a service's thread has found out, and the test's threads wait for. It is thread-safe.
class ServiceState {
 public:
  ServiceState(std::string name, Target target) : name_(std::move(name)) {
    targets_.push_back(std::move(target));
  }

  const std::string& name() const noexcept { return name_; }

  const Target& target() const noexcept {
    const std::lock_guard lock{mutex_};
    return targets_.back();
  }

  void set_target(Target target) {
    const std::lock_guard lock{mutex_};
    targets_.push_back(std::move(target));
  }

  std::string output() const {
    const std::lock_guard lock{mutex_};
    return std::string{output_.tail(max_service_output)};
  }

  void add_output(OutputStream stream, std::string_view text) {
    const std::lock_guard lock{mutex_};
    output_.append(stream, text);
  }

  void add_line(std::string_view line) {
    change([&] { lines_.append(line); });
  }

  /// `result` with the end of the output, and the service's name and `verb` before its message. The
  /// last line is in the message too, for tests that print no more than that.
  Result with_output(Result result, std::string_view verb = " ") const {
    const std::lock_guard lock{mutex_};
    result.output = output_.tail(max_output_size);
    result.output_truncated = output_.tail(max_output_size + 1).size() > max_output_size;
    result.message.insert(0, concat({name_, verb}));
    const std::string line = output_.last_line(secrets_of(targets_.back()));
    if (!line.empty()) result.message.append("; its output ends: ").append(line);
    return result;
  }

  Expected<ServiceProcess> process() const {
    const std::lock_guard lock{mutex_};
    if (exit_) return Error{name_ + " " + describe_exit(*exit_)};
    if (!process_) return Error{name_ + " has not started"};
    return *process_;
  }

  bool has_run() const {
    const std::lock_guard lock{mutex_};
    return process_.has_value();
  }

  /// Gives what it was before.
  bool set_paused(bool paused) {
    const std::lock_guard lock{mutex_};
    return std::exchange(paused_, paused);
  }

  void begin_run() {
    change([this] {
      process_.emplace();
      exit_.reset();
      lines_.clear();
      restarting_ = false;
      paused_ = false;
    });
  }

  void set_process(const ServiceProcess& process) {
    change([&] { process_ = process; });
  }

  /// Says whether this run became ready, unless that has been said, or a restart is awaited.
  void settle(const Result& result) {
    change([&] {
      if (!startup_) startup_ = result;
      if (!ready_ && !restarting_) ready_ = result;
    });
  }

  void end_run(const Exit& exit) {
    change([&] {
      if (!exit_) exit_ = exit;
      for (const auto& tell : exit_watchers_) tell(exit);
    });
  }

  /// Answers whoever still waits, with `cause`.
  void give_up(const Result& cause) {
    end_run({.error = cause.reason, .message = cause.message});
    cancel_restart(cause);
    settle(cause);
  }

  /// Makes `await_ready` wait for the next run.
  void expect_restart() {
    change([this] {
      restarting_ = true;
      ready_.reset();
    });
  }

  void cancel_restart(const Result& cause) {
    change([&] {
      if (std::exchange(restarting_, false)) ready_ = cause;
    });
  }

  const Result& await_startup() const {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return startup_.has_value(); });
    return *startup_;
  }

  Result await_ready() const {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return ready_.has_value(); });
    return *ready_;
  }

  std::optional<Exit> await_exit(Duration timeout) const {
    std::unique_lock lock{mutex_};
    changed_.wait_until(lock, deadline_after(timeout), [this] { return exit_.has_value(); });
    return exit_;
  }

  Result await_line(const Match& wanted, Duration timeout) const {
    const auto deadline = deadline_after(timeout);
    for (std::size_t seen = 0;;) {
      std::unique_lock lock{mutex_};
      changed_.wait_until(lock, deadline, [&] { return exit_ || lines_.end() != seen; });
      std::istringstream lines{lines_.since(std::exchange(seen, lines_.end()))};
      const std::optional<Exit> exit = exit_;
      lock.unlock();  // The user's predicate may be slow, or call us.
      for (std::string line; std::getline(lines, line);) {
        if (wanted.matches(line)) return {.status = Status::success, .output = std::move(line)};
      }
      if (exit) return with_output(exit_result(*exit, " during the wait"));
      if (std::chrono::steady_clock::now() >= deadline) break;
    }
    return with_output(no_line(timeout, wanted.describe()));
  }

  /// Polls on the caller's thread, as `wait_for` does.
  Result await_check(const ProbeHandler& check, Duration timeout, const WaitOptions& options) {
    std::optional<Exit> exit;
    Result result = run_blocking([&](asio::io_context& context) {
      Waiter waiter{context.get_executor(), check, target(), options};
      std::unique_lock lock{mutex_};
      exit = exit_;
      if (exit) return Result{};
      const auto watcher = exit_watchers_.insert(exit_watchers_.end(), [&](const Exit& how) {
        exit = how;
        asio::post(context, [&waiter] { waiter.cancel(); });
      });
      lock.unlock();
      const ScopeExit forget{[&] { change([&] { exit_watchers_.erase(watcher); }); }};
      return await_result(
          context, [&](Callback<Result> done) { waiter.async_wait(timeout, std::move(done)); });
    });
    if (result) return result;
    return exit ? with_output(exit_result(*exit, " during the wait"))
                : with_output(std::move(result), ": ");
  }

 private:
  static std::chrono::steady_clock::time_point deadline_after(Duration timeout) noexcept {
    // Within what a condition variable can add to the time.
    return std::chrono::steady_clock::now() +
           std::clamp(timeout, Duration::zero(), max_probe_duration);
  }

  template <std::invocable Step>
  void change(const Step& step) {
    const std::lock_guard lock{mutex_};
    step();
    changed_.notify_all();
  }

  const std::string name_;
  mutable std::mutex mutex_;  // Guards all that follows.
  mutable std::condition_variable changed_;
  /// Earlier ones are kept, since the test may refer to them.
  std::deque<Target> targets_;
  ServiceOutput output_;
  ServiceLines lines_;
  /// Of the first run, and of the latest.
  std::optional<Result> startup_;
  std::optional<Result> ready_;
  std::optional<ServiceProcess> process_;
  std::optional<Exit> exit_;
  std::list<std::function<void(const Exit&)>> exit_watchers_;
  bool restarting_ = false;
  bool paused_ = false;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
