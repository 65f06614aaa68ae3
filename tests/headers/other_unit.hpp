#pragma once

#include <probekit/timer.hpp>

/// The time on an executor's clock, as the other translation unit reads it.
probekit::TimePoint now_in_other_unit(const probekit::Executor& executor);
