#pragma once

// The one routine that starts a program. `posix_spawn` cannot set a limit, change the user or
// enter a namespace; `vfork` can, and costs a large host no more than a small one.

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <probekit/detail/os/calls.hpp>
#include <probekit/detail/os/posix/blocked_signals.hpp>
#include <probekit/detail/os/posix/descriptor.hpp>
#include <probekit/detail/os/posix/process.hpp>
#include <probekit/detail/os/processes.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// False if a child is that user already, so that an agent without privileges can name itself.
inline bool needs_change(const ProcessUser& user) noexcept {
  return user.uid != ::geteuid() || user.gid != ::getegid() || !user.groups.empty();
}

/// What a child starts with, beside its command.
struct SpawnSettings {
  static constexpr int inherited = -1;
  static constexpr int null_device = -2;

  /// What becomes its descriptors 0, 1 and 2. It gets no others.
  std::array<int, 3> standard{null_device, inherited, inherited};
  /// Its soft `RLIMIT_NOFILE`. Default: ours.
  std::optional<std::uint64_t> descriptor_limit{};
  /// The process whose namespaces it enters, from `open_process_directory`.
  int namespaces_of = inherited;

  bool enters_namespaces() const noexcept { return namespaces_of != inherited; }
};

/// All that the child needs, made beforehand, since it may neither allocate nor take a lock.
struct SpawnPlan {
  const char* program = nullptr;
  char* const* argv = nullptr;
  char* const* environment = nullptr;
  /// Empty for ours.
  const char* working_directory = "";
  SpawnSettings settings{};
  /// Only for a parent with one thread: the kernel acts when the spawning thread ends.
  bool dies_with_parent = false;
  /// Null for ours.
  const ProcessUser* user = nullptr;
  /// Tried in turn in place of `program`, where only the child can see which of them exists.
  std::span<const std::string> candidates{};
};

enum class SpawnStep : int { prepare, enter_namespaces, change_directory, change_user, execute };

/// A child, or the errno that prevented it.
struct Spawned {
  pid_t pid = 0;
  int error = 0;
  SpawnStep failed_step = SpawnStep::prepare;
};

/// Waits for a child's report on a start. False if it closed the descriptor without one.
inline bool read_report(int descriptor, Spawned& report) noexcept {
  ssize_t count = 0;
  do {
    count = ::read(descriptor, &report, sizeof report);
  } while (count < 0 && errno == EINTR);
  return count == sizeof report;
}

/// The steps between `vfork` and `exec`. They run in the host's memory.
namespace before_exec {

inline void reset_signals() noexcept {
  reset_signal_actions();
  sigset_t none{};
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

inline bool redirect(int to, int from) noexcept {
  if (from == SpawnSettings::inherited) return true;
  if (from != SpawnSettings::null_device) return ::dup2(from, to) == to;
  // Closed first, to need no spare descriptor. Those below it are open, so it gets this number.
  ::close(to);
  return ::open("/dev/null", O_RDWR) == to;
}

inline bool limit_descriptors(std::uint64_t soft) noexcept {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return false;
  limit.rlim_cur = static_cast<rlim_t>(std::min(soft, static_cast<std::uint64_t>(limit.rlim_max)));
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

/// Closes all but the standard descriptors and `report`, which it moves next to them.
inline bool close_others(int& report) noexcept {
  constexpr int kept = STDERR_FILENO + 1;
  if (report != kept && !copy_uninherited(report, kept)) return false;
  report = kept;
  close_from(kept + 1);
  return true;
}

[[noreturn]] inline void report_and_exit(int report, const Spawned& spawned) noexcept {
  [[maybe_unused]] const ssize_t written = ::write(report, &spawned, sizeof spawned);
  exit_at_once(127);
}

inline bool redirect_all(const SpawnSettings& settings) noexcept {
  int number = 0;
  return std::all_of(settings.standard.begin(), settings.standard.end(),
                     [&number](int source) { return redirect(number++, source); });
}

inline bool prepare(const SpawnSettings& settings, int& report) noexcept {
  const std::optional<std::uint64_t>& limit = settings.descriptor_limit;
  if (!close_others(report) || (limit && !limit_descriptors(*limit))) return false;
  if (settings.enters_namespaces()) {
    // Only a new process can be in the PID namespace, so one takes our place.
    const pid_t sibling = in_child::fork_sibling();
    if (sibling < 0) return false;
    if (sibling > 0) report_and_exit(report, {.pid = sibling});
  }
  return ::setsid() >= 0;
}

inline void execute_first(const SpawnPlan& plan) noexcept {
  for (const std::string& candidate : plan.candidates) {
    ::execve(candidate.c_str(), plan.argv, plan.environment);
    if (errno != ENOENT && errno != ENOTDIR && errno != EACCES) return;
  }
  ::execve(plan.program, plan.argv, plan.environment);
}

/// Returns only on failure, with `errno` set.
inline SpawnStep execute(const SpawnPlan& plan, int& report, volatile bool& executed) noexcept {
  if (!redirect_all(plan.settings)) return SpawnStep::prepare;
  if (plan.settings.enters_namespaces()) {
    errno = in_child::enter_namespaces(plan.settings.namespaces_of, plan.user == nullptr);
    if (errno != 0) return SpawnStep::enter_namespaces;
  }
  if (!prepare(plan.settings, report)) return SpawnStep::prepare;
  if (*plan.working_directory != '\0' && ::chdir(plan.working_directory) != 0) {
    return SpawnStep::change_directory;
  }
  if (plan.user != nullptr && !change_user(*plan.user)) return SpawnStep::change_user;
  // Only now, since a change of user clears it.
  if (plan.dies_with_parent && !die_with_parent()) return SpawnStep::prepare;
  reset_signals();
  executed = true;
  execute_first(plan);
  executed = false;
  return SpawnStep::execute;
}

/// Not inlined, so that the child writes to no frame that the parent goes on to use.
[[noreturn, gnu::noinline]] inline void run(const SpawnPlan& plan, int report,
                                            volatile bool& executed) noexcept {
  const SpawnStep step = execute(plan, report, executed);
  report_and_exit(report, {.error = errno, .failed_step = step});
}

}  // namespace before_exec

[[gnu::noinline]] inline Spawned vfork_and_execute(const SpawnPlan& plan, int report,
                                                   volatile bool& executed) noexcept {
  const BlockedSignals blocked;
  // NOLINTBEGIN(clang-analyzer-*fork,*-unsafe-functions): the child makes only system calls
#if defined(PROBEKIT_OS_LINUX_CALLS)
  // A child that changed user in our memory would leave us unable to dump core or be debugged.
  const bool own_memory = plan.user != nullptr || plan.settings.enters_namespaces();
  const pid_t pid = own_memory ? fork_to_execute() : ::vfork();
#else
  const pid_t pid = ::fork();  // POSIX has dropped `vfork`, and macOS has deprecated it.
#endif
  if (pid == 0) before_exec::run(plan, report, executed);
  // NOLINTEND(clang-analyzer-*fork,*-unsafe-functions)
  return pid < 0 ? Spawned{.error = errno} : Spawned{.pid = pid};
}

/// Starts a program as the leader of a new session, with no signal blocked or ignored. It is
/// async-signal-safe.
inline Spawned spawn_process(const SpawnPlan& plan) noexcept {
  Descriptor read_end;
  Descriptor write_end;
  if (const int error = open_pipe(read_end, write_end)) return {.error = error};
  volatile bool executed = false;
  Spawned child = vfork_and_execute(plan, write_end.get(), executed);
  if (child.error != 0 || executed) return child;
  // It failed, or it is a fork, as even `vfork` is under ThreadSanitizer, Valgrind and QEMU.
  write_end.reset();
  Spawned failure;
  for (Spawned report; read_report(read_end.get(), report);) {
    if (report.error != 0) {
      failure = report;
      if (!plan.settings.enters_namespaces()) break;  // Otherwise a sibling's id may follow.
    } else {
      reap(std::exchange(child.pid, report.pid));  // A sibling has taken its place.
    }
  }
  if (failure.error == 0) return child;
  reap(child.pid);
  return failure;
}

}  // namespace probekit::detail
