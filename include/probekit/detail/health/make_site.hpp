#pragma once

// From a server's options to what it serves.

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/health/routes.hpp>
#include <probekit/health_options.hpp>
#include <probekit/monitor.hpp>

namespace probekit::detail::health {

inline constexpr std::string_view built_in_check = "ping";

inline std::string checks_fault(const std::string& list, const std::vector<HealthCheck>& checks) {
  std::set<std::string_view> names{built_in_check};
  for (const HealthCheck& check : checks) {
    if (check.name.empty()) return list + ": a check has no name";
    if (!check.run) return list + ": check " + quote(check.name) + " has nothing to run";
    if (!names.insert(check.name).second) {
      return list + ": there is already a check named " + quote(check.name);
    }
  }
  return {};
}

/// What is wrong with the options, starting with the member's name; empty if nothing is.
inline std::string options_fault(const HealthServerOptions& options) {
  if (options.max_request_size == 0) return "max_request_size must be at least 1";
  if (options.max_connections == 0) return "max_connections must be at least 1";
  if (options.idle_timeout <= Duration::zero()) return "idle_timeout must be positive";
  if (options.total_timeout <= Duration::zero()) return "total_timeout must be positive";
  for (const Monitor* monitor : options.monitors) {
    if (monitor == nullptr) return "monitors must not hold a null pointer";
  }
  const std::string fault = checks_fault("livez", options.livez);
  return fault.empty() ? checks_fault("readyz", options.readyz) : fault;
}

/// Anyone who can connect may read this, so it has the typed reason and none of the target's words.
inline Error probe_trouble(const TargetSnapshot& target, ProbeKind kind, std::string_view trouble) {
  std::string message{to_string(kind)};
  message.append(" probe ").append(trouble);
  const std::optional<ProbeSnapshot>& probe = target[kind];
  if (probe && probe->reason != Reason::none) message.append(": ").append(to_string(probe->reason));
  return {std::move(message)};
}

inline Expected<void> judge(const TargetSnapshot& target, Question question) {
  if (question == Question::live ? target.live : target.ready) return {};
  if (target.phase == Phase::stopped) return Error{"not running"};
  if (question == Question::live) {
    return probe_trouble(target, target.started ? ProbeKind::liveness : ProbeKind::startup,
                         "failed");
  }
  if (target.started) return probe_trouble(target, ProbeKind::readiness, "does not pass");
  if (target.phase != Phase::running) return Error{"not started"};
  return probe_trouble(target, ProbeKind::startup, "has not passed");
}

inline void add_targets(std::vector<HealthCheck>& checks, const Monitor& monitor, Question question,
                        std::optional<std::string_view> only) {
  const auto add = [&](const TargetSnapshot& target) {
    checks.push_back({target.name, [verdict = judge(target, question)] { return verdict; }});
  };
  if (!only) {
    for (const TargetSnapshot& target : monitor.snapshot()) add(target);
  } else if (const std::optional<TargetSnapshot> target = monitor.snapshot(*only)) {
    add(*target);
  }
}

/// The site refers to `options`, which must stay where they are.
inline Site make_site(const HealthServerOptions& options) {
  Site site{.checks = [&options](Question question, std::optional<std::string_view> only) {
    std::vector<HealthCheck> checks{{std::string{built_in_check}, [] { return Expected<void>{}; }}};
    for (const HealthCheck& check : question == Question::live ? options.livez : options.readyz) {
      // By reference, so that a check can keep state from one request to the next.
      checks.push_back({check.name, [&check] { return check.run(); }});
    }
    for (const Monitor* monitor : options.monitors) add_targets(checks, *monitor, question, only);
    return checks;
  }};
  if (options.metrics) site.metrics = [&options] { return options.metrics(); };
  return site;
}

}  // namespace probekit::detail::health
