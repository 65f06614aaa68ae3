#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/kubectl_types.hpp>
#include <probekit/detail/manifest/read_pod.hpp>
#include <probekit/detail/manifest/recognise.hpp>
#include <probekit/detail/manifest/search.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/yaml/field.hpp>

namespace probekit::detail::manifest {

/// Kubernetes' own kinds that hold a pod, each with its `apiVersion`.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 9> built_in_kinds{{
    {"Pod", "v1"},
    {"PodTemplate", "v1"},
    {"ReplicationController", "v1"},
    {"Deployment", "apps/v1"},
    {"StatefulSet", "apps/v1"},
    {"DaemonSet", "apps/v1"},
    {"ReplicaSet", "apps/v1"},
    {"Job", "batch/v1"},
    {"CronJob", "batch/v1"},
}};

inline std::string name_of(const Node& object) {
  const Node metadata = object["metadata"];
  return shorten(metadata[metadata.has("name") ? "name" : "generateName"].str());
}

/// Reads the pods and containers of one object.
class WorkloadReader {
 public:
  /// `kind` is empty if the object states none.
  WorkloadReader(const Field& object, std::string_view kind, const Options& options,
                 Contents& contents)
      : object_(object),
        options_(&options),
        report_(&object.report()),
        contents_(&contents),
        kind_(shorten(kind)),
        name_(name_of(object.node())) {
    if (kind.empty()) kind_ = object.node()["spec"].has("containers") ? "Pod" : "Object";
  }

  /// Makes the findings that follow name this object, and heed its annotation.
  void enter() {
    subject_ = {name_.empty() ? kind_ : kind_ + "/" + name_,
                shorten(object_.node()["metadata"]["namespace"].str())};
    heed_annotation(object_["metadata"]);
  }

  void read_fragment(Fragment fragment) {
    const Field no_spec{{}, object_.where(), *report_};
    if (fragment == Fragment::pod_spec) {
      begin("Pod", {});
      add_pod([&](PodSpec& pod) { PodReader{pod, {}, object_}.read_spec(); });
      advise_on_pod_types(object_);
      advise_on_strays(object_, containers_in(object_.node()));
    } else if (fragment == Fragment::container) {
      begin("Container", shorten(object_.node()["name"].str()));
      add_pod([&](PodSpec& pod) { PodReader{pod, {}, no_spec}.read_bare_container(object_); });
      advise_on_container_types(object_);
      advise_on_strays(object_, {object_.node().id()});
    } else {
      begin("Probe", {});
      add_pod([&](PodSpec& pod) {
        PodReader{pod, {}, no_spec}.read_bare_check(object_, options_->bare_slot);
      });
    }
  }

  void read() {
    const Field spec = object_["spec"];
    dialect_ = dialect();
    const bool built_in = dialect_ == Dialect::kubernetes;
    if (kind_ == "CustomResourceDefinition" || (built_in && !spec.expect_map())) return;
    const bool spec_is_pod =
        kind_ == "Pod" || (dialect_ == Dialect::knative && kind_ == "Revision");
    if (spec_is_pod && has_any(spec.node(), {"containers", "initContainers"})) {
      read_pod(object_["metadata"], spec);
    } else {
      Finder finder{.on_pod = [this](auto& metadata, auto& pod) { read_pod(metadata, pod); }};
      if (dialect_ == Dialect::custom) {
        finder.on_container = [this](auto& container, auto key, auto& holder) {
          read_container(container, key, holder);
        };
      }
      finder.search(object_, {}, object_);
    }
    if (built_in) advise_on_strays(object_, containers_);
    if (built_in && !read_.empty()) return;
    if (const auto check = first_check(object_, read_)) report_->note(*check, passed_over());
  }

 private:
  void begin(std::string kind, std::string name) {
    kind_ = std::move(kind);
    name_ = std::move(name);
    enter();
  }

  Dialect dialect() const {
    const std::string_view version = object_.node()["apiVersion"].str();
    if (version.starts_with("serving.knative.dev/")) return Dialect::knative;
    const bool known = std::any_of(built_in_kinds.begin(), built_in_kinds.end(),
                                   [this](const auto& entry) { return entry.first == kind_; });
    // The group of a custom kind has a dot, whatever the kind is called.
    return known && !contains(version, ".") ? Dialect::kubernetes : Dialect::custom;
  }

  void heed_annotation(const Field& metadata) {
    const Field annotation = metadata["annotations"]["probekit/ignore"];
    report_->enter(subject_);
    for (std::string_view names = annotation.node().str(); !names.empty();) {
      const std::string_view name = names.substr(0, names.find_first_of(", \t\n"));
      names.remove_prefix((std::min)(name.size() + 1, names.size()));
      if (name.empty() || add_rule(subject_.ignored, name)) continue;
      report_->advise(Rule::unknown_advice, annotation.where(),
                      "no advice is called " + cite(name));
    }
    report_->enter(subject_);
  }

  /// Adds a pod with the object's names, which `fill(PodSpec&)` completes.
  template <class Fill>
  void add_pod(Fill fill) {
    const std::size_t before = report_->spent();
    PodSpec pod{
        .workload = subject_.workload, .name = name_, .namespace_name = subject_.namespace_name};
    pod.ignored = subject_.ignored;
    fill(pod);
    const std::size_t names = (2 * pod.workload.size()) + pod.namespace_name.size();
    report_->spend(sizeof pod + names + pod.uid.size(), object_.line());
    pod.cost = report_->spent() - before;
    contents_->pods.push_back(std::move(pod));
  }

  void mark_read(const Node& node) {
    if (const Field metadata = object_["metadata"]; read_.empty() && metadata.expect_map()) {
      metadata["name"].loose_string();
      metadata["namespace"].loose_string();
    }
    read_.insert(node.id());
  }

  /// A controller with no selector and a container with no image could not be created as it is.
  bool is_patch(const Node& pod_spec) const {
    const Node& object = object_.node();
    if (dialect_ != Dialect::kubernetes || kind_ == "Pod" || !object.has("apiVersion") ||
        object["spec"].has("selector")) {
      return false;
    }
    const Node containers = pod_spec["containers"];
    for (std::size_t i = 0; i < containers.items(); ++i) {
      if (containers.item(i).has("name") && !containers.item(i).has("image")) return true;
    }
    return false;
  }

  void read_pod(const Field& metadata, const Field& spec) {
    mark_read(spec.node());
    const bool is_pod = kind_ == "Pod";
    if (!is_pod) heed_annotation(metadata);
    add_pod([&](PodSpec& pod) {
      pod.dialect = is_patch(spec.node()) ? Dialect::patch : dialect_;
      pod.own_network = pod.dialect != Dialect::knative && pod.dialect != Dialect::patch &&
                        !means_true(spec.node()["hostNetwork"].text());
      if (is_pod) pod.uid = shorten(metadata.node()["uid"].str());
      PodReader{pod, metadata.node(), spec}.read_spec();
    });
    if (dialect_ != Dialect::kubernetes) return advise_on_strays(spec, containers_in(spec.node()));
    containers_.merge(containers_in(spec.node()));
    if (!is_pod) advise_on_metadata(metadata);
    advise_on_pod_types(spec);
  }

  /// Reads a container that stands outside any pod template.
  void read_container(const Field& container, std::string_view key, const Field& holder) {
    const auto fill = [&](PodSpec& pod, Report& report) {
      const auto moved = [&](const Field& field) {
        return Field{field.node(), field.where(), report};
      };
      // Beside `containers` stand the other fields of a pod's spec; beside other keys, anything.
      const bool in_pod = is_one_of(key, {"containers", "initContainers"});
      std::string_view name = holder.node()["name"].str();
      if (name.empty() && !in_pod && key != "spec") name = key;
      pod.dialect = Dialect::embedded;
      PodReader{pod, {}, in_pod ? moved(holder) : Field{{}, holder.where(), report}}.read_embedded(
          moved(container),
          {.name = name.empty() ? "container" : shorten(name), .init = key == "initContainers"});
    };
    const Node& node = container.node();
    if (!node.has("name") || !has_runnable_check(node) || leaves_port_open(node)) {
      // It may be a pattern, or follow a schema of its own: that is no reason to refuse the file.
      Report trial{*options_, Purpose::load};
      PodSpec pod;
      fill(pod, trial);
      if (!trial.errors.empty()) return;
    }
    mark_read(node);
    add_pod([&](PodSpec& pod) { fill(pod, *report_); });
  }

  std::string passed_over() const {
    if (!read_.empty()) return "passed over: it is in no pod template or whole container";
    return (kind_ == "Object" ? "an object with no kind" : subject_.workload) +
           " is passed over: it holds probes or hooks, but no pod template or whole container";
  }

  NodeSet containers_in(const Node& spec) const {
    NodeSet ids;
    if (!report_->wants_advice()) return ids;
    for (const std::string_view key : {"initContainers", "containers", "ephemeralContainers"}) {
      const Node list = spec[key];
      for (std::size_t i = 0; i < list.items(); ++i) ids.insert(list.item(i).id());
    }
    return ids;
  }

  /// Advises on probes that an indentation slip has moved out of `containers`.
  void advise_on_strays(const Field& root, const NodeSet& containers) {
    if (!report_->wants_advice()) return;
    find_checks(root, {}, [&](const Field& check, const Node& holder) {
      if (containers.contains(holder.id())) return;
      report_->advise(Rule::misplaced_probe, check.where(),
                      "never runs here; it belongs directly in a container");
    });
  }

  Field object_;
  const Options* options_;
  Report* report_;
  Contents* contents_;
  std::string kind_;
  std::string name_;
  Subject subject_;
  Dialect dialect_ = Dialect::kubernetes;
  /// The pod specs and embedded containers that have been read.
  NodeSet read_;
  /// The containers of a built-in kind.
  NodeSet containers_;
};

}  // namespace probekit::detail::manifest
