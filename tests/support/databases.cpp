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
  return joined({"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups", "--pdeathsig=KILL",
                 "env", "-C", dir.path()},
                command);
}

/// The folder that a program is really in, which its other files are beside.
fs::path folder_of(const std::string& program) {
  return fs::canonical(program_path(program)).parent_path();
}

/// PostgreSQL's programs. Unpacked ones are copied: only root may be able to enter the checkout.
struct PostgresPrograms {
  TempDir copy;
  fs::path folder = folder_of("initdb");

  PostgresPrograms() {
    const fs::path unpacked = fs::weakly_canonical(PROBEKIT_SERVERS_DIR);
    if (!folder.string().starts_with(unpacked.string())) return;
    const std::string version = folder.parent_path().filename();
    const std::string lib = "usr/lib/postgresql/" + version;
    const std::string share = "usr/share/postgresql/" + version;
    for (const std::string& part : {lib + "/bin", lib + "/lib", share, share + "/timezonesets",
                                    share + "/tsearch_data", share + "/extension"}) {
      fs::create_directories(copy / part);
      fs::copy(unpacked / part, copy / part);
    }
    run_to_end({"chmod", "-R", "a+rX", copy.path()});
    folder = copy / (lib + "/bin");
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

fs::path mariadb_base() { return folder_of("mariadbd").parent_path(); }

/// It is beside the error messages. MariaDB 11 renamed it and its folder.
fs::path mariadb_system_tables() {
  for (const char* folder : {"share/mariadb", "share/mysql"}) {
    for (const char* name : {"mariadb_system_tables.sql", "mysql_system_tables.sql"}) {
      if (fs::path script = mariadb_base() / folder / name; fs::exists(script)) return script;
    }
  }
  throw std::runtime_error{"no MariaDB scripts; run `cmake/setup tests`"};
}

Arguments mariadb_command(const TempDir& dir, const Arguments& flags) {
  const fs::path base = mariadb_base();
  Arguments command{program_path("mariadbd"),
                    "--no-defaults",
                    "--basedir=" + base.string(),
                    "--lc-messages-dir=" + mariadb_system_tables().parent_path().string(),
                    "--datadir=" + dir.path(),
                    "--tmpdir=" + dir.path(),
                    "--skip-innodb",
                    "--default-storage-engine=Aria",
                    "--debug-no-sync"};
  // Debian's was built with an absolute path to these.
  if (const fs::path plugins = base / "lib/mysql/plugin"; fs::exists(plugins)) {
    command.push_back("--plugin-dir=" + plugins.string());
  }
  if (::geteuid() == 0) command.emplace_back("--user=root");
  return joined(command, flags);
}

/// Its path if it was unpacked, or else a name for the loader to look up.
std::string nss_wrapper() {
  const char* const name = "libnss_wrapper.so";
  std::error_code absent;
  for (const auto& folder : fs::directory_iterator{PROBEKIT_SERVERS_DIR "/usr/lib", absent}) {
    if (fs::exists(folder.path() / name)) return folder.path() / name;
  }
  return name;
}

}  // namespace

std::string postgres_program(const std::string& name) {
  static const PostgresPrograms programs;
  return programs.folder / name;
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
  run_to_end(mariadb_command(dir_, {"--bootstrap"}),
             "CREATE DATABASE mysql;\nUSE mysql;\n" + read_file(mariadb_system_tables()));
  const std::string hosts = dir_.write("hosts", "127.0.0.1 localhost\n127.0.0.2 client.test\n");
  const Arguments own{"--bind-address=127.0.0.1", "--port=" + std::to_string(port()),
                      "--socket=" + unix_path(), "--init-file=" + dir_.write("init", statements)};
  process_.emplace(joined({"env", "LD_PRELOAD=" + nss_wrapper(), "NSS_WRAPPER_HOSTS=" + hosts},
                          mariadb_command(dir_, joined(own, flags))));
  process_->wait_until(
      [this] { return process_->errors().find("ready for connections") != std::string::npos; });
}

}  // namespace support
