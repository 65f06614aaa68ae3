#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/certificates.hpp"
#include "support/files.hpp"
#include "support/ports.hpp"
#include "support/process.hpp"

// Real SQL servers on 127.0.0.1, each with its own port and folder.

namespace support {

/// The path of one of PostgreSQL's programs, such as `initdb`, `postgres`, `psql` or `pg_isready`.
/// Any user may run it.
std::string postgres_program(const std::string& name);

struct PostgresOptions {
  /// More lines of `postgresql.conf`.
  std::string settings{};
  /// The method in `pg_hba.conf`.
  std::string authentication = "trust";
  /// A file to make in the data folder, such as `standby.signal`.
  std::string signal_file{};
  /// The constructor returns once the log has this.
  std::string awaited = "ready to accept connections";
  Certificate certificate = certificates().server;
};

/// PostgreSQL, with the role `postgres` and TLS. It refuses to run as root, so root runs it as
/// `nobody`.
class Postgres {
 public:
  explicit Postgres(const PostgresOptions& options = {});
  /// Stops it. Killed, it would leave shared memory behind.
  ~Postgres();
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;

  std::uint16_t port() const { return port_.port(); }
  /// Holds its Unix socket.
  const TempDir& dir() const { return dir_; }
  const Process& process() const { return *process_; }

  /// Waits until the log has `text`.
  void await(const std::string& text) const;

 private:
  TempDir dir_;
  RefusingPort port_;
  std::optional<Process> process_;
};

/// MariaDB. It knows 127.0.0.2 as `client.test`, and asks no name server.
class MariaDb {
 public:
  /// `statements` are run at its start, one a line. `flags` are such as `--max-connections=10`.
  explicit MariaDb(const std::string& statements = {}, const std::vector<std::string>& flags = {});

  std::uint16_t port() const { return port_.port(); }
  std::string unix_path() const { return dir_ / "socket"; }
  const Process& process() const { return *process_; }

 private:
  TempDir dir_;
  RefusingPort port_;
  std::optional<Process> process_;
};

}  // namespace support
