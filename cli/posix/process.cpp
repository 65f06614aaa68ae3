#include "../process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "../console.hpp"

namespace agent {
namespace {

/// Reaps every child that has ended. Gives the status of `awaited` if it is among them.
std::optional<int> reap_children(pid_t awaited) {
  std::optional<int> found;
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == awaited) found = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return found;
}

rlimit descriptor_limits() {
  rlimit limits{};
  ::getrlimit(RLIMIT_NOFILE, &limits);
  return limits;
}

/// Sets the soft limit, as far as the hard one allows.
bool limit_descriptors(std::uint64_t soft) {
  rlimit limits = descriptor_limits();
  limits.rlim_cur = static_cast<rlim_t>(std::min<std::uint64_t>(soft, limits.rlim_max));
  return ::setrlimit(RLIMIT_NOFILE, &limits) == 0;
}

/// Whether there is a file where `execvp` looks for one.
bool program_exists(const std::string& name) {
  if (name.find('/') != std::string::npos) return ::access(name.c_str(), F_OK) == 0;
  const char* const path = std::getenv("PATH");
  std::istringstream folders{path != nullptr && !name.empty() ? path : ""};
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (::access(folder.append("/").append(name).c_str(), F_OK) == 0) return true;
  }
  return false;
}

}  // namespace

std::uint64_t original_descriptor_limit() {
  static const std::uint64_t original = descriptor_limits().rlim_cur;
  return original;
}

void prepare_process() {
  // macOS may refuse its own hard limit, and then takes OPEN_MAX.
  constexpr std::uint64_t macos_open_max = 10'240;
  if (original_descriptor_limit() != RLIM_INFINITY && !limit_descriptors(RLIM_INFINITY)) {
    limit_descriptors(std::max(original_descriptor_limit(), macos_open_max));
  }
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) != -1) continue;
    // The lowest free number is the one that is opened. An empty root has no /dev/null.
    if (::open("/dev/null", O_RDWR) < 0) ::open("/", O_RDONLY);
  }
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

std::vector<int> stop_signals() {
  struct sigaction hang_up{};
  ::sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler == SIG_IGN) return {SIGINT, SIGTERM, SIGQUIT};
  return {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
}

void ignore_signals(const std::set<int>& signals) {
  for (const int signal : signals) std::signal(signal, SIG_IGN);
}

std::optional<int> serve_as_init(const std::set<int>& more_signals) {
  if (::getpid() != 1) return std::nullopt;
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  for (const int signal : stop_signals()) sigaddset(&awaited, signal);
  for (const int signal : more_signals) sigaddset(&awaited, signal);
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);

  const pid_t child = ::fork();
  if (child < 0) throw std::system_error{errno, std::generic_category(), "cannot fork"};
  if (child == 0) {
    // Or Ctrl-C would come twice, from the terminal and from the parent, and twice means "kill".
    ::setsid();
    ::sigprocmask(SIG_UNBLOCK, &awaited, nullptr);
    return std::nullopt;
  }
  while (true) {
    int signal = 0;
    ::sigwait(&awaited, &signal);
    if (signal > 0 && signal != SIGCHLD) ::kill(child, signal);
    if (const auto status = reap_children(child)) return status;
  }
}

void die_of(int signal) {
  if (signal != SIGQUIT) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  // Process 1 survives its own signals, and SIGQUIT would dump core.
  std::_Exit(128 + signal);
}

int become(std::vector<std::string> command, const pk::Variables& variables) {
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  limit_descriptors(original_descriptor_limit());
  ::execvp(argv.front(), argv.data());
  const int error = errno;
  const bool lacks_interpreter = error == ENOENT && program_exists(command.front());
  say("cannot run " + command.front() + ": " +
      (lacks_interpreter ? "it exists, but its interpreter was not found; check its #! line, and "
                           "that it has no Windows line ends (CRLF)"
                         : std::generic_category().message(error)));
  return error == ENOENT ? 127 : 126;
}

}  // namespace agent
