#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <probekit/command.hpp>
#include <probekit/detail/os/command_faults.hpp>
#include <probekit/detail/os/windows/text.hpp>
#include <probekit/detail/util/text.hpp>
#include <probekit/error.hpp>

namespace probekit::detail {

/// Nothing for what is not UTF-8, which would reach the command changed.
inline std::optional<std::wstring> widen_exactly(std::string_view text) {
  std::wstring wide = widen(text);
  if (narrow(wide) != text) return std::nullopt;
  return wide;
}

/// A command's variables. Names are matched without case.
class Environment {
 public:
  static Expected<Environment, Exit> of(const Command& command) {
    Environment made;
    for (const auto& [name, value] : command.env) {
      const std::optional<std::wstring> wide_name = widen_exactly(name);
      const std::optional<std::wstring> wide_value = widen_exactly(value);
      if (!wide_name || !wide_value)
        return cannot_start("variable " + quote(name) + " is not UTF-8");
      const auto entry = made.variables_.try_emplace(*wide_name, *wide_value).first;
      if (entry->second != *wide_value) {
        return cannot_start("variables " + quote(narrow(entry->first)) + " and " + quote(name) +
                            " have different values, but are one to Windows");
      }
    }
    made.add_ours(command.inherit_env);
    return made;
  }

  std::wstring value_or(const std::wstring& name, std::wstring fallback) const {
    const auto found = variables_.find(name);
    return found == variables_.end() || found->second.empty() ? std::move(fallback) : found->second;
  }

  /// As `CreateProcessW` takes it: sorted, and ended by an empty entry.
  std::wstring block() const {
    std::wstring entries;
    for (const auto& [name, value] : variables_) {
      entries.append(name).append(L"=").append(value) += L'\0';
    }
    return entries += L'\0';
  }

 private:
  struct WithoutCase {
    bool operator()(const std::wstring& a, const std::wstring& b) const noexcept {
      return ::CompareStringOrdinal(a.c_str(), -1, b.c_str(), -1, TRUE) == CSTR_LESS_THAN;
    }
  };

  /// `SystemRoot` is always passed on: a program without it cannot open a socket.
  void add_ours(bool all) {
    const auto release = [](wchar_t* strings) { ::FreeEnvironmentStringsW(strings); };
    const std::unique_ptr<wchar_t, decltype(release)> ours{::GetEnvironmentStringsW(), release};
    for (const wchar_t* at = ours.get(); at != nullptr && *at != L'\0';) {
      const std::wstring_view entry{at};
      at += entry.size() + 1;
      // The names of cmd.exe's own, such as `=C:`, begin with the sign.
      const std::size_t equals = entry.find(L'=', 1);
      if (equals == std::wstring_view::npos) continue;
      std::wstring name{entry.substr(0, equals)};
      if (all || ::CompareStringOrdinal(name.c_str(), -1, L"SystemRoot", -1, TRUE) == CSTR_EQUAL) {
        variables_.try_emplace(std::move(name), entry.substr(equals + 1));
      }
    }
  }

  std::map<std::wstring, std::wstring, WithoutCase> variables_;
};

}  // namespace probekit::detail
