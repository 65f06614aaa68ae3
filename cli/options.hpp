#pragma once

// What the command line says, as plain values.

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <probekit/duration.hpp>
#include <probekit/expand.hpp>
#include <probekit/header.hpp>
#include <probekit/http_options.hpp>
#include <probekit/manifest_types.hpp>
#include <probekit/match.hpp>
#include <probekit/result.hpp>
#include <probekit/socket_options.hpp>
#include <probekit/target.hpp>
#include <probekit/tls_options.hpp>

#include "system.hpp"

namespace agent {

namespace pk = probekit;

inline constexpr int exit_success = 0;
inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_unknown = 3;

/// Bad usage or a bad manifest. `main` prints it, and exits with `exit_usage`.
class UsageError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// The value, or else a `UsageError` that begins with `context`.
template <class T>
T or_usage_error(pk::Expected<T> expected, const std::string& context = {}) {
  if (!expected) throw UsageError{context + expected.error().message};
  return *std::move(expected);
}

/// The subcommands, as bits.
namespace verb {
enum : unsigned { check = 1, list = 2, lint = 4, wait = 8, watch = 16, run = 32, any = 63 };
}  // namespace verb

/// The sorts of thing that can be checked, as bits.
namespace sort {
enum : unsigned {
  manifest = 1,
  http = 2,
  https = 4,
  tcp = 8,
  grpc = 16,
  exec = 32,
  postgres = 64,
  mysql = 128,
  redis = 256,
  file = 512,
  dns = 1024,
  any = 2047,
};
}  // namespace sort

enum class Format { text, json, github };
enum class EnvFormat { literal, compose };
enum class Restart { as_written, always, on_failure, never };

struct PortFlag {
  pk::Port from{};
  std::uint16_t to = 0;
  std::string written{};
};

/// Which manifests to read, how, and what to take from them.
struct ManifestFlags {
  std::vector<std::string> files{};
  bool recursive = false;
  std::vector<std::string> namespaces{};
  std::vector<std::string> workloads{};
  std::vector<std::string> containers{};
  std::vector<pk::manifest::Slot> slots{};
  std::vector<PortFlag> ports{};
  std::string address = "127.0.0.1";
  pk::manifest::ExpansionScope expansion = pk::manifest::ExpansionScope::kubelet;
  std::size_t max_size = pk::manifest::default_max_size;
  std::vector<std::string> ignored_advice{};
};

struct TlsFlags {
  bool wanted = false;
  pk::TlsSources sources{};
  std::string server_name{};
  pk::TlsVersion min_version = pk::TlsVersion::v1_2;
  pk::Duration expiry_warning{};
};

struct HttpFlags {
  std::string method = "GET";
  std::string body{};
  std::vector<pk::FreshHeader> fresh_headers{};
  std::vector<pk::StatusRange> expect_status{};
  pk::Match expect_body{};
  std::size_t max_body_size = pk::max_output_size;
  std::vector<pk::HeaderMatch> expect_headers{};
  pk::RedirectOptions redirects{};
  pk::HttpProtocol protocol = pk::HttpProtocol::automatic;
};

struct ExecFlags {
  std::string working_directory{};
  bool inherit_env = true;
  std::vector<int> expect_exit_codes{};
  std::string expect_output{};
};

struct WaitFlags {
  std::optional<pk::Duration> attempt_timeout{};
  std::optional<pk::Duration> interval{};
  std::optional<int> success_threshold{};
  bool any = false;
};

struct KeepAliveFlags {
  bool wanted = false;
  bool grpc_watch = false;
  std::optional<pk::Duration> max_age{};

  pk::SocketOptions applied_to(pk::SocketOptions socket) const {
    socket.keep_alive = wanted;
    socket.max_age = max_age.value_or(socket.max_age);
    return socket;
  }
};

struct WatchFlags {
  bool reload = false;
  /// These three are for URLs and command lines.
  std::optional<pk::Duration> interval{};
  std::optional<int> success_threshold{};
  std::optional<int> failure_threshold{};
};

struct RunFlags {
  Restart restart = Restart::as_written;
  std::optional<pk::Duration> grace{};
  std::optional<pk::Duration> back_off{};
  std::optional<pk::Duration> max_back_off{};
  bool contain = false;
  bool pod = false;
  bool exit_code = false;
  /// The signals that are passed on.
  std::set<int> forwarded = always_forwarded();
};

struct ListenAddress {
  std::string address{};
  std::uint16_t port = 0;
};

/// A flag that was given, and the sorts of check that it means something to.
struct GivenFlag {
  std::string name{};
  unsigned sorts = sort::any;
};

struct Options {
  unsigned verb = 0;
  std::vector<std::string> urls{};
  /// From `--shell`.
  std::vector<std::string> scripts{};
  /// What follows `--`.
  std::vector<std::string> command{};
  std::vector<GivenFlag> given{};

  Format format = Format::text;
  bool verbose = false;
  bool quiet = false;
  bool strict = false;
  bool negate = false;
  bool verbatim = false;
  bool healthcheck = false;
  bool errors_as_failures = false;
  bool already_running = false;
  std::optional<pk::Duration> timeout{};
  pk::Duration fast_period{};
  std::optional<std::size_t> max_in_flight{};
  bool excuse_stalls = true;
  std::optional<ListenAddress> listen{};
  bool fail_stale = false;
  /// From `--env-file`, then `--env`.
  pk::Variables variables{};
  /// The values of those two flags, for `--reload`.
  std::vector<std::string> env_files{};
  std::vector<std::string> definitions{};
  EnvFormat env_format = EnvFormat::literal;
  pk::ExpandOptions expansion{};

  std::vector<pk::Header> headers{};
  std::string send{};
  std::string expect{};
  pk::Duration max_age{};
  pk::SocketOptions socket{};

  ManifestFlags manifest{};
  TlsFlags tls{};
  HttpFlags http{};
  ExecFlags exec{};
  WaitFlags wait{};
  KeepAliveFlags keep_alive{};
  WatchFlags watch{};
  RunFlags run{};
};

/// Reads the arguments; nothing if they only asked for help or the like, which it has printed.
std::optional<Options> parse_command_line(std::vector<std::string> arguments);

// The subcommands. Each returns the exit status.
int check(const Options& options);
int list(const Options& options);
int lint(const Options& options);
int wait(const Options& options);
int watch(const Options& options);
int run(const Options& options);

}  // namespace agent
