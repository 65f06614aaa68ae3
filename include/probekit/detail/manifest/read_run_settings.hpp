#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/manifest/ignored_fields.hpp>
#include <probekit/detail/manifest/spec.hpp>
#include <probekit/detail/yaml/field.hpp>

// How a container is to be run: as whom, with what input, how often and for how long. The API
// server's rules apply, but a fault stops only whoever starts the process.
namespace probekit::detail::manifest {

inline constexpr std::size_t max_restart_rules = 20;
inline constexpr std::size_t max_rule_values = 255;

/// Calls `read` on `object` so that the first error goes to `fault`, and does not fail loading.
template <class Read>
void read_apart(const Field& object, std::optional<Diagnostic>& fault, Read read) {
  Report apart{Options{}, Purpose::load};
  read(Field{object.node(), object.where(), apart});
  if (fault || apart.errors.empty()) return;
  Diagnostic& first = apart.errors.front();
  fault = object.report().describe({first.line, std::move(first.field)}, std::move(first.message));
}

/// A number from `least` up, that fits in 32 bits. Nothing if it is absent.
inline std::optional<std::int32_t> read_at_least(const Field& field, std::int32_t least) {
  const auto number = field.present() ? field.int32() : std::nullopt;
  if (!number || *number >= least) return number;
  field.invalid("must be at least " + std::to_string(least));
  return std::nullopt;
}

inline std::optional<std::uint32_t> read_id(const Field& field) {
  const auto id = read_at_least(field, 0);
  return id ? std::optional{static_cast<std::uint32_t>(*id)} : std::nullopt;
}

/// False, with an error, if the list is longer than `most`.
inline bool has_at_most(const Field& list, std::size_t most) {
  if (list.node().items() <= most) return true;
  list.error("must have at most " + std::to_string(most) + " items");
  return false;
}

inline std::string_view required_choice(const Field& field, Words choices) {
  return field.required_string() ? field.choice(choices) : std::string_view{};
}

/// What a container states wins over what its pod does, field by field.
inline void read_identity(const Field& context, SecurityContext& security) {
  if (!context.present() || !context.expect_map()) return;
  if (const auto user = read_id(context["runAsUser"])) security.run_as_user = user;
  if (const auto group = read_id(context["runAsGroup"])) security.run_as_group = group;
  const Field non_root = context["runAsNonRoot"];
  if (non_root.present()) security.run_as_non_root = non_root.boolean();
}

inline void read_groups(const Field& context, std::vector<std::uint32_t>& groups) {
  const auto add = [&groups](const Field& field) {
    if (const auto id = read_id(field)) groups.push_back(*id);
  };
  add(context["fsGroup"]);
  context["supplementalGroups"].for_each_item(add);
}

inline RestartRuleSpec read_restart_rule(const Field& field) {
  RestartRuleSpec rule;
  if (!field.expect_map()) return rule;
  rule.restarts_all =
      required_choice(field["action"], {"Restart", "RestartAllContainers"}) != "Restart";
  const Field codes = field["exitCodes"];
  if (!codes.present()) codes.error("is required");
  if (!codes.expect_map()) return rule;
  rule.not_in = required_choice(codes["operator"], {"In", "NotIn"}) == "NotIn";
  const Field values = codes["values"];
  if (!has_at_most(values, max_rule_values)) return rule;
  values.for_each_item([&](const Field& code) { rule.values.push_back(code.int32().value_or(0)); });
  return rule;
}

inline void read_restart_rules(const Field& container, std::vector<RestartRuleSpec>& rules) {
  const Field list = container["restartPolicyRules"];
  if (!has_at_most(list, max_restart_rules)) return;
  list.for_each_item([&](const Field& item) { rules.push_back(read_restart_rule(item)); });
  if (!rules.empty() && !container.node().has("restartPolicy")) {
    container["restartPolicy"].error("is required in a container that has restartPolicyRules");
  }
}

/// What a pod's spec says for all of its containers.
inline RunSettings read_pod_run_settings(const Field& pod_spec) {
  RunSettings run;
  read_apart(pod_spec, run.fault, [&run](const Field& spec) {
    const Field context = spec["securityContext"];
    read_identity(context, run.security);
    if (context.present()) read_groups(context, run.security.groups);
    run.active_deadline = read_at_least(spec["activeDeadlineSeconds"], 1);
  });
  find_ignored(pod_spec.node(), ignorable_in_pod, run.ignored);
  find_ignored_user(pod_spec.node(), run.ignored);
  return run;
}

/// The memory that they hold, beyond their own size.
inline std::size_t heap_size(const RunSettings& run) {
  std::size_t size = (run.security.groups.size() * sizeof(std::uint32_t)) +
                     (run.ignored.size() * sizeof(IgnoredField));
  for (const RestartRuleSpec& rule : run.rules)
    size += sizeof rule + rule.values.size() * sizeof(int);
  if (const auto& fault = run.fault) {
    size += fault->file.size() + fault->field.size() + fault->message.size();
  }
  return size;
}

/// Lays what a container says over `run`, which is its pod's.
inline RunSettings read_run_settings(const Field& field, RunSettings run) {
  read_apart(field, run.fault, [&run](const Field& container) {
    read_identity(container["securityContext"], run.security);
    read_restart_rules(container, run.rules);
    run.inherit_stdin = container["stdin"].boolean();
  });
  find_ignored(field.node(), ignorable_in_container, run.ignored);
  find_ignored_user(field.node(), run.ignored);
  find_ignored_host_port(field.node()["ports"], run.ignored);
  field.report().spend(heap_size(run), field.line());
  return run;
}

}  // namespace probekit::detail::manifest
