#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <probekit/detail/http/request.hpp>
#include <probekit/detail/http/syntax.hpp>
#include <probekit/error.hpp>
#include <probekit/http_options.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::http {

// The header as it is now, or what the attempt must report.
inline Expected<Field, Result> read_fresh_header(const FreshHeader& header) {
  const auto refuse = [&](const std::string& why) {
    return Result::unknown(Reason::agent_error,
                           "cannot read header " + quote(header.name) + ": " + why);
  };
  const Expected<std::string> read = header.read();
  if (!read) return refuse(read.error().message);
  constexpr std::string_view space = " \t\r\n";
  std::string value = read->substr(0, read->find_last_not_of(space) + 1);
  value.erase(0, value.find_first_not_of(space));
  if (!is_field_value(value)) return refuse("its value holds a control character");
  return Field{canonical_name(header.name), std::move(value), true};
}

}  // namespace probekit::detail::http
