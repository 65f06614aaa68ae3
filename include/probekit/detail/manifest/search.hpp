#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/yaml/field.hpp>

// Finds pods, containers and probes in objects of any kind. The tree's depth bounds the recursion.
namespace probekit::detail::manifest {

inline bool has_any(const Node& map, Words names) {
  return std::any_of(names.begin(), names.end(), [&](auto name) { return map.has(name); });
}

inline bool has_action(const Node& map) {
  return has_any(map, {"exec", "httpGet", "tcpSocket", "grpc"});
}

/// True if a probe has a handler, and that has what it cannot do without.
inline bool is_whole_probe(const Node& probe) {
  return probe["exec"].has("command") || probe["httpGet"].has("port") ||
         probe["tcpSocket"].has("port") || probe["grpc"].has("port");
}

inline bool looks_like_container(const Node& map) {
  return has_any(map, {"livenessProbe", "readinessProbe", "startupProbe", "lifecycle"}) ||
         (map.has("name") && (map.has("image") || map["command"].is_list() ||
                              map["env"].is_list() || map["ports"].is_list()));
}

inline bool looks_like_check(const Node& map) {
  return has_action(map) ||
         has_any(map, {"sleep", "initialDelaySeconds", "periodSeconds", "failureThreshold"});
}

/// Members that hold no desired state.
inline bool is_bookkeeping(std::string_view key) { return key == "status" || key == "metadata"; }

inline bool has_children(const Node& node) { return node.items() + node.entries() > 0; }

/// Calls `visit(child, key)` for each map or list in `parent` that is not empty. An item has its
/// list's key.
template <class Visit>
void for_each_collection(const Field& parent, std::string_view key, Visit visit) {
  const Node& node = parent.node();
  for (std::size_t i = 0; i < node.items() && !parent.report().stopped(); ++i) {
    if (has_children(node.item(i))) visit(parent.item(i), key);
  }
  // Of keys given twice, by a merge or by mistake, only the last counts.
  std::map<std::string_view, std::size_t> last;
  for (std::size_t i = 0; i < node.entries(); ++i) last[node.key(i).text()] = i;
  for (std::size_t i = 0; i < node.entries() && !parent.report().stopped(); ++i) {
    const std::string_view name = node.key(i).text();
    if (!has_children(node.value(i)) || is_bookkeeping(name) || last[name] != i) continue;
    visit(parent.entry(i), name);
  }
}

/// Under a key other than Kubernetes' own, `containers` may be anything, such as a list of names.
inline bool is_pod_spec(const Node& spec, std::string_view key) {
  const Node containers = spec["containers"];
  if (key == "template") return !containers.is_null();
  return containers.items() > 0 && containers.item(0).is_map();
}

inline bool has_runnable_check(const Node& map) {
  const auto is_hook_handler = [](const Node& hook) {
    return has_action(hook) || hook.has("sleep");
  };
  return has_action(map["livenessProbe"]) || has_action(map["readinessProbe"]) ||
         has_action(map["startupProbe"]) || is_hook_handler(map["lifecycle"]["postStart"]) ||
         is_hook_handler(map["lifecycle"]["preStop"]);
}

/// True if a probe has no port, or a parameter in its place, for an operator to fill in.
inline bool leaves_port_open(const Node& container) {
  for (const std::string_view probe : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    for (const std::string_view name : {"httpGet", "tcpSocket", "grpc"}) {
      const Node action = container[probe][name];
      if (action.is_map() && (!action.has("port") || contains(action["port"].text(), "$")))
        return true;
    }
  }
  return false;
}

/// A container that needs nothing from an operator. `key` is in lower case.
inline bool is_whole_container(const Node& map, std::string_view key) {
  if (map["image"].type() != Type::string) return false;
  return has_runnable_check(map) || key.ends_with("container") ||
         (map.has("name") &&
          (key.ends_with("containers") || is_one_of(key, {"sidecars", "steps"})));
}

/// Finds pod templates, which stand under a key such as `template` or `podSpec`, and whole
/// containers outside them. A custom kind's own `spec.containers` is no template: many operators
/// take that as a patch to containers that they make.
struct Finder {
  std::function<void(const Field& metadata, const Field& spec)> on_pod{};
  /// May be empty.
  std::function<void(const Field& container, std::string_view key, const Field& holder)>
      on_container{};

  /// `holder` is the nearest map around `field`.
  void search(const Field& field, std::string_view key, const Field& holder) const {
    const Node& node = field.node();
    const std::string name = lower_case(key.substr(0, max_quoted_size));
    if (node.is_map() && (contains(name, "template") || contains(name, "pod"))) {
      if (is_pod_spec(node["spec"], key)) return on_pod(field["metadata"], field["spec"]);
      if (is_pod_spec(node, key)) return on_pod({{}, field.where(), field.report()}, field);
      if (key == "template" && node["spec"].is_template()) field["spec"].expect_map();
    }
    if (node.is_template() && key == "template") field.expect_map();
    if (on_container && is_whole_container(node, name)) on_container(field, key, holder);
    for_each_collection(field, key, [&](const Field& child, std::string_view child_key) {
      search(child, child_key, node.is_map() ? field : holder);
    });
  }
};

/// True for a probe or `lifecycle`, as opposed to a schema or an option of the same name.
inline bool is_check(std::string_view key, const Node& value) {
  if (key == "lifecycle") {
    return looks_like_check(value["postStart"]) || looks_like_check(value["preStop"]);
  }
  const auto& fields = vocabulary(Place::probe).fields;
  return vocabulary(Place::container).has(key) &&
         std::any_of(fields.begin(), fields.end(), [&](auto name) { return value.has(name); });
}

using OnCheck = std::function<void(const Field& check, const Node& holder)>;

using NodeSet = std::set<std::uint32_t>;

inline void find_checks(const Field& field, const NodeSet& skipped, const OnCheck& on_check) {
  for_each_collection(field, {}, [&](const Field& child, std::string_view key) {
    if (skipped.contains(child.node().id())) return;
    if (is_check(key, child.node())) return on_check(child, field.node());
    find_checks(child, skipped, on_check);
  });
}

inline std::optional<Where> first_check(const Field& field, const NodeSet& skipped) {
  std::optional<Where> first;
  find_checks(field, skipped, [&](const Field& check, const Node&) {
    if (!first) first = check.where();
  });
  return first;
}

}  // namespace probekit::detail::manifest
