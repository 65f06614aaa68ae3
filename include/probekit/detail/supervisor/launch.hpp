#pragma once

// What a Supervisor and a WorkloadGroup both do to set a SupervisorImpl going.

#include <memory>
#include <string>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/paths.hpp>
#include <probekit/detail/settings/make_command.hpp>
#include <probekit/error.hpp>
#include <probekit/monitor_events.hpp>
#include <probekit/substitution.hpp>
#include <probekit/workload.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Its target's name, or else its program's.
inline std::string name_of(const Workload& workload) {
  if (!workload.target.name.empty() || workload.command.empty()) return workload.target.name;
  const std::string path = Substitution{workload.target}.shown(workload.command.front());
  std::string name = path.substr(path.find_last_of(path_separators) + 1);
  return name.empty() ? "workload" : std::move(name);
}

inline Expected<Command> command_of(const Workload& workload) {
  Expected<Command, Result> command = make_command(workload.target, workload.command);
  if (!command) return Error{"command: " + command.error().message};
  command->inherit_env = workload.inherit_env;
  command->output = workload.output;
  command->contain = workload.contain;
  command->inherit_stdin = workload.inherit_stdin;
  return std::move(*command);
}

/// The settings of a monitor that reports to the implementation that `link` will point at.
template <class Impl, class Callbacks>
MonitorOptions monitor_options(const std::shared_ptr<std::weak_ptr<Impl>>& link,
                               const std::shared_ptr<Callbacks>& callbacks) {
  return {.on_change =
              [link](const Transition& transition) {
                if (const auto impl = link->lock()) impl->on_change(transition);
              },
          .on_attempt =
              [link, callbacks](const AttemptReport& report) {
                if (const auto impl = link->lock()) impl->on_attempt(report);
                if (callbacks->options.on_attempt) callbacks->options.on_attempt(report);
              },
          .slack = Duration::zero(),
          .threads = Threads::one,
          .on_backlog =
              [callbacks](const MonitorStatus& status) {
                const auto& callback = callbacks->options.on_backlog;
                if (callback && !callbacks->dismissed) callback(status);
              },
          .excuse_stalls = callbacks->options.excuse_stalls};
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
