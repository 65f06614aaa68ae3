#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/lint.hpp>
#include <probekit/manifest.hpp>

#include "support/catch.hpp"

namespace pk = probekit;
namespace mf = probekit::manifest;
using namespace std::chrono_literals;

namespace samples {

using Strings = std::vector<std::string>;

/// A Pod on one line, with `fields` in its container and `spec` in its spec.
inline std::string pod(const std::string& fields, const std::string& spec = {}) {
  return "{kind: Pod, metadata: {name: web, labels: {tier: front}}, spec: {containers: [{name: "
         "app, " +
         fields + "}], " + spec + "}}\n";
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  all.reserve(text.size() * times);
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

inline std::string lines(const std::vector<mf::Diagnostic>& diagnostics) {
  std::string text;
  for (const auto& diagnostic : diagnostics) text += to_string(diagnostic) + "\n";
  return text;
}

inline std::string errors_of(std::string_view text, const mf::Options& options = {}) {
  return lines(mf::load(text, options).errors);
}

inline mf::Manifest loaded(std::string_view text, const mf::Options& options = {}) {
  auto manifest = mf::load(text, options);
  REQUIRE(lines(manifest.errors) == "");
  return manifest;
}

inline mf::Container only_container(std::string_view text, const mf::Options& options = {}) {
  auto manifest = loaded(text, options);
  REQUIRE(manifest.containers.size() == 1);
  return std::move(manifest.containers.front());
}

/// `workload container slot action port` for each probe and hook.
inline Strings listing(std::string_view text) {
  Strings rows;
  for (const auto& container : loaded(text).containers) {
    for (const auto& check : container.checks) {
      rows.push_back(container.workload + " " + container.name + " " +
                     std::string{to_string(check.slot)} + " " +
                     std::string{mf::action_name(check.action)} + " " +
                     std::to_string(mf::port_number(check.action, container.target).value_or(0)));
    }
  }
  return rows;
}

/// The arguments that the first check's command would get.
inline Strings arguments(const mf::Container& container) {
  Strings words;
  for (const auto& word : std::get<pk::Exec>(container.checks.at(0).action).command) {
    words.push_back(*pk::expand(word, container.target.env));
  }
  return words;
}

}  // namespace samples
