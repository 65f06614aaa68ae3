#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <probekit/detail/os/posix/owner_process.hpp>
#include <probekit/detail/util/config.hpp>
#include <probekit/handlers.hpp>
#include <probekit/runner.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/wait_for.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

class ServiceHost;

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE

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
      : Service(std::in_place, std::move(options), detail::erase_runner(std::move(runner))) {}

  /// Takes over the process of `other`, which may then only be destroyed.
  PROBEKIT_DECL Service(Service&& other) noexcept;
  Service& operator=(Service&&) = delete;

  /// Stops the process, and waits until it and all that it started have ended. In a forked copy of
  /// the program it does nothing.
  PROBEKIT_DECL ~Service();

  /// A pass if it became ready. Otherwise why not, with the end of the process's output: a failure
  /// with `Reason::exit_code`, `cannot_start` or `timeout`, or unknown.
  PROBEKIT_DECL const Result& startup() const;

  /// The target to check it with, free ports included.
  PROBEKIT_DECL const Target& target() const noexcept;

  /// The number of a named port; 0 if there is none of that name.
  PROBEKIT_DECL std::uint16_t port(std::string_view name) const;

  /// Its standard output and standard error so far, or the last 1 MiB of them.
  PROBEKIT_DECL std::string output() const;

  /// Begins the stop and returns, so that the test can watch the service drain. A second call can
  /// only shorten the grace period, and so can the destructor, to `termination_grace`. It is an
  /// error, and nothing is done, if `validate` refuses the options.
  PROBEKIT_DECL Expected<void> stop(const StopOptions& options = {});

  /// Waits for the process to end. None if it still runs after `timeout`; zero only looks.
  PROBEKIT_DECL std::optional<Exit> wait(Duration timeout = no_deadline) const;

 private:
  // The tag keeps `Service{options, {}}` from choosing this one.
  PROBEKIT_DECL Service(std::in_place_t /*tag*/, ServiceOptions options, detail::AnyRunner runner);

  PROBEKIT_DECL void start_thread();

  std::unique_ptr<detail::ServiceHost> host_;
  std::unique_ptr<std::thread> thread_;
  detail::OwnerProcess owner_;
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE

#if defined(PROBEKIT_HEADER_ONLY)
#include <probekit/detail/testing/service.ipp>
#endif
