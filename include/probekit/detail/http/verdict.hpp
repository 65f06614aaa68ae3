#pragma once

// What a final reply means for a probe or a hook.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <probekit/detail/http/plan.hpp>
#include <probekit/detail/http/reply.hpp>
#include <probekit/detail/settings/secrets.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE {

inline bool status_passes(const Plan& plan, int status) {
  const auto& expected = plan.options().expect_status;
  if (expected.empty()) return plan.is_hook() || (status >= 200 && status <= 399);
  return std::ranges::any_of(expected, [status](const StatusRange& range) {
    return status >= range.first() && status <= range.last();
  });
}

// It says what was asked, never what the server said: that may be private.
inline std::optional<std::string> find_mismatch(const Options& options, const Reply& reply) {
  for (std::size_t i = 0; i < options.expect_headers.size(); ++i) {
    const auto& [name, match] = options.expect_headers[i];
    const auto& value = reply.expected_headers()[i];
    if (!value) return "HTTP reply has no header " + quote(name);
    if (!match.matches(*value)) {
      return "HTTP header " + quote(name) + " does not " + match.describe();
    }
  }
  if (options.expect_body.matches(reply.body())) return std::nullopt;
  return "HTTP body does not " + options.expect_body.describe();
}

// A hook has done its work by the time of the head, so it passes over a broken body.
inline Result verdict_on(const Plan& plan, const Reply& reply) {
  const Options& options = plan.options();
  const int status = reply.head().status;
  if (reply.progress() == Progress::failed && plan.role != RequestRole::hook) {
    if (reply.fault().status == Status::unknown) return reply.fault();
    if (!plan.is_hook()) return Result::unknown(Reason::broken_body, reply.fault().message);
  }
  if (!status_passes(plan, status)) {
    return Result::failure(Reason::bad_status,
                           std::string{plan.is_hook() ? "HTTP hook" : "HTTP probe"} +
                               " failed with statuscode: " + std::to_string(status));
  }
  if (auto mismatch = find_mismatch(options, reply)) {
    return Result::failure(Reason::mismatch, std::move(*mismatch));
  }
  if (status < 300 || plan.is_hook() || !options.expect_status.empty()) return Result::success();
  return Result::warning(Reason::redirect, "Probe terminated redirects, Response body: " +
                                               (options.may_quote() ? reply.body() : withheld));
}

inline Result judge(const Plan& plan, Reply& reply) {
  Result result = verdict_on(plan, reply);
  result.code = reply.head().status;
  // A hook asks for gzip only because the kubelet does, and has no use for such a body.
  if (plan.role != RequestRole::hook || !reply.compressed()) result.output = reply.take_body();
  return result;
}

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
