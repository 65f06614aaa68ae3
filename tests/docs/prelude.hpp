#pragma once

// What every snippet in the manual may take for granted.

#include <iostream>

#include "support/catch.hpp"

#include <probekit/probekit.hpp>
#include <probekit/testing/fakes.hpp>
#include <probekit/testing/gtest_matchers.hpp>
#include <probekit/testing/matchers.hpp>
#include <probekit/testing/stack.hpp>
#include <probekit/testing/virtual_clock.hpp>

#include <asio.hpp>

namespace pk = probekit;
using namespace std::chrono_literals;
