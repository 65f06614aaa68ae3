// Takes the place of regex.cpp where there is no PCRE2.

#include "options.hpp"
#include "regex.hpp"

namespace agent {

pk::Match regex_match(const std::string& /*pattern*/) {
  throw UsageError{
      "this probekit was built without PCRE2; install it (libpcre2-dev on Debian) and build again"};
}

}  // namespace agent
