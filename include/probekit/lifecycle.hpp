#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <ostream>
#include <string_view>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/handlers.hpp>

namespace probekit::inline PROBEKIT_ASIO_NAMESPACE {

/// What is done after a process starts and before it is stopped. Hooks are never retried.
struct Lifecycle {
  /// Runs as soon as the process has started, with no timeout. Nothing is probed until it ends,
  /// and its failure kills the process. Default: none.
  LifecycleHandler post_start{};
  /// Runs before the stop signal, inside the grace period. Its failure is only reported. A process
  /// that exits by itself gets none. Default: none.
  LifecycleHandler pre_stop{};
  /// The signal that asks the process to stop; default `SIGTERM`. Zero is refused.
  int stop_signal{SIGTERM};
};

/// When a process that has ended is started again.
enum class RestartPolicy : std::uint8_t {
  always,      ///< After any exit.
  on_failure,  ///< After a non-zero exit, or when a probe killed it.
  never,       ///< Not at all.
};

/// Kubernetes' name for the policy: `Always`, `OnFailure` or `Never`.
constexpr std::string_view to_string(RestartPolicy policy) noexcept {
  if (policy == RestartPolicy::always) return "Always";
  return policy == RestartPolicy::on_failure ? "OnFailure" : "Never";
}

/// Prints `to_string(policy)`.
inline std::ostream& operator<<(std::ostream& out, RestartPolicy policy) {
  return out << to_string(policy);
}

/// What a `RestartRule` does.
enum class RestartAction : std::uint8_t {
  /// Restart the process, with back-off.
  restart,
  /// Kill every member of its group, with no grace or preStop, and start them all again in order.
  /// For a workload on its own, the same as `restart`.
  restart_all,
};

/// Which exit codes a `RestartRule` is for.
enum class ExitCodeOperator : std::uint8_t {
  in,      ///< Those in its `values`.
  not_in,  ///< All others.
};

/// An exception to the restart policy: one of a container's `restartPolicyRules`.
struct RestartRule {
  /// Default: restart the process.
  RestartAction action{RestartAction::restart};
  /// Default: the codes in `values`.
  ExitCodeOperator exit_codes{ExitCodeOperator::in};
  /// At most 255 exit codes. A command that could not start has code 128.
  std::vector<int> values{};
};

/// The delays between an exit and the next start. The first restart has none. The defaults are the
/// kubelet's: 10, 20, 40, 80, 160, 300, 300... seconds. Less than 1 ms is refused for each.
struct BackOff {
  /// The delay of the second restart; default 10 s. Each later one is twice the one before.
  Duration initial{std::chrono::seconds{10}};
  /// The longest delay, which caps `initial` too; default 5 minutes.
  Duration max{std::chrono::minutes{5}};
  /// A run longer than this makes the next restart a first one again; default 10 minutes.
  Duration reset_after{std::chrono::minutes{10}};
};

}  // namespace probekit::inline PROBEKIT_ASIO_NAMESPACE
