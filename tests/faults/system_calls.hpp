#pragma once

#include <string_view>

/// While it lives, one kind of system call fails on this thread, after `successes` of them.
class FailingCall {
 public:
  FailingCall(std::string_view name, int error, int successes = 0);
  FailingCall(const FailingCall&) = delete;
  FailingCall& operator=(const FailingCall&) = delete;
  ~FailingCall();

  /// The errno with which a call of that name must fail now, or 0.
  int strike(std::string_view name);

  bool has_struck() const { return has_struck_; }

 private:
  std::string_view name_;
  int error_;
  int successes_;
  bool has_struck_ = false;
};
