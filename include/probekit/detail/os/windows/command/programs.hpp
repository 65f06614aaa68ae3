#pragma once

// Finding a program. `CreateProcessW` would search the agent's PATH and working directory, not the
// command's PATH, and knows no PATHEXT.

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <probekit/detail/os/windows/api.hpp>
#include <probekit/detail/os/windows/command/environment.hpp>

namespace probekit::detail {

inline std::wstring system_folder() {
  std::array<wchar_t, MAX_PATH + 1> path{};
  ::GetSystemDirectoryW(path.data(), MAX_PATH);
  return path.data();
}

/// The path as Windows will read it, with its dots resolved. Empty if it is no path.
inline std::wstring full_path(const std::filesystem::path& path) {
  std::wstring full(::GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  const DWORD size =
      ::GetFullPathNameW(path.c_str(), static_cast<DWORD>(full.size()), full.data(), nullptr);
  full.resize(size < full.size() ? size : 0);
  return full;
}

/// The entries of `PATH` or `PATHEXT` that are not empty. Quotes let one hold a semicolon.
inline std::vector<std::wstring> search_list(std::wstring_view list) {
  std::vector<std::wstring> entries(1);
  bool quoted = false;
  for (const wchar_t c : list) {
    if (c == L'"') {
      quoted = !quoted;
    } else if (c == L';' && !quoted) {
      entries.emplace_back();
    } else {
      entries.back() += c;
    }
  }
  std::erase(entries, L"");
  return entries;
}

inline bool is_bare_name(std::wstring_view name) {
  return name.find_first_of(L"/\\:") == std::wstring_view::npos;
}

/// The full path of the file that `name` means to a command which runs in `directory`.
inline std::optional<std::wstring> find_program(const std::wstring& name,
                                                const std::filesystem::path& directory,
                                                const Environment& environment) {
  std::vector<std::wstring> extensions =
      search_list(environment.value_or(L"PATHEXT", L".COM;.EXE;.BAT;.CMD"));
  // A file without one, such as the shell script beside `npm.cmd`, is no program.
  if (std::filesystem::path{name}.has_extension()) extensions.emplace(extensions.begin());
  const std::vector<std::wstring> folders =
      is_bare_name(name) ? search_list(environment.value_or(L"PATH", system_folder()))
                         : std::vector<std::wstring>(1);
  for (const std::wstring& folder : folders) {
    for (const std::wstring& extension : extensions) {
      std::wstring file = full_path(directory / folder / (name + extension));
      const DWORD attributes = ::GetFileAttributesW(file.c_str());
      if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
        return {std::move(file)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace probekit::detail
