#include "watch_targets.hpp"

#include <chrono>
#include <unordered_map>
#include <utility>
#include <variant>

#include <probekit/manifest.hpp>

#include "events.hpp"
#include "selection.hpp"
#include "subjects.hpp"

namespace agent {
namespace {

constexpr std::chrono::seconds default_interval{1};

using NameCounts = std::unordered_map<std::string, int>;

/// Gives namesakes a number.
std::string numbered(const std::string& name, NameCounts& counts) {
  const int count = ++counts[name];
  return count == 1 ? name : name + '#' + std::to_string(count);
}

WatchTarget target_of(Subject subject, const Options& options) {
  const WatchFlags& flags = options.watch;
  pk::Probe probe{.handler = std::move(subject.probe),
                  .period = flags.interval.value_or(default_interval),
                  .timeout = options.timeout.value_or(subject.timeout)};
  probe.success_threshold = flags.success_threshold.value_or(probe.success_threshold);
  probe.failure_threshold = flags.failure_threshold.value_or(probe.failure_threshold);
  subject.target.name = subject.origin.name;
  return {.target = std::move(subject.target),
          .probes = {.readiness = std::move(probe)},
          .source = {.target = subject.origin.name},
          .noun = "target"};
}

void keep_connections(Container& container, const KeepAliveFlags& flags) {
  for (Check& check : container.checks) {
    if (auto* const http = std::get_if<pk::HttpGet>(&check.action)) {
      http->socket = flags.applied_to(http->socket);
    } else if (auto* const grpc = std::get_if<pk::Grpc>(&check.action)) {
      grpc->socket = flags.applied_to(grpc->socket);
      grpc->watch = flags.grpc_watch;
    }
  }
}

WatchTarget target_of(Container container, const Options& options) {
  keep_connections(container, options.keep_alive);
  return {.target = container.target,
          .probes = resolved(to_probes(container)),
          .source = source_of(options.format, container),
          .noun = "container " + container.name,
          .file = container.file};
}

}  // namespace

WatchPlan plan_watch(const Options& options) {
  if (const auto& keep = options.keep_alive; keep.max_age && !keep.wanted && !keep.grpc_watch) {
    throw UsageError{"--max-connection-age needs --keep-alive or --grpc-watch"};
  }
  WatchPlan plan;
  NameCounts names;
  const auto add = [&](WatchTarget one) {
    std::string name = one.target.name = numbered(one.target.name, names);
    tune(one.probes, options);
    if (const auto valid = validate(one.probes); !valid) {
      throw UsageError{name + ": " + valid.error().message};
    }
    plan.targets.push_back(std::move(one));
    return name;
  };
  for (Subject& subject : command_line_subjects(options))
    add(target_of(std::move(subject), options));
  if (options.manifest.files.empty()) return plan;

  // Those that a namespace tells apart answer to a number as well.
  NameCounts plain_names;
  for (Container& container : select_checks(options)) {
    std::string alias = numbered(container.workload + '/' + container.name, plain_names);
    const std::string name = add(target_of(std::move(container), options));
    if (alias != name) plan.aliases.emplace(std::move(alias), name);
  }
  return plan;
}

}  // namespace agent
