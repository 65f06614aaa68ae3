#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include <probekit/detail/util/text.hpp>
#include <probekit/expand.hpp>

/// Kubernetes manifests: the types that loading and linting share.
namespace probekit::manifest {

/// Where in a container a probe or hook stands.
enum class Slot : std::uint8_t {
  liveness,    ///< `livenessProbe`
  readiness,   ///< `readinessProbe`
  startup,     ///< `startupProbe`
  post_start,  ///< `lifecycle.postStart`
  pre_stop,    ///< `lifecycle.preStop`
};

/// True for `post_start` and `pre_stop`.
constexpr bool is_hook(Slot slot) noexcept {
  return slot == Slot::post_start || slot == Slot::pre_stop;
}

/// `liveness`, `readiness`, `startup`, `postStart` or `preStop`.
constexpr std::string_view to_string(Slot slot) noexcept {
  if (is_hook(slot)) return slot == Slot::post_start ? "postStart" : "preStop";
  if (slot == Slot::startup) return "startup";
  return slot == Slot::liveness ? "liveness" : "readiness";
}

/// Prints `to_string(slot)`.
inline std::ostream& operator<<(std::ostream& out, Slot slot) { return out << to_string(slot); }

/// Something to say about one place in a manifest.
struct Diagnostic {
  /// The input's name.
  std::string file{};
  /// Counted from 1. Zero means the input as a whole.
  std::size_t line = 0;
  /// The path from the document's root, such as `spec.containers[0].livenessProbe`. May be empty.
  std::string field{};
  /// The cause, for people. It holds no value from a Secret.
  std::string message{};
  /// The stable name of a piece of advice, such as `unknown-port`. Empty for an error or a note.
  std::string name{};
  /// The object that it is in, as `Kind/name`. May be empty.
  std::string workload{};
  /// That object's namespace, if it states one.
  std::string namespace_name{};
  /// The template that Helm's `# Source:` comment gives for that object. May be empty.
  std::string source{};

  /// A structured binding takes `file`, `line`, `field` and `message`, however many members follow.
  template <std::size_t index>
  auto& get() noexcept {
    return std::get<index>(std::tie(file, line, field, message));
  }
  /// The same, to read.
  template <std::size_t index>
  const auto& get() const noexcept {
    return std::get<index>(std::tie(file, line, field, message));
  }
};

/// One printable line: `file:line: field: message`, without the parts that are absent.
inline std::string to_string(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line != 0) text.append(":").append(std::to_string(diagnostic.line));
  if (!text.empty()) text += ": ";
  if (!diagnostic.field.empty()) text.append(diagnostic.field).append(": ");
  return detail::escape_controls(text + diagnostic.message);
}

/// Prints `to_string(diagnostic)`.
inline std::ostream& operator<<(std::ostream& out, const Diagnostic& diagnostic) {
  return out << to_string(diagnostic);
}

/// Who a container is to run as: its own `securityContext`, laid over its pod's.
struct SecurityContext {
  /// `runAsUser`. Default: the agent's user.
  std::optional<std::uint32_t> run_as_user{};
  /// `runAsGroup`. Default: that user's primary group.
  std::optional<std::uint32_t> run_as_group{};
  /// `fsGroup`, then `supplementalGroups`.
  std::vector<std::uint32_t> groups{};
  /// `runAsNonRoot`.
  bool run_as_non_root = false;
};

/// Where `$(VAR)` is expanded.
enum class ExpansionScope : std::uint8_t {
  kubelet,  ///< Only in an exec probe's command, and only from `env[].value` as written.
  all,      ///< In every command, host, path, header value and service, from the whole environment.
};

/// What an environment variable can refer to.
enum class ReferenceKind : std::uint8_t {
  config_map,  ///< A ConfigMap, by `configMapKeyRef` or `configMapRef`.
  secret,      ///< A Secret, by `secretKeyRef` or `secretRef`.
  field,       ///< A field of the pod, by `fieldRef`.
  resource,    ///< A container's limit or request, by `resourceFieldRef`.
};

/// Something that a container refers to and the input does not hold.
struct Reference {
  /// What sort of thing it is.
  ReferenceKind kind = ReferenceKind::config_map;
  /// The object's name, the field's path (`spec.nodeName`) or the resource (`limits.cpu`).
  std::string name{};
  /// The pod's namespace; `default` if it states none.
  std::string namespace_name{};
  /// The workload that refers to it, as `Kind/name`.
  std::string workload{};
  /// The container that refers to it or, for a resource, that has it.
  std::string container{};
};

/// Supplies what the input does not. Both members are called during loading only, on the loading
/// thread. Either may be empty, or return nothing: an object then stays unresolved, and a field or
/// resource is taken from this machine, as if it were the node.
struct Resolver {
  /// The decoded data of a ConfigMap or Secret. Asked once for each object.
  std::function<std::optional<Variables>(const Reference&)> object{};
  /// The value of a field, or a resource as a quantity such as `500m` or `2Gi`.
  std::function<std::optional<std::string>(const Reference&)> value{};
};

/// The default of `Options::max_size`: 128 MiB.
inline constexpr std::size_t default_max_size = std::size_t{128} << 20U;

/// How to read a manifest.
struct Options {
  /// What diagnostics call the input. Default: the file's path, or else `manifest`.
  std::string name{};
  /// Where `$(VAR)` is expanded. Default: where the kubelet does.
  ExpansionScope expansion_scope = ExpansionScope::kubelet;
  /// Every target's address, and the value of `status.podIP` and `status.hostIP`.
  std::string address = "127.0.0.1";
  /// Added to every container's environment, as written. They win over the manifest's, and so
  /// stand in for unresolved ones. If there are any, they stand in for an unresolved `envFrom` too.
  Variables env{};
  /// Asked for what the input does not hold. Default: nobody is.
  Resolver resolver{};
  /// The slot of a document that is only a probe or hook. Default: readiness.
  Slot bare_slot = Slot::readiness;
  /// The most bytes to read; zero refuses any input. Raising it raises the limits on memory and
  /// alias expansion in proportion.
  std::size_t max_size = default_max_size;
  /// The names of advice that `lint` is not to give; see `advice_names`.
  std::vector<std::string> ignored_advice{};
};

}  // namespace probekit::manifest

/// @cond
// See Diagnostic::get.
template <>
struct std::tuple_size<probekit::manifest::Diagnostic> : std::integral_constant<std::size_t, 4> {};

template <std::size_t index>
struct std::tuple_element<index, probekit::manifest::Diagnostic>
    : std::conditional<index == 1, std::size_t, std::string> {};
/// @endcond
