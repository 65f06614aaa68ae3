#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/manifest/pod_facts.hpp>
#include <probekit/detail/manifest/read_checks.hpp>
#include <probekit/detail/manifest/read_env.hpp>
#include <probekit/detail/manifest/read_run_settings.hpp>
#include <probekit/detail/manifest/search.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/manifest/spelling.hpp>
#include <probekit/detail/os/signals.hpp>
#include <probekit/detail/yaml/field.hpp>

namespace probekit::detail::manifest {

/// Returns the port's number; 0 after an error.
inline std::uint16_t read_container_port(const Field& port, ContainerSpec& container) {
  if (!port.expect_map()) return 0;
  const std::uint16_t number = read_port_number(port["containerPort"]);
  const Field host_port = port["hostPort"];
  PortSpec& declared = container.declared_ports.emplace_back(PortSpec{.number = number});
  if (host_port.int32().value_or(0) != 0) declared.on_host = read_port_number(host_port);
  declared.tcp = is_one_of(port["protocol"].choice({"TCP", "UDP", "SCTP"}), {"", "TCP"});
  const Field field = port["name"];
  const std::string_view name = field.string().value_or("");
  if (name.empty()) return number;
  if (const auto fault = port_name_fault(name); !fault.empty()) {
    field.invalid(fault);
  } else if (!container.ports.emplace(field.keep(name), number).second) {
    field.error("duplicate value " + cite(name) + ": the container has another port of that name");
  }
  return number;
}

inline void read_lifecycle(const Field& lifecycle, const PodSpec& pod, ContainerSpec& container) {
  if (!lifecycle.present() || !lifecycle.expect_map()) return;
  check_spelling(lifecycle, Place::lifecycle);
  read_check(lifecycle["postStart"], Slot::post_start, pod, container);
  read_check(lifecycle["preStop"], Slot::pre_stop, pod, container);
  const Field field = lifecycle["stopSignal"];
  const auto name = field.string();
  if (!name || !field.present()) return;
  const auto number = signal_number(*name);
  if (!number) return field.invalid("must name a signal, such as SIGTERM");
  container.stop_signal = *number;
}

inline void forbid_checks(const Field& container, std::string_view where) {
  for (const std::string_view name : vocabulary(Place::container).fields) {
    if (name.empty() || !container.node().has(name)) continue;
    container[name].error("may not be set for " + std::string{where});
  }
}

/// Reads the fields that only starting the process needs. What is wrong with them is kept for
/// whoever starts it, and rejects nothing.
class ProcessReader {
 public:
  explicit ProcessReader(ContainerSpec& container) : container_(&container) {}

  void read(const Field& container, const Field& pod_policy) {
    container_->command = words(container["command"]);
    container_->args = words(container["args"]);
    container_->working_directory = word(container["workingDir"]);
    const Field own = container["restartPolicy"];
    const Field& policy = own.present() ? own : pod_policy;
    const std::string name = word(policy);
    if (!is_one_of(name, {"", "Always", "OnFailure", "Never"})) {
      fault(policy, "Always, OnFailure or Never");
    }
    container_->sidecar = container_->init && own.node().text() == "Always";
    // An init container runs until it succeeds, even in a pod that always restarts.
    const bool to_completion = container_->init && !container_->sidecar;
    if (name == "OnFailure" || to_completion) container_->restart = Restart::on_failure;
    if (name == "Never") container_->restart = Restart::never;
  }

 private:
  void fault(const Field& field, std::string_view wanted) {
    if (container_->unreadable) return;
    std::string message = field.looks_unrendered()
                              ? std::string{unrendered}
                              : "must be " + std::string{wanted} + ", not " + field.shown();
    field.report().keep(message + field.where().field, field.line());
    container_->unreadable = field.report().describe(field.where(), std::move(message));
  }

  std::string word(const Field& field) {
    if (!field.node().is_scalar()) fault(field, "a string");
    return field.keep(field.node().str());
  }

  std::vector<std::string> words(const Field& field) {
    std::vector<std::string> list;
    if (field.node().is_list()) {
      list.reserve(field.node().items());
      field.for_each_item([&](const Field& item) { list.push_back(word(item)); });
    } else if (field.present()) {
      fault(field, "a list");
    }
    return list;
  }

  ContainerSpec* container_;
};

/// Reads a pod's spec, or a bare container or probe, into a `PodSpec` that has its names.
class PodReader {
 public:
  /// `spec` is null for a bare container or probe.
  PodReader(PodSpec& pod, const Node& metadata, const Field& spec)
      : pod_(&pod),
        spec_(spec),
        restart_policy_(spec["restartPolicy"]),
        facts_(metadata, spec.node()) {}

  void read_spec() {
    read_pod_settings();
    const Field init = spec_["initContainers"];
    const Field regular = spec_["containers"];
    alone_ = regular.node().items() == 1;
    if (!reserve(init.node().items() + regular.node().items())) return;
    init.for_each_item([this](const Field& item) { read_container(item, {.init = true}); });
    regular.for_each_item([this](const Field& item) { read_container(item, {}); });
    spec_["ephemeralContainers"].for_each_item(
        [](const Field& item) { forbid_checks(item, "ephemeral containers"); });
  }

  void read_bare_container(const Field& field) {
    if (reserve(1)) read_container(field, {.name = "container"});
  }

  void read_embedded(const Field& field, ContainerSpec container) {
    read_pod_settings();
    if (reserve(1)) read_container(field, std::move(container));
  }

  void read_bare_check(const Field& field, Slot slot) {
    if (!reserve(1)) return;
    ContainerSpec container{.name = "container", .where = field.where()};
    read_check(field, slot, *pod_, container);
    pod_->containers.push_back(std::move(container));
  }

 private:
  void read_pod_settings() {
    const Field grace = spec_["terminationGracePeriodSeconds"];
    if (grace.present()) pod_->grace = grace.seconds().value_or(pod_->grace);
    if (pod_->grace < 0) pod_->grace = 1;
    advise_on_unit(grace);
    run_ = read_pod_run_settings(spec_);
  }

  bool reserve(std::size_t count) {
    if (!spec_.report().spend(count * sizeof(ContainerSpec), spec_.line())) return false;
    pod_->containers.reserve(count);
    return true;
  }

  void read_container(const Field& field, ContainerSpec container) {
    if (!field.present() || !field.expect_map()) return;
    container.where = {field.line(), field.keep(field.where().field)};
    if (field.node().has("name")) container.name = field.keep(field["name"].loose_string());
    check_spelling(field, Place::container);
    ProcessReader{container}.read(field, restart_policy_);
    container.run = read_run_settings(field, run_);
    const bool is_knative = pod_->dialect == Dialect::knative && !container.init;
    field["ports"].for_each_item([&](const Field& port) {
      const std::uint16_t number = read_container_port(port, container);
      if (is_knative) container.default_port = number;
    });
    if (is_knative) add_knative_defaults(container);
    read_environment(field, facts_, container);
    if (container.init && !container.sidecar) {
      forbid_checks(field, "init containers without restartPolicy=Always");
    } else {
      read_probe(field, "livenessProbe", Slot::liveness, container);
      read_probe(field, "readinessProbe", Slot::readiness, container);
      read_probe(field, "startupProbe", Slot::startup, container);
      read_lifecycle(field["lifecycle"], *pod_, container);
    }
    pod_->containers.push_back(std::move(container));
  }

  void add_knative_defaults(ContainerSpec& container) const {
    constexpr std::uint16_t usual_port = 8080;
    if (alone_ && container.default_port == 0) container.default_port = usual_port;
    if (alone_ && container.name.empty()) container.name = "user-container";
  }

  void read_probe(const Field& parent, std::string_view name, Slot slot,
                  ContainerSpec& container) const {
    const Field probe = parent[name];
    const Node& node = probe.node();
    const bool is_map = node.is_map() && !node.is_template();
    if (is_map && pod_->dialect == Dialect::patch && !is_whole_probe(node)) {
      check_spelling(probe, Place::probe);
      return probe.report().note(probe.where(),
                                 "passed over: this is a patch to a probe; give what kubectl "
                                 "kustomize makes of it");
    }
    const bool may_patch = pod_->dialect == Dialect::embedded ||
                           (pod_->dialect == Dialect::custom && !parent.node().has("image"));
    if (!may_patch || !is_map || has_action(node)) return read_check(probe, slot, *pod_, container);
    check_spelling(probe, Place::probe);
    probe.report().note(probe.where(),
                        "passed over: with no handler, it can only adjust a probe "
                        "that an operator makes");
  }

  PodSpec* pod_;
  Field spec_;
  Field restart_policy_;
  PodFacts facts_;
  RunSettings run_;
  /// The pod has just one regular container.
  bool alone_ = false;
};

}  // namespace probekit::detail::manifest
