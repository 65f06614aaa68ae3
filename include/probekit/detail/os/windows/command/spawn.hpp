#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/os/command_faults.hpp>
#include <probekit/detail/os/windows/command/command_line.hpp>
#include <probekit/detail/os/windows/command/environment.hpp>
#include <probekit/detail/os/windows/command/programs.hpp>
#include <probekit/detail/os/windows/errors.hpp>
#include <probekit/detail/os/windows/handle.hpp>
#include <probekit/detail/os/windows/job.hpp>
#include <probekit/detail/os/windows/text.hpp>
#include <probekit/detail/os/windows/users.hpp>
#include <probekit/detail/util/scope_exit.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// Whose fault an error from starting a command is.
inline Exit start_fault(DWORD error) {
  const int number = errno_of(error);
  return {.error = is_shortage(number) ? Reason::out_of_resources : Reason::cannot_start,
          .message = error_text(number)};
}

/// Failing to make a pipe or a job is never the command's fault.
inline Exit preparation_fault(DWORD error) {
  Exit fault = start_fault(error);
  if (fault.error == Reason::cannot_start) fault.error = Reason::agent_error;
  return fault;
}

/// Failing to enter another process's namespaces is never the command's fault.
inline Exit cannot_enter(int /*error*/) {
  return {.error = Reason::agent_error, .message = "namespaces need Linux"};
}

/// A command in the form that `CreateProcessW` takes.
struct SpawnPlan {
  std::wstring program{};
  std::wstring line{};
  std::wstring environment{};
  /// Empty for ours.
  std::wstring directory{};
};

/// Sets the plan's line, and for a batch file puts cmd.exe in the place of its program.
inline Expected<void, Exit> plan_command_line(const Command& command, SpawnPlan& plan) {
  const std::string file = narrow(plan.program);
  const bool is_batch = is_batch_file(file);
  const Expected<std::string> line =
      is_batch ? batch_command_line(file, std::span{command.argv}.subspan(1))
               : program_command_line(command.argv);
  if (!line) return cannot_start(line.error().message);
  std::optional<std::wstring> wide = widen_exactly(*line);
  if (!wide) return cannot_start("an argument is not UTF-8");
  if (const std::size_t longest = is_batch ? 8191 : 32'766; wide->size() > longest) {
    return cannot_start("the command line is longer than " + std::to_string(longest) +
                        " characters");
  }
  plan.line = std::move(*wide);
  if (is_batch) plan.program = system_folder() + L"\\cmd.exe";
  return {};
}

inline Expected<SpawnPlan, Exit> plan_spawn(const Command& command) {
  if (const auto valid = check_representable(command); !valid) return valid.error();
  if (command.user && is_forbidden(*command.user)) {
    return cannot_start("on Windows a command cannot run as another user");
  }
  const Expected<Environment, Exit> environment = Environment::of(command);
  if (!environment) return environment.error();
  const std::optional<std::wstring> name = widen_exactly(command.argv.front());
  const std::optional<std::wstring> directory = widen_exactly(command.working_directory);
  if (!name || !directory) return cannot_start("the program or working directory is not UTF-8");

  SpawnPlan plan{.environment = environment->block()};
  if (!directory->empty()) {
    plan.directory = full_path(*directory);
    const DWORD attributes = ::GetFileAttributesW(plan.directory.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
      return cannot_start("working directory: no such file or directory");
    }
  }
  std::optional<std::wstring> program;
  if (!name->empty()) program = find_program(*name, plan.directory, *environment);
  if (!program) {
    return cannot_start(is_bare_name(*name) ? "executable file not found in %PATH%"
                                            : "no such file or directory");
  }
  plan.program = std::move(*program);
  if (const auto planned = plan_command_line(command, plan); !planned) return planned.error();
  return plan;
}

/// A copy of `original` that a child can inherit, or the null device if there is no original.
inline DWORD inheritable_copy(HANDLE original, Handle& copy) noexcept {
  const HANDLE self = ::GetCurrentProcess();
  HANDLE made = nullptr;
  // A host without a console may have no standard handles, or stale ones.
  if (original == nullptr || original == INVALID_HANDLE_VALUE ||
      ::DuplicateHandle(self, original, self, &made, 0, TRUE, DUPLICATE_SAME_ACCESS) == FALSE) {
    if (original != nullptr && original != INVALID_HANDLE_VALUE &&
        ::GetLastError() != ERROR_INVALID_HANDLE) {
      return ::GetLastError();
    }
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    made = ::CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                         &inherited, OPEN_EXISTING, 0, nullptr);
    if (made == INVALID_HANDLE_VALUE) return ::GetLastError();
  }
  copy = Handle{made};
  return 0;
}

inline bool has_console() noexcept {
  DWORD first = 0;
  return ::GetConsoleProcessList(&first, 1) != 0;
}

/// Starts the command, and gives its process. It is in `job` from its first instruction, leads a
/// process group, and inherits `standard` alone, where null is the null device.
inline Expected<Handle, Exit> spawn_process(SpawnPlan plan, const std::array<HANDLE, 3>& standard,
                                            const Job& job) {
  std::array<Handle, 3> copies;
  std::array<HANDLE, 3> inherited{};
  for (std::size_t i = 0; i < copies.size(); ++i) {
    if (const DWORD error = inheritable_copy(standard[i], copies[i])) {
      return preparation_fault(error);
    }
    inherited[i] = copies[i].get();
  }

  constexpr DWORD attribute_count = 2;
  constexpr DWORD_PTR job_list = 0x2000D;  // PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW lacks.
  SIZE_T size = 0;
  ::InitializeProcThreadAttributeList(nullptr, attribute_count, 0, &size);
  std::vector<std::byte> storage(size);
  auto* const list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  if (::InitializeProcThreadAttributeList(list, attribute_count, 0, &size) == FALSE) {
    return preparation_fault(::GetLastError());
  }
  const ScopeExit release{[list] { ::DeleteProcThreadAttributeList(list); }};
  const auto add = [list](DWORD_PTR attribute, void* value, std::size_t bytes) {
    return ::UpdateProcThreadAttribute(list, 0, attribute, value, bytes, nullptr, nullptr) != FALSE;
  };
  HANDLE jobs = job.get();
  if (!add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(), sizeof inherited) ||
      !add(job_list, &jobs, sizeof jobs)) {
    return preparation_fault(::GetLastError());
  }

  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = inherited[0];
  startup.StartupInfo.hStdOutput = inherited[1];
  startup.StartupInfo.hStdError = inherited[2];
  startup.lpAttributeList = list;
  DWORD flags =
      EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NEW_PROCESS_GROUP;
  // With no console of ours to share, each command would open a window.
  if (!has_console()) flags |= CREATE_NO_WINDOW;

  // Nor may a file that is no program open a dialog.
  DWORD error_mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &error_mode);
  const ScopeExit restore{[error_mode] { ::SetThreadErrorMode(error_mode, nullptr); }};
  PROCESS_INFORMATION started{};
  if (::CreateProcessW(plan.program.c_str(), plan.line.data(), nullptr, nullptr, TRUE, flags,
                       plan.environment.data(),
                       plan.directory.empty() ? nullptr : plan.directory.c_str(),
                       &startup.StartupInfo, &started) == FALSE) {
    return start_fault(::GetLastError());
  }
  ::CloseHandle(started.hThread);
  return Handle{started.hProcess};
}

}  // namespace probekit::detail
