#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/read_pod.hpp>
#include <probekit/detail/manifest/search.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/tls/base64.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/detail/yaml/parser.hpp>
#include <probekit/detail/yaml/tree_builder.hpp>
#include <probekit/file.hpp>

namespace probekit::detail::manifest {

/// Tells what each object in the input is, and keeps what matters of it.
class ObjectReader {
 public:
  ObjectReader(const Options& options, Report& report, Contents& contents)
      : options_(&options), report_(&report), contents_(&contents) {}

  void read(const Object& object) {
    const Field field{object.node, {object.node.line(), object.path}, *report_};
    read(field, object.list_kind, object.items_before);
  }

  bool saw_anything() const noexcept { return saw_anything_; }

 private:
  /// What an object calls itself.
  struct Identity {
    std::string kind;
    std::string name;
    std::string namespace_name;

    std::string workload() const { return name.empty() ? kind : kind + "/" + name; }
  };

  // The tree's depth bounds the recursion through lists of lists.
  void read(const Field& object, std::string_view list_kind, std::size_t items_before) {
    if (!object.present() || report_->stopped()) return;
    saw_anything_ = true;
    const Node& node = object.node();
    if (node.is_list()) return read_items(object, {}, items_before);
    if (node.is_scalar() || node.is_template()) {
      return object.error("not a Kubernetes object: a map with a kind was expected");
    }
    std::string_view kind = object["kind"].loose_string();
    if (node["items"].is_list()) return read_items(object["items"], kind, items_before);
    if (kind.empty() && list_kind.ends_with("List")) {
      kind = list_kind.substr(0, list_kind.rfind("List"));
    }
    if (kind == "ConfigMap" || kind == "Secret") return read_data(object, kind);
    if (kind.empty() && read_bare(object)) return;
    read_workload(object, kind);
  }

  void read_items(const Field& list, std::string_view kind, std::size_t items_before) {
    for (std::size_t i = 0; i < list.node().items(); ++i) {
      const Node item = list.node().item(i);
      read({item, {item.line(), indexed(list.where().field, items_before + i)}, *report_}, kind, 0);
    }
  }

  static Identity identify(const Node& object, std::string_view kind) {
    const Node metadata = object["metadata"];
    return {shorten(kind), shorten(metadata[metadata.has("name") ? "name" : "generateName"].str()),
            shorten(metadata["namespace"].str())};
  }

  static Dialect dialect_of(const Node& object, std::string_view kind) {
    if (object["apiVersion"].str().starts_with("serving.knative.dev/")) return Dialect::knative;
    const bool built_in =
        is_one_of(kind, {"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job",
                         "CronJob", "ReplicationController", "PodTemplate"});
    return built_in ? Dialect::kubernetes : Dialect::custom;
  }

  /// Adds a pod with these names, which `fill(PodSpec&)` completes.
  template <class Fill>
  void add_pod(const Identity& identity, std::size_t line, Fill fill) {
    const std::size_t before = report_->spent();
    PodSpec pod{.workload = identity.workload(),
                .name = identity.name,
                .namespace_name = identity.namespace_name};
    fill(pod);
    const std::size_t names = (2 * pod.workload.size()) + pod.namespace_name.size();
    report_->spend(sizeof pod + names + pod.uid.size(), line);
    pod.cost = report_->spent() - before;
    contents_->pods.push_back(std::move(pod));
  }

  bool read_bare(const Field& object) {
    const Node& node = object.node();
    const Field no_spec{{}, object.where(), *report_};
    if (node.has("spec")) return false;
    if (node.has("containers")) {
      add_pod({"Pod", {}, {}}, object.line(),
              [&](PodSpec& pod) { PodReader{pod, {}, object}.read_spec(); });
      advise_on_strays(object, containers_in(node));
    } else if (looks_like_container(node)) {
      add_pod({"Container", shorten(node["name"].str()), {}}, object.line(),
              [&](PodSpec& pod) { PodReader{pod, {}, no_spec}.read_bare_container(object); });
      advise_on_strays(object, {node.id()});
    } else if (looks_like_check(node)) {
      add_pod({"Probe", {}, {}}, object.line(), [&](PodSpec& pod) {
        PodReader{pod, {}, no_spec}.read_bare_check(object, options_->bare_slot);
      });
    } else {
      return false;
    }
    return true;
  }

  void read_workload(const Field& object, std::string_view kind) {
    Identity identity = identify(object.node(), kind);
    const Field spec = object["spec"];
    const bool is_pod = kind == "Pod" || (kind.empty() && spec.node().has("containers"));
    if (kind.empty()) identity.kind = is_pod ? "Pod" : "Object";
    const Dialect dialect = dialect_of(object.node(), identity.kind);
    const bool built_in = dialect == Dialect::kubernetes;
    const bool spec_is_pod = is_pod || (dialect == Dialect::knative && kind == "Revision");
    std::set<std::uint32_t> containers;
    bool found = false;
    const auto on_pod = [&](const Node& metadata, const Field& pod_spec) {
      if (!std::exchange(found, true)) check_names(object["metadata"]);
      add_pod(identity, object.line(), [&](PodSpec& pod) {
        pod.dialect = dialect;
        if (is_pod) pod.uid = shorten(metadata["uid"].str());
        PodReader{pod, metadata, pod_spec}.read_spec();
      });
      if (!built_in) return advise_on_strays(pod_spec, containers_in(pod_spec.node()));
      containers.merge(containers_in(pod_spec.node()));
    };
    if (built_in && !spec.expect_map()) return;
    if (spec_is_pod && has_any(spec.node(), {"containers", "initContainers"})) {
      on_pod(object.node()["metadata"], spec);
    } else if (kind != "CustomResourceDefinition") {
      find_pod_templates(object, {}, on_pod);
    }
    if (!found) note_passed_over(object, identity);
    if (built_in) advise_on_strays(object, containers);
  }

  static void check_names(const Field& metadata) {
    if (!metadata.expect_map()) return;
    metadata["name"].loose_string();
    metadata["namespace"].loose_string();
  }

  void note_passed_over(const Field& object, const Identity& identity) {
    bool noted = false;
    find_checks(object, [&](const Field& check, const Node&) {
      if (std::exchange(noted, true)) return;
      std::string message =
          (identity.kind == "Object" ? "an object with no kind" : identity.workload()) +
          " is passed over: it holds probes or hooks, but no pod template";
      if (identity.kind != "Pod" && object.node()["spec"].has("containers")) {
        message += ", and its kind is not \"Pod\"";
      }
      report_->note(check.where(), std::move(message));
    });
  }

  std::set<std::uint32_t> containers_in(const Node& spec) const {
    std::set<std::uint32_t> ids;
    if (!report_->wants_advice()) return ids;
    for (const std::string_view key : {"initContainers", "containers", "ephemeralContainers"}) {
      const Node list = spec[key];
      for (std::size_t i = 0; i < list.items(); ++i) ids.insert(list.item(i).id());
    }
    return ids;
  }

  /// Advises on probes that an indentation slip has moved out of `containers`.
  void advise_on_strays(const Field& root, const std::set<std::uint32_t>& containers) {
    if (!report_->wants_advice()) return;
    find_checks(root, [&](const Field& check, const Node& holder) {
      if (containers.contains(holder.id())) return;
      report_->advise(check.where(), "never runs here; it belongs directly in a container");
    });
  }

  void read_data(const Field& object, std::string_view kind) {
    constexpr std::size_t object_size = 256;
    const Identity identity = identify(object.node(), kind);
    const std::size_t names = identity.name.size() + identity.namespace_name.size();
    if (!report_->spend(object_size + names, object.line())) return;
    const bool is_secret = kind == "Secret";
    DataObjects& objects = is_secret ? contents_->secrets : contents_->config_maps;
    Data& data = objects[identity.name][identity.namespace_name];
    data.clear();
    for (const std::string_view member : {"data", "stringData"}) {
      const Node map = is_secret || member == "data" ? object.node()[member] : Node{};
      for (std::size_t i = 0; i < map.entries(); ++i) {
        const Node value = map.value(i);
        if (!report_->keep(map.key(i).text(), value.line())) return;
        if (!report_->keep(value.text(), value.line())) return;
        std::optional<std::string>& entry = data[std::string{map.key(i).text()}];
        entry =
            is_secret && member == "data" ? decode_base64(value.str()) : std::string{value.str()};
        if (!value.is_scalar()) entry.reset();
      }
    }
  }

  const Options* options_;
  Report* report_;
  Contents* contents_;
  bool saw_anything_ = false;
};

/// Parses and validates the whole input.
inline Contents read_contents(std::string_view bytes, const Options& options, Report& report) {
  Contents contents;
  if (bytes.size() > options.max_size) report.stop({}, input_too_large(options));
  const auto decoded = decode_text(!report.stopped() && is_utf16(bytes) ? bytes : "");
  if (!decoded) report.stop({decoded.error().line}, undecodable);
  if (report.stopped()) return contents;
  ObjectReader reader{options, report, contents};
  TreeBuilder builder{Limits{options}, report, [&](const Object& object) { reader.read(object); }};
  Parser{decoded->empty() ? bytes : *decoded, report, builder}.run();  // UTF-8 is not copied
  if (!reader.saw_anything()) report.stop({}, "is empty: it holds no object");
  return contents;
}

}  // namespace probekit::detail::manifest
