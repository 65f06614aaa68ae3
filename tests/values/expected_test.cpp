#include <concepts>
#include <deque>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <probekit/error.hpp>

#include "support/catch.hpp"

namespace {

using Counted = std::shared_ptr<const int>;

struct CountedError {
  Counted cause;
};

using Either = probekit::Expected<Counted, CountedError>;
using MoveOnly = probekit::Expected<std::unique_ptr<int>>;

static_assert(std::is_copy_assignable_v<Either> && std::is_nothrow_move_constructible_v<Either>);
static_assert(!std::is_copy_constructible_v<MoveOnly> && !std::is_copy_assignable_v<MoveOnly>);
static_assert(std::is_nothrow_move_assignable_v<MoveOnly>);
static_assert(std::copyable<probekit::Expected<std::deque<int>>>);

struct Brittle {
  explicit Brittle(int& moves_left) : left(&moves_left) {}
  // NOLINTNEXTLINE(*-noexcept-move-*,bugprone-exception-escape): throwing is its purpose
  Brittle(Brittle&& other) : left(other.left) {
    if ((*left)-- == 0) throw std::runtime_error{"broken"};
  }
  Brittle& operator=(Brittle&&) = default;
  ~Brittle() = default;
  int* left;
};

}  // namespace

TEST_CASE("an Expected holds one thing through every copy, move and assignment") {
  const auto value = std::make_shared<const int>(1);
  const auto cause = std::make_shared<const int>(2);
  const auto make = [&](bool good) { return good ? Either{value} : Either{CountedError{cause}}; };
  for (const bool before : {false, true}) {
    for (const bool after : {false, true}) {
      CAPTURE(before, after);
      const Either source = make(after);
      Either copied = make(before);
      copied = source;
      Either moved = make(before);
      moved = std::move(copied);
      const Either& same = moved;
      moved = same;
      REQUIRE(moved.has_value() == after);
      CHECK((after ? *moved : moved.error().cause) == (after ? value : cause));
      CHECK(value.use_count() == (after ? 3 : 1));
      CHECK(cause.use_count() == (after ? 1 : 3));
    }
  }
  CHECK(value.use_count() == 1);
  CHECK(cause.use_count() == 1);
}

TEST_CASE("an Expected keeps its error if a value breaks on its way in") {
  probekit::Expected<Brittle> held{probekit::Error{"a message too long for a short string"}};
  int moves_left = 1;
  CHECK_THROWS_AS(held = Brittle{moves_left}, std::runtime_error);
  REQUIRE_FALSE(held);
  CHECK(held.error().message == "a message too long for a short string");
}

TEST_CASE("an Expected of a constant can be copied") {
  const probekit::Expected<const int> source{7};
  CHECK(*probekit::Expected<const int>{source} == 7);
}

TEST_CASE("an Expected gives up a value that cannot be copied") {
  MoveOnly held{std::make_unique<int>(7)};
  const std::unique_ptr<int> taken = *std::move(held);
  CHECK(*taken == 7);
}
