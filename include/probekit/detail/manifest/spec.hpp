#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <probekit/detail/manifest/ignored_field.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/target.hpp>

// What is kept of a manifest once its trees are gone: validated, defaulted, not yet expanded.
namespace probekit::detail::manifest {

enum class ActionKind : std::uint8_t { none, exec, http_get, tcp_socket, grpc, sleep };

struct HeaderSpec {
  std::string name{};
  Text value{};
};

struct CheckSpec {
  Slot slot = Slot::readiness;
  ActionKind action = ActionKind::none;
  /// `scheme: HTTPS`, or `mode: TLS`.
  bool tls = false;
  /// `protocol: HTTP2`.
  bool http2 = false;
  Where where{};
  std::vector<Text> command{};
  Text host{};
  Text path{};
  Text service{};
  std::vector<HeaderSpec> headers{};
  Port port{};
  std::size_t port_line = 0;
  std::size_t timeout_line = 0;
  std::int32_t sleep = 0;
  std::int32_t initial_delay = 0;
  std::int32_t period = 10;
  std::int32_t timeout = 1;
  std::int32_t success_threshold = 1;
  std::int32_t failure_threshold = 3;
  std::optional<std::int32_t> grace{};
};

enum class EnvSource : std::uint8_t { value, config_map, secret, field, resource, file };

/// An entry of `env` or `envFrom`.
struct EnvSpec {
  /// The variable's name, or the prefix of `envFrom`.
  std::string name{};
  /// `value` as written, or a field or resource that the object itself states.
  std::optional<std::string> value{};
  /// The ConfigMap, Secret, field path, resource or volume.
  std::string object{};
  /// The key in the object, or the container that has the resource.
  std::string key{};
  long double divisor = 1000;
  std::size_t line = 0;
  EnvSource source = EnvSource::value;
  bool optional = false;
};

enum class Restart : std::uint8_t { always, on_failure, never };

using probekit::manifest::SecurityContext;

struct RestartRuleSpec {
  bool restarts_all = false;
  bool not_in = false;
  std::vector<int> values{};
};

/// How a container is to be run, by its own fields and its pod's.
struct RunSettings {
  SecurityContext security{};
  std::vector<RestartRuleSpec> rules{};
  std::vector<IgnoredField> ignored{};
  std::optional<std::int32_t> active_deadline{};
  bool inherit_stdin = false;
  /// The first thing wrong with those fields.
  std::optional<Diagnostic> fault{};
};

/// An entry of `ports`.
struct PortSpec {
  std::uint16_t number = 0;
  std::uint16_t on_host = 0;
  bool tcp = true;
};

struct ContainerSpec {
  std::string name{};
  Where where{};
  std::vector<CheckSpec> checks{};
  std::map<std::string, std::uint16_t, std::less<>> ports{};
  std::vector<PortSpec> declared_ports{};
  std::vector<EnvSpec> env_from{};
  std::vector<EnvSpec> env{};
  std::vector<std::string> command{};
  std::vector<std::string> args{};
  std::string working_directory{};
  /// What is wrong with a field that only starting the process needs.
  std::optional<Diagnostic> unreadable{};
  RunSettings run{};
  int stop_signal = SIGTERM;
  /// Where a probe that states no port goes. Zero, but for Knative.
  std::uint16_t default_port = 0;
  Restart restart = Restart::always;
  bool init = false;
  bool sidecar = false;
};

/// Whose rules complete a pod's spec.
enum class Dialect : std::uint8_t {
  kubernetes,
  /// Knative Serving, which supplies a container's name and a probe's port.
  knative,
  /// Any other custom kind. A container with no image is a patch to one that its operator makes.
  custom,
  /// A custom kind's container outside any pod template. It may be a patch even with an image.
  embedded,
  /// A part of a built-in workload, which kustomize or `kubectl patch` merges into the rest.
  patch,
};

struct PodSpec {
  std::string workload{};
  /// The pod's name, or else its workload's.
  std::string name{};
  /// Empty if it states none.
  std::string namespace_name{};
  std::string uid{};
  std::int32_t grace = 30;
  Dialect dialect = Dialect::kubernetes;
  std::vector<ContainerSpec> containers{};
  /// What `Report::spend` was told of it.
  std::size_t cost = 0;
  /// The advice that an annotation switches off.
  RuleSet ignored{};
  /// It is known not to share the node's network.
  bool own_network = false;
};

/// A ConfigMap's or Secret's data. A value that cannot be read is empty.
using Data = std::map<std::string, std::optional<std::string>, std::less<>>;

/// By name, then namespace.
using DataObjects = std::map<std::string, std::map<std::string, Data>>;

struct Contents {
  std::deque<PodSpec> pods{};
  DataObjects config_maps{};
  DataObjects secrets{};
};

inline std::string namespace_of(const PodSpec& pod) {
  return pod.namespace_name.empty() ? "default" : pod.namespace_name;
}

/// Calls `visit(Text, path within the check)` for each string that `$(VAR)` could stand in.
template <class Visit>
void for_each_text(const CheckSpec& check, Visit visit) {
  for (std::size_t i = 0; i < check.command.size(); ++i) {
    visit(check.command[i], indexed("exec.command", i));
  }
  visit(check.host, check.action == ActionKind::http_get ? "httpGet.host" : "tcpSocket.host");
  visit(check.path, "httpGet.path");
  for (std::size_t i = 0; i < check.headers.size(); ++i) {
    visit(check.headers[i].value, indexed("httpGet.httpHeaders", i) + ".value");
  }
  visit(check.service, "grpc.service");
}

}  // namespace probekit::detail::manifest
