#pragma once

// The replies of /livez and /readyz, in the words of Kubernetes' healthz package.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/health/monitor_set.hpp>
#include <probekit/detail/health/reply.hpp>
#include <probekit/detail/health/site.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/duration.hpp>
#include <probekit/health_options.hpp>

namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE {

enum class Question : std::uint8_t { live, ready };

struct Query {
  bool verbose = false;
  /// Each name to exclude, and whether a check has had it.
  std::map<std::string, bool, std::less<>> excluded{};
};

/// The check that every monitor's loop runs. It is listed only while it fails.
inline constexpr std::string_view loop_check = "monitor-loop";
inline constexpr std::string_view loop_trouble = "the monitor's loop has stopped";

/// The check that a group is running, which its members' readiness alone does not show. It too is
/// listed only while it fails.
inline constexpr std::string_view group_check = "group-phase";

/// None unless the question is about readiness, and the monitor is a group's.
inline std::optional<Expected<void>> judge_group(const monitoring::View& monitor,
                                                 Question question) {
  const std::optional<monitoring::GroupState> group = monitor.group();
  if (!group || question != Question::ready) return std::nullopt;
  if (group->phase == GroupPhase::running) return Expected<void>{};
  return Expected<void>{Error{concat({"the group's phase is ", to_string(group->phase)})}};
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
  if (target.ejected) return Error{"ejected"};
  if (target.started) return probe_trouble(target, ProbeKind::readiness, "does not pass");
  if (target.phase != Phase::running) return Error{"not started"};
  return probe_trouble(target, ProbeKind::startup, "has not passed");
}

/// Says how long the target's stalest probe has had no verdict; empty if none is stale.
inline std::string staleness(const TargetSnapshot& target) {
  if (!target.stale) return {};
  Duration age{};
  for (const ProbeKind kind : probe_kinds) {
    if (target[kind] && target[kind]->stale) age = (std::max)(age, target[kind]->verdict_age);
  }
  return "no verdict for " + format_duration(std::chrono::floor<std::chrono::milliseconds>(age));
}

inline Expected<void> judge(const Site& site, const TargetSnapshot& target, Question question) {
  Expected<void> verdict = judge(target, question);
  if (verdict && target.stale && site.options.fail_stale) return Error{staleness(target)};
  return verdict;
}

inline const std::vector<HealthCheck>& own_checks(const Site& site, Question question) noexcept {
  return question == Question::live ? site.options.livez : site.options.readyz;
}

/// The reply at a check's own path. Where several have the name, all must pass.
inline Reply run_one(const Site& site, Question question, std::string_view name) {
  bool found = false;
  std::optional<Error> failure;
  const auto note = [&](const Expected<void>& verdict) {
    found = true;
    if (!verdict && !failure) failure = verdict.error();
  };
  for (const HealthCheck& check : own_checks(site, question)) {
    if (check.name == name) note(check.run());
  }
  site.monitors->for_each([&](const monitoring::View& monitor) {
    const std::optional<MonitorStatus> status = monitor.status();
    const std::vector<TargetSnapshot> page = monitor.page(name, 1);
    const bool has_target = !page.empty() && page.front().name == name;
    if (status && (has_target || name == loop_check)) {
      note(status->loop_stopped ? Error{std::string{loop_trouble}} : Expected<void>{});
    }
    if (has_target) note(judge(site, page.front(), question));
    if (const auto group = judge_group(monitor, question); group && name == group_check)
      note(*group);
  });
  if (!failure) return found ? Reply{.body = "ok"} : not_found();
  return {.status = server_error,
          .body = "internal server error: " + escape_controls(failure->message) + '\n'};
}

/// The steps of a reply that covers every check. The status goes first but depends on them all, so
/// the targets whose lines do not fit in the first piece are read twice: to decide, then to list.
class CheckList {
 public:
  CheckList(const Site& site, Question question, std::string_view endpoint, Query query)
      : site_(&site), question_(question), endpoint_(endpoint), query_(std::move(query)) {}

  Stage operator()(Reply& reply) {
    if (!std::exchange(begun_, true)) list_own_checks(reply);
    return decided_ ? list_targets(reply) : decide(reply);
  }

 private:
  void list_own_checks(Reply& reply) {
    for (const HealthCheck& check : own_checks(*site_, question_)) {
      const bool excluded = excludes(check.name);
      const bool passed = excluded || check.run();
      failed_ = failed_ || !passed;
      append_line(reply.body, check.name, excluded, passed);
    }
    bool stopped = false;
    site_->monitors->for_each([&](const monitoring::View& monitor) {
      const std::optional<MonitorStatus> status = monitor.status();
      if (status && !excludes(loop_check) && status->loop_stopped) stopped = true;
      const auto group = judge_group(monitor, question_);
      if (group && !excludes(group_check) && !*group) {
        fail(reply, group_check, group->error().message);
      }
    });
    if (stopped) fail(reply, loop_check, loop_trouble);
  }

  void fail(Reply& reply, std::string_view check, std::string_view trouble) {
    failed_ = true;
    reply.body.append("[-]").append(check).append(" failed: ").append(trouble) += '\n';
  }

  Stage decide(Reply& reply) {
    const bool more = site_->monitors->walk(cursor_, [&](const TargetSnapshot& target) {
      if (!excludes(target.name) && !judge(*site_, target, question_)) failed_ = true;
      if (unlisted_) return true;
      append_target(reply.body, target);
      if (!reply.has_room()) unlisted_ = cursor_;
      return true;
    });
    if (more && !(failed_ && unlisted_)) return Stage::deciding;
    decided_ = true;
    if (failed_) reply.status = server_error;
    if (!failed_ && !query_.verbose) {
      reply.body = "ok";
      return Stage::complete;
    }
    if (!unlisted_) return conclude(reply);
    cursor_ = std::move(*unlisted_);
    return Stage::writing;
  }

  Stage list_targets(Reply& reply) {
    const bool more = site_->monitors->walk(cursor_, [&](const TargetSnapshot& target) {
      append_target(reply.body, target);
      return reply.has_room();
    });
    return more ? Stage::writing : conclude(reply);
  }

  Stage conclude(Reply& reply) const {
    std::vector<std::string> unmatched;
    for (const auto& [name, matched] : query_.excluded) {
      if (!matched) unmatched.push_back(quote(name));
    }
    if (!unmatched.empty()) {
      reply.body += "warn: some health checks cannot be excluded: no matches for ";
      reply.body.append(join(unmatched, ",")) += '\n';
    }
    reply.body.append(endpoint_).append(failed_ ? " check failed\n" : " check passed\n");
    return Stage::complete;
  }

  bool excludes(std::string_view name) {
    const auto found = query_.excluded.find(name);
    if (found == query_.excluded.end()) return false;
    found->second = true;
    return true;
  }

  void append_target(std::string& text, const TargetSnapshot& target) {
    const bool excluded = excludes(target.name);
    const bool passed = excluded || judge(*site_, target, question_);
    append_line(text, target.name, excluded, passed, excluded ? "" : staleness(target));
  }

  static void append_line(std::string& text, std::string_view name, bool excluded, bool passed,
                          std::string_view remark = {}) {
    text.append(passed ? "[+]" : "[-]").append(escape_controls(name));
    if (excluded) text += " excluded:";
    text += passed ? " ok" : " failed: reason withheld";
    if (!remark.empty()) text.append(" (").append(remark) += ')';
    text += '\n';
  }

  const Site* site_;
  Question question_;
  std::string endpoint_;
  Query query_;
  MonitorSet::Cursor cursor_;
  std::optional<MonitorSet::Cursor> unlisted_;  // Where the first piece ended, once it is full.
  bool begun_ = false;
  bool decided_ = false;
  bool failed_ = false;
};

}  // namespace probekit::detail::health::inline PROBEKIT_ASIO_NAMESPACE
