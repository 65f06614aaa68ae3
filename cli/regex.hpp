#pragma once

#include <string>

#include <probekit/match.hpp>

namespace agent {

/// Matches text in which PCRE2 finds `pattern`. It throws a `UsageError` if the pattern is wrong,
/// or if the command was built without PCRE2.
probekit::Match regex_match(const std::string& pattern);

}  // namespace agent
