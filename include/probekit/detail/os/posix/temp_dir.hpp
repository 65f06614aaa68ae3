#pragma once

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <system_error>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/posix/socket.hpp>
#include <probekit/detail/os/posix/spawn.hpp>
#include <probekit/error.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// A new directory, which is removed however this program ends. That is the job of a shell, which
/// acts when its socket is closed by us and by all who hold `descriptor`. It is no descendant of
/// ours, since CTest kills every descendant of a test that takes too long.
class TempDir {
 public:
  TempDir() = default;
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  /// Returns once the directory has gone.
  ~TempDir() {
    if (!socket_) return;
    shut_down_sending(socket_.get());
    await_shell();
  }

  /// Makes the directory, for `owner` or else for us alone.
  Expected<void> create(const std::optional<ProcessUser>& owner) {
    std::error_code error;
    std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (!error) parent = std::filesystem::absolute(parent, error);
    if (error) return Error{"$TMPDIR: " + error_text(error.value())};
    std::random_device random;
    path_ = parent / ("probekit-" + std::to_string(random()) + "-" + std::to_string(random()));
    // The shell comes first, so that the directory is never without one.
    if (const int failed = start_shell()) return Error{"/bin/sh: " + error_text(failed)};
    if (!await_shell()) return Error{"/bin/sh has ended, so nothing would remove it"};
    if (::mkdir(path_.c_str(), S_IRWXU) != 0 ||
        (owner && ::chown(path_.c_str(), owner->uid, owner->gid) != 0)) {
      return Error{quote(path_) + ": " + error_text(errno)};
    }
    return {};
  }

  const std::string& path() const noexcept { return path_; }

  int descriptor() const noexcept { return socket_.get(); }

  /// Has the System V shared memory that this process makes, and leaves unused, removed as well.
  void clean_up_after(pid_t pid) const {
    if (socket_) send_some(socket_.get(), std::to_string(pid) + "\n");
  }

 private:
  /// It writes an empty line when it is ready, and another when it is done. False if it has ended.
  bool await_shell() const noexcept {
    char line = 0;
    ssize_t count = 0;
    do {
      count = ::read(socket_.get(), &line, 1);
    } while (count < 0 && errno == EINTR);
    return count == 1;
  }

  int start_shell() {
    // A background job's input is /dev/null, unless it comes from another descriptor.
    std::string script = R"sh(exec 3<&0; {
      echo >&3
      while read -r pid; do pids="$pids $pid "; done <&3
      for _ in 1 2 3 4 5; do
        in_use=
        while read -r _ id _ _ creator _ attached _; do
          case $pids in *" $creator "*) ;; *) continue ;; esac
          if [ "$attached" = 0 ]; then ipcrm -m "$id"; else in_use=yes; fi
        done 2>/dev/null </proc/sysvipc/shm
        [ "$in_use" ] || break
        sleep 1  # Those that were killed along with the test may not have gone yet.
      done
      rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0"; rm -rf "$0"; }
      echo >&3
    } &)sh";
    std::string shell = "/bin/sh";
    std::string option = "-c";
    const std::array<char*, 5> argv{shell.data(), option.data(), script.data(), path_.data()};
    Descriptor far_end;
    int error = open_socket_pair(socket_, far_end);
    if (error == 0) error = avoid_standard_descriptors(socket_, far_end);
    if (error != 0) return error;
    const Spawned child =
        spawn_process({.program = shell.c_str(),
                       .argv = argv.data(),
                       .environment = &argv.back(),
                       .working_directory = "/",
                       .settings = {.standard = {far_end.get(), SpawnSettings::null_device,
                                                 SpawnSettings::inherited}}});
    if (child.error == 0) reap(child.pid);
    return child.error;
  }

  std::string path_;
  Descriptor socket_;
};

}  // namespace probekit::detail
