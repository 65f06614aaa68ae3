#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/kubectl_types.hpp>
#include <probekit/detail/manifest/read_data.hpp>
#include <probekit/detail/manifest/read_workload.hpp>
#include <probekit/detail/manifest/recognise.hpp>
#include <probekit/detail/manifest/search.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/yaml/field.hpp>
#include <probekit/detail/yaml/tree_builder.hpp>

namespace probekit::detail::manifest {

/// Tells what each object in the input is, and keeps what matters of it.
class ObjectReader {
 public:
  ObjectReader(const Options& options, Report& report, Contents& contents)
      : options_(&options), report_(&report), contents_(&contents) {}

  void read(const Object& object) {
    const Field field{object.node, {object.node.line(), object.path}, *report_};
    const std::size_t before = objects_;
    read(field, object.list_kind, object.items_before);
    report_->settle_deferred(objects_ > before);
    report_->enter({});
    if (object.path.empty()) passed_over_ = {};
    if (object.node.is_list() && object.path.empty() && for_kubectl_) {
      report_->refused_by_kubectl(field.where(), "a plain list; make it the items of a List");
    }
  }

  /// For the end of an input that `is_for_kubectl`.
  void advise_on_other_documents() {
    if (kindless_) report_->refused_by_kubectl(*kindless_, "a document with no kind");
  }

  bool saw_anything() const noexcept { return saw_anything_; }
  /// How many objects, or parts of one, were read.
  std::size_t objects() const noexcept { return objects_; }
  /// True once an object has had an `apiVersion`. Without any, the input is only for us.
  bool is_for_kubectl() const noexcept { return for_kubectl_; }

 private:
  // The tree's depth bounds the recursion through lists of lists.
  void read(const Field& object, std::string_view list_kind, std::size_t items_before) {
    if (!object.present() || report_->stopped()) return;
    saw_anything_ = true;
    report_->enter({});
    const Node& node = object.node();
    if (node.is_list()) return read_items(object, {}, items_before);
    if (node.is_scalar() || node.is_template()) return object.error(not_an_object("plain text"));
    std::string_view kind =
        node.has("apiVersion") ? object["kind"].loose_string() : node["kind"].str();
    if (node["items"].is_list()) return read_items(object["items"], kind, items_before);
    const bool inherits = kind.empty() && list_kind.ends_with("List");
    if (inherits) kind = list_kind.substr(0, list_kind.rfind("List"));
    const std::string_view other = kind.empty() ? describe_other_file(node, options_->name)
                                                : describe_tool_file(node, kind, options_->name);
    if (!other.empty()) return pass_over(object, other);
    if (const std::size_t i = find_error_line(node); !kind.empty() && i < node.entries()) {
      report_->error({node.key(i).line()}, not_an_object(an_error_message));
    }
    const Fragment fragment = kind.empty() ? fragment_of(node) : Fragment::object;
    if (fragment == Fragment::none) return pass_over(object, describe_unknown(node));
    ++objects_;
    WorkloadReader reader{object, kind, *options_, *contents_};
    if (fragment != Fragment::object) return reader.read_fragment(fragment);
    reader.enter();
    if (kind == "ConfigMap" || kind == "Secret") {
      keep_data(object, kind == "Secret");
    } else {
      reader.read();
    }
    advise_on_metadata(object["metadata"]);
    if (!inherits) advise_on_type(object, kind);
  }

  void read_items(const Field& list, std::string_view kind, std::size_t items_before) {
    for (std::size_t i = 0; i < list.node().items(); ++i) {
      const Node item = list.node().item(i);
      read({item, {item.line(), indexed(list.where().field, items_before + i)}, *report_}, kind, 0);
    }
  }

  /// One note serves a list's items, if they are alike.
  void pass_over(const Field& object, std::string_view description) {
    if (description == an_error_message) return object.error(not_an_object(description));
    if (!kindless_ && object.where().field.empty() && !object.node().has("kind")) {
      kindless_ = object.where();
    }
    if (std::exchange(passed_over_, description) == description) return;
    const auto check = first_check(object, {});
    report_->note(check.value_or(object.where()), concat({"passed over: this is ", description}));
  }

  void keep_data(const Field& object, bool is_secret) {
    constexpr std::size_t object_size = 256;
    const std::string name = name_of(object.node());
    const std::string space = shorten(object.node()["metadata"]["namespace"].str());
    if (!report_->spend(object_size + name.size() + space.size(), object.line())) return;
    (is_secret ? contents_->secrets : contents_->config_maps)[name][space] =
        read_data(object, is_secret);
  }

  /// Kubernetes' own groups have no two kinds that are this close.
  static bool resembles(std::string_view kind, std::string_view right) {
    return kind.size() <= right.size() + 2 &&
           edit_distance(lower_case(kind), lower_case(right)) <= (right.size() > 3 ? 2U : 1U);
  }

  void advise_on_type(const Field& object, std::string_view kind) {
    const std::string_view version = object.node()["apiVersion"].str();
    for_kubectl_ = for_kubectl_ || !version.empty();
    if (!report_->wants_advice()) return;
    if (!for_kubectl_) {
      return report_->note(object.where(), "has no apiVersion, so kubectl would refuse it");
    }
    if (version.empty() || kind.empty()) {
      return report_->refused_by_kubectl(
          object.where(), kind.empty() ? "an object with no kind" : "an object with no apiVersion");
    }
    for (const auto& [right, group] : built_in_kinds) {
      if (contains(version, ".") || !resembles(kind, right)) continue;
      if (kind != right) {
        report_->refused_by_kubectl(object["kind"].where(), concat({"this kind; write ", right}));
      } else if (!version.starts_with(group) && !version.starts_with("extensions/")) {
        report_->refused_by_kubectl(object["apiVersion"].where(),
                                    concat({"this version of a ", right, "; write ", group}));
      }
    }
  }

  const Options* options_;
  Report* report_;
  Contents* contents_;
  std::string_view passed_over_;
  /// The first document with no kind that was passed over.
  std::optional<Where> kindless_;
  std::size_t objects_ = 0;
  bool saw_anything_ = false;
  bool for_kubectl_ = false;
};

}  // namespace probekit::detail::manifest
