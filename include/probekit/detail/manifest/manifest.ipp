#pragma once

#include <filesystem>
#include <istream>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <probekit/detail/manifest/assemble.hpp>
#include <probekit/detail/manifest/identity.hpp>
#include <probekit/detail/manifest/inputs.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/manifest.hpp>

namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

/// Puts the namespace before the name of each target whose workload is in several.
inline void qualify_namesakes(std::vector<Container>& containers) {
  std::map<std::string_view, std::set<std::string_view>> spaces;
  for (const Container& container : containers) {
    spaces[container.workload].insert(container.target.labels.at("namespace"));
  }
  for (Container& container : containers) {
    if (spaces[container.workload].size() == 1) continue;
    container.target.name.insert(0, container.target.labels.at("namespace") + '/');
  }
}

inline probekit::manifest::Manifest load_inputs(Inputs inputs) {
  std::size_t count = 0;
  for (Input& input : inputs) count += afford_containers(input.contents, input.report);
  probekit::manifest::Manifest loaded;
  loaded.containers.reserve(count);
  std::size_t pods = 0;
  inputs.for_each_container(
      [&](Input& input, const PodSpec& pod, ContainerSpec& container, Environment& env) {
        if (!input.report.errors.empty()) return;
        loaded.containers.push_back(
            Assembler{pod, container, env, input.options, input.report}.assemble());
        if (&container == pod.containers.data()) ++pods;
        loaded.containers.back().pod_index = pods - 1;
      });
  loaded.errors = inputs.take(&Report::errors);
  loaded.notes = inputs.take(&Report::notes);
  if (!loaded) loaded.containers = std::vector<Container>{};
  qualify_namesakes(loaded.containers);
  return loaded;
}

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

Manifest load(std::string_view text, const Options& options) {
  return detail::manifest::load_inputs({text, options, detail::manifest::Purpose::load});
}

Manifest load_files(const std::vector<std::filesystem::path>& paths, const Options& options) {
  return detail::manifest::load_inputs({paths, options, detail::manifest::Purpose::load});
}

Manifest load(std::istream& input, const Options& options) {
  const auto text = detail::manifest::read_stream(input, options);
  return text ? load(*text, options) : Manifest{.errors = {text.error()}};
}

Manifest load_file(const std::filesystem::path& path, Options options) {
  if (options.name.empty()) options.name = detail::path_text(path);
  const auto text = detail::manifest::read_file(path, options);
  return text ? load(*text, options) : Manifest{.errors = {text.error()}};
}

Expected<Probe> to_probe(const Check& check) {
  if (check.unresolved) return Error{to_string(*check.unresolved)};
  Probe probe{.initial_delay = check.initial_delay,
              .period = check.period,
              .timeout = check.timeout,
              .success_threshold = check.success_threshold,
              .failure_threshold = check.failure_threshold,
              .termination_grace = check.termination_grace};
  if (const auto* exec = std::get_if<Exec>(&check.action)) probe.handler = *exec;
  if (const auto* http = std::get_if<HttpGet>(&check.action)) probe.handler = *http;
  if (const auto* tcp = std::get_if<TcpSocket>(&check.action)) probe.handler = *tcp;
  if (const auto* grpc = std::get_if<Grpc>(&check.action)) probe.handler = *grpc;
  if (!probe.handler) return Error{"sleep cannot be a probe"};
  return probe;
}

Expected<LifecycleHandler> to_hook(const Check& check) {
  if (check.unresolved) return Error{to_string(*check.unresolved)};
  if (const auto* exec = std::get_if<Exec>(&check.action)) return LifecycleHandler{*exec};
  if (const auto* http = std::get_if<HttpGet>(&check.action)) return LifecycleHandler{*http};
  if (const auto* sleep = std::get_if<Sleep>(&check.action)) return LifecycleHandler{*sleep};
  return LifecycleHandler{detail::manifest::InvalidHook{action_name(check.action)}};
}

Expected<Probes> to_probes(const Container& container) {
  Probes probes;
  for (const Check& check : container.checks) {
    if (is_hook(check.slot)) continue;
    auto probe = to_probe(check);
    if (!probe) return probe.error();
    if (check.slot == Slot::liveness) {
      probes.liveness = std::move(*probe);
    } else {
      (check.slot == Slot::startup ? probes.startup : probes.readiness) = std::move(*probe);
    }
  }
  return probes;
}

Expected<Lifecycle> to_lifecycle(const Container& container) {
  Lifecycle lifecycle{.stop_signal = container.stop_signal};
  for (const Check& check : container.checks) {
    if (!is_hook(check.slot)) continue;
    auto hook = to_hook(check);
    if (!hook) return hook.error();
    (check.slot == Slot::post_start ? lifecycle.post_start : lifecycle.pre_stop) = std::move(*hook);
  }
  return lifecycle;
}

Expected<std::optional<ProcessUser>> to_user(const Container& container) {
  namespace impl = detail::manifest;
  const SecurityContext& security = container.security;
  if (security.run_as_non_root && security.run_as_user == 0U) {
    return impl::refusal(container, "has runAsNonRoot, which its runAsUser of 0 breaks");
  }
  const std::optional<ProcessUser> user = impl::wanted_user(security);
  const bool forbidden = user && detail::is_forbidden(*user);
  const ProcessUser runs_as = user && !forbidden ? *user : detail::own_user();
  if (security.run_as_non_root && runs_as.uid == 0) {
    return impl::refusal(container, "has runAsNonRoot, and would run as root: " +
                                        (forbidden && security.run_as_user
                                             ? impl::may_not_become(*user)
                                             : "it has no runAsUser, and its image is not read"));
  }
  return forbidden ? std::nullopt : user;
}

Expected<Workload> to_workload(const Container& container) {
  if (container.unresolved) return Error{to_string(*container.unresolved)};
  if (container.command.empty()) {
    return detail::manifest::refusal(container, "has no command, and its image is not read");
  }
  auto probes = to_probes(container);
  if (!probes) return probes.error();
  auto lifecycle = to_lifecycle(container);
  if (!lifecycle) return lifecycle.error();
  auto user = to_user(container);
  if (!user) return user.error();
  Workload workload;
  workload.command = container.command;
  workload.command.insert(workload.command.end(), container.args.begin(), container.args.end());
  workload.target = container.target;
  if (!workload.target.user) workload.target.user = std::move(*user);
  workload.probes = std::move(*probes);
  workload.lifecycle = std::move(*lifecycle);
  workload.restart_policy = container.restart_policy;
  workload.termination_grace = container.termination_grace;
  workload.restart_rules = container.restart_rules;
  workload.inherit_stdin = container.inherit_stdin;
  return workload;
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
