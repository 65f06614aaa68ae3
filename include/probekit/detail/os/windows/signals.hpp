#pragma once

// Windows has no signals, so these are Linux's names and numbers. `ProcessTree::send` gives them
// their meaning. They are no macros, since other code takes `#ifdef SIGHUP` to mean that it exists.

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>
#include <string_view>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

inline constexpr int kill_signal = 9;
inline constexpr int pause_signal = 19;
inline constexpr int resume_signal = 18;
/// One more than the highest signal.
inline constexpr int signal_limit = 65;

}  // namespace probekit::detail

namespace probekit::detail::manifest {

/// `SIGRTMIN` to `SIGRTMIN+15`, and `SIGRTMAX-14` to `SIGRTMAX`.
inline std::optional<int> real_time_signal(std::string_view name) {
  constexpr int first = 34;
  constexpr int last = signal_limit - 1;
  if (name == "SIGRTMIN") return first;
  if (name == "SIGRTMAX") return last;
  const bool up = name.starts_with("SIGRTMIN+");
  if (!up && !name.starts_with("SIGRTMAX-")) return std::nullopt;
  const int offset = parse_number<int>(name.substr(name.find_first_of("+-") + 1)).value_or(0);
  if (offset < 1 || offset > (up ? 15 : 14)) return std::nullopt;
  return up ? first + offset : last - offset;
}

/// The number of a signal that `lifecycle.stopSignal` may name.
inline std::optional<int> signal_number(std::string_view name) {
  constexpr std::array<std::string_view, 31> from_one{
      "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",  "SIGFPE",
      "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
      "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",  "SIGXCPU",
      "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS"};
  if (name == "SIGABRT" || name == "SIGIOT") return SIGABRT;  // The C library's is not Linux's.
  if (name == "SIGCLD") name = "SIGCHLD";
  if (name == "SIGPOLL") name = "SIGIO";
  const auto found = std::find(from_one.begin(), from_one.end(), name);
  if (found == from_one.end()) return real_time_signal(name);
  return static_cast<int>(found - from_one.begin()) + 1;
}

}  // namespace probekit::detail::manifest
