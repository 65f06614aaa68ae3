#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <probekit/detail/manifest/search.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/yaml/lines.hpp>
#include <probekit/detail/yaml/tree.hpp>

// Tells a part of a manifest from the other files that lie beside manifests, and names those.
namespace probekit::detail::manifest {

inline constexpr std::string_view an_error_message = "an error message";
inline constexpr std::string_view a_kustomization =
    "a kustomization; give what kubectl kustomize makes of it";
inline constexpr std::string_view a_tools_message = "a message from Helm or another tool";
inline constexpr std::string_view a_values_file = "a Helm values file";

inline bool starts_with_any(std::string_view text, Words starts) {
  return std::any_of(starts.begin(), starts.end(), [&](auto s) { return text.starts_with(s); });
}

/// Whether `map` has one of these keys, even with no value.
inline bool mentions(const Node& map, Words names) {
  return std::any_of(names.begin(), names.end(),
                     [&](auto name) { return map.find(name) < map.entries(); });
}

/// A key that charts have made usual.
inline bool is_chart_setting(std::string_view name) {
  return name.ends_with("Override") || starts_with_any(name, {"extra", "pod", "replica"}) ||
         is_one_of(name, {"global", "enabled", "service", "ingress", "serviceAccount", "rbac",
                          "tag", "autoscaling", "persistence", "nodeSelector", "tolerations",
                          "affinity", "imagePullSecrets", "metrics", "config", "controller"});
}

inline bool is_container_field(std::string_view name) {
  return concerns_probes(name) || is_one_of(name, {"name",
                                                   "image",
                                                   "command",
                                                   "args",
                                                   "workingDir",
                                                   "ports",
                                                   "envFrom",
                                                   "env",
                                                   "resources",
                                                   "resizePolicy",
                                                   "restartPolicy",
                                                   "restartPolicyRules",
                                                   "volumeMounts",
                                                   "volumeDevices",
                                                   "terminationMessagePath",
                                                   "terminationMessagePolicy",
                                                   "imagePullPolicy",
                                                   "securityContext",
                                                   "stdin",
                                                   "stdinOnce",
                                                   "tty"});
}

inline bool is_check_field(std::string_view name) {
  if (is_chart_setting(name)) return false;
  return !homes_of(name).empty() || !nearest_field(name, vocabulary(Place::probe)).empty();
}

inline bool is_pod_field(std::string_view name) {
  return vocabulary(Place::container).has(name) || name.ends_with("ontainers") ||
         starts_with_any(name, {"host", "dns", "node", "priority", "schedul", "serviceAccount"}) ||
         is_one_of(name, {"volumes",
                          "restartPolicy",
                          "terminationGracePeriodSeconds",
                          "activeDeadlineSeconds",
                          "automountServiceAccountToken",
                          "shareProcessNamespace",
                          "securityContext",
                          "imagePullSecrets",
                          "subdomain",
                          "affinity",
                          "tolerations",
                          "readinessGates",
                          "runtimeClassName",
                          "enableServiceLinks",
                          "preemptionPolicy",
                          "overhead",
                          "topologySpreadConstraints",
                          "setHostnameAsFQDN",
                          "os",
                          "resourceClaims",
                          "resources"});
}

/// A field of an object, or of a workload's spec.
inline bool is_object_field(std::string_view name) {
  return is_one_of(name, {"apiVersion", "kind", "Kind", "metadata", "spec", "status", "template",
                          "jobTemplate", "schedule", "selector", "replicas", "strategy",
                          "updateStrategy", "serviceName", "volumeClaimTemplates"});
}

/// Charts split an image into its parts, and give a probe a switch.
inline bool has_chart_shapes(const Node& map) {
  const auto& checks = vocabulary(Place::container).fields;
  return (map["image"].is_map() && !map["image"].is_template()) ||
         std::any_of(checks.begin(), checks.end(), [&](auto name) {
           return map[name].has("enabled") || map[name].type() == Type::boolean;
         });
}

/// True if at most `slips` keys of `map` fail `is_field`, and none of those is a chart's setting.
/// A key that only holds an anchor does not count.
inline bool fits(const Node& map, bool (*is_field)(std::string_view), std::size_t slips) {
  for (std::size_t i = 0; i < map.entries(); ++i) {
    const std::string_view name = map.key(i).text();
    if (map.value(i).is_anchored() || is_field(name)) continue;
    if (is_chart_setting(name) || slips-- == 0) return false;
  }
  return !has_chart_shapes(map);
}

/// What a document with no `kind` is a part of.
enum class Fragment : std::uint8_t { none, object, pod_spec, container, check };

inline Fragment fragment_of(const Node& map) {
  if (has_any(map, {"spec", "template", "jobTemplate"})) {
    return fits(map, is_object_field, 1) ? Fragment::object : Fragment::none;
  }
  if (map.has("containers"))
    return fits(map, is_pod_field, 1) ? Fragment::pod_spec : Fragment::none;
  if (looks_like_container(map) && fits(map, is_container_field, map.has("name") ? 1 : 0)) {
    return Fragment::container;
  }
  return looks_like_check(map) && !looks_like_container(map) && fits(map, is_check_field, 1)
             ? Fragment::check
             : Fragment::none;
}

inline bool has_chart_settings(const Node& map) {
  for (std::size_t i = 0; i < map.entries(); ++i) {
    if (is_chart_setting(map.key(i).text()) || has_chart_shapes(map.value(i))) return true;
  }
  return has_chart_shapes(map);
}

inline bool is_compose_file(const Node& map) {
  const Node services = map["services"];
  for (std::size_t i = 0; i < services.entries(); ++i) {
    const Node service = services.value(i);
    if (has_chart_shapes(service)) return false;
    if (has_any(service, {"image", "build", "healthcheck", "extends", "environment", "ports",
                          "volumes", "depends_on", "command"})) {
      return true;
    }
  }
  return false;
}

/// A values file may hold nothing but a container's fields, or a `kind`. Then only its name tells.
inline bool is_named_as_values(std::string_view file) {
  return contains(file.substr(file.find_last_of("/\\") + 1), "values");
}

/// The files that have a `kind`, yet are not for a cluster; empty for any other.
inline std::string_view describe_tool_file(const Node& map, std::string_view kind,
                                           std::string_view file) {
  const std::string_view version = map["apiVersion"].str();
  if (version.starts_with("kustomize.config.k8s.io/") ||
      (version.empty() && kind == "Kustomization")) {
    return a_kustomization;
  }
  if (version.starts_with("skaffold/")) return "a Skaffold configuration";
  if (kind == "Config" && mentions(map, {"clusters", "contexts"})) return "a kubeconfig";
  if (kind == "Status" && map["status"].str() == "Failure") return an_error_message;
  if (mentions(map, {"apiVersion", "metadata", "spec"})) return {};
  if (kind == "pipeline") return "a CI workflow";
  return has_chart_settings(map) || is_named_as_values(file) ? a_values_file : "";
}

/// What a map with no `kind` is, if it has the sure signs of something else; empty if not.
inline std::string_view describe_other_file(const Node& map, std::string_view file) {
  if (mentions(map, {"Error", "ERROR"})) return an_error_message;
  if (is_compose_file(map)) return "a Compose file, whose services are images and are not run";
  if (mentions(map, {"jobs", "runs"}) && mentions(map, {"on", "workflows", "inputs"})) {
    return "a CI workflow";
  }
  if (map.has("name") && map.has("version") &&
      (is_one_of(map["apiVersion"].str(), {"v1", "v2"}) || map.has("appVersion"))) {
    return "a Helm chart's Chart.yaml; give what helm template makes of the chart";
  }
  if (mentions(map, {"openapi", "swagger"})) return "an OpenAPI description";
  if (map.has("$schema")) return "a JSON schema, or a tool's settings";
  if (map.has("op") && map.has("path")) return "a JSON patch";
  if (map.has("hosts") && has_any(map, {"tasks", "roles"})) return "an Ansible playbook";
  if (map["resources"].is_list() || mentions(map, {"bases", "patchesStrategicMerge"})) {
    return a_kustomization;
  }
  return is_named_as_values(file) && !mentions(map, {"name", "apiVersion"}) ? a_values_file : "";
}

/// The entry of an object that is a tool's `Error: ...` line, printed straight after the object or
/// before it; `entries()` if there is none.
inline std::size_t find_error_line(const Node& object) {
  const bool is_custom = contains(object["apiVersion"].str(), ".");
  for (std::size_t i = 0; i < object.entries(); ++i) {
    const std::string_view key = object.key(i).text();
    const bool is_error = is_one_of(key, {"Error", "ERROR"}) ||
                          key.starts_with("Error from server") || (key == "error" && !is_custom);
    if (is_error && object.value(i).type() == Type::string) return i;
  }
  return object.entries();
}

/// The best guess at a map that is neither a fragment nor surely something else.
inline std::string_view describe_unknown(const Node& map) {
  if (map.has("apiVersion")) return "an object with no kind, which kubectl refuses";
  if (mentions(map, {"WARNING", "Warning", "Pulled", "LAST DEPLOYED"})) return a_tools_message;
  if (has_chart_settings(map)) return a_values_file;
  if (has_any(map, {"stages", "steps", "jobs", "pipelines"})) return "a CI workflow";
  const bool reports_failure =
      has_any(map, {"error", "errors"}) ||
      (map.has("message") && has_any(map, {"code", "status", "documentation_url"}));
  if (reports_failure && map.entries() <= 4) return an_error_message;
  return "YAML or JSON with no kind, such as a Helm values file";
}

struct TextKind {
  std::size_t line = 0;
  /// Empty if it may be YAML.
  std::string_view description{};
};

inline std::string_view describe_first_line(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t=:"));
  if (line.starts_with('<') && !line.starts_with("<<")) return "HTML or XML, such as an error page";
  if (word.size() == 3 && parse_number<int>(word) >= 400) return an_error_message;
  if (line.starts_with("/*")) return "text with a /* comment, which neither YAML nor JSON has";
  if (word == "FROM") return "a Dockerfile";
  if (is_one_of(word, {"NAME", "NAMESPACE"}) && contains(line, "  ") && !contains(line, ":")) {
    return "a table; ask kubectl for -o yaml";
  }
  if (line.substr(word.size()).starts_with('=') && is_made_of(word, "_.-")) {
    return "a variables file";
  }
  const bool prose = is_alphanumeric(line.front()) && !contains(word, "{") &&
                     !line.substr(word.size()).starts_with(':');
  return prose ? "plain text" : "";
}

/// What an input is in which no object was found, judged by its lines.
inline TextKind describe_text(std::string_view text) {
  text = without_mark(text);
  if (text.starts_with("#!/")) return {1, "a script"};
  if (starts_with_any(text, {"\x1F\x8B", "PK\x03\x04"})) return {1, "an archive"};
  TextKind kind;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (starts_with_any(line, {"Error: ", "error: ", "ERROR", "Error from server", "curl: (",
                               "The connection to the server", "Unable to connect", "fatal: "}) ||
        (kind.line == 0 && trimmed(line).ends_with("command not found"))) {
      return {number, an_error_message};
    }
    // A manifest with a mistake in it is better served by the parser's message.
    if (line.starts_with("apiVersion:") && !kind.description.starts_with("HTML")) return {};
    if (kind.line == 0 && !is_blank_or_comment(line)) {
      kind = {number, describe_first_line(trimmed(line))};
    }
  }
  return kind;
}

inline std::string not_an_object(std::string_view description) {
  return concat({"not a Kubernetes object: it is ", description});
}

}  // namespace probekit::detail::manifest
