#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/certificates.hpp"
#include "support/files.hpp"
#include "support/ports.hpp"
#include "support/process.hpp"

// Real servers on 127.0.0.1. Each is ready once constructed, and killed when destroyed.

namespace support {

/// The path of a program such as `nginx` or `redis-cli`: the one that `cmake/setup` unpacked, or
/// else the system's. Throws if it is missing.
std::string program_path(const std::string& name);

struct NginxOptions {
  /// Added to the `server` block that all ports share, such as `location = /x { return 503; }`.
  std::string server{};
  /// Added to the `http` block.
  std::string http{};
  Certificate certificate = certificates().server;
  /// With a master and a worker, so that SIGHUP reloads it as in production.
  bool master_process = false;
};

/// Answers `/healthz` with 200 and `ok`, `/protocol` with its name (such as `HTTP/2.0`), and other
/// paths with the files under `dir() / "html"`. It logs requests to `dir() / "access.log"`.
class Nginx {
 public:
  explicit Nginx(const NginxOptions& options = {});

  std::uint16_t http_port() const { return http_.port(); }
  /// TLS that offers HTTP/1.1 alone.
  std::uint16_t https_port() const { return https_.port(); }
  /// TLS that offers HTTP/2 as well.
  std::uint16_t h2_port() const { return h2_.port(); }
  /// HTTP/2 with prior knowledge, without TLS.
  std::uint16_t h2c_port() const { return h2c_.port(); }
  /// TLS that answers 400 unless the client's certificate is from `certificates().ca`.
  std::uint16_t mutual_tls_port() const { return mutual_tls_.port(); }
  std::string unix_path() const { return dir_ / "nginx.sock"; }

  const TempDir& dir() const { return dir_; }
  const Process& process() const { return *process_; }

  /// Ends it with `signal`, and starts it again on the same ports.
  void restart(int signal);

 private:
  std::string configuration(const NginxOptions& options) const;
  void start();

  TempDir dir_;
  RefusingPort http_, https_, h2_, h2c_, mutual_tls_;
  std::optional<Process> process_;
};

enum class EtcdSecurity { plain, tls, mutual_tls };

/// A one-member etcd 3.5, with `certificates().server` if it uses TLS.
class Etcd {
 public:
  explicit Etcd(EtcdSecurity security = EtcdSecurity::plain);

  /// gRPC, with the standard health service.
  std::uint16_t port() const { return client_.port(); }
  /// Plain HTTP: `/health`, `/livez`, `/readyz` and `/metrics`.
  std::uint16_t metrics_port() const { return metrics_.port(); }

  const Process& process() const { return *process_; }

  /// Ends it with `signal`, and starts it again on the same ports.
  void restart(int signal);

 private:
  std::vector<std::string> command(EtcdSecurity security) const;
  void start();

  EtcdSecurity security_;
  TempDir dir_;
  RefusingPort client_, peer_, metrics_;
  std::optional<Process> process_;
};

/// A Redis server that saves nothing.
class Redis {
 public:
  /// `extra` is more lines of configuration, such as `requirepass secret`.
  explicit Redis(const std::string& extra = {});

  std::uint16_t port() const { return port_.port(); }
  const Process& process() const { return process_; }

 private:
  TempDir dir_;
  RefusingPort port_;
  Process process_;
};

}  // namespace support
