#pragma once

// Variables from the environment, from --env and from --env-file.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "options.hpp"

namespace agent {

/// The most that is read of a variables file, a body or a token.
inline constexpr std::size_t max_small_file_size = std::size_t{16} << 20U;

pk::Expected<std::string> read_small_file(const std::string& path);

/// `text` without the blanks and line breaks around it.
std::string_view trim(std::string_view text);

/// Our own environment, with `variables` laid over it.
pk::Variables over_environment(pk::Variables variables);

/// Each word with its `$(VAR)` expanded.
std::vector<std::string> expand_words(std::vector<std::string> words,
                                      const pk::Variables& variables, pk::ExpandOptions options);

/// Adds `NAME=VALUE` as written. `NAME` alone takes its value from our environment, if it has one.
void add_definition(pk::Variables& variables, std::string_view definition);

/// Adds the definitions in a file. Messages name the line, and never show a value.
void add_env_file(pk::Variables& variables, const std::string& path);

}  // namespace agent
