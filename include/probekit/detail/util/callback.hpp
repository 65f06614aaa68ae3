#pragma once

#include <concepts>
#include <utility>

namespace probekit::detail {

/// A callable that need not be copyable, as Asio's handlers are not.
template <class... Arguments>
class Callback {
 public:
  Callback() = default;

  template <class Function>
    requires(!std::same_as<Function, Callback> && std::invocable<Function&, Arguments...>)
  Callback(Function function)
      : function_(new Function(std::move(function))),
        call_(&call<Function>),
        destroy_(&destroy<Function>) {}

  Callback(Callback&& other) noexcept
      : function_(other.function_), call_(other.call_), destroy_(other.destroy_) {
    other.function_ = nullptr;
  }

  Callback& operator=(Callback other) noexcept {
    std::swap(function_, other.function_);
    std::swap(call_, other.call_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }

  ~Callback() {
    if (function_ != nullptr) destroy_(function_);
  }

  explicit operator bool() const noexcept { return function_ != nullptr; }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): they are moved on
  void operator()(Arguments... arguments) const {
    call_(function_, std::forward<Arguments>(arguments)...);
  }

 private:
  template <class Function>
  static void call(void* function, Arguments&&... arguments) {
    (*static_cast<Function*>(function))(std::forward<Arguments>(arguments)...);
  }

  template <class Function>
  static void destroy(void* function) noexcept {
    delete static_cast<Function*>(function);
  }

  // Plain pointers: a unique_ptr to a virtual holder takes thirty functions for each callable.
  void* function_ = nullptr;
  void (*call_)(void*, Arguments&&...) = nullptr;
  void (*destroy_)(void*) noexcept = nullptr;
};

}  // namespace probekit::detail
