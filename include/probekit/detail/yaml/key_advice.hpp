#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/tree.hpp>

namespace probekit::detail::manifest {

/// Advises on the keys of one map, which it is given in the order they are written.
class KeyAdviser {
 public:
  /// `locate` gives the map's place.
  KeyAdviser(Report& report, std::function<Where()> locate)
      : report_(&report), locate_(std::move(locate)) {}

  void on_entry(const Node& key, const Node& value) {
    if (key.is_map()) {
      refuses(key, "an unrendered template; render it first, or put it in quotes");
    } else if (key.is_list() || key.is_null()) {
      refuses(key, "a key that is null or a list; put it in quotes");
    }
    own_.insert_or_assign(key.text(), std::pair{key.line(), value});
  }

  /// kubectl applies a merge where it stands, and so over the keys before it.
  void on_merge(const Node& key, const Node& value) {
    if (value.is_list() && value.is_anchored()) refuses(key, "to merge an alias of a list");
    compare(value);
    for (std::size_t i = 0; i < value.items(); ++i) compare(value.item(i));
  }

 private:
  void refuses(const Node& key, std::string_view what) {
    report_->defer(Rule::kubectl_refuses, {key.line(), locate_().field},
                   concat({"kubectl refuses ", what}));
  }

  void compare(const Node& merged) {
    // Of a key that `merged` has twice, the last counts.
    for (std::size_t i = merged.entries(); i-- > 0;) {
      const auto own = own_.extract(merged.key(i).text());
      if (own.empty() || alike(own.mapped().second, merged.value(i))) continue;
      report_->defer(Rule::kubectl_differs, member(locate_(), own.key(), own.mapped().first),
                     "kubectl takes the merged value, since the << comes later, while kustomize "
                     "and probekit take this one; put the << first");
    }
  }

  static bool alike(const Node& a, const Node& b) {
    if (a.type() != b.type() || a.text() != b.text()) return false;
    const std::size_t children = a.items() + (2 * a.entries());
    if (children != b.items() + (2 * b.entries())) return false;
    for (std::size_t i = 0; i < children; ++i) {
      if (!alike(a.item(i), b.item(i))) return false;
    }
    return true;
  }

  Report* report_;
  std::function<Where()> locate_;
  /// The line and value of each key so far.
  std::map<std::string_view, std::pair<std::size_t, Node>> own_;
};

}  // namespace probekit::detail::manifest
