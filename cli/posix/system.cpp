#include "../system.hpp"

#include <glob.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <cwchar>
#include <filesystem>
#include <memory>
#include <system_error>

// POSIX has a program declare it.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace agent {

std::vector<std::string> own_arguments(int argc, char** argv) {
  return {argv + (argc > 0 ? 1 : 0), argv + argc};
}

std::optional<std::string> own_variable(const std::string& name) {
  if (const char* value = std::getenv(name.c_str())) return value;
  return std::nullopt;
}

probekit::Variables over_environment(probekit::Variables variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view definition{*entry};
    const std::size_t equals = definition.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    variables.emplace(definition.substr(0, equals), definition.substr(equals + 1));
  }
  return variables;
}

std::set<int> always_forwarded() { return {SIGUSR1, SIGUSR2, SIGWINCH}; }

bool can_be_forwarded(int signal) {
  return !std::set{SIGKILL, SIGSTOP, SIGCHLD, SIGPIPE, SIGSEGV, SIGBUS, SIGFPE, SIGILL}.contains(
      signal);
}

bool is_quit(int signal) { return signal == SIGQUIT; }
bool is_hang_up(int signal) { return signal == SIGHUP; }

std::filesystem::path path_named(const std::string& text) { return text; }
std::string text_of(const std::filesystem::path& path) { return path.string(); }

std::vector<std::string> paths_matching(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, &::globfree};
  if (::glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

FileStamp file_stamp(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  std::error_code error;
  const auto modified = std::filesystem::last_write_time(path, error).time_since_epoch();
  return {.inode = status.st_ino,
          .size = status.st_size,
          .modified = static_cast<std::int64_t>(modified.count()),
          .changed = status.st_ctime,
          .is_special = !S_ISREG(status.st_mode)};
}

std::tm utc_parts(std::time_t seconds) {
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  return parts;
}

std::size_t character_width(char32_t code) {
  // We write UTF-8, whatever the user's locale is.
  static auto* const utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(previous);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

bool open_terminal(int descriptor) { return ::isatty(descriptor) == 1; }

Window window_of(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
    return {};
  return {.rows = size.ws_row, .columns = size.ws_col};
}

bool set_terminal_echo(int descriptor, bool on) {
  const pid_t foreground = ::tcgetpgrp(descriptor);
  if (foreground > 0 && foreground != ::getpgrp()) return false;
  termios modes{};
  if (::tcgetattr(descriptor, &modes) != 0 || ((modes.c_lflag & ECHO) != 0) == on) return false;
  modes.c_lflag ^= ECHO;
  return ::tcsetattr(descriptor, TCSANOW, &modes) == 0;
}

// A pipe that is writable has room for this much, and perhaps no more.
std::size_t largest_piece() { return PIPE_BUF; }

bool await_room(int descriptor, std::string_view /*piece*/, int patience_ms) {
  pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
  return ::poll(&writable, 1, patience_ms) > 0;
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      continue;
    }
    const int error = errno;
    // Our only signals ask us to stop, which a reader that has stopped reading must not prevent.
    const bool again = (error == EAGAIN && await_room(descriptor, bytes, -1)) ||
                       (error == EINTR && await_room(descriptor, bytes, 1000));
    if (!again) return error;
  }
  return 0;
}

}  // namespace agent
