#include "support/databases.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>

#include "support/eventually.hpp"
#include "support/real_servers.hpp"

namespace support {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

Arguments joined(Arguments front, const Arguments& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

void run_to_end(const Arguments& command, const std::string& input = {}) {
  const Process process{command, input};
  if (process.wait() == 0) return;
  throw std::runtime_error{command.front() + " failed:\n" + process.output() + process.errors()};
}

/// The command as a user other than root, who is given `dir`.
Arguments unprivileged(const TempDir& dir, const Arguments& command) {
  if (::geteuid() != 0) return command;
  run_to_end({"chown", "-R", "nobody", dir.path()});
  // A change of user clears the signal that `Process` has asked for.
  return joined({"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                 "--pdeathsig=KILL", "env", "-C", dir.path()},
                command);
}

/// The checkout may be in a folder that only root can enter.
struct PostgresCopy {
  TempDir dir;

  PostgresCopy() {
    for (const char* folder :
         {"usr/lib/postgresql/15/bin", "usr/lib/postgresql/15/lib", "usr/share/postgresql/15",
          "usr/share/postgresql/15/timezonesets", "usr/share/postgresql/15/tsearch_data",
          "usr/share/postgresql/15/extension"}) {
      const fs::path from = fs::path{PROBEKIT_SERVERS_DIR} / folder;
      if (!fs::exists(from)) throw std::runtime_error{"no PostgreSQL; run `cmake/setup tests`"};
      fs::create_directories(dir / folder);
      fs::copy(from, dir / folder);
    }
    run_to_end({"chmod", "-R", "a+rX", dir.path()});
  }
};

/// What `initdb` makes, which is quicker to copy than to make again.
struct PostgresData {
  TempDir dir;

  PostgresData() {
    run_to_end(unprivileged(dir, {postgres_program("initdb"), "--no-sync", "--no-locale",
                                  "--wal-segsize=1", "-U", "postgres", "-D", dir.path()}));
  }
};

Arguments mariadb_command(const TempDir& dir, const Arguments& flags) {
  const std::string base = PROBEKIT_SERVERS_DIR "/usr";
  Arguments command{program_path("mariadbd"),
                    "--no-defaults",
                    "--basedir=" + base,
                    "--plugin-dir=" + base + "/lib/mysql/plugin",
                    "--lc-messages-dir=" + base + "/share/mysql",
                    "--datadir=" + dir.path(),
                    "--tmpdir=" + dir.path(),
                    "--skip-innodb",
                    "--default-storage-engine=Aria",
                    "--debug-no-sync"};
  if (::geteuid() == 0) command.emplace_back("--user=root");
  return joined(command, flags);
}

std::string nss_wrapper() {
  for (const auto& folder : fs::directory_iterator{PROBEKIT_SERVERS_DIR "/usr/lib"}) {
    if (const auto path = folder.path() / "libnss_wrapper.so"; fs::exists(path)) return path;
  }
  throw std::runtime_error{"no libnss_wrapper.so; run `cmake/setup tests`"};
}

}  // namespace

std::string postgres_program(const std::string& name) {
  static const PostgresCopy copy;
  return copy.dir / ("usr/lib/postgresql/15/bin/" + name);
}

Postgres::Postgres(const PostgresOptions& options) {
  static const PostgresData data;
  run_to_end({"cp", "-a", data.dir / ".", dir_.path()});
  dir_.write("server.crt", read_file(options.certificate.cert_file));
  fs::permissions(dir_.write("server.key", read_file(options.certificate.key_file)),
                  fs::perms::owner_read);
  dir_.write("pg_hba.conf", "local all all trust\nhost all all all " + options.authentication);
  dir_.write("postgresql.conf",
             "ssl = on\nfsync = off\nshared_buffers = 1MB\nlog_statement = all\n"
             "dynamic_shared_memory_type = mmap\n" +
                 options.settings + '\n');
  if (!options.signal_file.empty()) dir_.write(options.signal_file, "");
  process_.emplace(
      unprivileged(dir_, {postgres_program("postgres"), "-D", dir_.path(), "-k", dir_.path(), "-h",
                          "127.0.0.1", "-p", std::to_string(port())}));
  await(options.awaited);
}

Postgres::~Postgres() {
  process_->signal(SIGQUIT);
  eventually([this] { return process_->status().has_value(); });
}

void Postgres::await(const std::string& text) const {
  process_->wait_until([&] { return process_->errors().find(text) != std::string::npos; });
}

MariaDb::MariaDb(const std::string& statements, const std::vector<std::string>& flags) {
  const std::string scripts = PROBEKIT_SERVERS_DIR "/usr/share/mysql/";
  run_to_end(
      mariadb_command(dir_, {"--bootstrap"}),
      "CREATE DATABASE mysql;\nUSE mysql;\n" + read_file(scripts + "mysql_system_tables.sql"));
  const std::string hosts = dir_.write("hosts", "127.0.0.1 localhost\n127.0.0.2 client.test\n");
  const Arguments own{"--bind-address=127.0.0.1", "--port=" + std::to_string(port()),
                      "--socket=" + unix_path(), "--init-file=" + dir_.write("init", statements)};
  process_.emplace(joined({"env", "LD_PRELOAD=" + nss_wrapper(), "NSS_WRAPPER_HOSTS=" + hosts},
                          mariadb_command(dir_, joined(own, flags))));
  process_->wait_until(
      [this] { return process_->errors().find("ready for connections") != std::string::npos; });
}

}  // namespace support
