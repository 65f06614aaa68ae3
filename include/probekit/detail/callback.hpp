#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace probekit::detail {

/// A callable that need not be copyable, as Asio's handlers are not.
template <class... Arguments>
class Callback {
 public:
  Callback() = default;

  template <class Function>
    requires(!std::same_as<Function, Callback> && std::invocable<Function&, Arguments...>)
  Callback(Function function) : holder_(std::make_unique<Holder<Function>>(std::move(function))) {}

  explicit operator bool() const noexcept { return holder_ != nullptr; }

  void operator()(Arguments... arguments) const { holder_->call(std::move(arguments)...); }

 private:
  struct Base {
    Base() = default;
    Base(const Base&) = delete;
    Base& operator=(const Base&) = delete;
    virtual ~Base() = default;
    virtual void call(Arguments&&... arguments) = 0;
  };

  template <class Function>
  struct Holder final : Base {
    explicit Holder(Function&& held) : function(std::move(held)) {}
    void call(Arguments&&... arguments) override { function(std::move(arguments)...); }
    Function function;
  };

  std::unique_ptr<Base> holder_;
};

}  // namespace probekit::detail
