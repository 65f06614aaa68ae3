#pragma once

#include <utility>

#include <probekit/detail/os/windows/api.hpp>

namespace probekit::detail {

/// Owns a kernel handle. Both of Windows' values for "none" become null.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) noexcept { reset(handle); }
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Handle() { reset(); }

  explicit operator bool() const noexcept { return handle_ != nullptr; }
  HANDLE get() const noexcept { return handle_; }
  HANDLE release() noexcept { return std::exchange(handle_, nullptr); }

  void reset(HANDLE handle = nullptr) noexcept {
    if (handle_ != nullptr) ::CloseHandle(handle_);
    handle_ = handle == INVALID_HANDLE_VALUE ? nullptr : handle;
  }

 private:
  HANDLE handle_ = nullptr;
};

}  // namespace probekit::detail
