#pragma once

#include <random>
#include <string>

#include <probekit/detail/os/windows/handle.hpp>

namespace probekit::detail {

/// A job object: a command and all that it starts. They end when its last handle is closed, so
/// also when this program dies.
class Job {
 public:
  /// The job that `create_numbered` made. It holds nothing if that has gone.
  static Job open(int number) {
    Job job;
    // Wine asks more rights of `holds` than Windows does.
    job.handle_ = Handle{::OpenJobObjectW(JOB_OBJECT_ALL_ACCESS, FALSE, name_of(number).c_str())};
    return job;
  }

  /// Gives 0 or Windows' error.
  DWORD create(const wchar_t* name = nullptr) noexcept {
    ::SetLastError(0);
    const HANDLE created = ::CreateJobObjectW(nullptr, name);
    const DWORD error = ::GetLastError();
    handle_ = Handle{created};
    if (!handle_ || error == ERROR_ALREADY_EXISTS) return error;
    // A crash must end the command, and not wait for somebody to close a dialog.
    return set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                      JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION);
  }

  /// As `create`, and sets a positive number by which another thread can `open` it. A handle would
  /// not do for that, since its value is given out again once it is closed.
  DWORD create_numbered(int& number) {
    DWORD error = 0;
    do {
      number = static_cast<int>(std::random_device{}() >> 1U | 1U);
      error = create(name_of(number).c_str());
    } while (error == ERROR_ALREADY_EXISTS);
    return error;
  }

  HANDLE get() const noexcept { return handle_.get(); }

  bool holds(DWORD pid) const noexcept {
    const Handle process{::OpenProcess(PROCESS_QUERY_INFORMATION, FALSE, pid)};
    BOOL inside = FALSE;
    return handle_ && process && ::IsProcessInJob(process.get(), get(), &inside) != FALSE &&
           inside != FALSE;
  }

  bool is_empty() const noexcept {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts{};
    ::QueryInformationJobObject(get(), JobObjectBasicAccountingInformation, &counts, sizeof counts,
                                nullptr);
    return counts.ActiveProcesses == 0;
  }

  /// It returns before they have gone.
  void terminate(UINT code) const noexcept { ::TerminateJobObject(get(), code); }

  /// Lets its processes outlive it.
  void let_go() const noexcept { set_limits(0); }

 private:
  static std::wstring name_of(int number) {
    return L"probekit-" + std::to_wstring(::GetCurrentProcessId()) + L"-" + std::to_wstring(number);
  }

  DWORD set_limits(DWORD flags) const noexcept {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = flags;
    const BOOL set =
        ::SetInformationJobObject(get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return set != FALSE ? 0 : ::GetLastError();
  }

  Handle handle_;
};

}  // namespace probekit::detail
