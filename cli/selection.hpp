#pragma once

// Loading the manifests, and choosing from them.

#include <string>
#include <vector>

#include <probekit/manifest_container.hpp>
#include <probekit/probe.hpp>

#include "json.hpp"
#include "options.hpp"

namespace agent {

using pk::manifest::Check;
using pk::manifest::Container;

pk::manifest::Options manifest_options(const Options& options);

/// As in ` (Pod/web in shop, from web/templates/pod.yaml)`; empty if neither is known.
std::string context_of(const pk::manifest::Diagnostic& diagnostic);

/// `Kind/name`, with `namespace/` before it if that alone tells it from another.
std::string workload_name(const Container& container);
std::string container_name(const Container& container);

/// The JSON fields that say which probe or hook this is.
JsonObject identify(const Container& container, const Check& check);

/// The containers that `--namespace`, `--workload` and `--container` select, with `--port` applied.
/// `of_workloads`, if given, gets those that are selected without `--container`.
std::vector<Container> select_containers(const Options& options,
                                         std::vector<Container>* of_workloads = nullptr);

/// Those containers with only the checks that `--probe` and `--hook` select, and without the ones
/// that are left with none. By default `list` takes all checks, and the rest take the probes.
std::vector<Container> select_checks(const Options& options);

/// The first few of the containers' workloads or names, to choose from.
std::string choices(const std::vector<Container>& containers,
                    std::string (*name_of)(const Container&));

/// What `to_probe` or one of its kin made, or else a `UsageError` that names the flags that help.
template <class T>
T resolved(pk::Expected<T> made) {
  if (made) return *std::move(made);
  const std::string& cause = made.error().message;
  if (cause.find("variable") == std::string::npos) throw UsageError{cause};
  throw UsageError{cause + " (--env and --env-file supply variables)"};
}

/// Applies `--fast-period` and `--errors-as-failures`.
void tune(pk::Probes& probes, const Options& options);

}  // namespace agent
