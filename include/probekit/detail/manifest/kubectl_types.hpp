#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <probekit/detail/yaml/field.hpp>

// Advice on values that loading takes as they are written, but kubectl does not.
namespace probekit::detail::manifest {

inline void advise_on_string(const Field& field) {
  const Type type = field.node().type();
  if (type != Type::number && type != Type::boolean) return;
  field.report().refused_by_kubectl(
      field.where(), concat({field.shown(), " where a string belongs; put it in quotes"}));
}

inline void advise_on_string_map(const Field& map) {
  for (std::size_t i = 0; i < map.node().entries() && map.report().wants_advice(); ++i) {
    const Field entry = map.entry(i);
    advise_on_string(entry.confidential());
    const Node key = map.node().key(i);
    const std::string_view text = key.text();
    const bool respelt =
        key.type() == Type::boolean
            ? !is_one_of(text, {"true", "false"})
            : key.type() == Type::number && text.size() > 1 &&
                  (text.starts_with('0') || (contains(text, ".") && text.ends_with('0')));
    if (!respelt) continue;
    map.report().advise(
        Rule::kubectl_differs, entry.where(),
        concat({"kubectl reads this key as a ", key.type() == Type::boolean ? "boolean" : "number",
                ", and spells it otherwise; put it in quotes"}));
  }
}

inline void advise_on_metadata(const Field& metadata) {
  for (const std::string_view name : {"name", "namespace"}) advise_on_string(metadata[name]);
  for (const std::string_view name : {"labels", "annotations"}) {
    advise_on_string_map(metadata[name]);
  }
}

inline void advise_on_container_types(const Field& container) {
  for (const std::string_view name : {"name", "image", "workingDir"}) {
    advise_on_string(container[name]);
  }
  for (const std::string_view name : {"command", "args"}) {
    const Field list = container[name].confidential();
    if (list.present() && !list.node().is_list() && !list.looks_unrendered()) {
      list.report().refused_by_kubectl(list.where(), list.shown() + " where a list belongs");
    }
    for (std::size_t i = 0; i < list.node().items(); ++i) {
      const Field word = list.item(i).confidential();
      advise_on_string(word);
      if (word.node().is_scalar() || word.looks_unrendered()) continue;
      list.report().refused_by_kubectl(word.where(),
                                       word.shown() + " where a string belongs; put it in quotes");
    }
  }
}

inline void advise_on_pod_types(const Field& spec) {
  if (!spec.report().wants_advice()) return;
  advise_on_string_map(spec["nodeSelector"]);
  for (const std::string_view name : {"initContainers", "containers"}) {
    const Field list = spec[name];
    for (std::size_t i = 0; i < list.node().items(); ++i) advise_on_container_types(list.item(i));
  }
}

}  // namespace probekit::detail::manifest
