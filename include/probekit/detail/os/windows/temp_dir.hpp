#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <system_error>

#include <probekit/detail/os/windows/errors.hpp>
#include <probekit/detail/os/windows/process_table.hpp>
#include <probekit/detail/os/windows/text.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>
#include <probekit/target.hpp>

namespace probekit::detail {

/// A new directory in the user's temporary folder. It is left if this program is killed.
class TempDir {
 public:
  TempDir() = default;
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  /// A virus scanner, or a process that is ending, may hold a file for a moment.
  ~TempDir() {
    constexpr int most_tries = 50;
    constexpr DWORD pause_ms = 20;
    for (int tries = 0; !made_.empty() && tries < most_tries && !remove_tree(made_); ++tries) {
      ::Sleep(pause_ms);
    }
  }

  Expected<void> create(const std::optional<ProcessUser>& /*owner*/) {
    std::error_code error;
    std::filesystem::path path = std::filesystem::temp_directory_path(error);
    if (error) return Error{"%TEMP%: " + error.message()};
    std::random_device random;
    path /= "probekit-" + std::to_string(random()) + "-" + std::to_string(random());
    path_ = narrow(path.native());
    if (::CreateDirectoryW(path.c_str(), nullptr) == FALSE) {
      const DWORD failure = ::GetLastError();
      return Error{quote(path_) + ": " + error_text(errno_of(failure))};
    }
    made_ = path;
    return {};
  }

  const std::string& path() const noexcept { return path_; }

  /// No other process removes it, or a service's shared memory, so none needs telling.
  int descriptor() const noexcept { return -1; }
  void clean_up_after(ProcessId /*pid*/) const noexcept {}

 private:
  /// `remove_all` stops at a read-only file, and MinGW's follows a junction out of the tree.
  static bool remove_tree(const std::filesystem::path& path) {
    const DWORD attributes = ::GetFileAttributesW(path.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES) return true;
    if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) {
      ::SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
    }
    if ((attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return ::DeleteFileW(path.c_str()) != FALSE;
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
      std::error_code error;
      for (std::filesystem::directory_iterator entry{path, error}, end; !error && entry != end;
           entry.increment(error)) {
        remove_tree(entry->path());
      }
    }
    return ::RemoveDirectoryW(path.c_str()) != FALSE;
  }

  std::filesystem::path made_;
  std::string path_;
};

}  // namespace probekit::detail
