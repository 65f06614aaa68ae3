#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/detail/manifest/ignored_field.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/manifest_types.hpp>

// The fields that change how the kubelet runs a container, and that we do not act on.
namespace probekit::detail::manifest {

struct Ignorable {
  /// A key, or two with a dot between them.
  std::string_view name;
  /// What happens instead.
  std::string_view effect;
  /// The value that asks for nothing, which is what `kubectl get` prints for most pods.
  std::string_view usual{};
};

inline constexpr std::string_view no_host_name = "the host name is this machine's";
inline constexpr std::string_view no_resolver = "names are resolved as on this machine";
inline constexpr std::string_view no_resources = "nothing is reserved or limited";
inline constexpr std::string_view no_token = "no service account token is mounted";
inline constexpr std::string_view no_message = "no termination message is read";
inline constexpr std::string_view no_profile = "no profile is applied";
inline constexpr std::string_view no_label = "no label is applied";

inline constexpr auto ignorable_in_pod = std::to_array<Ignorable>({
    {"automountServiceAccountToken", no_token, "false"},
    {"dnsConfig", no_resolver},
    {"dnsPolicy", no_resolver, "ClusterFirst"},
    {"ephemeralContainers", "they are not run"},
    {"hostAliases", no_resolver},
    {"hostUsers", "there is no user namespace", "true"},
    {"hostname", no_host_name},
    {"hostnameOverride", no_host_name},
    {"readinessGates", "only the containers decide readiness"},
    {"resourceClaims", no_resources},
    {"resources", no_resources},
    {"runtimeClassName", "processes run directly on this machine"},
    {"securityContext.appArmorProfile", no_profile},
    {"securityContext.seLinuxOptions", no_label},
    {"securityContext.seccompProfile", no_profile},
    {"securityContext.sysctls", "this machine's settings apply"},
    {"serviceAccountName", no_token, "default"},
    {"setHostnameAsFQDN", no_host_name, "false"},
    {"subdomain", no_host_name},
});

inline constexpr auto ignorable_in_container = std::to_array<Ignorable>({
    {"resources", no_resources},
    {"securityContext.allowPrivilegeEscalation", "set-user-ID programs still work", "true"},
    {"securityContext.appArmorProfile", no_profile},
    {"securityContext.capabilities", "none is added or dropped"},
    {"securityContext.privileged", "no privilege is added", "false"},
    {"securityContext.procMount", "/proc is this machine's", "Default"},
    {"securityContext.readOnlyRootFilesystem", "this machine's files stay writable", "false"},
    {"securityContext.seLinuxOptions", no_label},
    {"securityContext.seccompProfile", no_profile},
    {"stdinOnce", "standard input is the agent's throughout", "false"},
    {"terminationMessagePath", no_message, "/dev/termination-log"},
    {"terminationMessagePolicy", no_message, "File"},
    {"tty", "no terminal is allocated", "false"},
    {"volumeDevices", "no devices are attached"},
    {"volumeMounts", "no volumes are mounted, so paths are this machine's"},
});

inline bool asks_for_something(const Node& value, std::string_view usual) {
  if (!value.is_scalar()) return value.items() + value.entries() != 0;
  if (value.type() == Type::boolean) return (means_true(value.text()) ? "true" : "false") != usual;
  return !value.str().empty() && value.str() != usual;
}

/// Adds the fields of `table` that `object` sets.
inline void find_ignored(const Node& object, std::span<const Ignorable> table,
                         std::vector<IgnoredField>& found) {
  for (const Ignorable& field : table) {
    const std::size_t dot = field.name.find('.');
    const Node map = dot == std::string_view::npos ? object : object[field.name.substr(0, dot)];
    const std::size_t i = map.find(field.name.substr(dot + 1));
    if (i == map.entries() || !asks_for_something(map.value(i), field.usual)) continue;
    found.push_back({field.name, field.effect, map.key(i).line()});
  }
}

inline bool resembles(std::string_view key, std::string_view field) {
  constexpr std::size_t slips = 3;
  if (key.size() + slips < field.size() || key.size() > field.size() + slips) return false;
  const std::string written = lower_case(key);
  return written.front() == field.front() && edit_distance(written, lower_case(field)) <= slips;
}

/// Adds the keys of `map` that resemble `field`, but for `field` itself where it belongs.
inline void find_slips(const Node& map, std::string_view field, bool belongs,
                       std::vector<IgnoredField>& found) {
  for (std::size_t i = 0; i < map.entries(); ++i) {
    const std::string_view key = map.key(i).text();
    if ((belongs && key == field) || !resembles(key, field)) continue;
    return found.push_back(
        {field, belongs ? "it is misspelt" : "it belongs in securityContext", map.key(i).line()});
  }
}

/// The API server drops a field that it does not know, and without one of these a process is root.
inline void find_ignored_user(const Node& object, std::vector<IgnoredField>& found) {
  find_slips(object, "securityContext", true, found);
  for (const std::string_view field : {"runAsUser", "runAsGroup", "runAsNonRoot"}) {
    find_slips(object, field, false, found);
    find_slips(object["securityContext"], field, true, found);
  }
}

inline void find_ignored_host_port(const Node& ports, std::vector<IgnoredField>& found) {
  for (std::size_t i = 0; i < ports.items(); ++i) {
    const Node host_port = ports.item(i)["hostPort"];
    if (!asks_for_something(host_port, "0")) continue;
    if (host_port.text() == ports.item(i)["containerPort"].text()) continue;
    return found.push_back({"ports.hostPort", "no port is forwarded", host_port.line()});
  }
}

}  // namespace probekit::detail::manifest
