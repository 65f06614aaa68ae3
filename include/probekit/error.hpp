#pragma once

#include <concepts>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include <probekit/detail/util/on_unwind.hpp>
#include <probekit/detail/util/text.hpp>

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
  static constexpr bool moves_safely =
      std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_constructible_v<E>;

 public:
  /// Holds a value.
  Expected(T value) : value_(std::move(value)), has_value_(true) {}
  /// Holds an error.
  Expected(E error) : error_(std::move(error)), has_value_(false) {}

  /// Copies the value or the error.
  Expected(const Expected& other)
    requires(std::is_copy_constructible_v<T> && std::is_copy_constructible_v<E>)
      : has_value_(other.has_value_) {
    if (has_value_) {
      ::new (storage()) T(other.value_);
    } else {
      ::new (storage()) E(other.error_);
    }
  }
  /// Moves the value or the error.
  Expected(Expected&& other) noexcept(moves_safely) { take(other); }
  /// Replaces what it holds. If moving a value in throws, an error that was here stays.
  Expected& operator=(Expected other) noexcept(moves_safely && std::is_nothrow_move_assignable_v<T>)
    requires(std::is_move_assignable_v<T> && std::is_nothrow_move_constructible_v<E>)
  {
    if (has_value_ && other.has_value_) {
      value_ = std::move(other.value_);
    } else if (has_value_) {
      destroy();
      take(other);
    } else {
      Expected before{std::move(*this)};
      destroy();
      detail::on_unwind([&] { take(other); }, [&] { take(before); });
    }
    return *this;
  }
  /// Destroys the value or the error.
  ~Expected() { destroy(); }

  /// True if there is a value.
  bool has_value() const noexcept { return has_value_; }
  /// True if there is a value.
  explicit operator bool() const noexcept { return has_value(); }

  /// The value, which must be there.
  T& operator*() & noexcept { return *operator->(); }
  /// The value, which must be there.
  const T& operator*() const& noexcept { return *operator->(); }
  /// The value, which must be there.
  T operator*() && { return std::move(*operator->()); }
  /// The value, which must be there.
  T* operator->() noexcept {
    if (!has_value_) std::terminate();
    return std::addressof(value_);
  }
  /// The value, which must be there.
  const T* operator->() const noexcept {
    if (!has_value_) std::terminate();
    return std::addressof(value_);
  }

  /// The error, which must be there.
  const E& error() const noexcept {
    if (has_value_) std::terminate();
    return error_;
  }

 private:
  /// Where both members of the union lie.
  void* storage() noexcept { return std::addressof(error_); }

  void take(Expected& other) {
    has_value_ = other.has_value_;
    if (has_value_) {
      ::new (storage()) T(std::move(other.value_));
    } else {
      ::new (storage()) E(std::move(other.error_));
    }
  }

  void destroy() noexcept {
    if (has_value_) {
      value_.~T();
    } else {
      error_.~E();
    }
  }

  // Not a std::variant, which an exception can leave empty.
  /// @cond
  union {
    T value_;  // NOLINT(*-identifier-naming): private, as the union is
    E error_;  // NOLINT(*-identifier-naming)
  };
  /// @endcond
  bool has_value_;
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
