#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/command.hpp>
#include <probekit/detail/io/descriptor.hpp>
#include <probekit/detail/io/linux.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

inline Exit cannot_start(std::string cause) {
  return {.error = Reason::cannot_start, .message = std::move(cause)};
}

/// Whose fault an errno from starting a command is.
inline Exit start_fault(int error) {
  return {.error = is_shortage(error) ? Reason::out_of_resources : Reason::cannot_start,
          .message = error_text(error)};
}

/// A command's environment in the form that `exec` takes. The agent's entries are not copied.
class Environment {
 public:
  explicit Environment(const Command& command) {
    own_.reserve(command.env.size());
    for (const auto& [name, value] : command.env) {
      entries_.push_back(own_.emplace_back(name).append("=").append(value).data());
    }
    for (char** entry = ::environ; command.inherit_env && entry != nullptr && *entry != nullptr;
         ++entry) {
      const std::string_view text{*entry};
      if (!command.env.contains(text.substr(0, text.find('=')))) entries_.push_back(*entry);
    }
    entries_.push_back(nullptr);
  }

  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  char* const* entries() const noexcept { return entries_.data(); }

  /// `PATH`, or what container runtimes use when an image has none.
  std::string_view search_path() const noexcept {
    constexpr std::string_view prefix = "PATH=";
    for (const char* entry : std::span{entries_}.first(entries_.size() - 1)) {
      const std::string_view text{entry};
      if (text.starts_with(prefix)) return text.substr(prefix.size());
    }
    return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  }

 private:
  std::vector<std::string> own_;
  std::vector<char*> entries_;
};

/// `posix_spawnp` would search the agent's PATH, not the command's.
inline Expected<std::string, Exit> find_program(const Command& command, std::string_view path) {
  const std::string& name = command.argv.front();
  if (name.find('/') != std::string::npos) return name;
  for (bool more = !name.empty(); more;) {
    const std::string_view directory = path.substr(0, path.find(':'));
    more = directory.size() < path.size();
    if (more) path.remove_prefix(directory.size() + 1);
    std::string program = std::string{directory.empty() ? "." : directory} + '/' + name;
    const bool as_it_is = program.starts_with('/') || command.working_directory.empty();
    const std::string from_here = as_it_is ? program : command.working_directory + '/' + program;
    struct stat status{};
    if (::stat(from_here.c_str(), &status) != 0) {
      if (is_shortage(errno)) return start_fault(errno);
    } else if (S_ISREG(status.st_mode) && ::access(from_here.c_str(), X_OK) == 0) {
      return program;
    }
  }
  return cannot_start("executable file not found in $PATH");
}

/// Refuses what `exec` would silently cut short or read as something else.
inline Expected<void, Exit> check_representable(const Command& command) {
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  if (command.argv.empty()) return cannot_start("the command is empty");
  if (std::any_of(command.argv.begin(), command.argv.end(), has_nul) ||
      has_nul(command.working_directory)) {
    return cannot_start("an argument or the working directory holds a NUL byte");
  }
  for (const auto& [name, value] : command.env) {
    if (name.empty() || name.find('=') != std::string::npos || has_nul(name) || has_nul(value)) {
      return cannot_start("variable " + quote(name) + " cannot be put in an environment");
    }
  }
  return {};
}

/// What a child starts with, beside its arguments and environment.
class SpawnSettings {
 public:
  SpawnSettings() noexcept {
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawnattr_init(&attributes_);
    sigset_t signals{};
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    // sigfillset leaves out glibc's own two signals, which posix_spawn then sets to ignored.
    std::memset(&signals, 0xFF, sizeof signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    ::posix_spawnattr_setflags(&attributes_,
                               POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | new_session_flag);
  }

  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;

  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes_);
    ::posix_spawn_file_actions_destroy(&actions_);
  }

  void redirect(int to, int from) noexcept {
    note(::posix_spawn_file_actions_adddup2(&actions_, from, to));
  }

  void silence(int descriptor) noexcept {
    note(::posix_spawn_file_actions_addopen(&actions_, descriptor, "/dev/null", O_RDWR, 0));
  }

  /// Starts the command. Descriptors from `first_closed` up are closed in it.
  Expected<pid_t, Exit> spawn(const Command& command, int first_closed = STDERR_FILENO + 1) {
    if (const auto valid = check_representable(command); !valid) return valid.error();
    const Environment environment{command};
    const auto program = find_program(command, environment.search_path());
    if (!program) return program.error();
    const char* const directory = command.working_directory.c_str();
    if (*directory != '\0') note(add_change_directory(actions_, directory));
    note(add_close_from(actions_, first_closed));
    // These fail for want of memory, or with EBADF under a very low limit on descriptors.
    if (error_ != 0) return Exit{.error = Reason::out_of_resources, .message = error_text(error_)};

    std::vector<char*> argv;
    argv.reserve(command.argv.size() + 1);
    // NOLINTNEXTLINE(*-const-cast): exec takes char*, and writes nothing
    for (const auto& argument : command.argv) argv.push_back(const_cast<char*>(argument.c_str()));
    argv.push_back(nullptr);
    pid_t pid = 0;
    const int error = ::posix_spawn(&pid, program->c_str(), &actions_, &attributes_, argv.data(),
                                    environment.entries());
    if (error == 0) return pid;
    if (!is_shortage(error) && *directory != '\0' && ::access(directory, X_OK) != 0) {
      return cannot_start("working directory: " + error_text(error));
    }
    return start_fault(error);
  }

 private:
  void note(int error) noexcept {
    if (error_ == 0) error_ = error;
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  int error_ = 0;
};

}  // namespace probekit::detail
