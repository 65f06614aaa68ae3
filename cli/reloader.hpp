#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "system.hpp"
#include "watch_targets.hpp"

namespace agent {

/// What came of reading the files again.
struct Reload {
  /// None if a file was bad.
  std::optional<WatchPlan> plan{};
  /// The notes, and then the errors.
  std::vector<std::string> messages{};
};

/// Reads the files of `watch` again when they change, on a thread of its own so that no probe
/// waits for it. It polls, which sees a rename or a swapped link as well as it sees a write.
class Reloader {
 public:
  /// Make it before the first reading, so that no change is missed. It throws a `UsageError` if
  /// there is no file, or one that cannot be read twice.
  explicit Reloader(const Options& options);
  Reloader(const Reloader&) = delete;
  Reloader& operator=(const Reloader&) = delete;
  ~Reloader();

  /// `first` is the first reading. `on_reload` is called on the reloader's thread.
  void start(const WatchPlan& first, std::function<void(Reload)> on_reload);
  /// Has the files read even if they seem not to have changed.
  void request();

 private:
  using Stamp = FileStamp;
  using Stamps = std::map<std::string, Stamp>;

  static Stamp stamp_of(const std::string& path);
  static void require_regular_files(const Stamps& stamps);
  Stamps take_stamps() const;
  void run();
  bool pause(bool& requested);
  Reload read(const Stamps& stamps) const;
  void require_whole_files(const Stamps& stamps, const WatchPlan& plan) const;

  const Options& options_;
  std::function<void(Reload)> on_reload_;
  /// Of the last good reading.
  Stamps loaded_;
  std::set<std::string> files_with_targets_;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool requested_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace agent
