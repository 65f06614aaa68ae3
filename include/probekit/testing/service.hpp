#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>  // Released programs may count on it.
#include <utility>

#include <probekit/detail/util/config.hpp>
#include <probekit/handlers.hpp>
#include <probekit/match.hpp>
#include <probekit/runner.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/testing/service_options.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class ServiceState;
class StackHost;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// A real process for the length of a scope, in any test framework. A thread of its own collects
/// the process's output. It is contained: see `Workload::contain`. Its members are safe from any
/// thread.
class Service {
 public:
  /// Sets it up and starts it through `runner`, and returns as soon as it is ready, has exited or
  /// has used up `ready_timeout`. `startup` says which.
  template <Runner R = DefaultRunner>
  explicit Service(ServiceOptions options, R runner = {})
      : Service(std::in_place, std::move(options), detail::erase_runner(std::move(runner))) {}

  /// Takes over the process of `other`, which may then only be destroyed.
  Service(Service&& other) noexcept = default;
  Service& operator=(Service&&) = delete;

  /// Stops the process, and waits until it and all that it started have ended. In a forked copy of
  /// the program it does nothing.
  ~Service() = default;

  /// A pass if it became ready. Otherwise why not, with the end of the process's output: a failure
  /// with `Reason::exit_code`, `cannot_start` or `timeout`, or unknown.
  PROBEKIT_DECL const Result& startup() const;

  /// The target to check it with, its ports and temporary directory included. After a restart, ask
  /// again for new `logged_ports`; what was given before stays as it was.
  PROBEKIT_DECL const Target& target() const noexcept;

  /// The number of a named port; 0 if there is none of that name.
  PROBEKIT_DECL std::uint16_t port(std::string_view name) const;

  /// Its standard output and standard error so far, or the last 1 MiB of them. That includes the
  /// set-up, and earlier runs.
  PROBEKIT_DECL std::string output() const;

  /// The process's id. None if it does not run, or if the runner does not tell it.
  [[nodiscard]] PROBEKIT_DECL std::optional<int> pid() const;

  /// Has a signal sent to the process. It is an error if the number is not a signal's, or if the
  /// process does not run.
  PROBEKIT_DECL Expected<void> signal(int number);

  /// Stops the process and all that it started with `SIGSTOP`, and returns once they stand still.
  /// It is an error if it does not run. A stop or a restart resumes it first.
  PROBEKIT_DECL Expected<void> pause();

  /// Lets them all go on. It is an error if the process does not run.
  PROBEKIT_DECL Expected<void> resume();

  /// Stops the process if it runs, starts it again with the same free ports and directory but no
  /// set-up, and waits until it is ready. The result is like that of `startup`.
  PROBEKIT_DECL Result restart(const StopOptions& options = {});

  /// Begins the stop and returns, so that the test can watch the service drain. A second call can
  /// only shorten the grace period, and so can the destructor, to `termination_grace`. It is an
  /// error, and nothing is done, if `validate` refuses the options.
  PROBEKIT_DECL Expected<void> stop(const StopOptions& options = {});

  /// Waits for the process to end. None if it still runs after `timeout`; zero only looks.
  PROBEKIT_DECL std::optional<Exit> wait(Duration timeout = no_deadline) const;

  /// As `probekit::wait_for` with this service's target, but it fails at once, with
  /// `Reason::exit_code`, if the process ends. Any failure has the end of the process's output.
  PROBEKIT_DECL Result wait_for(const ProbeHandler& check, Duration timeout,
                                const WaitOptions& options = {}) const;

  /// Waits until the process has written such a line since its latest start, and gives the line as
  /// the output of a pass. It fails as `wait_for` does.
  PROBEKIT_DECL Result wait_for_line(const Match& line, Duration timeout) const;

 private:
  friend class Stack;

  // The tag keeps `Service{options, {}}` from choosing this one.
  PROBEKIT_DECL Service(std::in_place_t /*tag*/, ServiceOptions options, detail::AnyRunner runner);

  Service(std::in_place_t /*tag*/, std::shared_ptr<detail::StackHost> host,
          detail::ServiceState& state) noexcept
      : host_(std::move(host)), state_(&state) {}

  std::shared_ptr<detail::StackHost> host_;
  detail::ServiceState* state_;
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/testing/service.ipp>
#endif
