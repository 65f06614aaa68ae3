#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <probekit/detail/os/processes.hpp>
#include <probekit/exec.hpp>
#include <probekit/supervisor.hpp>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

/// Starts a job in a process group of its own, as GNU `timeout` does, and waits until it is there.
inline const std::string job_in_another_group =
    "timeout 600 sh -c 'touch job; exec sleep 600' >/dev/null 2>&1 &"
    " until test -e job; do sleep 0.01; done; ";

/// The same for a daemon: in a session of its own, with no parent.
inline const std::string daemon_in_another_session =
    "(setsid sh -c 'sleep 600 & touch daemon; wait' >/dev/null 2>&1 &);"
    " until test -e daemon; do sleep 0.01; done; ";

/// The furthest that containment reaches on this back end.
inline const std::string furthest_descendant =
    pk::detail::adopts_orphans ? daemon_in_another_session : job_in_another_group;

/// A directory to run scripts in. Their processes are known by it, whatever their session.
struct Scene {
  Scene() = default;
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  ~Scene() {
    support::eventually([this] {
      for (const pid_t pid : processes()) ::kill(pid, SIGKILL);
      return processes().empty();
    });
  }

  static std::vector<std::string> shell(const std::string& script) {
    return {"bash", "-c", pk::escape(script)};
  }

  pk::Target target() const { return {.working_directory = dir.path()}; }

  bool has(const std::string& file) const { return std::filesystem::exists(dir / file); }

  std::vector<pid_t> processes() const {
    std::vector<pid_t> found;
    const auto here = std::filesystem::canonical(dir.path());
    for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
      const std::string name = entry.path().filename();
      std::error_code gone;
      if (name.find_first_not_of("0123456789") != std::string::npos) continue;
      if (std::filesystem::read_symlink(entry.path() / "cwd", gone) != here) continue;
      found.push_back(std::stoi(name));
    }
    return found;
  }

  bool all_end() const {
    return support::eventually([this] { return processes().empty(); });
  }

  support::TempDir dir{};
};

inline void run_until(asio::io_context& io, const std::function<bool()>& done) {
  REQUIRE(support::eventually(
      [&] {
        io.restart();
        io.poll();
        return done();
      },
      2min));
}

/// A forked copy of the test program, which exits with 0 if `body` returns.
class ForkedCopy {
 public:
  explicit ForkedCopy(const std::function<void()>& body) : pid_(::fork()) {
    if (pid_ == 0) run(body);
    REQUIRE(pid_ > 0);
  }
  ForkedCopy(const ForkedCopy&) = delete;
  ForkedCopy& operator=(const ForkedCopy&) = delete;

  ~ForkedCopy() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }

  /// Its exit code or signal; -1 if it hangs.
  int wait() const {
    siginfo_t info{};
    const bool ended = support::eventually([&] {
      ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
      return info.si_pid != 0;
    });
    return ended ? info.si_status : -1;
  }

 private:
  [[noreturn]] static void run(const std::function<void()>& body) noexcept {
    // Catch2's handlers would report them as the test's.
    for (const int signal : {SIGABRT, SIGINT}) static_cast<void>(std::signal(signal, SIG_DFL));
    body();
    ::_exit(0);
  }

  pid_t pid_;
};
