#pragma once

#include <probekit/testing/fake_runner.hpp>
#include <probekit/testing/scripted_strategy.hpp>
#include <probekit/testing/socket_pair_dialer.hpp>
