#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/handlers.hpp>
#include <probekit/match.hpp>
#include <probekit/target.hpp>
#include <probekit/wait_options.hpp>

// The values that a Service and a Stack take. Include service.hpp or stack.hpp for those.

namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE {

/// What a `Service` runs, and how to tell that it is ready.
struct ServiceOptions {
  /// The program and its arguments, with `$(VAR)` expanded. No shell. Required.
  std::vector<std::string> command{};
  /// Each of these gets a free TCP port, which becomes a named port and a variable of that name.
  std::vector<std::string> free_ports{};
  /// Polled until it passes. Another process's answer never counts at a free or logged port, and
  /// elsewhere only if the service does not fail within 5 s. Default: none, so that the service is
  /// ready once it has started.
  ProbeHandler ready{};
  /// How long to poll; default 30 s. Zero makes one attempt. Unless it is zero, it also limits each
  /// set-up command, and the wait for `ready_line` and `logged_ports`.
  Duration ready_timeout{std::chrono::seconds{30}};
  /// How to poll. Its callbacks run on the service's own thread.
  WaitOptions polling{};
  /// The name, address, other ports, variables, working directory and user.
  Target target{};
  /// The signal that asks it to stop; default `SIGTERM`. Zero is refused.
  int stop_signal{SIGTERM};
  /// The time from that signal to `SIGKILL`; default 5 s. Zero kills at once.
  Duration termination_grace{std::chrono::seconds{5}};
  /// Commands that run one by one before the first start, like `command`. Each must exit with 0.
  std::vector<std::vector<std::string>> setup{};
  /// The name of a variable that holds the path of a new directory. That belongs to the service's
  /// user, and is removed at the end, even if the test program is killed. Default: none.
  std::string temp_dir{};
  /// The name of the user to run as if the test program is root, for a server that refuses to be.
  /// It then replaces `target.user`. Default: none.
  std::string user_if_root{};
  /// A line of output that must come before `ready` is polled. Default: none.
  Match ready_line{};
  /// Ports that the service picks itself, each with the text that comes before it in a line of
  /// output: `{"PORT", "listening on"}` reads `8080`, `[::1]:8080` or `http://localhost:8080/`
  /// there. They become named ports and variables, and must all come before `ready` is polled.
  std::map<std::string, std::string, std::less<>> logged_ports{};
  /// In a `Stack`: the names of the services that must be ready before this one is set up.
  std::vector<std::string> depends_on{};
};

}  // namespace probekit::testing::inline PROBEKIT_ASIO_NAMESPACE
