#pragma once

// What the command asks of the operating system, beside process.hpp. Each is defined once in
// posix/ and once in windows/. All text is UTF-8.

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <probekit/expand.hpp>

namespace agent {

/// Our arguments, without the program's name.
std::vector<std::string> own_arguments(int argc, char** argv);

std::optional<std::string> own_variable(const std::string& name);

/// Our own environment, with `variables` laid over it.
probekit::Variables over_environment(probekit::Variables variables);

/// The signals that `run` passes on without being asked.
std::set<int> always_forwarded();
/// False for a signal that cannot be caught, or tells of something that happened to us.
bool can_be_forwarded(int signal);
bool is_quit(int signal);
bool is_hang_up(int signal);

/// On Windows a `path` would not take its text to be UTF-8.
std::filesystem::path path_named(const std::string& text);
std::string text_of(const std::filesystem::path& path);

/// The paths that match a pattern with wildcards, in order.
std::vector<std::string> paths_matching(const std::string& pattern);

/// What shows that a file has changed. A missing one has zeros.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;
  bool is_special = false;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

FileStamp file_stamp(const std::string& path);

std::tm utc_parts(std::time_t seconds);

/// How many columns a terminal gives a character.
std::size_t character_width(char32_t code);

inline constexpr int standard_output = 1;
inline constexpr int standard_error = 2;

/// True if it is a terminal, and so understands escape sequences from now on.
bool open_terminal(int descriptor);

struct Window {
  std::size_t rows = 24;
  std::size_t columns = 80;
};

Window window_of(int descriptor);

/// As `Console::set_echo`.
bool set_terminal_echo(int descriptor, bool on);

/// The most bytes that `await_room` can vouch for.
std::size_t largest_piece();

/// True once `write_all` of `piece` will not wait for the reader. A negative patience is endless.
/// Windows can only tell by trying, so the next write must be of that piece.
bool await_room(int descriptor, std::string_view piece, int patience_ms);

/// Gives 0 or an errno.
int write_all(int descriptor, std::string_view bytes);

}  // namespace agent
