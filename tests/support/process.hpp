#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace support {

/// A child process, started without probekit's help. It is killed, with its process group, when
/// this is destroyed; it also dies with the thread that started it, should the test crash.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const std::string& input = {});
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  /// The exit code, or 128 plus the signal; nothing while it runs.
  std::optional<int> status() const;
  /// Waits for the status. Throws after a minute.
  int wait() const;
  /// Waits until `ready` holds. Throws, quoting the output, if the process ends or a minute passes.
  void wait_until(const std::function<bool()>& ready) const;

  /// What it has written so far to standard output, and to standard error.
  std::string output() const { return read_file(dir_ / "output"); }
  std::string errors() const { return read_file(dir_ / "errors"); }

 private:
  TempDir dir_;
  std::string name_;
  pid_t pid_ = 0;
};

}  // namespace support
