#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/pod_facts.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/util/words.hpp>
#include <probekit/detail/yaml/field.hpp>

// Kubernetes' validation of `env` and `envFrom`.
namespace probekit::detail::manifest {

inline std::string read_variable_name(const Field& field, std::optional<std::string_view> name) {
  const auto allowed = [](char c) { return c >= ' ' && c <= '~' && c != '='; };
  if (name && !std::all_of(name->begin(), name->end(), allowed)) {
    // What follows an equals sign may be a password.
    field.error("must consist only of printable ASCII characters other than '='");
  }
  return field.keep(name.value_or(""));
}

inline std::string read_required(const Field& field) {
  return field.keep(field.required_string().value_or(""));
}

inline void read_key_reference(const Field& reference, EnvSpec& variable) {
  constexpr std::size_t longest_key = 253;
  variable.object = read_required(reference["name"]);
  const Field key = reference["key"];
  variable.key = read_required(key);
  if (variable.key.size() > longest_key || !is_made_of(variable.key, "-_.")) {
    key.invalid("must be at most 253 alphanumeric characters, '-', '_' or '.'");
  }
  variable.optional = reference["optional"].boolean();
}

inline void read_field_reference(const Field& reference, PodFacts& facts, EnvSpec& variable) {
  reference["apiVersion"].choice({"v1"});
  const Field field = reference["fieldPath"];
  variable.object = read_required(field);
  const std::string& path = variable.object;
  if (path == "spec.host") {
    variable.object = "spec.nodeName";
  } else if (!path.empty() && !subscript(path, "metadata.labels") &&
             !subscript(path, "metadata.annotations")) {
    field.choice({"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels['KEY']",
                  "metadata.annotations['KEY']", "spec.nodeName", "spec.serviceAccountName",
                  "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"});
  }
  if (const auto value = facts.field(path)) variable.value = field.keep(*value);
}

inline void read_divisor(const Field& field, EnvSpec& variable) {
  if (!field.present()) return;
  const auto divisor = parse_quantity(field.node().text());
  if (!divisor) return field.invalid("must be a quantity, such as 1m or 1Mi");
  if (*divisor <= 0) return;
  variable.divisor = *divisor;
  const auto equals = [&](Words choices) {
    return std::any_of(choices.begin(), choices.end(),
                       [&](std::string_view choice) { return parse_quantity(choice) == divisor; });
  };
  if (variable.object.ends_with(".cpu")) {
    if (!equals({"1m", "1"})) field.invalid("must be 1m or 1 for cpu");
  } else if (!equals({"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi",
                      "1Ei"})) {
    field.invalid("must be 1, or one of a unit, such as 1k or 1Mi");
  }
}

inline void read_resource_reference(const Field& reference, PodFacts& facts, EnvSpec& variable) {
  const Field field = reference["resource"];
  variable.object = read_required(field);
  if (!variable.object.empty() && !variable.object.starts_with("limits.hugepages-") &&
      !variable.object.starts_with("requests.hugepages-")) {
    field.choice({"limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu",
                  "requests.memory", "requests.ephemeral-storage"});
  }
  variable.key = reference["containerName"].text().value;
  read_divisor(reference["divisor"], variable);
  if (const auto value = facts.resource(variable.key, variable.object)) {
    variable.value = field.keep(*value);
  }
}

/// The one member of `parent` out of `names`, if there is just one and it is a map.
inline std::optional<std::string_view> sole_source(const Field& parent, Words names) {
  const auto given = [&](std::string_view name) { return parent.node().has(name); };
  if (std::count_if(names.begin(), names.end(), given) == 1) {
    const std::string_view name = *std::find_if(names.begin(), names.end(), given);
    return parent[name].expect_map() ? std::optional{name} : std::nullopt;
  }
  parent.error("must specify exactly one of " + join({names.begin(), names.end()}, ", "));
  return std::nullopt;
}

inline void read_value_from(const Field& from, PodFacts& facts, EnvSpec& variable) {
  if (!from.expect_map()) return;
  const auto name = sole_source(
      from, {"fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"});
  if (!name) return;
  const Field reference = from[*name];
  variable.value.reset();
  if (name == "fieldRef") {
    variable.source = EnvSource::field;
    read_field_reference(reference, facts, variable);
  } else if (name == "resourceFieldRef") {
    variable.source = EnvSource::resource;
    read_resource_reference(reference, facts, variable);
  } else if (name == "fileKeyRef") {
    variable.source = EnvSource::file;
    variable.object = read_required(reference["volumeName"]);
    reference["path"].required_string();
    reference["key"].required_string();
    variable.optional = reference["optional"].boolean();
  } else {
    variable.source = name == "secretKeyRef" ? EnvSource::secret : EnvSource::config_map;
    read_key_reference(reference, variable);
  }
}

inline EnvSpec read_env(const Field& entry, PodFacts& facts) {
  EnvSpec variable{.line = entry.line()};
  if (!entry.confidential().expect_map()) return variable;
  const Field name = entry["name"];
  variable.name = read_variable_name(name, name.required_string());
  variable.value = entry["value"].confidential().text().value;
  if (!entry.node().has("valueFrom")) return variable;
  if (!variable.value->empty()) {
    entry["valueFrom"].error("may not be specified when `value` is not empty");
  }
  read_value_from(entry["valueFrom"], facts, variable);
  return variable;
}

inline EnvSpec read_env_from(const Field& entry) {
  EnvSpec source{.line = entry.line()};
  if (!entry.expect_map()) return source;
  const Field prefix = entry["prefix"];
  source.name = read_variable_name(prefix, prefix.string());
  const auto name = sole_source(entry, {"configMapRef", "secretRef"});
  if (!name) return source;
  const Field reference = entry[*name];
  source.source = name == "secretRef" ? EnvSource::secret : EnvSource::config_map;
  source.object = read_required(reference["name"]);
  source.optional = reference["optional"].boolean();
  return source;
}

inline void read_environment(const Field& container, PodFacts& facts, ContainerSpec& spec) {
  const Field from = container["envFrom"];
  const Field env = container["env"].confidential();
  const std::size_t count = from.node().items() + env.node().items();
  if (!container.report().spend(count * sizeof(EnvSpec), container.line())) return;
  spec.env_from.reserve(from.node().items());
  spec.env.reserve(env.node().items());
  facts.enter(container.node());
  from.for_each_item([&](const Field& entry) { spec.env_from.push_back(read_env_from(entry)); });
  env.for_each_item([&](const Field& entry) { spec.env.push_back(read_env(entry, facts)); });
}

}  // namespace probekit::detail::manifest
