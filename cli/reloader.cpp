#include "reloader.hpp"

#include <chrono>
#include <filesystem>
#include <utility>

#include <probekit/manifest.hpp>

#include "console.hpp"
#include "files.hpp"
#include "selection.hpp"
#include "variables.hpp"

namespace agent {
namespace {

constexpr std::chrono::milliseconds poll_period{500};
/// A reading can fail for a cause that passes, such as a lack of descriptors.
constexpr int polls_between_retries = 10;

std::set<std::string> files_of(const WatchPlan& plan) {
  std::set<std::string> files;
  for (const WatchTarget& one : plan.targets) files.insert(one.file);
  return files;
}

}  // namespace

Reloader::Reloader(const Options& options) : options_(options), loaded_(take_stamps()) {
  if (options.manifest.files.empty() && options.env_files.empty()) {
    throw UsageError{"--reload needs -f FILE or --env-file FILE"};
  }
  require_regular_files(loaded_);
}

Reloader::~Reloader() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Reloader::start(const WatchPlan& first, std::function<void(Reload)> on_reload) {
  files_with_targets_ = files_of(first);
  on_reload_ = std::move(on_reload);
  thread_ = std::thread{[this] { run(); }};
}

void Reloader::request() {
  const std::scoped_lock lock{mutex_};
  requested_ = true;
}

Reloader::Stamp Reloader::stamp_of(const std::string& path) {
  return path == "-" ? Stamp{.is_special = true} : file_stamp(path);
}

void Reloader::require_regular_files(const Stamps& stamps) {
  for (const auto& [path, stamp] : stamps) {
    if (!stamp.is_special) continue;
    throw UsageError{"--reload: " + (path == "-" ? "standard input" : path) +
                     " is not a regular file, so it cannot be read again"};
  }
}

Reloader::Stamps Reloader::take_stamps() const {
  Stamps stamps;
  for (const std::string& path : options_.env_files) stamps.emplace(path, stamp_of(path));
  // What is wrong with a folder is told when it is read.
  std::vector<std::string> unused;
  const Diversion diversion{unused};
  try {
    for (const auto& path : manifest_paths(options_.manifest)) {
      stamps.emplace(text_of(path), stamp_of(text_of(path)));
    }
    return stamps;
  } catch (const UsageError&) {
    return stamps;
  }
}

/// False when it is time to stop.
bool Reloader::pause(bool& requested) {
  std::unique_lock lock{mutex_};
  if (wake_.wait_for(lock, poll_period, [this] { return stopping_; })) return false;
  requested = std::exchange(requested_, false) || requested;
  return true;
}

void Reloader::run() {
  Stamps seen = loaded_;
  Stamps tried = loaded_;
  // Empty unless the last reading failed.
  std::vector<std::string> complaint;
  int polls = 0;
  for (bool requested = false; pause(requested);) {
    // Files are read only once they have stood still for a period, and again if they then move.
    const Stamps before = std::exchange(seen, take_stamps());
    if (seen != before) continue;
    const bool retry = !complaint.empty() && ++polls >= polls_between_retries;
    if (seen == tried && !requested && !retry) continue;
    Reload reload = read(seen);
    if (take_stamps() != seen) continue;

    tried = seen;
    polls = 0;
    const bool asked = std::exchange(requested, false);
    if (reload.plan) {
      loaded_ = seen;
      files_with_targets_ = files_of(*reload.plan);
      complaint.clear();
    } else if (std::exchange(complaint, reload.messages) == reload.messages && !asked) {
      continue;
    }
    on_reload_(std::move(reload));
  }
}

Reload Reloader::read(const Stamps& stamps) const {
  Reload reload;
  try {
    const Diversion diversion{reload.messages};
    require_regular_files(stamps);
    Options options = options_;
    options.variables.clear();
    for (const std::string& path : options.env_files) {
      add_env_file(options.variables, path, options.env_format);
    }
    for (const std::string& text : options.definitions) add_definition(options.variables, text);
    WatchPlan plan = plan_watch(options);
    require_whole_files(stamps, plan);
    reload.plan = std::move(plan);
  } catch (const std::exception& error) {
    reload.messages.emplace_back(error.what());
  }
  return reload;
}

/// At the start, a file with nothing in it is passed over. One that has lost all that it had is
/// more likely the work of a writer that failed.
void Reloader::require_whole_files(const Stamps& stamps, const WatchPlan& plan) const {
  for (const std::string& path : options_.env_files) {
    if (stamps.at(path).size != 0 || loaded_.at(path).size == 0) continue;
    throw UsageError{path + " has become empty; if that is meant, put a comment in it"};
  }
  const std::set<std::string> files = files_of(plan);
  for (const std::string& path : files_with_targets_) {
    if (files.contains(path) || !stamps.contains(path)) continue;
    if (!pk::manifest::load_file(path_named(path), manifest_options(options_)).containers.empty())
      continue;
    throw UsageError{path + " no longer holds any container; if that is meant, remove it"};
  }
}

}  // namespace agent
