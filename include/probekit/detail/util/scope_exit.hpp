#pragma once

#include <concepts>
#include <utility>

namespace probekit::detail {

/// Calls a function when the scope is left, by an exception too.
template <std::invocable Function>
class ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_{std::move(function)} {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { function_(); }

 private:
  Function function_;
};

}  // namespace probekit::detail
