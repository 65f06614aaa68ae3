#pragma once

#include <filesystem>
#include <istream>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <probekit/detail/manifest/assemble.hpp>
#include <probekit/detail/manifest/environment.hpp>
#include <probekit/detail/manifest/read_objects.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/manifest.hpp>

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

Manifest load(std::string_view text, const Options& options) {
  namespace impl = detail::manifest;
  impl::Report report{options, impl::Purpose::load};
  impl::Contents contents = impl::read_contents(text, options, report);
  std::vector<Container> containers;
  containers.reserve(impl::afford_containers(contents, report));
  impl::for_each_container(
      contents, options, report,
      [&](const impl::PodSpec& pod, impl::ContainerSpec& container, impl::Environment& env) {
        if (!report.errors.empty()) return;
        containers.push_back(impl::Assembler{pod, container, env, options, report}.assemble());
      });
  if (!report.errors.empty()) containers = std::vector<Container>{};
  report.sort();
  return {std::move(containers), std::move(report.errors), std::move(report.notes)};
}

Manifest load(std::istream& input, const Options& options) {
  const auto text = detail::manifest::read_stream(input, options);
  return text ? load(*text, options) : Manifest{.errors = {text.error()}};
}

Manifest load_file(const std::filesystem::path& path, Options options) {
  if (options.name.empty()) options.name = path.string();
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

Expected<Workload> to_workload(const Container& container) {
  if (container.unresolved) return Error{to_string(*container.unresolved)};
  if (container.command.empty()) {
    return Error{to_string(Diagnostic{.file = container.file,
                                      .line = container.line,
                                      .message = "container " + detail::quote(container.name) +
                                                 " has no command, and its image is not read"})};
  }
  auto probes = to_probes(container);
  if (!probes) return probes.error();
  auto lifecycle = to_lifecycle(container);
  if (!lifecycle) return lifecycle.error();
  Workload workload;
  workload.command = container.command;
  workload.command.insert(workload.command.end(), container.args.begin(), container.args.end());
  workload.target = container.target;
  workload.probes = std::move(*probes);
  workload.lifecycle = std::move(*lifecycle);
  workload.restart_policy = container.restart_policy;
  workload.termination_grace = container.termination_grace;
  return workload;
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
