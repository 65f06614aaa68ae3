#pragma once

#include <filesystem>
#include <istream>
#include <string_view>
#include <utility>

#include <probekit/detail/lint/advice.hpp>
#include <probekit/detail/manifest/environment.hpp>
#include <probekit/detail/manifest/read_objects.hpp>
#include <probekit/detail/yaml/input.hpp>
#include <probekit/lint.hpp>

namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE {

Findings lint(std::string_view text, const Options& options) {
  namespace impl = detail::manifest;
  impl::Report report{options, impl::Purpose::lint};
  impl::Contents contents = impl::read_contents(text, options, report);
  impl::for_each_container(
      contents, options, report,
      [&](const impl::PodSpec& pod, impl::ContainerSpec& container, impl::Environment& env) {
        impl::Adviser{pod, container, env, options, report}.advise();
      });
  report.sort();
  return {std::move(report.errors), std::move(report.advice), std::move(report.notes)};
}

Findings lint(std::istream& input, const Options& options) {
  const auto text = detail::manifest::read_stream(input, options);
  return text ? lint(*text, options) : Findings{.errors = {text.error()}};
}

Findings lint_file(const std::filesystem::path& path, Options options) {
  if (options.name.empty()) options.name = path.string();
  const auto text = detail::manifest::read_file(path, options);
  return text ? lint(*text, options) : Findings{.errors = {text.error()}};
}

}  // namespace probekit::manifest::inline PROBEKIT_ASIO_NAMESPACE
