#pragma once

#include "driver.hpp"

namespace driver {

/// A shell in a real terminal: a tmux server of its own, with the command in its PATH.
class Terminal {
 public:
  Terminal(int columns, int rows, const Words& shell = {"bash", "--norc", "--noprofile"}) {
    const std::string command = PROBEKIT_COMMAND;
    const std::string path = "PATH=" + command.substr(0, command.rfind('/')) + ":/usr/bin:/bin";
    server_.wait_until([&] { return tmux({"show-options", "-s"}).status == 0; });
    tmux(Words{"new-session", "-d", "-x", std::to_string(columns), "-y", std::to_string(rows), "-c",
               dir_.path(), "env", "-i", "TERM=screen", "LANG=C.UTF-8", "PS1=$ ",
               "HOME=" + dir_.path(), path} +
         shell);
    await("$");
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { tmux({"kill-server"}); }

  /// Where the shell is.
  const support::TempDir& dir() const { return dir_; }

  /// Each word is text, or the name of a key.
  void type(const Words& keys) const { tmux(Words{"send-keys"} + keys); }

  void resize(int columns, int rows) const {
    tmux({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)});
  }

  /// Gives the screen once it shows `text`.
  std::string await(const std::string& text) const {
    std::string screen;
    const bool shown = support::eventually([&] {
      screen = tmux({"capture-pane", "-p"}).output;
      return screen.find(text) != std::string::npos;
    });
    CAPTURE(text, screen);
    REQUIRE(shown);
    return screen;
  }

 private:
  Words client() const { return {"tmux", "-u", "-N", "-S", dir_ / ".socket"}; }
  Outcome tmux(const Words& arguments) const { return outcome_of(client() + arguments); }

  support::TempDir dir_;
  support::Process server_{{"env", "LC_ALL=C.UTF-8", "tmux", "-D", "-S", dir_ / ".socket", "-f",
                            dir_.write(".tmux.conf", "set -g status off\n")}};
};

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace driver
