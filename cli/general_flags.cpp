// The flags for output, manifests and each subcommand.

#include <chrono>

#include <probekit/signal.hpp>

#include "flags.hpp"
#include "variables.hpp"

namespace agent {
namespace {

using pk::manifest::Slot;

void add_probes(Options& o, Value v) {
  for (const std::string& name : read_list(v)) {
    o.manifest.slots.push_back(read_choice<Slot>(name, {{"liveness", Slot::liveness},
                                                        {"readiness", Slot::readiness},
                                                        {"startup", Slot::startup}}));
  }
}

void add_hooks(Options& o, Value v) {
  for (const std::string& name : read_list(v)) {
    o.manifest.slots.push_back(
        read_choice<Slot>(name, {{"postStart", Slot::post_start}, {"preStop", Slot::pre_stop}}));
  }
}

void set_address(Options& o, Value v) {
  const bool bracketed = v.starts_with('[') && v.ends_with(']');
  o.manifest.address = bracketed ? v.substr(1, v.size() - 2) : v;
  if (o.manifest.address.empty()) throw UsageError{"it must not be empty"};
}

void set_expansion(Options& o, Value v) {
  using pk::manifest::ExpansionScope;
  o.manifest.expansion = read_choice<ExpansionScope>(
      v, {{"kubelet", ExpansionScope::kubelet}, {"all", ExpansionScope::all}});
}

void set_format(Options& o, Value v) {
  o.format = read_choice<Format>(v, {{"text", Format::text}, {"json", Format::json}});
}

void set_lint_format(Options& o, Value v) {
  o.format = read_choice<Format>(
      v, {{"text", Format::text}, {"json", Format::json}, {"github", Format::github}});
}

void add_ignored_advice(Options& o, Value v) {
  for (const std::string& name : read_list(v))
    o.manifest.ignored_advice.push_back(read_advice_name(name));
}

void set_env_format(Options& o, Value v) {
  o.env_format =
      read_choice<EnvFormat>(v, {{"literal", EnvFormat::literal}, {"compose", EnvFormat::compose}});
}

void set_restart(Options& o, Value v) {
  o.run.restart = read_choice<Restart>(
      v,
      {{"Always", Restart::always}, {"OnFailure", Restart::on_failure}, {"Never", Restart::never}});
}

void add_forwarded_signals(Options& o, Value v) {
  for (const std::string& name : read_list(v)) {
    const int signal = or_usage_error(pk::parse_signal(name));
    if (!can_be_forwarded(signal)) throw UsageError{name + " cannot be passed on"};
    o.run.forwarded.insert(signal);
  }
}

void set_wait_timeout(Options& o, Value v) {
  o.timeout = v == "none" ? pk::no_deadline : read_duration(v);
}

void set_max_in_flight(Options& o, Value v) {
  o.max_in_flight = static_cast<std::size_t>(read_number(v, 0, 1'000'000));
}

}  // namespace

// clang-format off
std::vector<FlagGroup> general_flags() {
  constexpr unsigned once = verb::check | verb::wait;
  constexpr unsigned over_time = verb::watch | verb::run;
  return {
    {"Options", verb::any & ~verb::lint, sort::any, {
      {"-o,--output FORMAT", "text (default), or json: one object a line", set_format}}},
    {"Options", verb::check, sort::any, {
      {"-t,--timeout DURATION", "Time for each attempt (default: 1s, or the probe's)",
       [](Options& o, Value v) { o.timeout = read_interval(v); }}}},
    {"Options", verb::wait, sort::any, {
      {"-t,--timeout DURATION", "Time in all (default: 30s); none waits for ever", set_wait_timeout},
      {"--attempt-timeout DURATION", "Time for each attempt (default: 1s, or the probe's)",
       [](Options& o, Value v) { o.wait.attempt_timeout = read_interval(v); }},
      {"--interval DURATION", "Pause between attempts (default: from 10ms to 500ms)",
       [](Options& o, Value v) { o.wait.interval = read_interval(v); }},
      {"--success-threshold N", "Passes wanted in a row (default: 1, or the probe's)",
       [](Options& o, Value v) { o.wait.success_threshold = read_number(v, 1, 1'000'000); }},
      {"--any", "Wait for one of the checks, not all", [](Options& o, Value) { o.wait.any = true; }}}},
    {"Options", once, sort::any, {
      {"--negate", "Pass if the check fails, and fail if it passes",
       [](Options& o, Value) { o.negate = true; }},
      {"--healthcheck", "Exit only with 0 or 1, as Docker's HEALTHCHECK asks",
       [](Options& o, Value) { o.healthcheck = true; }},
      {"-v,--verbose", "Show the target's output and the time of each phase",
       [](Options& o, Value) { o.verbose = true; }},
      {"-q,--quiet", "Print only what does not pass", [](Options& o, Value) { o.quiet = true; }}}},
    {"Options", verb::lint, sort::any, {
      {"-o,--output FORMAT", "text (default), json, or github: workflow annotations", set_lint_format},
      {"--strict", "Fail if there is advice, or if nothing could be checked",
       [](Options& o, Value) { o.strict = true; }},
      {"--ignore NAME...", "Do not give the advice of this name", add_ignored_advice}}},
    {"Options", over_time, sort::any, {
      {"--listen ADDRESS:PORT", "Serve /livez, /readyz and /metrics",
       [](Options& o, Value v) { o.listen = read_listen_address(v); }},
      {"--no-stall-excuse", "Count a timeout even if probekit's own stall caused it",
       [](Options& o, Value) { o.excuse_stalls = false; }},
      {"--fail-stale", "Fail /livez and /readyz if a probe has long had no verdict",
       [](Options& o, Value) { o.fail_stale = true; }},
      {"--fast-period DURATION", "Retry startup and readiness this often until they pass",
       [](Options& o, Value v) { o.fast_period = read_interval(v); }}}},
    {"Options", verb::watch, sort::any, {
      {"--reload", "Read the manifests and variables files again when they change",
       [](Options& o, Value) { o.watch.reload = true; }},
      {"--already-running", "Skip initial delays, and spread attempts over the period",
       [](Options& o, Value) { o.already_running = true; }},
      {"--max-in-flight N", "Most attempts at once (default: what fits; 0: no cap)",
       set_max_in_flight}}},
    {"Options", verb::run, sort::any, {
      {"--pod", "Run the whole pod: init containers, sidecars and the rest",
       [](Options& o, Value) { o.run.pod = true; }},
      {"--exit-code", "Exit with the process's own code",
       [](Options& o, Value) { o.run.exit_code = true; }},
      {"--forward-signal SIGNAL...", "Pass this signal on, as USR1, USR2 and WINCH always are",
       add_forwarded_signals},
      {"--restart POLICY", "Always, OnFailure or Never (default: the manifest's)", set_restart},
      {"--grace DURATION", "Termination grace period (default: the manifest's)",
       [](Options& o, Value v) { o.run.grace = read_duration(v); }},
      {"--back-off DURATION", "Delay of the second restart, then doubled (default: 10s)",
       [](Options& o, Value v) { o.run.back_off = read_interval(v); }},
      {"--max-back-off DURATION", "Longest delay of a restart (default: 5m)",
       [](Options& o, Value v) { o.run.max_back_off = read_interval(v); }},
      {"--contain", "End all that the process starts with it, and it with probekit",
       [](Options& o, Value) { o.run.contain = true; }}}},
    {"Options", verb::check | over_time, sort::any, {
      {"--errors-as-failures", "Fail on an unknown port, unstartable command or broken body",
       [](Options& o, Value) { o.errors_as_failures = true; }}}},

    {"Kept connections", verb::watch,
     sort::manifest | sort::http | sort::https | sort::grpc | sort::redis, {
      {"--keep-alive", "Keep HTTP, gRPC and Redis connections between attempts",
       [](Options& o, Value) { o.keep_alive.wanted = true; }},
      {"--max-connection-age DURATION", "Replace a kept connection by this age (default: 5m)",
       [](Options& o, Value v) { o.keep_alive.max_age = read_interval(v); }}}},
    {"Kept connections", verb::watch, sort::manifest | sort::grpc, {
      {"--grpc-watch", "Also hear of gRPC changes at once, through Health/Watch",
       [](Options& o, Value) { o.keep_alive.grpc_watch = true; }}}},

    {"Any URL, and --shell", verb::watch, sort::any & ~sort::manifest, {
      {"--interval DURATION", "Time from one attempt's start to the next (default: 1s)",
       [](Options& o, Value v) { o.watch.interval = read_interval(v); }},
      {"-t,--timeout DURATION", "Time for each attempt (default: 1s)",
       [](Options& o, Value v) { o.timeout = read_interval(v); }},
      {"--success-threshold N", "Passes in a row that make it ready (default: 1)",
       [](Options& o, Value v) { o.watch.success_threshold = read_number(v, 1, 1'000'000); }},
      {"--failure-threshold N", "Failures in a row that make it not ready (default: 3)",
       [](Options& o, Value v) { o.watch.failure_threshold = read_number(v, 1, 1'000'000); }}}},

    {"Manifests", verb::any, sort::manifest, {
      {"-f,--file FILE...", "YAML or JSON files, or folders; - is standard input",
       [](Options& o, Value v) { o.manifest.files.push_back(v); }},
      {"-R,--recursive", "Read the folders within a folder too",
       [](Options& o, Value) { o.manifest.recursive = true; }},
      {"--expand WHERE", "Expand $(VAR) where the kubelet does (kubelet), or all", set_expansion},
      {"--max-size SIZE", "Largest file to read, as in 1Gi (default: 128Mi)",
       [](Options& o, Value v) { o.manifest.max_size = read_size(v); }}}},
    {"Manifests", verb::any & ~verb::lint, sort::manifest, {
      {"-n,--namespace NAME...", "Only this namespace; default, if a workload states none",
       [](Options& o, Value v) { o.manifest.namespaces.push_back(v); }},
      {"-w,--workload NAME...", "Only this workload: NAME or [NAMESPACE/]Kind/NAME",
       [](Options& o, Value v) { o.manifest.workloads.push_back(v); }},
      {"-c,--container NAME...", "Only this container",
       [](Options& o, Value v) { o.manifest.containers.push_back(v); }},
      {"--address ADDRESS", "Where the containers are (default: 127.0.0.1)", set_address},
      {"--port FROM=TO...", "Reach the port FROM, a number or a name, at TO",
       [](Options& o, Value v) { o.manifest.ports.push_back(read_port_mapping(v)); }}}},
    {"Manifests", once | verb::list | verb::watch, sort::manifest, {
      {"--probe PROBE...", "Only this probe: liveness, readiness or startup", add_probes}}},
    {"Manifests", verb::list | verb::check, sort::manifest, {
      {"--hook HOOK...", "Only this hook: postStart or preStop", add_hooks}}},

    {"Variables", verb::any, sort::any, {
      {"--env-format FORMAT", "literal (default), or compose: expand ${VAR} in --env-file",
       set_env_format},
      {"--env-file FILE...", "Add the variables in a file of NAME=VALUE lines",
       [](Options& o, Value v) { add_env_file(o.variables, o.env_files.emplace_back(v), o.env_format); }},
      {"-e,--env NAME=VALUE...", "Add a variable; it wins over files and manifests",
       [](Options& o, Value v) { add_definition(o.variables, o.definitions.emplace_back(v)); }}}},
    {"Variables", once | verb::run, sort::any, {
      {"--verbatim", "Take the command after -- as written: no $(VAR), no $$",
       [](Options& o, Value) { o.verbatim = true; }}}},
    {"Variables", once | verb::watch, sort::any & ~sort::manifest, {
      {"--strict-variables", "Make an undefined $(VAR) an error",
       [](Options& o, Value) { o.expansion.strict = true; }}}},
  };
}
// clang-format on

}  // namespace agent
