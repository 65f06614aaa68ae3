#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <probekit/detail/lint/commands.hpp>
#include <probekit/detail/lint/requests.hpp>
#include <probekit/detail/lint/shell_words.hpp>
#include <probekit/detail/manifest/environment.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/yaml/report.hpp>

namespace probekit::detail::manifest {

/// Advises on what Kubernetes accepts in one container, but does not do as it reads.
class Adviser {
 public:
  Adviser(const PodSpec& pod, const ContainerSpec& container, const Environment& env,
          const Options& options, Report& report)
      : pod_(&pod), container_(&container), env_(&env), options_(&options), report_(&report) {
    for (const EnvSpec& variable : container.env) declared_[variable.name] = &variable;
  }

  void advise() {
    for (const CheckSpec& check : container_->checks) {
      RequestAdviser{*pod_, *container_, check, *report_}.advise();
      CommandAdviser{check, [this](auto name) { return is_defined(name); }, *report_}.advise();
      on_timing(check);
      if (options_->expansion_scope == ExpansionScope::all) continue;
      for_each_text(check, [&](const Text& text, const std::string& path) {
        on_references(check, text.value, member(check.where, path, text.line));
      });
    }
    on_forward_references();
  }

 private:
  static std::string seconds(int count) { return std::to_string(count) + "s"; }
  static std::string reference(std::string_view name) { return "$(" + shorten(name) + ")"; }

  bool is_defined(std::string_view name) const {
    return declared_.contains(name) || env_->values.contains(name) ||
           env_->unresolved.contains(name);
  }

  void on_timing(const CheckSpec& check) {
    if (check.timeout > check.period) {
      report_->advise(Rule::timeout_longer_than_period,
                      member(check.where, "timeoutSeconds", check.timeout_line),
                      "the timeout (" + seconds(check.timeout) + ") is longer than the period (" +
                          seconds(check.period) +
                          "); attempts never overlap, so a slow one delays the next");
    }
    const double sleep = command_sleep_seconds(check.command);
    if (sleep <= 0) return;
    const Where where = member(check.where, "exec.command", check.command.front().line);
    if (!is_hook(check.slot) && sleep >= check.timeout) {
      report_->advise(Rule::sleep_longer_than_timeout, where,
                      "the command sleeps for all of the timeout (" + seconds(check.timeout) +
                          "), so it times out; raise timeoutSeconds");
    }
    if (check.slot != Slot::pre_stop || sleep < pod_->grace) return;
    const std::string verb = sleep > pod_->grace ? "outlasts" : "uses up";
    report_->advise(Rule::sleep_longer_than_grace, where,
                    "the sleep " + verb + " the grace period (" + seconds(pod_->grace) +
                        "), which leaves the process only 2s to stop; raise "
                        "terminationGracePeriodSeconds");
  }

  /// What goes wrong with a defined `$(name)` in an exec probe; empty if nothing does.
  std::string exec_probe_fault(std::string_view name) {
    if (options_->env.contains(name)) return {};
    const auto found = declared_.find(name);
    if (found == declared_.end()) {
      return "stays as written: the kubelet expands an exec probe from env, not envFrom";
    }
    const EnvSpec& variable = *found->second;
    if (variable.source != EnvSource::value) {
      return "expands to nothing: the kubelet does not resolve valueFrom for an exec probe";
    }
    const auto [inner, is_new] = inner_references_.try_emplace(name);
    if (is_new && variable.value) {
      for_each_reference(*variable.value, [&, &first = inner->second](std::string_view other) {
        if (first.empty() && is_defined(other)) first = other;
      });
    }
    if (inner->second.empty()) return {};
    return "expands to text that still holds " + reference(inner->second) +
           ": the kubelet gives an exec probe each value as written";
  }

  void on_references(const CheckSpec& check, std::string_view text, const Where& where) {
    const bool is_exec = check.action == ActionKind::exec;
    const auto variable = shell_variable(text, [this](auto name) { return is_defined(name); });
    if (!is_exec && is_defined(variable)) {
      report_->advise(Rule::unexpanded_variable, where,
                      "$" + shorten(variable) + " stays as written: no shell expands this field");
    }
    std::set<std::string_view> seen;
    for_each_reference(text, [&](std::string_view name) {
      if (!report_->wants_advice() || !is_defined(name) || !seen.insert(name).second) return;
      std::string fault = is_exec ? "stays as written: the kubelet expands nothing in a hook"
                                  : "stays as written: the kubelet never expands this field";
      if (is_exec && !is_hook(check.slot)) fault = exec_probe_fault(name);
      if (fault.empty()) return;
      if (is_exec) fault += "; write $" + shorten(name) + " in a script for sh -c instead";
      report_->advise(Rule::unexpanded_variable, where, reference(name) + " " + fault);
    });
  }

  void on_forward_references() {
    // With envFrom or the user's variables, the name may be defined earlier too.
    if (!container_->env_from.empty()) return;
    std::set<std::string_view> known;
    for (std::size_t i = 0; i < container_->env.size(); ++i) {
      const EnvSpec& variable = container_->env[i];
      known.insert(variable.name);
      if (variable.source != EnvSource::value || !variable.value) continue;
      std::set<std::string_view> seen;
      for_each_reference(*variable.value, [&](std::string_view name) {
        if (known.contains(name) || !declared_.contains(name) || !seen.insert(name).second) return;
        if (!report_->wants_advice() || options_->env.contains(name)) return;
        report_->advise(Rule::unexpanded_variable,
                        member(container_->where, indexed("env", i) + ".value", variable.line),
                        reference(name) + " stays as written: it is defined later in env");
      });
    }
  }

  const PodSpec* pod_;
  const ContainerSpec* container_;
  const Environment* env_;
  const Options* options_;
  Report* report_;
  /// The last entry of `env` for each name.
  std::map<std::string_view, const EnvSpec*> declared_;
  /// For each variable looked at, the first defined one that its value refers to.
  std::map<std::string_view, std::string_view> inner_references_;
};

}  // namespace probekit::detail::manifest
