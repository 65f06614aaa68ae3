#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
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
  deadline,
  reused,
  idle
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

  virtual NetworkStep tell(NetworkEventKind kind, const NetworkEvent& event) = 0;
  virtual bool can_be_reused() const noexcept = 0;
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
  // NOLINTNEXTLINE(*-cognitive-complexity): a flat list of the events
  NetworkStep tell(NetworkEventKind kind, const NetworkEvent& event) override {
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
    if constexpr (has_on_reused) {
      if (kind == reused) return held_.on_reused(event);
    }
    if constexpr (requires { &Held::on_idle; } || requires { held_.on_idle(event); }) {
      if (kind == idle) return held_.on_idle(event);
    }
    return kind == idle ? NetworkStep::close() : NetworkStep::read();
  }

  bool can_be_reused() const noexcept override { return has_on_reused; }

 private:
  static constexpr bool has_on_reused = requires {
    &Held::on_reused;
  } || requires(Held& held, const NetworkEvent& event) { held.on_reused(event); };

  Held held_;
};

/// Makes conversations from a source, which it does not own.
class ConversationFactory {
 public:
  template <ConversationSource S>
  explicit ConversationFactory(const S* source) noexcept : source_(source), make_(&make<S>) {}

  std::unique_ptr<AnyConversation> operator()() const { return make_(source_); }

 private:
  template <ConversationSource S>
  static std::unique_ptr<AnyConversation> make(const void* source) {
    return std::make_unique<ConversationAdapter<S>>(*static_cast<const S*>(source));
  }

  const void* source_;
  std::unique_ptr<AnyConversation> (*make_)(const void*);
};

}  // namespace probekit::detail::inline PROBEKIT_ASIO_NAMESPACE
