#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/os/machine.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/detail/yaml/scalar.hpp>
#include <probekit/error.hpp>

namespace probekit::detail::manifest {

inline std::string object_name(const EnvSpec& spec) {
  return (spec.source == EnvSource::secret ? "Secret " : "ConfigMap ") + cite(spec.object);
}

inline std::string missing_object(const EnvSpec& spec) {
  return object_name(spec) + " is not in the input";
}

inline std::string unreadable_key(const EnvSpec& spec, std::string_view key) {
  return "key " + cite(key) + " of " + object_name(spec) + " is not " +
         (spec.source == EnvSource::secret ? "valid base64 text" : "a string");
}

/// Finds what `valueFrom` and `envFrom` refer to: in the input, or else through the resolver. What
/// only a running pod has is then made up, as if this machine were its node.
class Sources {
 public:
  /// A value; nothing if an optional source is absent; or why it is unresolved.
  using Value = Expected<std::optional<std::string>>;

  /// `contents` is searched first, then `all` the inputs, of which a later one wins.
  Sources(const Contents& contents, const std::vector<const Contents*>& all, const Options& options)
      : contents_(&contents), all_(&all), options_(&options) {}

  const Data* object(const EnvSpec& spec, const PodSpec& pod, const ContainerSpec& container) {
    const bool is_secret = spec.source == EnvSource::secret;
    const auto objects = is_secret ? &Contents::secrets : &Contents::config_maps;
    if (const Data* data = in_input(contents_->*objects, spec.object, pod)) return data;
    // NOLINTNEXTLINE(modernize-loop-convert): <ranges> is slow to compile
    for (auto other = all_->rbegin(); other != all_->rend(); ++other) {
      if (const Data* data = in_input((*other)->*objects, spec.object, pod)) return data;
    }
    if (!options_->resolver.object) return nullptr;
    const auto [entry, is_new] = resolved_.try_emplace({is_secret, namespace_of(pod), spec.object});
    std::optional<Data>& data = entry->second;
    if (is_new) {
      const auto kind = is_secret ? ReferenceKind::secret : ReferenceKind::config_map;
      const auto given = options_->resolver.object(reference(kind, spec, pod, container.name));
      if (given) data.emplace(given->begin(), given->end());
    }
    return data ? &*data : nullptr;
  }

  Value value(const EnvSpec& spec, const PodSpec& pod, const ContainerSpec& container) {
    if (spec.source == EnvSource::field) return field(spec, pod, container);
    if (spec.source == EnvSource::resource) return resource(spec, pod, container);
    if (spec.source == EnvSource::file) {
      return absent(spec, "it comes from a file in volume " + cite(spec.object));
    }
    const Data* data = object(spec, pod, container);
    if (data == nullptr) return absent(spec, missing_object(spec));
    const auto found = data->find(spec.key);
    if (found == data->end()) {
      return absent(spec, object_name(spec) + " has no key " + cite(spec.key));
    }
    if (!found->second) return Error{unreadable_key(spec, spec.key)};
    return found->second;
  }

 private:
  static constexpr std::string_view nil_uid = "00000000-0000-0000-0000-000000000000";

  static std::string made_up_name(const PodSpec& pod) {
    if (pod.name.empty()) return "pod";
    return pod.workload.starts_with("StatefulSet/") ? pod.name + "-0" : pod.name;
  }

  static Value absent(const EnvSpec& spec, std::string why) {
    if (spec.optional) return std::optional<std::string>{};
    return Error{std::move(why)};
  }

  static Reference reference(ReferenceKind kind, const EnvSpec& spec, const PodSpec& pod,
                             std::string_view container) {
    return {kind, spec.object, namespace_of(pod), pod.workload, shorten(container)};
  }

  /// An object that states no namespace goes wherever the input is applied, so it matches any.
  static const Data* in_input(const DataObjects& objects, const std::string& name,
                              const PodSpec& pod) {
    const auto named = objects.find(name);
    if (named == objects.end()) return nullptr;
    const auto& spaces = named->second;
    for (const std::string& space : {pod.namespace_name, namespace_of(pod), std::string{}}) {
      if (const auto found = spaces.find(space); found != spaces.end()) return &found->second;
    }
    return pod.namespace_name.empty() && spaces.size() == 1 ? &spaces.begin()->second : nullptr;
  }

  std::optional<std::string> ask(ReferenceKind kind, const EnvSpec& spec, const PodSpec& pod,
                                 std::string_view container) const {
    if (!options_->resolver.value) return std::nullopt;
    return options_->resolver.value(reference(kind, spec, pod, container));
  }

  Value field(const EnvSpec& spec, const PodSpec& pod, const ContainerSpec& container) {
    const std::string& path = spec.object;
    const bool has_own_name = pod.workload.starts_with("Pod/");
    if (spec.value) return spec.value;
    if (path == "metadata.namespace") return std::optional{namespace_of(pod)};
    if (path == "metadata.uid" && !pod.uid.empty()) return std::optional{pod.uid};
    if (path == "metadata.name" && has_own_name) return std::optional{pod.name};
    if (auto given = ask(ReferenceKind::field, spec, pod, container.name)) return given;
    if (path.starts_with("status.")) return std::optional{options_->address};
    if (path == "metadata.uid") return std::optional<std::string>{nil_uid};
    if (path == "metadata.name") return std::optional{made_up_name(pod)};
    if (auto name = path == "spec.nodeName" ? machine_.node_name() : std::nullopt) return name;
    return Error{"the input does not give " + shorten(path)};
  }

  std::optional<std::string> quantity(const EnvSpec& spec, const PodSpec& pod,
                                      std::string_view owner) {
    constexpr std::string_view limits = "limits.";
    const bool unlimited =
        spec.value && spec.object.starts_with(limits) && parse_quantity(*spec.value) == 0;
    if (spec.value && !unlimited) return spec.value;
    if (auto given = ask(ReferenceKind::resource, spec, pod, owner)) return given;
    return unlimited ? machine_.capacity(spec.object.substr(limits.size())) : std::nullopt;
  }

  Value resource(const EnvSpec& spec, const PodSpec& pod, const ContainerSpec& container) {
    const std::string& owner = spec.key.empty() ? container.name : spec.key;
    const auto written = quantity(spec, pod, owner);
    const std::string what = shorten(spec.object) + " of container " + cite(owner);
    if (!written) return Error{"the input does not give " + what};
    const long double count = std::ceil(parse_quantity(*written).value_or(-1e30L) / spec.divisor);
    if (count < 0 || count >= std::ldexp(1.0L, 63)) return Error{what + " is not a quantity"};
    return std::optional{std::to_string(static_cast<std::int64_t>(count))};
  }

  const Contents* contents_;
  const std::vector<const Contents*>* all_;
  const Options* options_;
  Machine machine_;
  std::map<std::tuple<bool, std::string, std::string>, std::optional<Data>> resolved_;
};

}  // namespace probekit::detail::manifest
