// probekit check: one verdict for each subject, in order.

#include <probekit/combinators.hpp>
#include <probekit/prober.hpp>

#include "event_loop.hpp"
#include "subjects.hpp"

namespace agent {
namespace {

/// How often the kubelet tries a probe that gives no verdict. It never tries a hook again.
constexpr int tries_if_unknown = 3;

pk::Result try_once(EventLoop& loop, pk::Prober& prober, pk::Duration timeout) {
  pk::Result result;
  prober.async_check(timeout, [&](pk::Result outcome) {
    result = std::move(outcome);
    loop.stop();
  });
  if (const int signal = loop.run()) throw Interrupted{signal};
  return result;
}

pk::Result verdict_on(EventLoop& loop, const Subject& subject, const Options& options) {
  const pk::Duration timeout = options.timeout.value_or(subject.timeout);
  if (subject.hook) {
    pk::Prober prober{loop.executor(), subject.hook, subject.target};
    return try_once(loop, prober, timeout);
  }
  pk::Prober prober{loop.executor(),
                    options.negate ? pk::ProbeHandler{pk::negate(subject.probe)} : subject.probe,
                    subject.target,
                    {.errors_as_failures = options.errors_as_failures}};
  pk::Result result;
  for (int tries = 0; tries < tries_if_unknown && result.status == pk::Status::unknown; ++tries) {
    result = try_once(loop, prober, timeout);
  }
  return result;
}

}  // namespace

int check(const Options& options) {
  const std::vector<Subject> subjects = gather_subjects(options);
  EventLoop loop;
  int status = exit_success;
  for (const Subject& subject : subjects) {
    const pk::Result result = verdict_on(loop, subject, options);
    report_result(Console::output(), options, subject.origin, result);
    status = worse_exit(status, result.status);
  }
  return status;
}

}  // namespace agent
