#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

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
      on_port(check);
      on_timing(check);
      on_missing_shell(check);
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

  void on_port(const CheckSpec& check) {
    const bool is_tcp = check.action == ActionKind::tcp_socket;
    if (is_tcp && is_hook(check.slot)) {
      return report_->advise(member(check.where, "tcpSocket", check.where.line),
                             "a tcpSocket hook passes validation but always fails; use exec, "
                             "httpGet or sleep");
    }
    const std::string& name = check.port.name();
    if (name.empty() || container_->ports.contains(name)) return;
    std::string message =
        "the container has no port named " + cite(name) + ", so this " +
        (is_hook(check.slot) ? "hook always fails" : "probe never gets a verdict");
    const auto& ports = container_->ports;
    const auto nearest = std::min_element(ports.begin(), ports.end(), [&](auto& a, auto& b) {
      return edit_distance(name, a.first) < edit_distance(name, b.first);
    });
    if (nearest != ports.end()) message += "; did you mean " + cite(nearest->first) + "?";
    report_->advise(
        member(check.where, is_tcp ? "tcpSocket.port" : "httpGet.port", check.port_line), message);
  }

  void on_timing(const CheckSpec& check) {
    if (check.timeout > check.period) {
      report_->advise(member(check.where, "timeoutSeconds", check.timeout_line),
                      "the timeout (" + seconds(check.timeout) + ") is longer than the period (" +
                          seconds(check.period) +
                          "); attempts never overlap, so a slow one delays the next");
    }
    if (check.slot != Slot::pre_stop) return;
    const double sleep = command_sleep_seconds(check.command);
    if (sleep <= 0 || sleep < pod_->grace) return;
    const std::string verb = sleep > pod_->grace ? "outlasts" : "uses up";
    report_->advise(member(check.where, "exec.command", check.command.front().line),
                    "the sleep " + verb + " the grace period (" + seconds(pod_->grace) +
                        "), which leaves the process only 2s to stop; raise "
                        "terminationGracePeriodSeconds");
  }

  void on_missing_shell(const CheckSpec& check) {
    const auto& command = check.command;
    const auto any_word = [&](bool (*is)(std::string_view)) {
      return std::any_of(command.begin(), command.end(),
                         [is](const Text& word) { return is(word.value); });
    };
    if (any_word(is_shell)) return;
    const bool interpreted = any_word(is_interpreter);
    for (std::size_t i = 0; i < command.size() && report_->wants_advice(); ++i) {
      const std::string_view word = command[i].value;
      const auto variable = shell_variable(word, [&](auto name) { return is_defined(name); });
      std::string fault;
      if (i == 0 && contains(word, command.size() == 1 ? " " : " -")) {
        fault = "this item, spaces and all, is taken as the program's name";
      } else if (is_shell_operator(word)) {
        fault = cite(word) + " reaches the program as an argument";
      } else if (!interpreted && (contains(word, " | ") || contains(word, " && "))) {
        fault = "the pipe or && reaches the program as text";
      } else if (!variable.empty() && (!interpreted || is_defined(variable))) {
        fault = "$" + shorten(variable) + " reaches the program as written";
      }
      if (fault.empty()) continue;
      report_->advise(member(check.where, indexed("exec.command", i), command[i].line),
                      "no shell runs this command, so " + fault + "; run it through sh -c");
    }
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
    std::set<std::string_view> seen;
    for_each_reference(text, [&](std::string_view name) {
      if (!report_->wants_advice() || !is_defined(name) || !seen.insert(name).second) return;
      std::string fault = is_exec ? "stays as written: the kubelet expands nothing in a hook"
                                  : "stays as written: the kubelet never expands this field";
      if (is_exec && !is_hook(check.slot)) fault = exec_probe_fault(name);
      if (fault.empty()) return;
      if (is_exec) fault += "; write $" + shorten(name) + " in a script for sh -c instead";
      report_->advise(where, reference(name) + " " + fault);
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
        report_->advise(member(container_->where, indexed("env", i) + ".value", variable.line),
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
