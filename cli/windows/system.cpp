#include "../system.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <memory>
#include <system_error>

#include "text.hpp"

// This needs <windows.h> before it.
#include <shellapi.h>

namespace agent {
namespace {

std::string in_capitals(std::string_view name) {
  std::wstring wide = to_utf16(name);
  ::CharUpperBuffW(wide.data(), static_cast<DWORD>(wide.size()));
  return to_utf8(wide);
}

/// `FindFirstFileW` takes wildcards only in the last part, and matches short names too.
bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.empty()) return name.empty();
  const auto after_character = [name] {
    const auto begins_one = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80; };
    return std::string_view{std::find_if(name.begin() + 1, name.end(), begins_one), name.end()};
  };
  if (pattern.front() == '*' && matches(pattern.substr(1), name)) return true;
  if (name.empty()) return false;
  if (pattern.front() == '*') return matches(pattern, after_character());
  if (pattern.front() == '?') return matches(pattern.substr(1), after_character());
  return pattern.front() == name.front() && matches(pattern.substr(1), name.substr(1));
}

std::int64_t joined(DWORD high, DWORD low) { return std::int64_t{high} << 32U | low; }

}  // namespace

// `main` gets them in the local code page, which cannot hold them all.
std::vector<std::string> own_arguments(int /*argc*/, char** /*argv*/) {
  int count = 0;
  const auto release = [](wchar_t** list) { ::LocalFree(list); };
  const std::unique_ptr<wchar_t*, decltype(release)> words{
      ::CommandLineToArgvW(::GetCommandLineW(), &count), release};
  std::vector<std::string> arguments;
  for (int i = 1; i < count; ++i) arguments.push_back(to_utf8(words.get()[i]));
  return arguments;
}

std::optional<std::string> own_variable(const std::string& name) {
  const std::wstring wide_name = to_utf16(name);
  std::wstring value(::GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  value.resize(
      ::GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return to_utf8(value);
}

// `$(VAR)` minds case, so each of ours is there in capitals too: `Path` is also `PATH`.
probekit::Variables over_environment(probekit::Variables variables) {
  std::set<std::string> given;
  for (const auto& variable : variables) given.insert(in_capitals(variable.first));
  const auto release = [](wchar_t* strings) { ::FreeEnvironmentStringsW(strings); };
  const std::unique_ptr<wchar_t, decltype(release)> ours{::GetEnvironmentStringsW(), release};
  for (const wchar_t* at = ours.get(); at != nullptr && *at != L'\0';) {
    const std::wstring_view entry{at};
    at += entry.size() + 1;
    const std::size_t equals = entry.find(L'=');
    if (equals == std::wstring_view::npos || equals == 0) continue;
    const std::string name = to_utf8(entry.substr(0, equals));
    if (!given.insert(in_capitals(name)).second) continue;
    variables[name] = variables[in_capitals(name)] = to_utf8(entry.substr(equals + 1));
  }
  return variables;
}

std::set<int> always_forwarded() { return {}; }
bool can_be_forwarded(int signal) { return signal == SIGINT || signal == SIGBREAK; }
bool is_quit(int /*signal*/) { return false; }
bool is_hang_up(int /*signal*/) { return false; }

std::filesystem::path path_named(const std::string& text) { return to_utf16(text); }
std::string text_of(const std::filesystem::path& path) { return to_utf8(path.native()); }

std::vector<std::string> paths_matching(const std::string& pattern) {
  namespace fs = std::filesystem;
  std::vector<fs::path> found(1);
  std::error_code error;
  for (const fs::path& part : fs::path{to_utf16(pattern)}) {
    const std::string wanted = in_capitals(to_utf8(part.native()));
    std::vector<fs::path> longer;
    for (const fs::path& folder : found) {
      if (wanted.find_first_of("*?") == std::string::npos) {
        longer.push_back(folder / part);
        continue;
      }
      for (fs::directory_iterator entry{folder.empty() ? L"." : folder, error}, end; entry != end;
           entry.increment(error)) {
        const fs::path name = entry->path().filename();
        const bool is_hidden = name.native().starts_with(L'.') && !wanted.starts_with('.');
        if (!is_hidden && matches(wanted, in_capitals(to_utf8(name.native())))) {
          longer.push_back(folder / name);
        }
      }
    }
    found = std::move(longer);
  }
  std::sort(found.begin(), found.end());
  std::vector<std::string> paths;
  for (const fs::path& path : found) {
    if (fs::exists(path, error)) paths.push_back(to_utf8(path.native()));
  }
  return paths;
}

FileStamp file_stamp(const std::string& path) {
  const HANDLE file = ::CreateFileW(to_utf16(path).c_str(), FILE_READ_ATTRIBUTES,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return {};
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  ::GetFileInformationByHandle(file, &facts);
  ::GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
  const bool is_on_disk = ::GetFileType(file) == FILE_TYPE_DISK;
  ::CloseHandle(file);
  return {.inode = static_cast<std::uint64_t>(joined(facts.nFileIndexHigh, facts.nFileIndexLow)),
          .size = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
          .modified = times.LastWriteTime.QuadPart,
          .changed = times.ChangeTime.QuadPart,
          .is_special = !is_on_disk || (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0};
}

std::tm utc_parts(std::time_t seconds) {
  std::tm parts{};
  ::gmtime_s(&parts, &seconds);
  return parts;
}

}  // namespace agent
