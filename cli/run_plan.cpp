#include "run_plan.hpp"

#include <algorithm>
#include <functional>

#include <probekit/manifest_pod.hpp>

#include "console.hpp"
#include "variables.hpp"

namespace agent {
namespace {

using pk::manifest::ContainerKind;

bool is_regular(const Container& container) { return container.kind == ContainerKind::regular; }

void keep_sole_container(std::vector<Container>& containers, const Options& options) {
  if (options.manifest.containers.empty()) std::erase_if(containers, std::not_fn(is_regular));
  if (containers.size() <= 1) return;
  throw UsageError{"run takes one container, and there are " + std::to_string(containers.size()) +
                   "; choose with --workload (" + choices(containers, workload_name) +
                   ") and --container (" + choices(containers, container_name) +
                   "), or run a whole pod with --pod"};
}

void require_one_pod(const std::vector<Container>& containers) {
  for (const Container& container : containers) {
    if (in_same_pod(container, containers.front())) continue;
    throw UsageError{"run --pod takes one pod, and there are several; choose with --workload (" +
                     choices(containers, workload_name) + ')'};
  }
}

/// `-- CMD` is for the only container, or else for the only regular one.
void replace_command(std::vector<Container>& containers, const Options& options) {
  auto container = containers.begin();
  if (containers.size() > 1) {
    if (std::count_if(containers.begin(), containers.end(), is_regular) != 1) {
      throw UsageError{"a command after -- needs a pod with just one regular container"};
    }
    container = std::find_if(containers.begin(), containers.end(), is_regular);
  }
  const pk::Variables visible = over_environment(container->target.env);
  container->command = expand_command(options, visible);
  note_lost_dollars(options, visible);
  for (std::string& word : container->command) word = pk::escape(word);
  container->args.clear();
}

void require_command(const Container& container, const Options& options) {
  if (!container.command.empty()) return;
  throw UsageError{"container \"" + container.name +
                   "\" has no command, and its image is not read; " +
                   (options.run.pod ? "give it one, or choose the others with --container"
                                    : "give one after --")};
}

/// The flag stands for the manifest's policies and their rules.
void replace_restart_policy(Container& container, Restart flag) {
  if (flag == Restart::as_written) return;
  container.restart_rules.clear();
  container.restart_policy = pk::RestartPolicy::never;
  if (flag == Restart::always) container.restart_policy = pk::RestartPolicy::always;
  if (flag == Restart::on_failure) container.restart_policy = pk::RestartPolicy::on_failure;
}

std::string described(const Container& container) {
  if (is_regular(container)) return "container " + container.name;
  return (container.kind == ContainerKind::init ? "init container " : "sidecar ") + container.name;
}

void tell_what_is_skipped(const std::vector<Container>& all, const std::vector<Container>& chosen,
                          const Options& options) {
  std::string skipped;
  const auto skip = [&skipped](const std::string& what) {
    skipped.append(skipped.empty() ? "" : ", ").append(what);
  };
  for (const Container& container : all) {
    const auto is_it = [&](const Container& other) { return other.name == container.name; };
    if (!in_same_pod(container, chosen.front())) continue;
    if (std::none_of(chosen.begin(), chosen.end(), is_it)) skip(described(container));
  }
  if (!options.run.pod && chosen.front().active_deadline) skip("activeDeadlineSeconds");
  if (skipped.empty()) return;
  say("note: skipping " + skipped + (options.run.pod ? "" : "; --pod runs the whole pod"));
}

void tell_what_is_ignored(const std::vector<Container>& containers, const Options& options) {
  for (const auto& note : pk::manifest::run_notes(containers)) say("note: " + to_string(note));
  const std::vector<std::string>& files = options.manifest.files;
  if (std::find(files.begin(), files.end(), "-") != files.end() &&
      std::any_of(containers.begin(), containers.end(), std::mem_fn(&Container::inherit_stdin))) {
    say("note: stdin: the manifest was read from standard input, so nothing is left of it");
  }
}

}  // namespace

std::vector<Container> containers_to_run(const Options& options) {
  std::vector<Container> all;
  std::vector<Container> containers = select_containers(options, &all);
  if (!options.run.pod) keep_sole_container(containers, options);
  if (containers.empty()) throw UsageError{"found no container"};
  require_one_pod(containers);
  if (!options.command.empty()) replace_command(containers, options);
  for (Container& container : containers) {
    require_command(container, options);
    replace_restart_policy(container, options.run.restart);
    if (!container.unresolved) container.target.user = or_usage_error(to_user(container));
  }
  tell_what_is_skipped(all, containers, options);
  tell_what_is_ignored(containers, options);
  return containers;
}

void apply_run_flags(pk::Workload& workload, const Options& options) {
  const RunFlags& flags = options.run;
  workload.termination_grace = flags.grace.value_or(workload.termination_grace);
  workload.back_off.initial = flags.back_off.value_or(workload.back_off.initial);
  workload.back_off.max = flags.max_back_off.value_or(workload.back_off.max);
  tune(workload.probes, options);
}

}  // namespace agent
