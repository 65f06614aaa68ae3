#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>

#include "support/eventually.hpp"
#include "support/posix.hpp"

namespace support {

Process::Process(const std::vector<std::string>& command, const std::string& input)
    : name_{command.at(0)} {
  std::vector<std::string> words{"setpriv", "--pdeathsig", "KILL", "--"};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  const auto redirect = [&](int fd, const std::string& path, int flags) {
    ::posix_spawn_file_actions_addopen(&files, fd, path.c_str(), flags, 0);
  };
  redirect(STDIN_FILENO, dir_.write("input", input), O_RDONLY);
  redirect(STDOUT_FILENO, dir_.write("output", ""), O_WRONLY | O_APPEND);
  redirect(STDERR_FILENO, dir_.write("errors", ""), O_WRONLY | O_APPEND);
#if __GLIBC_MINOR__ >= 34
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
#else
  for (const auto& entry : std::filesystem::directory_iterator{"/dev/fd"}) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO) ::posix_spawn_file_actions_addclose(&files, fd);
  }
#endif

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  const int error = ::posix_spawnp(&pid_, argv[0], &files, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error{error, std::generic_category(), "starting " + name_};
}

Process::~Process() {
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Process::signal(int number) const { ::kill(pid_, number); }

std::optional<int> Process::status() const {
  // The child stays a zombie until the destructor, so that its number cannot be reused.
  siginfo_t info{};
  if (::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    throw_errno("waiting for " + name_);
  }
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

int Process::wait() const {
  wait_until([this] { return status().has_value(); });
  return *status();
}

void Process::wait_until(const std::function<bool()>& ready) const {
  eventually([&] { return status() || ready(); }, std::chrono::minutes{1});
  if (ready()) return;
  throw std::runtime_error{name_ + (status() ? " ended early:\n" : " took too long:\n") + output() +
                           errors()};
}

}  // namespace support
