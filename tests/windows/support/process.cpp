// Wine can start a Linux program, such as nginx, but gives no handle to it. So a shell watches it,
// and writes its id and its status to files.

#include "support/process.hpp"

#include <filesystem>
#include <stdexcept>

#include "support/eventually.hpp"
#include "support/posix.hpp"
#include "support/real_servers.hpp"

namespace support {
namespace {

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string{c};
  return word + "' ";
}

/// Starts `script` in `dir`, and waits for the line that it writes to the file `answer` there.
std::string ask_shell(const TempDir& dir, const std::string& script, const std::string& answer) {
  dir.write(answer, "");
  const std::string start = "PATH=/usr/bin:/bin; cd " + shell_word(dir.path()) + "|| exit\n";
  std::string line = "/bin/sh \"" + dir.write(answer + ".sh", start + script + '\n') + '"';
  STARTUPINFOA startup{};
  startup.cb = sizeof startup;
  PROCESS_INFORMATION none{};
  if (!::CreateProcessA("/bin/sh", line.data(), nullptr, nullptr, FALSE, DETACHED_PROCESS, nullptr,
                        nullptr, &startup, &none)) {
    throw_errno("starting /bin/sh");
  }
  const auto answered = [&] { return read_file(dir / answer).ends_with('\n'); };
  if (!eventually(answered, std::chrono::minutes{1})) throw std::runtime_error{"no " + answer};
  return read_file(dir / answer);
}

void send_signal(int number, pid_t to) {
  ask_shell(TempDir{},
            "kill -" + std::to_string(number) + ' ' + std::to_string(to) + "; echo >sent", "sent");
}

}  // namespace

std::string program_path(const std::string& name) {
  for (const char* folder :
       {PROBEKIT_SERVERS_DIR "/usr/bin/", PROBEKIT_SERVERS_DIR "/usr/sbin/", "/usr/bin/"}) {
    if (std::filesystem::exists(folder + name)) return folder + name;
  }
  throw std::runtime_error{name + " is not in " PROBEKIT_SERVERS_DIR "; run `cmake/setup tests`"};
}

Process::Process(const std::vector<std::string>& command, const std::string& input)
    : name_{command.at(0)} {
  dir_.write("input", input);
  std::string script = "setsid ";
  for (const std::string& word : command) script += shell_word(word);
  script += "<input >output 2>errors &\necho $! >running; wait $! 2>/dev/null; echo $? >status";
  pid_ = std::stoi(ask_shell(dir_, script, "running"));
}

Process::~Process() {
  if (status()) return;
  send_signal(SIGKILL, -pid_);
  eventually([this] { return status().has_value(); });
}

void Process::signal(int number) const {
  if (!status()) send_signal(number, pid_);
}

std::optional<int> Process::status() const {
  const std::string line = read_file(dir_ / "status");
  return line.ends_with('\n') ? std::optional{std::stoi(line)} : std::nullopt;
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
