#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/manifest/environment.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/yaml/report.hpp>
#include <probekit/expand.hpp>
#include <probekit/manifest_container.hpp>
#include <probekit/result.hpp>
#include <probekit/strategy.hpp>
#include <probekit/tls.hpp>

namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE {

using probekit::manifest::Action;
using probekit::manifest::Check;
using probekit::manifest::Container;
using probekit::manifest::ContainerKind;

/// What a `tcpSocket` hook becomes.
struct InvalidHook {
  std::string_view action{};

  static constexpr Role role = Role::hook;

  PreparedCheck prepare(const Setup& /*setup*/) const {
    return always(Result::failure(Reason::invalid_setup,
                                  "Cannot run handler: invalid handler: " + std::string{action} +
                                      " is not supported as a lifecycle hook"));
  }
};

/// Accounts for the list of containers, and returns its length; zero if loading has failed.
inline std::size_t afford_containers(const Contents& contents, Report& report) {
  std::size_t count = 0;
  for (const PodSpec& pod : contents.pods) count += pod.containers.size();
  return report.errors.empty() && report.spend(count * sizeof(Container), 0) ? count : 0;
}

/// Turns one container's spec into strategies. Those always expand `$(VAR)`, so here is where
/// the kubelet's narrower rules are applied.
class Assembler {
 public:
  Assembler(const PodSpec& pod, ContainerSpec& spec, Environment& env, const Options& options,
            Report& report)
      : pod_(&pod), spec_(&spec), env_(&env), options_(&options), report_(&report) {
    for (const EnvSpec& variable : spec.env) {
      const bool literal = variable.source == EnvSource::value && variable.value;
      written_[variable.name] = literal ? std::string_view{*variable.value} : "";
    }
  }

  Container assemble() && {
    Container container{.workload = keep(pod_->workload),
                        .name = keep(spec_->name),
                        .command = std::move(spec_->command),
                        .args = std::move(spec_->args),
                        .termination_grace = std::chrono::seconds{pod_->grace},
                        .stop_signal = spec_->stop_signal,
                        .file = keep(input_name(*options_)),
                        .line = spec_->where.line,
                        .unresolved = keep(obstacle_to_process())};
    for (const auto* words : {&container.command, &container.args}) {
      for (const std::string& word : *words) report_->keep(word, container.line);
    }
    if (spec_->init) container.kind = spec_->sidecar ? ContainerKind::sidecar : ContainerKind::init;
    if (spec_->restart == Restart::on_failure) container.restart_policy = RestartPolicy::on_failure;
    if (spec_->restart == Restart::never) container.restart_policy = RestartPolicy::never;
    report_->spend(spec_->checks.size() * sizeof(Check), container.line);
    container.checks.reserve(spec_->checks.size());
    for (const CheckSpec& check : spec_->checks) container.checks.push_back(make_check(check));
    container.target = make_target();
    take_run_settings(container);
    return container;
  }

 private:
  std::string keep(std::string text) {
    report_->keep(text, spec_->where.line);
    return text;
  }

  std::optional<Diagnostic> keep(const Diagnostic* cause) {
    if (cause == nullptr) return std::nullopt;
    return Diagnostic{keep(cause->file), cause->line, keep(cause->field), keep(cause->message)};
  }

  const Diagnostic* obstacle_to_process() const {
    if (spec_->unreadable) return &*spec_->unreadable;
    return spec_->run.fault ? &*spec_->run.fault : env_->obstacle();
  }

  void take_run_settings(Container& container) {
    RunSettings& run = spec_->run;
    container.security = std::move(run.security);
    container.ignored = std::move(run.ignored);
    container.inherit_stdin = run.inherit_stdin;
    if (run.active_deadline) container.active_deadline = std::chrono::seconds{*run.active_deadline};
    for (RestartRuleSpec& rule : run.rules) {
      container.restart_rules.push_back(
          {.action = rule.restarts_all ? RestartAction::restart_all : RestartAction::restart,
           .exit_codes = rule.not_in ? ExitCodeOperator::not_in : ExitCodeOperator::in,
           .values = std::move(rule.values)});
    }
  }

  Target make_target() {
    for (const auto& port : spec_->ports) report_->keep(port.first, spec_->where.line);
    return {.name = keep(pod_->workload + "/" + spec_->name),
            .address = keep(options_->address),
            .ports = std::move(spec_->ports),
            .env = std::move(env_->values),
            .labels = {{"container", keep(spec_->name)},
                       {"namespace", keep(namespace_of(*pod_))},
                       {"pod", keep(pod_->name)},
                       {"pod_uid", keep(pod_->uid)}},
            .working_directory = keep(spec_->working_directory),
            .secrets = std::move(env_->secrets)};
  }

  Check make_check(const CheckSpec& spec) {
    using std::chrono::seconds;
    Check check{.slot = spec.slot,
                .action = make_action(spec),
                .initial_delay = seconds{spec.initial_delay},
                .period = seconds{spec.period},
                .timeout = seconds{spec.timeout},
                .success_threshold = spec.success_threshold,
                .failure_threshold = spec.failure_threshold,
                .line = spec.where.line,
                .field = keep(spec.where.field),
                .unresolved = keep(obstacle_to(spec))};
    if (spec.grace) check.termination_grace = seconds{*spec.grace};
    return check;
  }

  /// A command gets the whole environment; a request needs only the variables that it names.
  const Diagnostic* obstacle_to(const CheckSpec& check) const {
    if (check.action == ActionKind::exec) return env_->obstacle();
    const Diagnostic* obstacle = nullptr;
    if (options_->expansion_scope == ExpansionScope::kubelet) return obstacle;
    for_each_text(check, [&](const Text& text, const std::string&) {
      for_each_reference(text.value, [&](std::string_view name) {
        if (obstacle == nullptr) obstacle = env_->obstacle_to(name);
      });
    });
    return obstacle;
  }

  Action make_action(const CheckSpec& spec) {
    if (spec.action == ActionKind::sleep) return Sleep{std::chrono::seconds{spec.sleep}};
    if (spec.action == ActionKind::http_get) return make_http_get(spec);
    if (spec.action == ActionKind::tcp_socket) {
      return TcpSocket{.host = unexpanded(spec.host), .port = spec.port};
    }
    if (spec.action == ActionKind::grpc) {
      Grpc grpc{.port = spec.port, .service = unexpanded(spec.service)};
      if (spec.tls) grpc.tls = Tls{};
      return grpc;
    }
    Exec exec;
    exec.command.reserve(spec.command.size());
    const bool as_kubelet =
        options_->expansion_scope == ExpansionScope::kubelet && !is_hook(spec.slot);
    for (const Text& word : spec.command) {
      exec.command.push_back(as_kubelet ? expanded_as_kubelet(word) : unexpanded(word));
    }
    return exec;
  }

  HttpGet make_http_get(const CheckSpec& spec) {
    HttpGet http{.host = unexpanded(spec.host), .port = spec.port, .path = unexpanded(spec.path)};
    if (spec.tls) http.scheme = Scheme::https;
    if (spec.http2) http.protocol = HttpProtocol::http2;
    http.headers.reserve(spec.headers.size());
    for (const HeaderSpec& header : spec.headers) {
      http.headers.push_back({keep(header.name), unexpanded(header.value)});
    }
    return http;
  }

  /// A field that the kubelet leaves alone.
  std::string unexpanded(const Text& text) {
    return keep(options_->expansion_scope == ExpansionScope::all ? text.value : escape(text.value));
  }

  /// A word of an exec probe. The user's own variables are left for the strategy to expand, since
  /// they may stand in for secrets.
  std::string expanded_as_kubelet(const Text& word) {
    std::string result;
    const auto append = [&](std::string_view piece) {
      // Twice: an escape may double it, and a growing string leaves room.
      if (!report_->spend(2 * piece.size(), word.line)) return false;
      result += escape(piece);
      if (result.size() <= 2 * max_expanded_size) return true;
      report_->stop({word.line}, "too large: " + expansion_too_large().message);
      return false;
    };
    scan_references(word.value, append, [&](std::string_view name, std::string_view reference) {
      if (options_->env.contains(name)) {
        result += reference;
        return true;
      }
      const auto found = written_.find(name);
      return append(found == written_.end() ? reference : found->second);
    });
    report_->keep({}, word.line);
    return result;
  }

  const PodSpec* pod_;
  ContainerSpec* spec_;
  Environment* env_;
  const Options* options_;
  Report* report_;
  /// What the kubelet expands an exec probe from: each `env[].value`, and nothing for `valueFrom`.
  std::map<std::string_view, std::string_view> written_;
};

}  // namespace probekit::detail::manifest::inline PROBEKIT_ASIO_NAMESPACE
