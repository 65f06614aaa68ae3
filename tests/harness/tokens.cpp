// What works on Asio's own objects works on every async_ member of ours.

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include <asio.hpp>

#include <probekit/prober.hpp>
#include <probekit/supervisor.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/wait_for.hpp>

#include "support/catch.hpp"

namespace pk = probekit;
using namespace std::chrono_literals;

namespace tokens {
namespace {

// Each of these has an operation that goes on until it is cancelled, or until `end`.

struct OfProber {
  using Value = pk::Result;
  explicit OfProber(const pk::Executor& executor)
      : object{executor, pk::testing::ScriptedStrategy{{pk::Status::success, pk::no_deadline}}} {}
  auto start(auto&&... token) {
    return object.async_check(pk::no_deadline, std::forward<decltype(token)>(token)...);
  }
  void end() { object.cancel(); }
  static bool cancelled(const Value& result) { return result.reason == pk::Reason::cancelled; }
  pk::Prober object;
};

struct OfWaiter {
  using Value = pk::Result;
  explicit OfWaiter(const pk::Executor& executor)
      : object{executor, pk::testing::ScriptedStrategy{pk::Status::failure}} {}
  auto start(auto&&... token) {
    return object.async_wait(pk::no_deadline, std::forward<decltype(token)>(token)...);
  }
  void end() { object.cancel(); }
  static bool cancelled(const Value& result) { return result.reason == pk::Reason::cancelled; }
  pk::Waiter object;
};

struct OfSupervisor {
  using Value = pk::Exit;
  explicit OfSupervisor(const pk::Executor& executor) : object{executor} {
    REQUIRE(object.start({.command = {"app"}}, pk::testing::FakeRunner{}));
  }
  auto start(auto&&... token) { return object.async_wait(std::forward<decltype(token)>(token)...); }
  void end() { object.kill(); }
  static bool cancelled(const Value& exit) { return exit.error == pk::Reason::cancelled; }
  pk::Supervisor object;
};

struct OfTimer {
  using Value = asio::error_code;
  explicit OfTimer(const pk::Executor& executor) : object{executor} {
    object.expires_after(pk::no_deadline);
  }
  auto start(auto&&... token) { return object.async_wait(std::forward<decltype(token)>(token)...); }
  void end() { object.cancel(); }
  static bool cancelled(const Value& error) { return error == asio::error::operation_aborted; }
  pk::Timer object;
};

template <class Of>
struct Scene {
  auto handler() {
    return [this](const typename Of::Value& value) { cancelled = Of::cancelled(value); };
  }

  /// Runs until the handler has been called, and tells whether that was for a cancellation.
  bool ends_cancelled() {
    while (!cancelled && io.run_one_for(20s) != 0) {
    }
    REQUIRE(cancelled.has_value());
    return cancelled.value_or(false);
  }

  asio::io_context io{};
  Of of{io.get_executor()};
  std::optional<bool> cancelled{};
};

template <class T>
struct CountingAllocator {
  using value_type = T;

  explicit CountingAllocator(int& count) noexcept : live{&count} {}
  template <class U>
  CountingAllocator(const CountingAllocator<U>& other) noexcept : live{other.live} {}

  T* allocate(std::size_t size) {
    ++*live;
    return std::allocator<T>{}.allocate(size);
  }
  void deallocate(T* block, std::size_t size) noexcept {
    --*live;
    std::allocator<T>{}.deallocate(block, size);
  }
  bool operator==(const CountingAllocator&) const = default;

  int* live;
};

TEMPLATE_TEST_CASE("the handler's allocator holds it, and is given all back before the call", "",
                   OfProber, OfWaiter, OfSupervisor, OfTimer) {
  int live = 0;
  int live_at_call = -1;
  auto handler = asio::bind_allocator(
      CountingAllocator<char>{live}, [&](const typename TestType::Value&) { live_at_call = live; });
  {
    Scene<TestType> scene;
    asio::io_context other;
    scene.of.start(asio::bind_executor(other, handler));
    CHECK(live > 0);
    SECTION("on completion") {
      scene.of.end();
      scene.io.poll();
      CHECK(live > 0);
      other.run();
      CHECK(live_at_call == 0);
    }
    SECTION("or when the handler's context goes") {
      scene.of.end();
      scene.io.poll();
    }
  }
  CHECK(live == 0);
  {
    Scene<TestType> abandoned;
    abandoned.of.start(std::move(handler));
  }
  CHECK(live == 0);
}

TEMPLATE_TEST_CASE("each type of cancellation ends the operation, and leaves the object usable", "",
                   OfProber, OfWaiter, OfSupervisor, OfTimer) {
  using Type = asio::cancellation_type;
  asio::cancellation_signal signal;
  Scene<TestType> scene;
  for (const Type type : {Type::terminal, Type::partial, Type::total}) {
    scene.cancelled.reset();
    scene.io.restart();
    scene.of.start(asio::bind_cancellation_slot(signal.slot(), scene.handler()));
    signal.emit(Type::none);
    scene.io.poll();
    CHECK_FALSE(scene.cancelled.has_value());
    signal.emit(type);
    CHECK_FALSE(scene.cancelled.has_value());
    CHECK(scene.ends_cancelled());
  }
}

#if __has_include(<asio/deferred.hpp>)
TEMPLATE_TEST_CASE("with no token, an operation is deferred", "", OfProber, OfWaiter, OfSupervisor,
                   OfTimer) {
  Scene<TestType> scene;
  asio::cancellation_signal signal;
  auto operation = scene.of.start();
  static_assert(asio::is_deferred<decltype(operation)>::value);
  std::move(operation)(asio::bind_cancellation_slot(signal.slot(), scene.handler()));
  signal.emit(asio::cancellation_type::terminal);
  CHECK(scene.ends_cancelled());
}
#endif

#if __has_include(<asio/cancel_after.hpp>)
template <class Of>
asio::awaitable<void> await_briefly(Scene<Of>& scene) {
  const auto [value] = co_await scene.of.start(asio::cancel_after(1ms, asio::as_tuple));
  scene.cancelled = Of::cancelled(value);
}

TEMPLATE_TEST_CASE("Asio's adapters cancel an operation", "", OfProber, OfWaiter, OfSupervisor,
                   OfTimer) {
  Scene<TestType> scene;
  SECTION("cancel_after") { scene.of.start(asio::cancel_after(1ms, scene.handler())); }
  SECTION("cancel_at") {
    scene.of.start(asio::cancel_at(std::chrono::steady_clock::now(), scene.handler()));
  }
  SECTION("in a pipe") { scene.of.start() | asio::cancel_after(1ms) | scene.handler(); }
  SECTION("in a coroutine") { asio::co_spawn(scene.io, await_briefly(scene), asio::detached); }
  CHECK(scene.ends_cancelled());
}

TEST_CASE("cancel_after leaves an attempt that ends in time alone") {
  asio::io_context io;
  pk::Prober prober{io.get_executor(), pk::testing::ScriptedStrategy{}};
  auto result = prober.async_check(1h, asio::cancel_after(1h, asio::use_future));
  io.run();
  CHECK(result.get().status == pk::Status::success);
}
#endif

}  // namespace
}  // namespace tokens
