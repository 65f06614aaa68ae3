#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/sources.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/util/expansion.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/expand.hpp>

namespace probekit::detail::manifest {

/// Calls `visit(name)` for each `$(name)` in `text`.
template <class Visit>
void for_each_reference(std::string_view text, Visit visit) {
  scan_references(
      text, [](std::string_view) { return true; },
      [&](std::string_view name, std::string_view) {
        visit(name);
        return true;
      });
}

/// A container's variables, as far as they can be known.
struct Environment {
  /// Why `name` cannot be expanded, or null.
  const Diagnostic* obstacle_to(std::string_view name) const {
    if (const auto found = unresolved.find(name); found != unresolved.end()) return &*found->second;
    return values.contains(name) ? nullptr : unresolved_source.get();
  }

  /// Why the whole environment, which a process needs, is not known; or null.
  const Diagnostic* obstacle() const {
    const Diagnostic* first = unresolved_source.get();
    for (const auto& [name, cause] : unresolved) {
      if (first == nullptr || cause->line < first->line) first = cause.get();
    }
    return first;
  }

  Variables values{};
  std::set<std::string, std::less<>> secrets{};
  /// A variable made from an unresolved one shares its cause.
  std::map<std::string, std::shared_ptr<const Diagnostic>, std::less<>> unresolved{};
  /// An `envFrom` that is unresolved, and so might define any name.
  std::shared_ptr<const Diagnostic> unresolved_source{};
};

/// Builds one container's environment in the kubelet's order: `envFrom`, then `env`.
class EnvironmentBuilder {
 public:
  EnvironmentBuilder(const PodSpec& pod, const ContainerSpec& container, Sources& sources,
                     const Options& options, Report& report)
      : pod_(&pod),
        container_(&container),
        sources_(&sources),
        options_(&options),
        report_(&report) {}

  Environment build() && {
    for (const auto& [name, value] : options_->env) {
      if (afford(name, value)) env_.values.emplace(name, value);
    }
    for (std::size_t i = 0; i < container_->env_from.size() && !report_->stopped(); ++i) {
      add_all(container_->env_from[i], i);
    }
    for (std::size_t i = 0; i < container_->env.size() && !report_->stopped(); ++i) {
      add(container_->env[i], i);
    }
    return std::move(env_);
  }

 private:
  using Cause = std::shared_ptr<const Diagnostic>;

  bool afford(std::string_view name, std::string_view value) {
    return report_->keep(name, container_->where.line) &&
           report_->keep(value, container_->where.line);
  }

  Cause cause(const Where& where, std::string message) {
    afford(where.field, message);
    return std::make_shared<Diagnostic>(report_->describe(where, std::move(message)));
  }

  void set(const std::string& name, std::string_view value) {
    if (!afford(name, value) || options_->env.contains(name)) return;
    env_.values.insert_or_assign(name, std::string{value});
    env_.unresolved.erase(name);
    env_.secrets.erase(name);
  }

  void set_unresolved(const std::string& name, Cause why) {
    if (!afford(name, {}) || options_->env.contains(name)) return;
    env_.values.erase(name);
    env_.secrets.erase(name);
    env_.unresolved.insert_or_assign(name, std::move(why));
  }

  /// What the user gives in a Secret's place is a secret too.
  void mark_secret(const std::string& name) {
    if (env_.values.contains(name) && afford(name, {})) env_.secrets.insert(name);
  }

  void set_missing(const std::string& name, const Where& where, const std::string& why) {
    set_unresolved(name, cause(where, "variable " + cite(name) + " is unresolved: " + why +
                                          "; supply the variable's value"));
  }

  void add_all(const EnvSpec& from, std::size_t index) {
    if (from.source == EnvSource::value) return;
    const Where where = member(container_->where, indexed("envFrom", index), from.line);
    const Data* data = sources_->object(from, *pod_, *container_);
    if (data == nullptr) return add_missing_source(from, where);
    for (const auto& [key, value] : *data) {
      if (report_->stopped()) return;
      const std::string name = from.name + key;
      if (value) {
        set(name, *value);
      } else {
        set_missing(name, where, unreadable_key(from, key));
      }
      if (from.source == EnvSource::secret) mark_secret(name);
    }
  }

  void add_missing_source(const EnvSpec& from, const Where& where) {
    if (from.optional) return;
    if (!options_->env.empty()) {
      report_->note(where, missing_object(from) + "; the variables supplied stand in for it");
      if (from.source != EnvSource::secret) return;
      for (const auto& entry : options_->env) mark_secret(entry.first);
    } else if (!env_.unresolved_source) {
      env_.unresolved_source =
          cause(where, missing_object(from) + "; add it, or supply its variables");
    }
  }

  void add(const EnvSpec& variable, std::size_t index) {
    const auto where = [&] {
      return member(container_->where, indexed("env", index), variable.line);
    };
    if (variable.source == EnvSource::value) {
      if (add_expanded(variable.name, variable.value.value_or(""))) return;
      return report_->stop(where(), "too large: variable " + cite(variable.name) +
                                        " expands to over " + size_text(max_variable_size));
    }
    const auto value = sources_->value(variable, *pod_, *container_);
    if (!value) {
      set_missing(variable.name, where(), value.error().message);
    } else if (const auto& text = *value) {
      set(variable.name, *text);
    }
    if (variable.source == EnvSource::secret) mark_secret(variable.name);
  }

  /// False if the value grows past the limit.
  bool add_expanded(const std::string& name, std::string_view written) {
    const std::size_t limit = (std::max)(max_variable_size, written.size());
    std::string value;
    Cause obstacle;
    bool secret = false;
    const auto append = [&](std::string_view piece) {
      if (value.size() + piece.size() > limit) return false;
      value += piece;
      return true;
    };
    const auto substitute = [&](std::string_view other, std::string_view reference) {
      if (const std::string* known = find_variable(env_.values, other)) {
        secret = secret || env_.secrets.contains(other);
        return append(*known);
      }
      const auto found = env_.unresolved.find(other);
      if (!obstacle) {
        obstacle = found != env_.unresolved.end() ? found->second : env_.unresolved_source;
      }
      return append(reference);
    };
    if (!scan_references(written, append, substitute)) return false;
    if (obstacle) {
      afford({}, value);
      set_unresolved(name, std::move(obstacle));
    } else {
      set(name, value);
    }
    if (secret) mark_secret(name);
    return true;
  }

  const PodSpec* pod_;
  const ContainerSpec* container_;
  Sources* sources_;
  const Options* options_;
  Report* report_;
  Environment env_;
};

}  // namespace probekit::detail::manifest
