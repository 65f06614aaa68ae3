#pragma once

#include <memory>

#include <probekit/strategy.hpp>
#include <probekit/target.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Refers to any strategy, so that the code which prepares and runs it is no template. Unlike
/// `AnyStrategy` it copies nothing and cannot throw.
class StrategyRef {
 public:
  template <Strategy S>
  explicit StrategyRef(const S& strategy) noexcept
      : strategy_(std::addressof(strategy)), prepare_(&prepare_as<S>), role_(natural_role<S>) {}

  Role role() const noexcept { return role_; }

  PreparedCheck prepare(const Executor& executor, const Target& target) const {
    return prepare_(strategy_, Setup{executor, target, role_});
  }

 private:
  template <Strategy S>
  static PreparedCheck prepare_as(const void* strategy, const Setup& setup) {
    return static_cast<const S*>(strategy)->prepare(setup);
  }

  const void* strategy_;
  PreparedCheck (*prepare_)(const void*, const Setup&);
  Role role_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
