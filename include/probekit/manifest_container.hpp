#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <probekit/detail/manifest/ignored_field.hpp>
#include <probekit/duration.hpp>
#include <probekit/exec.hpp>
#include <probekit/grpc.hpp>
#include <probekit/http_get.hpp>
#include <probekit/lifecycle.hpp>
#include <probekit/manifest_types.hpp>
#include <probekit/sleep.hpp>
#include <probekit/target.hpp>
#include <probekit/tcp_socket.hpp>

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// What a probe or hook does: a plain strategy, to read or change before it becomes a handler.
using Action = std::variant<Exec, HttpGet, TcpSocket, Grpc, Sleep>;

/// The action's name in a manifest: `exec`, `httpGet`, `tcpSocket`, `grpc` or `sleep`.
inline std::string_view action_name(const Action& action) {
  constexpr std::array<std::string_view, 5> names{"exec", "httpGet", "tcpSocket", "grpc", "sleep"};
  return names.at(action.index());
}

/// One probe or hook, with Kubernetes' defaults applied. A hook ignores the numbers.
struct Check {
  /// Which probe or hook it is.
  Slot slot = Slot::readiness;
  /// What it does. Text that is not to be expanded has been through `escape`.
  Action action{};
  /// `initialDelaySeconds`; default 0.
  Duration initial_delay{};
  /// `periodSeconds`; default 10.
  Duration period = std::chrono::seconds{10};
  /// `timeoutSeconds`; default 1.
  Duration timeout = std::chrono::seconds{1};
  /// `successThreshold`; default 1.
  int success_threshold = 1;
  /// `failureThreshold`; default 3.
  int failure_threshold = 3;
  /// The probe's own `terminationGracePeriodSeconds`. Default: the pod's applies.
  std::optional<Duration> termination_grace{};
  /// Where it is written, counted from 1.
  std::size_t line = 0;
  /// Its path from the document's root.
  std::string field{};
  /// Why it cannot be run, if it needs a variable whose source is unresolved.
  std::optional<Diagnostic> unresolved{};
};

/// The list that a container is in.
enum class ContainerKind : std::uint8_t {
  regular,  ///< `containers`
  sidecar,  ///< `initContainers`, with `restartPolicy: Always`
  init,     ///< `initContainers`, run to completion; it has no probes or hooks
};

/// One container of a workload.
struct Container {
  /// The object that holds it, as `Kind/name`. A bare container's is `Container/name`.
  std::string workload{};
  /// Its name in the pod.
  std::string name{};
  /// The list that it is in.
  ContainerKind kind = ContainerKind::regular;
  /// Its address, ports, environment and working directory. The name is `Kind/name/container`,
  /// with `namespace/` before it if another namespace in the manifest has the same workload.
  /// The labels are the kubelet's: `namespace`, `pod`, `pod_uid` and `container`.
  Target target{};
  /// Its probes and hooks, in the order of `Slot`.
  std::vector<Check> checks{};
  /// `command`, with `$(VAR)` still to be expanded. Empty if the image's entry point applies.
  std::vector<std::string> command{};
  /// `args`, likewise.
  std::vector<std::string> args{};
  /// Its own `restartPolicy`, or else the pod's.
  RestartPolicy restart_policy = RestartPolicy::always;
  /// The pod's `terminationGracePeriodSeconds`; default 30.
  Duration termination_grace = std::chrono::seconds{30};
  /// `lifecycle.stopSignal`; default SIGTERM.
  int stop_signal = SIGTERM;
  /// The input's name.
  std::string file{};
  /// Where it is written, counted from 1.
  std::size_t line = 0;
  /// Why its process cannot be started, if a variable's source is unresolved or a field that only
  /// the process needs is unreadable.
  std::optional<Diagnostic> unresolved{};
  /// Which of the input's pods it is in, counted from 0. One object can hold several.
  std::size_t pod_index = 0;
  /// Who it is to run as. `to_user` says what that comes to on this machine.
  SecurityContext security{};
  /// `restartPolicyRules`.
  std::vector<RestartRule> restart_rules{};
  /// `stdin`, which becomes `Workload::inherit_stdin`.
  bool inherit_stdin = false;
  /// The pod's `activeDeadlineSeconds`, which only a group keeps to. Default: none.
  std::optional<Duration> active_deadline{};
  /// For `run_notes`, which names the fields of it or its pod that probekit does not act on.
  std::vector<detail::manifest::IgnoredField> ignored{};
};

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// The port of a network action, or null. `A` is `Action`, const or not.
template <class A>
auto* port_in(A& action) noexcept {
  if (auto* http = std::get_if<HttpGet>(&action)) return &http->port;
  if (auto* tcp = std::get_if<TcpSocket>(&action)) return &tcp->port;
  auto* grpc = std::get_if<Grpc>(&action);
  return grpc != nullptr ? &grpc->port : nullptr;
}

inline std::optional<int> port_number(const Port& port, const Target& target) {
  if (port.name().empty()) return port.number();
  const auto found = target.ports.find(port.name());
  if (found == target.ports.end()) return std::nullopt;
  return found->second;
}

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// The port that an action names, as written; nothing for exec and sleep.
inline std::optional<Port> port_of(const Action& action) {
  const Port* port = detail::manifest::port_in(action);
  return port != nullptr ? std::optional{*port} : std::nullopt;
}

/// The number of that port; also nothing for a name that the target lacks.
inline std::optional<int> port_number(const Action& action, const Target& target) {
  const Port* port = detail::manifest::port_in(action);
  return port != nullptr ? detail::manifest::port_number(*port, target) : std::nullopt;
}

/// Says that a container's port is reached under another number.
struct PortMapping {
  /// The port in the manifest, by number or by name.
  Port from{};
  /// The number to use instead.
  std::uint16_t to = 0;
};

/// Moves ports, whether a probe or hook spells them by name or by number. The mappings apply at
/// once, so two ports can swap. Returns the `from` of each mapping that matched anything.
inline std::vector<Port> remap_ports(Container& container,
                                     const std::vector<PortMapping>& mappings) {
  namespace impl = detail::manifest;
  const Target before{.ports = container.target.ports};
  std::vector<Port> matched;
  const auto moved = [&](const Port& port) {
    const auto number = impl::port_number(port, before);
    std::optional<std::uint16_t> to;
    for (const PortMapping& mapping : mappings) {
      const bool alike = mapping.from == port;
      if (!alike && (!number || number != impl::port_number(mapping.from, before))) continue;
      if (alike || !to) to = mapping.to;
      if (std::count(matched.begin(), matched.end(), mapping.from) == 0) {
        matched.push_back(mapping.from);
      }
    }
    return to;
  };
  for (auto& [name, number] : container.target.ports) number = moved(name).value_or(number);
  for (Check& check : container.checks) {
    Port* port = impl::port_in(check.action);
    const auto to = port != nullptr ? moved(*port) : std::nullopt;
    if (!to) continue;
    if (port->name().empty()) {
      *port = *to;
    } else {
      container.target.ports[port->name()] = *to;
    }
  }
  return matched;
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
