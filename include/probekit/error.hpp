#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <variant>

#include <probekit/detail/text.hpp>

namespace probekit {

/// Why validating, parsing or loading something did not work.
struct Error {
  /// The cause, for people.
  std::string message{};
};

/// Prints the message, with control bytes and invalid UTF-8 escaped.
inline std::ostream& operator<<(std::ostream& out, const Error& error) {
  return out << detail::escape_controls(error.message);
}

/// A value, or the error that stands in its place. A small cousin of C++23's `std::expected`.
/// `T` is left unconstrained so that a class can name `Expected<Itself>` while incomplete.
template <class T, std::movable E = Error>
class Expected {
 public:
  /// Holds a value.
  Expected(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  /// Holds an error.
  Expected(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  /// True if there is a value.
  bool has_value() const noexcept { return state_.index() == 0; }
  /// True if there is a value.
  explicit operator bool() const noexcept { return has_value(); }

  /// The value, which must be there.
  T& operator*() & noexcept { return *held<0>(state_); }
  /// The value, which must be there.
  const T& operator*() const& noexcept { return *held<0>(state_); }
  /// The value, which must be there.
  T operator*() && { return std::move(*held<0>(state_)); }
  /// The value, which must be there.
  T* operator->() noexcept { return held<0>(state_); }
  /// The value, which must be there.
  const T* operator->() const noexcept { return held<0>(state_); }

  /// The error, which must be there.
  const E& error() const noexcept { return *held<1>(state_); }

 private:
  template <std::size_t Index, class State>
  static auto* held(State& state) noexcept {
    if (state.index() != Index) std::terminate();
    return std::get_if<Index>(&state);
  }

  std::variant<T, E> state_;
};

/// Success, or an error.
template <std::movable E>
class Expected<void, E> {
 public:
  /// Success.
  Expected() = default;
  /// Holds an error.
  Expected(E error) : error_(std::move(error)) {}

  /// True on success.
  bool has_value() const noexcept { return !error_; }
  /// True on success.
  explicit operator bool() const noexcept { return has_value(); }

  /// The error, which must be there.
  const E& error() const noexcept {
    if (!error_) std::terminate();
    return *error_;
  }

 private:
  std::optional<E> error_;
};

}  // namespace probekit
