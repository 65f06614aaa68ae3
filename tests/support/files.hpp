#pragma once

#include <string>
#include <string_view>

namespace support {

/// A new directory, removed with all it holds when this is destroyed.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  const std::string& path() const { return path_; }

  /// The path of `name` inside the directory.
  std::string operator/(std::string_view name) const;

  /// Writes a file, and the directories that lead to it. Returns its path.
  std::string write(std::string_view name, std::string_view content) const;

  /// Writes an executable /bin/sh script. Returns its path.
  std::string script(std::string_view name, std::string_view body) const;

 private:
  std::string path_;
};

/// A file's bytes, or nothing if it cannot be read.
std::string read_file(const std::string& path);

}  // namespace support
