#include "subjects.hpp"

#include <algorithm>

#include <probekit/exec.hpp>
#include <probekit/manifest.hpp>

#include "selection.hpp"
#include "variables.hpp"

namespace agent {
namespace {

/// A flag that would be ignored is a mistake: its user believes that something is being checked.
void require_flags_to_apply(const Options& options, unsigned sorts) {
  for (const GivenFlag& flag : options.given) {
    if ((flag.sorts & sorts) != 0) continue;
    if (flag.name == "--strict-variables" && !options.command.empty()) continue;
    std::string places;
    const auto add = [&](unsigned bit, std::string_view place) {
      if ((flag.sorts & bit) != 0) places.append(places.empty() ? "" : ", ").append(place);
    };
    add(sort::manifest, "-f FILE");
    add(sort::http, "http://");
    add(sort::https, "https://");
    add(sort::tcp, "tcp://");
    add(sort::grpc, "grpc://");
    add(sort::postgres, "postgres://");
    add(sort::mysql, "mysql://");
    add(sort::redis, "redis://");
    add(sort::file, "file://");
    add(sort::dns, "dns://");
    add(sort::exec, "--shell CMD, check -- CMD");
    throw UsageError{flag.name + " does not apply here; it is for " + places};
  }
}

pk::Target local_target(const Options& options) {
  return {.env = over_environment(options.variables), .expansion = options.expansion};
}

/// An attempt would refuse these too, but as a verdict, which `--negate` could turn into a pass.
void require_sendable_text(const Options& options, const pk::Target& target) {
  const auto expanded = [&](const std::string& text, const std::string& flag) {
    note_lost_dollars(text, target.env, flag);
    return or_usage_error(pk::expand(text, target.env, options.expansion), flag + ": ");
  };
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; };
  expanded(options.send, "--send");
  for (const auto& [name, written] : options.headers) {
    const std::string value = expanded(written, "--header");
    if (name.ends_with("-bin") || std::none_of(value.begin(), value.end(), is_control)) continue;
    throw UsageError{"--header: the value of " + name + " has a control character"};
  }
}

/// Gives the sorts of check that it added.
unsigned add_urls(const Options& options, std::vector<Subject>& subjects) {
  const pk::Target target = local_target(options);
  require_sendable_text(options, target);
  unsigned sorts = 0;
  for (const std::string& url : options.urls) {
    UrlCheck made = url_check(url, options);
    note_lost_dollars(url, target.env, "URL " + std::to_string(subjects.size() + 1));
    sorts |= made.sort;
    const std::string& name = made.name;
    subjects.push_back(
        {.origin = {name, {{"target", name}}}, .probe = std::move(made.handler), .target = target});
  }
  return sorts;
}

/// `words` are taken as written.
Subject command_subject(const std::string& name, const std::vector<std::string>& words,
                        const Options& options) {
  const ExecFlags& flags = options.exec;
  // `$(VAR)` sees our environment even if the command is not to have it.
  const std::string directory = or_usage_error(
      pk::expand(flags.working_directory, over_environment(options.variables), options.expansion));
  pk::Exec exec{.working_directory = pk::escape(directory),
                .inherit_env = flags.inherit_env,
                .expect_exit_codes = flags.expect_exit_codes,
                .expect_output = flags.expect_output};
  for (const std::string& word : words) exec.command.push_back(pk::escape(word));
  return {.origin = {name, {{"target", name}}},
          .probe = std::move(exec),
          .target = {.env = options.variables}};
}

Subject manifest_subject(const Container& container, const Check& check) {
  const std::string slot{to_string(check.slot)};
  Subject subject{.origin = {container.target.name + ' ' + slot, identify(container, check)},
                  .target = container.target};
  if (is_hook(check.slot)) {
    subject.hook = resolved(to_hook(check));
    // As in the kubelet, only the grace period bounds a hook.
    subject.timeout = check.slot == pk::manifest::Slot::pre_stop
                          ? std::max<pk::Duration>(container.termination_grace, subject.timeout)
                          : pk::no_deadline;
  } else {
    subject.probe = resolved(to_probe(check)).handler;
    subject.timeout = check.timeout;
    subject.success_threshold = check.success_threshold;
  }
  return subject;
}

void add_manifests(const Options& options, std::vector<Subject>& subjects) {
  for (const Container& container : select_checks(options)) {
    for (const Check& check : container.checks) {
      if (options.negate && is_hook(check.slot)) throw UsageError{"a hook cannot be negated"};
      subjects.push_back(manifest_subject(container, check));
    }
  }
}

}  // namespace

std::vector<Subject> command_line_subjects(const Options& options) {
  const bool checks_command = options.verb == verb::check && !options.command.empty();
  const bool has_file = !options.manifest.files.empty();
  std::vector<Subject> subjects;
  unsigned sorts = options.urls.empty() ? 0 : add_urls(options, subjects);
  if (checks_command || !options.scripts.empty()) sorts |= sort::exec;
  if (has_file) sorts |= sort::manifest;
  require_flags_to_apply(options, sorts);

  if (checks_command) {
    const pk::Variables visible = over_environment(options.variables);
    subjects.push_back(
        command_subject(options.command.front(), expand_command(options, visible), options));
    note_lost_dollars(options, visible);
  }
  // The shell has its own meanings for `$(...)` and `$$`.
  for (const std::string& script : options.scripts) {
    subjects.push_back(command_subject(script, {"/bin/sh", "-c", script}, options));
  }
  return subjects;
}

std::vector<Subject> gather_subjects(const Options& options) {
  std::vector<Subject> subjects = command_line_subjects(options);
  if (!options.manifest.files.empty()) add_manifests(options, subjects);
  return subjects;
}

}  // namespace agent
