#pragma once

#include <filesystem>
#include <istream>
#include <string_view>
#include <vector>

#include <probekit/detail/lint/advice.hpp>
#include <probekit/detail/manifest/inputs.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/lint.hpp>

namespace probekit::detail::manifest {

inline probekit::manifest::Findings lint_inputs(Inputs inputs) {
  inputs.for_each_container(
      [](Input& input, const PodSpec& pod, const ContainerSpec& container, const Environment& env) {
        Adviser{pod, container, env, input.options, input.report}.advise();
      });
  std::size_t objects = 0;
  for (const Input& input : inputs) objects += input.objects;
  return {inputs.take(&Report::errors), inputs.take(&Report::advice), inputs.take(&Report::notes),
          objects};
}

}  // namespace probekit::detail::manifest

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

Findings lint(std::string_view text, const Options& options) {
  return detail::manifest::lint_inputs({text, options, detail::manifest::Purpose::lint});
}

Findings lint_files(const std::vector<std::filesystem::path>& paths, const Options& options) {
  return detail::manifest::lint_inputs({paths, options, detail::manifest::Purpose::lint});
}

std::vector<std::string_view> advice_names() {
  return {detail::manifest::rule_names.begin(), detail::manifest::rule_names.end()};
}

Findings lint(std::istream& input, const Options& options) {
  const auto text = detail::manifest::read_stream(input, options);
  return text ? lint(*text, options) : Findings{.errors = {text.error()}};
}

Findings lint_file(const std::filesystem::path& path, Options options) {
  if (options.name.empty()) options.name = detail::path_text(path);
  const auto text = detail::manifest::read_file(path, options);
  return text ? lint(*text, options) : Findings{.errors = {text.error()}};
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
