#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include <probekit/detail/yaml/tree.hpp>

namespace probekit::detail::manifest {

/// The key in `metadata.labels['key']`, if `path` has that form after `prefix`.
inline std::optional<std::string_view> subscript(std::string_view path, std::string_view prefix) {
  if (!path.starts_with(prefix)) return std::nullopt;
  path.remove_prefix(prefix.size());
  if (path.size() <= 4 || !path.starts_with("['") || !path.ends_with("']")) return std::nullopt;
  return path.substr(2, path.size() - 4);
}

/// What a pod's own text says of the fields and resources that variables can refer to. Each is
/// looked up in the tree once, however many variables ask.
class PodFacts {
 public:
  PodFacts(const Node& metadata, const Node& spec)
      : labels_(metadata["labels"]),
        annotations_(metadata["annotations"]),
        node_name_(spec["nodeName"].str()),
        account_(spec[spec.has("serviceAccountName") ? "serviceAccountName" : "serviceAccount"]),
        spec_(spec) {}

  std::optional<std::string_view> field(std::string_view path) {
    if (const auto key = subscript(path, "metadata.labels")) return labels_.find(*key);
    if (const auto key = subscript(path, "metadata.annotations")) return annotations_.find(*key);
    if (path == "spec.serviceAccountName") {
      return account_.str().empty() ? "default" : account_.str();
    }
    if (path == "spec.nodeName" && !node_name_.empty()) return node_name_;
    return std::nullopt;
  }

  /// Makes `container` the one that a resource with no container's name belongs to.
  void enter(const Node& container) { current_ = Resources{container["resources"]}; }

  /// A quantity, for `limits.cpu` or the like. An absent request is the limit, and an absent
  /// limit is 0. Nothing if the pod has no such container, or the value is a template.
  std::optional<std::string_view> resource(std::string_view container, std::string_view name) {
    Resources* resources = container.empty() ? &current_ : named(container);
    if (resources == nullptr) return std::nullopt;
    const std::string_view key = name.substr(name.find('.') + 1);
    const bool is_request = name.starts_with("requests.");
    auto value = is_request ? resources->requests.find(key) : "";
    if (value && value->empty()) value = resources->limits.find(key);
    return value && value->empty() ? "0" : value;
  }

 private:
  /// A map of scalars, indexed on first use.
  class Index {
   public:
    explicit Index(const Node& map) : map_(map) {}

    /// Empty for an absent key; nothing for a value that is no scalar, such as a template.
    std::optional<std::string_view> find(std::string_view key) {
      if (values_.empty()) {
        for (std::size_t i = 0; i < map_.entries(); ++i) {
          values_.insert_or_assign(map_.key(i).text(), map_.value(i));
        }
      }
      const auto found = values_.find(key);
      const Node value = found == values_.end() ? Node{} : found->second;
      if (!value.is_scalar() || map_.is_template()) return std::nullopt;
      return value.str();
    }

   private:
    Node map_;
    std::map<std::string_view, Node> values_;
  };

  struct Resources {
    explicit Resources(const Node& node) : limits(node["limits"]), requests(node["requests"]) {}
    Index limits;
    Index requests;
  };

  Resources* named(std::string_view name) {
    for (const std::string_view key : {"initContainers", "containers"}) {
      const Node list = spec_[key];
      for (std::size_t i = 0; i < list.items(); ++i) {
        const Node container = list.item(i);
        if (!container.has("name")) continue;
        named_.try_emplace(container["name"].str(), container["resources"]);
      }
    }
    spec_ = {};
    const auto found = named_.find(name);
    return found == named_.end() ? nullptr : &found->second;
  }

  Index labels_;
  Index annotations_;
  std::string_view node_name_;
  Node account_;
  /// Null once its containers are in `named_`.
  Node spec_;
  Resources current_{Node{}};
  std::map<std::string_view, Resources> named_;
};

}  // namespace probekit::detail::manifest
