// Members' output, line by line.

#include <stdexcept>

#include "rig.hpp"

TEST_CASE_METHOD(GroupRig, "output comes in whole lines, with its member's name and stream") {
  add("a");
  add("b");
  start();
  process("a").write("one\r\n\ntw");
  process("b").write("other\n");
  process("a").write("warning\n", pk::OutputStream::standard_error);
  process("a").write("o\nlast");
  advance();
  CHECK(std::exchange(lines, {}) == Lines{"a:one", "a:", "b:other", "a!warning", "a:two"});

  react = [this](const pk::Event& event) {
    if (event.kind == Kind::exited) lines.emplace_back("exited");
  };
  exit("a", 1);
  process("a").write("again\n");
  advance();
  CHECK(lines == Lines{"a:last", "exited", "a:again"});
}

TEST_CASE_METHOD(GroupRig, "a line over the limit comes in parts, cut between characters") {
  const std::string most(pk::max_output_line - 1, 'x');
  const std::string text = most + "y\r\n" + most + "é" + most + "z\n";
  const std::size_t piece = GENERATE(1U, 1000U, 100'000U);
  add("a");
  start();
  for (std::size_t at = 0; at < text.size(); at += piece)
    process("a").write(text.substr(at, piece));
  advance();
  CHECK(lines == Lines{"a:" + most + "y", "a:" + most + "+", "a:é" + most.substr(1) + "+", "a:xz"});
}

TEST_CASE_METHOD(GroupRig, "no line is lost to an exception, and none comes after destruction") {
  add("a");
  start();
  read = [this](const pk::OutputLine& line) {
    if (line.text == "throw") throw std::runtime_error{"oops"};
    if (line.text == "destroy") group.reset();
  };
  process("a").write("throw\nkept\n");
  CHECK_THROWS_AS(advance(), std::runtime_error);
  process("a").write("destroy\nunheard\n");
  advance();
  CHECK(lines == Lines{"a:throw", "a:kept", "a:destroy"});
}

TEST_CASE_METHOD(GroupRig, "without on_line, each member's output goes where it says") {
  group.emplace(io.get_executor());
  add("a").output = pk::OutputMode::standard_error;
  start();
  CHECK(process("a").command().output == pk::OutputMode::standard_error);
}
