#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/detail/util/text.hpp>

namespace probekit::detail {

inline constexpr int kill_signal = SIGKILL;
inline constexpr int pause_signal = SIGSTOP;
inline constexpr int resume_signal = SIGCONT;
/// One more than the highest signal.
inline constexpr int signal_limit = NSIG;

}  // namespace probekit::detail

namespace probekit::detail::manifest {

/// `SIGRTMIN` to `SIGRTMIN+15`, and `SIGRTMAX-14` to `SIGRTMAX`.
inline std::optional<int> real_time_signal([[maybe_unused]] std::string_view name) {
#ifdef SIGRTMIN
  if (name == "SIGRTMIN") return SIGRTMIN;
  if (name == "SIGRTMAX") return SIGRTMAX;
  const bool up = name.starts_with("SIGRTMIN+");
  if (!up && !name.starts_with("SIGRTMAX-")) return std::nullopt;
  const int offset = parse_number<int>(name.substr(name.find_first_of("+-") + 1)).value_or(0);
  if (offset >= 1 && offset <= (up ? 15 : 14)) return up ? SIGRTMIN + offset : SIGRTMAX - offset;
#endif
  return std::nullopt;
}

/// The number of a signal that `lifecycle.stopSignal` may name.
inline std::optional<int> signal_number(std::string_view name) {
  const std::initializer_list<std::pair<std::string_view, int>> signals{
      {"SIGABRT", SIGABRT},     {"SIGALRM", SIGALRM},   {"SIGBUS", SIGBUS},
      {"SIGCHLD", SIGCHLD},     {"SIGCLD", SIGCHLD},    {"SIGCONT", SIGCONT},
      {"SIGFPE", SIGFPE},       {"SIGHUP", SIGHUP},     {"SIGILL", SIGILL},
      {"SIGINT", SIGINT},       {"SIGIO", SIGIO},       {"SIGIOT", SIGABRT},
      {"SIGKILL", SIGKILL},     {"SIGPIPE", SIGPIPE},   {"SIGPOLL", SIGIO},
      {"SIGPROF", SIGPROF},     {"SIGQUIT", SIGQUIT},   {"SIGSEGV", SIGSEGV},
      {"SIGSTOP", SIGSTOP},     {"SIGSYS", SIGSYS},     {"SIGTERM", SIGTERM},
      {"SIGTRAP", SIGTRAP},     {"SIGTSTP", SIGTSTP},   {"SIGTTIN", SIGTTIN},
      {"SIGTTOU", SIGTTOU},     {"SIGURG", SIGURG},     {"SIGUSR1", SIGUSR1},
      {"SIGUSR2", SIGUSR2},     {"SIGXCPU", SIGXCPU},   {"SIGXFSZ", SIGXFSZ},
      {"SIGVTALRM", SIGVTALRM}, {"SIGWINCH", SIGWINCH},
#ifdef SIGPWR
      {"SIGPWR", SIGPWR},
#endif
#ifdef SIGSTKFLT
      {"SIGSTKFLT", SIGSTKFLT},
#endif
  };
  for (const auto& [known, number] : signals) {
    if (known == name) return number;
  }
  return real_time_signal(name);
}

}  // namespace probekit::detail::manifest
