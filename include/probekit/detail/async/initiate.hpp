#pragma once

#include <type_traits>
#include <utility>

#include <probekit/detail/async/asio.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

/// Starts an operation of `Object`. Adapters such as `cancel_after` ask it for the executor.
template <class Object, class Start>
struct Initiation {
  using executor_type = Executor;

  executor_type get_executor() const noexcept { return object->get_executor(); }

  template <class Handler>
  void operator()(Handler&& handler) const {
    start(std::forward<Handler>(handler));
  }

  Object* object;
  Start start;
};

/// The body of an `async_` member whose signature is `void(Value)`. `start` is given the handler.
template <class Value, class Token, class Object, class Start>
auto initiate(Object& object, std::remove_reference_t<Token>& token, Start start) {
  return asio::async_initiate<Token, void(Value)>(
      Initiation<Object, Start>{&object, std::move(start)}, token);
}

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
