#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <probekit/conversation.hpp>

namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE {

enum class NetworkEventKind : std::uint8_t {
  start,
  connected,
  data,
  sent,
  closed,
  timer,
  deadline
};

template <class S>
concept ConversationSource =
    std::move_constructible<S> && ((Conversation<S> && std::copy_constructible<S>) ||
                                   Conversation<std::invoke_result_t<const S&>>);

/// A conversation with its type erased, so that the I/O is compiled once.
class AnyConversation {
 public:
  AnyConversation() = default;
  AnyConversation(const AnyConversation&) = delete;
  AnyConversation& operator=(const AnyConversation&) = delete;
  virtual ~AnyConversation() = default;

  virtual Step tell(NetworkEventKind kind, const NetworkEvent& event) = 0;
};

template <ConversationSource S>
auto new_conversation(const S& source) {
  if constexpr (Conversation<S>) {
    return source;
  } else {
    return source();
  }
}

template <ConversationSource S>
class ConversationAdapter final : public AnyConversation {
  using Held = decltype(new_conversation(std::declval<const S&>()));

 public:
  explicit ConversationAdapter(const S& source) : held_(new_conversation(source)) {}

  // Optional members are found by their names too, so that a wrong signature does not compile.
  Step tell(NetworkEventKind kind, const NetworkEvent& event) override {
    using enum NetworkEventKind;
    if (kind == connected) return held_.on_connected(event);
    if (kind == data) return held_.on_data(event);
    if constexpr (requires { &Held::on_start; } || requires { held_.on_start(event); }) {
      if (kind == start) return held_.on_start(event);
    }
    if constexpr (requires { &Held::on_sent; } || requires { held_.on_sent(event); }) {
      if (kind == sent) return held_.on_sent(event);
    }
    if constexpr (requires { &Held::on_closed; } || requires { held_.on_closed(event); }) {
      if (kind == closed) return held_.on_closed(event);
    }
    if constexpr (requires { &Held::on_timer; } || requires { held_.on_timer(event); }) {
      if (kind == timer) return held_.on_timer(event);
    }
    if constexpr (requires { &Held::on_deadline; } || requires { held_.on_deadline(event); }) {
      if (kind == deadline) return held_.on_deadline(event);
    }
    return Step::read();
  }

 private:
  Held held_;
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
