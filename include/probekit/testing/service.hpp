#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include <probekit/detail/os/posix/owner_process.hpp>
#include <probekit/detail/testing/service_host.hpp>
#include <probekit/handlers.hpp>
#include <probekit/runner.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// What a `Service` runs, and how to tell that it is ready.
struct ServiceOptions {
  /// The program and its arguments, with `$(VAR)` expanded. No shell. Required.
  std::vector<std::string> command{};
  /// Each of these gets a free TCP port, which becomes a named port and a variable of that name.
  std::vector<std::string> free_ports{};
  /// Polled until it passes. Default: none, so that the service is ready once it has started.
  ProbeHandler ready{};
  /// How long to poll; default 30 s. Zero makes one attempt.
  Duration ready_timeout{std::chrono::seconds{30}};
  /// How to poll. Its callbacks run on the service's own thread.
  WaitOptions polling{};
  /// The name, address, other ports, variables and working directory.
  Target target{};
  /// The signal that asks it to stop; default `SIGTERM`. Zero is refused.
  int stop_signal{SIGTERM};
  /// The time from that signal to `SIGKILL`; default 5 s. Zero kills at once.
  Duration termination_grace{std::chrono::seconds{5}};
};

/// A real process for the length of a scope, in any test framework. A thread of its own collects
/// the process's output. It is contained: see `Workload::contain`. Its members are safe from any
/// thread.
class Service {
 public:
  /// Starts the process through `runner`, and returns as soon as it is ready, has exited or has
  /// used up `ready_timeout`. `startup` says which.
  template <Runner R = DefaultRunner>
  explicit Service(ServiceOptions options, R runner = {})
      : host_(std::make_unique<detail::ServiceHost>(plan(std::move(options), std::move(runner)))) {
    start_thread();
    host_->await_startup();
  }

  /// Takes over the process of `other`, which may then only be destroyed.
  Service(Service&& other) noexcept = default;
  Service& operator=(Service&&) = delete;

  /// Stops the process, and waits until it and all that it started have ended. In a forked copy of
  /// the program it does nothing.
  ~Service() {
    if (!thread_ || !thread_->joinable()) return;
    if (owner_.is_this_process()) {
      host_->stop({});
      thread_->join();
    } else {
      // A copy has no such thread, and the locks stay as the fork found them.
      std::ignore = host_.release();
      std::ignore = thread_.release();
    }
  }

  /// A pass if it became ready. Otherwise why not, with the end of the process's output: a failure
  /// with `Reason::exit_code`, `cannot_start` or `timeout`, or unknown.
  const Result& startup() const { return host_->await_startup(); }

  /// The target to check it with, free ports included.
  const Target& target() const noexcept { return host_->target(); }

  /// The number of a named port; 0 if there is none of that name.
  std::uint16_t port(std::string_view name) const {
    const auto found = target().ports.find(name);
    return found == target().ports.end() ? std::uint16_t{0} : found->second;
  }

  /// Its standard output and standard error so far, or the last 1 MiB of them.
  std::string output() const { return host_->output(); }

  /// Begins the stop and returns, so that the test can watch the service drain. A second call can
  /// only shorten the grace period, and so can the destructor, to `termination_grace`. It is an
  /// error, and nothing is done, if `validate` refuses the options.
  Expected<void> stop(const StopOptions& options = {}) {
    Expected<void> valid = validate(options);
    if (valid) host_->stop(options);
    return valid;
  }

  /// Waits for the process to end. None if it still runs after `timeout`; zero only looks.
  std::optional<Exit> wait(Duration timeout = no_deadline) const {
    return host_->await_exit(timeout);
  }

 private:
  template <Runner R>
  static detail::ServicePlan plan(ServiceOptions options, R runner) {
    detail::ServicePlan made;
    made.workload.command = std::move(options.command);
    made.workload.target = std::move(options.target);
    made.workload.lifecycle.stop_signal = options.stop_signal;
    made.workload.restart_policy = RestartPolicy::never;
    made.workload.termination_grace = options.termination_grace;
    made.workload.min_termination_grace = Duration::zero();
    made.workload.output = OutputMode::capture;
    made.workload.contain = true;
    made.free_ports = std::move(options.free_ports);
    made.ready = std::move(options.ready);
    made.ready_timeout = options.ready_timeout;
    made.polling = std::move(options.polling);
    made.start = [held = std::move(runner)](Supervisor& supervisor, const Workload& workload) {
      return supervisor.start(workload, held);
    };
    return made;
  }

  void start_thread() {
    const auto body = [host = host_.get()] { host->run(); };
#if defined(__cpp_exceptions)
    try {
      *thread_ = std::thread{body};
    } catch (const std::system_error& error) {
      host_->give_up(Result::unknown(Reason::out_of_resources, error.what()));
    }
#else
    *thread_ = std::thread{body};
#endif
  }

  std::unique_ptr<detail::ServiceHost> host_;
  std::unique_ptr<std::thread> thread_ = std::make_unique<std::thread>();
  detail::OwnerProcess owner_;
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
