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

inline std::optional<std::string> find_body_mismatch(const Options& options, const Reply& reply) {
  const char* unreadable = nullptr;
  if (reply.encoded() && !reply.body().empty()) {
    unreadable = "is compressed, so it cannot be matched; send \"Accept-Encoding: identity\"";
  }
  if (reply.asked_for_head_only()) unreadable = "is not sent for HEAD, so it cannot be matched";
  const TextExtent extent = unreadable != nullptr ? TextExtent::unreadable : reply.extent();
  const auto why = mismatch(options.expect_body, {reply.body(), extent, options.may_quote()});
  if (!why) return std::nullopt;
  return "HTTP body " + (unreadable != nullptr ? unreadable : *why);
}

// Of what the server said, which may be private, it quotes only what a match has picked out.
inline std::optional<std::string> find_mismatch(const Options& options, const Reply& reply) {
  for (std::size_t i = 0; i < options.expect_headers.size(); ++i) {
    const auto& [name, match] = options.expect_headers[i];
    const auto& value = reply.expected_headers()[i];
    if (!value) return "HTTP reply has no header " + quote(name);
    if (const auto why = mismatch(match, {*value, TextExtent::whole, options.may_quote()})) {
      return "HTTP header " + quote(name) + ' ' + *why;
    }
  }
  return find_body_mismatch(options, reply);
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
  if (auto why = find_mismatch(options, reply)) {
    return Result::failure(Reason::mismatch, std::move(*why));
  }
  if (status < 300 || plan.is_hook() || !options.expect_status.empty()) return Result::success();
  return Result::warning(
      Reason::redirect,
      "Probe terminated redirects, Response body: " +
          (options.may_quote() ? reply.body().substr(0, max_output_size) : withheld));
}

inline Result judge(const Plan& plan, Reply& reply) {
  Result result = verdict_on(plan, reply);
  result.code = reply.head().status;
  result.output_truncated = reply.extent() != TextExtent::whole;
  // A hook asks for gzip only because the kubelet does, and has no use for such a body.
  if (plan.role != RequestRole::hook || !reply.compressed()) result.output = reply.take_body();
  return result;
}

}  // namespace probekit::detail::http::inline PROBEKIT_ASIO_NAMESPACE
