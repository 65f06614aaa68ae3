#include "selection.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <probekit/manifest.hpp>

#include "console.hpp"
#include "files.hpp"
#include "run_as.hpp"

namespace agent {
namespace {

std::vector<Container> load_all(const Options& options) {
  auto manifest =
      pk::manifest::load_files(manifest_paths(options.manifest), manifest_options(options));
  for (const auto& note : manifest.notes) say("note: " + to_string(note));
  for (const auto& error : manifest.errors) say(to_string(error) + context_of(error));
  if (const std::size_t errors = manifest.errors.size(); errors != 0) {
    throw UsageError{"stopped by " + std::to_string(errors) + (errors == 1 ? " error" : " errors")};
  }
  return std::move(manifest.containers);
}

std::string namespace_name(const Container& container) {
  return container.target.labels.at("namespace");
}

bool is_namespace(const Container& container, std::string_view wanted) {
  return namespace_name(container) == wanted;
}

/// Matches `name` and `[namespace/]Kind/name`, with the kind in any case, as kubectl does.
bool is_workload(const Container& container, std::string_view wanted) {
  const std::string_view workload = container.workload;
  const std::string space = namespace_name(container) + '/';
  if (wanted.size() == space.size() + workload.size() && wanted.starts_with(space)) {
    wanted.remove_prefix(space.size());
  }
  const std::size_t name = workload.find('/') + 1;
  if (wanted == workload.substr(name)) return true;
  const auto alike = [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  };
  return wanted.size() == workload.size() && wanted.substr(name) == workload.substr(name) &&
         std::equal(wanted.begin(), wanted.end(), workload.begin(), alike);
}

bool is_container(const Container& container, std::string_view wanted) {
  return container.name == wanted;
}

struct Selector {
  std::string_view noun;
  std::string (*name_of)(const Container&);
  bool (*matches)(const Container&, std::string_view);
};

/// Keeps the containers that match one of `names`, each of which must match something.
void narrow(std::vector<Container>& containers, const std::vector<std::string>& names,
            const Selector& selector) {
  if (names.empty()) return;
  for (const std::string& name : names) {
    const auto matches = [&](const Container& container) {
      return selector.matches(container, name);
    };
    if (std::any_of(containers.begin(), containers.end(), matches)) continue;
    throw UsageError{"there is no " + std::string{selector.noun} + " \"" + name +
                     "\"; found: " + choices(containers, selector.name_of)};
  }
  std::erase_if(containers, [&](const Container& container) {
    return std::none_of(names.begin(), names.end(),
                        [&](const std::string& name) { return selector.matches(container, name); });
  });
}

void remap(std::vector<Container>& containers, const std::vector<PortFlag>& flags) {
  if (flags.empty()) return;
  std::vector<pk::manifest::PortMapping> mappings;
  mappings.reserve(flags.size());
  for (const PortFlag& flag : flags) mappings.push_back({flag.from, flag.to});
  std::vector<PortFlag> unused = flags;
  for (Container& container : containers) {
    for (const pk::Port& port : remap_ports(container, mappings)) {
      std::erase_if(unused, [&](const PortFlag& flag) { return flag.from == port; });
    }
  }
  if (unused.empty()) return;
  throw UsageError{"--port: no selected container has the port " + unused.front().written};
}

std::string nothing_selected(const Options& options) {
  std::string wanted;
  for (const auto slot : options.manifest.slots) {
    wanted.append(wanted.empty() ? "" : " or ").append(to_string(slot));
    wanted += is_hook(slot) ? " hook" : " probe";
  }
  if (wanted.empty()) wanted = options.verb == verb::list ? "probe or hook" : "probe";
  return "found no " + wanted;
}

}  // namespace

std::string choices(const std::vector<Container>& containers,
                    std::string (*name_of)(const Container&)) {
  constexpr std::size_t most = 12;
  std::set<std::string> seen;
  std::string text;
  for (const Container& container : containers) {
    if (!seen.insert(name_of(container)).second) continue;
    if (seen.size() > most) return text + ", ...";
    text.append(text.empty() ? "" : ", ").append(name_of(container));
  }
  return text.empty() ? "none" : text;
}

std::string context_of(const pk::manifest::Diagnostic& diagnostic) {
  std::string text = diagnostic.workload;
  if (!diagnostic.namespace_name.empty()) text += " in " + diagnostic.namespace_name;
  if (!diagnostic.source.empty()) text += (text.empty() ? "from " : ", from ") + diagnostic.source;
  return text.empty() ? text : " (" + text + ')';
}

std::string workload_name(const Container& container) {
  const std::string& target = container.target.name;
  return target.substr(0, target.size() - container.name.size() - 1);
}

std::string container_name(const Container& container) { return container.name; }

JsonObject identify(const Container& container, const Check& check) {
  JsonObject fields{{"workload", container.workload},
                    {"container", container.name},
                    {"slot", std::string{to_string(check.slot)}}};
  if (workload_name(container) != container.workload) {
    fields.emplace_back("namespace", namespace_name(container));
  }
  return fields;
}

pk::manifest::Options manifest_options(const Options& options) {
  const ManifestFlags& flags = options.manifest;
  pk::manifest::Options how{.expansion_scope = flags.expansion,
                            .address = flags.address,
                            .env = options.variables,
                            .max_size = flags.max_size,
                            .ignored_advice = flags.ignored_advice};
  if (!flags.slots.empty()) how.bare_slot = flags.slots.front();
  return how;
}

std::vector<Container> select_containers(const Options& options,
                                         std::vector<Container>* of_workloads) {
  const ManifestFlags& flags = options.manifest;
  std::vector<Container> containers = load_all(options);
  narrow(containers, flags.namespaces, {"namespace", namespace_name, is_namespace});
  narrow(containers, flags.workloads, {"workload", workload_name, is_workload});
  if (of_workloads != nullptr) *of_workloads = containers;
  narrow(containers, flags.containers, {"container", container_name, is_container});
  remap(containers, flags.ports);
  return containers;
}

std::vector<Container> select_checks(const Options& options) {
  const ManifestFlags& flags = options.manifest;
  const bool listing = options.verb == verb::list;
  const auto unwanted = [&](const Check& check) {
    if (flags.slots.empty()) return is_hook(check.slot) && !listing;
    return std::find(flags.slots.begin(), flags.slots.end(), check.slot) == flags.slots.end();
  };
  std::vector<Container> containers = select_containers(options);
  for (Container& container : containers) std::erase_if(container.checks, unwanted);
  std::erase_if(containers, [](const Container& container) { return container.checks.empty(); });
  if (containers.empty()) {
    // "None" is a fair answer to "list everything".
    const bool selecting = !flags.slots.empty() || !flags.namespaces.empty() ||
                           !flags.workloads.empty() || !flags.containers.empty();
    if (!listing || selecting) throw UsageError{nothing_selected(options)};
    say(nothing_selected(options));
  }
  if (!listing) apply_users(containers);
  return containers;
}

void tune(pk::Probes& probes, const Options& options) {
  for (const pk::ProbeKind kind : pk::probe_kinds) {
    std::optional<pk::Probe>& probe = probes[kind];
    if (!probe) continue;
    probe->errors_as_failures = options.errors_as_failures;
    if (kind != pk::ProbeKind::liveness) probe->fast_period = options.fast_period;
  }
}

}  // namespace agent
