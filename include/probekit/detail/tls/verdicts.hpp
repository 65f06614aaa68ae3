#pragma once

// What a handshake's failure, or a certificate's end, means for the attempt.

#include <algorithm>
#include <chrono>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include <probekit/detail/tls/openssl.hpp>
#include <probekit/detail/tls/session_cache.hpp>
#include <probekit/duration.hpp>
#include <probekit/result.hpp>

namespace probekit::detail::tls {

inline constexpr std::string_view http_greeting = "HTTP/";

inline Result out_of_memory() {
  return Result::unknown(Reason::out_of_resources, "tls: out of memory");
}

/// Go's words, where OpenSSL has others or none.
inline std::string alert_name(int alert) {
  if (alert == SSL_AD_PROTOCOL_VERSION) return "protocol version not supported";
  if (alert == SSL_AD_CERTIFICATE_REQUIRED) return "certificate required";
  if (alert == SSL_AD_CERTIFICATE_EXPIRED) return "expired certificate";
  if (alert == SSL_AD_UNKNOWN_CA) return "unknown certificate authority";
  const std::string name = SSL_alert_desc_string_long(alert);
  return name != "unknown" ? name : "alert(" + std::to_string(alert) + ")";
}

/// Empties the error queue into a result. `greeting` is the first few bytes that the peer sent.
inline Result explain_failure(const SSL* ssl, std::string_view greeting) {
  const Trouble trouble = take_trouble();
  const long verified = SSL_get_verify_result(ssl);
  if (trouble.out_of_memory || verified == X509_V_ERR_OUT_OF_MEM) return out_of_memory();
  if (greeting.empty()) {
    return Result::unknown(Reason::agent_error, "tls: cannot start a handshake: " + trouble.text());
  }
  if (greeting == http_greeting) {
    return Result::failure(Reason::plaintext_reply,
                           "http: server gave HTTP response to HTTPS client");
  }
  std::string cause = "tls: " + trouble.text();
  if (greeting.front() != SSL3_RT_HANDSHAKE && greeting.front() != SSL3_RT_ALERT) {
    cause = "tls: first record does not look like a TLS handshake";
  } else if (trouble.ssl_reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    cause = "tls: failed to verify certificate: ";
    cause += X509_verify_cert_error_string(verified);
  } else if (const int alert = trouble.ssl_reason - SSL_AD_REASON_OFFSET;
             alert >= 0 && alert <= 0xFF) {
    cause = "remote error: tls: " + alert_name(alert);
  }
  return Result::failure(Reason::tls, cause);
}

inline WallTime wall_now() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

inline WallTime end_of(const X509* certificate) {
  std::tm end{};
  if (certificate == nullptr || ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) != 1) {
    return (WallTime::max)();
  }
  const std::chrono::sys_days day =
      std::chrono::year{end.tm_year + 1900} / (end.tm_mon + 1) / end.tm_mday;
  return day + std::chrono::hours{end.tm_hour} + std::chrono::minutes{end.tm_min} +
         std::chrono::seconds{end.tm_sec};
}

/// When the server's certificate ends, or an earlier link of the chain that verified it.
inline WallTime certificate_end(const SSL* ssl) {
  WallTime end = end_of(SSL_get0_peer_certificate(ssl));
  const STACK_OF(X509)* const chain = SSL_get0_verified_chain(ssl);
  for (int i = 0; i < sk_X509_num(chain); ++i)
    end = (std::min)(end, end_of(sk_X509_value(chain, i)));
  return end;
}

inline std::optional<Result> expiry_warning(WallTime end, WallTime now, Duration notice) {
  using std::chrono::seconds;
  const seconds left = end - now;
  if (notice <= Duration::zero() || left > std::chrono::floor<seconds>(notice)) return std::nullopt;
  const auto days = std::chrono::floor<std::chrono::days>(std::chrono::abs(left)).count();
  const std::string span =
      days >= 2 ? std::to_string(days) + " days" : format_duration(std::chrono::abs(left));
  return Result::warning(Reason::certificate_expiring,
                         left < seconds::zero() ? "tls: certificate expired " + span + " ago"
                                                : "tls: certificate expires in " + span);
}

}  // namespace probekit::detail::tls
