#pragma once

// What `check` and `wait` try, whether it comes from URLs, a command or manifests.

#include <chrono>
#include <string>
#include <vector>

#include <probekit/handlers.hpp>

#include "options.hpp"
#include "report.hpp"

namespace agent {

struct Subject {
  Origin origin{};
  /// One of the two is set.
  pk::ProbeHandler probe{};
  pk::LifecycleHandler hook{};
  pk::Target target{};
  pk::Duration timeout = std::chrono::seconds{1};
  int success_threshold = 1;
};

/// Everything that the command line asks to try. Nothing has been run if it throws.
std::vector<Subject> gather_subjects(const Options& options);
/// Those of them that do not come from manifests.
std::vector<Subject> command_line_subjects(const Options& options);

/// A URL's check, shaped by the flags.
struct UrlCheck {
  unsigned sort = 0;
  pk::ProbeHandler handler{};
  /// The URL as it may be shown.
  std::string name{};
};

UrlCheck url_check(const std::string& url, const Options& options);

}  // namespace agent
