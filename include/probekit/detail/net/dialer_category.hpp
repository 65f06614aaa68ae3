#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <system_error>

namespace probekit::detail {

/// Marks the errors of another category as a dialer's own. An error code is all that fits through
/// a `ConnectHandler`, so the mark has to be in its category. Boost's error code converts to and
/// from the standard one without loss.
class DialerCategory final : public std::error_category {
 public:
  /// The one for `cause`. Categories are compared by address, so it is made once and never freed.
  static const DialerCategory& wrapping(const std::error_category& cause) {
    static std::mutex mutex;
    static const DialerCategory* newest = nullptr;
    const std::lock_guard lock{mutex};
    for (const DialerCategory* known = newest; known != nullptr; known = known->previous_) {
      if (*known->cause_ == cause) return *known;
    }
    newest = new DialerCategory{cause, newest};
    return *newest;
  }

  /// By name, since each shared library may have its own copy of this class.
  static bool marks(const std::error_code& error) noexcept {
    return error.category().name() == own_name;
  }

  /// What a marked error was made from.
  static std::error_code cause_of(const std::error_code& error) noexcept {
    // NOLINTNEXTLINE(*-static-cast-downcast): see `marks`
    return {error.value(), *static_cast<const DialerCategory&>(error.category()).cause_};
  }

  const char* name() const noexcept override { return own_name.data(); }
  std::string message(int value) const override { return cause_->message(value); }

 private:
  static constexpr std::string_view own_name = "probekit.dialer";

  DialerCategory(const std::error_category& cause, const DialerCategory* previous) noexcept
      : cause_(&cause), previous_(previous) {}

  const std::error_category* cause_;
  const DialerCategory* previous_;
};

}  // namespace probekit::detail
