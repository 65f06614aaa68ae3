#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include <probekit/error.hpp>
#include <probekit/match.hpp>

namespace probekit {

/// Whether an `HttpGet` starts in clear text or with TLS.
enum class Scheme : std::uint8_t {
  http,   ///< Clear text.
  https,  ///< TLS.
};

/// Which version of HTTP to speak.
enum class HttpProtocol : std::uint8_t {
  automatic,  ///< As the kubelet: HTTP/2 if a TLS server offers it to a probe, else HTTP/1.1.
  http1,      ///< HTTP/1.1 only.
  http2,      ///< HTTP/2 only; in clear text that is h2c, by prior knowledge.
};

/// Credentials for HTTP's Basic scheme. None are sent if both are empty.
struct BasicAuth {
  /// The user's name. `$(VAR)` is expanded.
  std::string user{};
  /// The password. `$(VAR)` is expanded.
  std::string password{};
};

/// A request header whose value is read afresh at each attempt, such as a rotating token. It
/// counts as a credential, and its value is never in a message.
struct FreshHeader {
  /// Its name.
  std::string name{};
  /// Gives the value; blanks and line breaks round it are dropped. It runs on the executor, so it
  /// must not block. An error makes the attempt unknown.
  std::function<Expected<std::string>()> read{};
};

/// One HTTP status, such as `204`, or a range of them, such as `{200, 299}`.
class StatusRange {
 public:
  /// That status alone.
  constexpr StatusRange(int status) noexcept : first_(status), last_(status) {}
  /// From `first` to `last`, both included.
  constexpr StatusRange(int first, int last) noexcept : first_(first), last_(last) {}

  /// The lowest status.
  constexpr int first() const noexcept { return first_; }
  /// The highest status.
  constexpr int last() const noexcept { return last_; }

 private:
  int first_;
  int last_;
};

/// The most that `HttpGet::max_body_size` can be: 16 MiB.
inline constexpr std::size_t max_body_size_limit = std::size_t{16} << 20U;

/// A header that a reply must have.
struct HeaderMatch {
  /// Its name, in any case.
  std::string name{};
  /// What its value must match; repeats are joined with ", ". Default: any value.
  Match value{};
};

/// Which redirects to follow. One that is not followed is the final reply.
enum class Follow : std::uint8_t {
  same_host,  ///< Those whose host name is spelt as the first request's, as the kubelet does.
  any_host,   ///< All.
  never,      ///< None.
};

/// How far credentials follow redirects. They are `BasicAuth`, fresh headers, headers that hold a
/// secret, and `Authorization`, `Cookie` and their kin. Once left behind they do not come back.
enum class CredentialScope : std::uint8_t {
  same_host,    ///< To any port and scheme of the first host, as the kubelet does.
  same_origin,  ///< Only while scheme, host and port are all the first request's.
};

/// What to do about 301, 302, 303, 307 and 308. The defaults are the kubelet's.
struct RedirectOptions {
  /// Which to follow.
  Follow follow = Follow::same_host;
  /// How many to follow, from 0 to 100. One more is a failure, so with 0 the first is.
  int limit = 9;
  /// How far credentials go along.
  CredentialScope credentials = CredentialScope::same_host;

  /// True if all members are equal.
  friend bool operator==(const RedirectOptions&, const RedirectOptions&) = default;
};

}  // namespace probekit
