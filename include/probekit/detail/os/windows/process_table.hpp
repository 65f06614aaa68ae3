#pragma once

// The machine's processes and their threads.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/os/windows/resource_usage.hpp>

// This needs <windows.h> before it.
#include <tlhelp32.h>

namespace probekit::detail {

using ProcessId = int;

/// Its job, and two handles of the process.
inline constexpr std::size_t descriptors_to_watch_a_process = 3;

/// Nothing but memory limits them.
inline std::size_t process_limit() noexcept { return unlimited; }
inline bool has_spare_processes(std::size_t /*wanted*/) noexcept { return true; }

/// Whether a process is attached to our console. False if we have none.
inline bool shares_our_console(DWORD pid) {
  std::vector<DWORD> attached(64);
  while (true) {
    const DWORD count =
        ::GetConsoleProcessList(attached.data(), static_cast<DWORD>(attached.size()));
    const bool is_whole = count <= attached.size();
    attached.resize(count);
    if (is_whole) return std::find(attached.begin(), attached.end(), pid) != attached.end();
  }
}

/// Visits each thread of the processes that `is_wanted` picks. False if they cannot be listed.
template <std::predicate<DWORD> IsWanted, std::invocable<HANDLE> Visit>
bool for_each_thread(const IsWanted& is_wanted, const Visit& visit) noexcept {
  const Handle snapshot{::CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)};
  if (!snapshot) return false;
  THREADENTRY32 entry{};
  entry.dwSize = sizeof entry;
  DWORD pid = 0;
  bool wanted = false;
  for (BOOL more = ::Thread32First(snapshot.get(), &entry); more != FALSE;
       more = ::Thread32Next(snapshot.get(), &entry)) {
    // A process's threads are listed together.
    if (pid != entry.th32OwnerProcessID) wanted = is_wanted(pid = entry.th32OwnerProcessID);
    if (!wanted) continue;
    const Handle thread{::OpenThread(THREAD_SUSPEND_RESUME | THREAD_QUERY_LIMITED_INFORMATION,
                                     FALSE, entry.th32ThreadID)};
    // The id may have passed to a stranger's thread.
    if (thread && ::GetProcessIdOfThread(thread.get()) == pid) visit(thread.get());
  }
  return true;
}

/// Suspends their threads, those that are born meanwhile too. As with `SIGSTOP`, one resumption
/// undoes any number of these. False if none is found, or some run after many tries.
template <std::predicate<DWORD> IsWanted>
bool suspend_processes(const IsWanted& is_wanted) noexcept {
  constexpr int most_tries = 100;
  constexpr auto failed = static_cast<DWORD>(-1);
  for (int tries = 0; tries < most_tries; ++tries) {
    bool some_ran = false;
    bool some_stand = false;
    const bool listed = for_each_thread(is_wanted, [&](HANDLE thread) {
      const DWORD times_before = ::SuspendThread(thread);
      some_ran = some_ran || times_before == 0;
      if (times_before == 0 || times_before == failed) return;
      some_stand = true;
      ::ResumeThread(thread);
    });
    if (!listed || !some_ran) return some_stand;
  }
  return false;
}

template <std::predicate<DWORD> IsWanted>
void resume_processes(const IsWanted& is_wanted) noexcept {
  for_each_thread(is_wanted, [](HANDLE thread) { ::ResumeThread(thread); });
}

}  // namespace probekit::detail
