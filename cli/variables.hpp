#pragma once

// Variables from the environment, from --env and from --env-file.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "options.hpp"
#include "system.hpp"

namespace agent {

/// The most that is read of a variables file, a body or a token.
inline constexpr std::size_t max_small_file_size = std::size_t{16} << 20U;

pk::Expected<std::string> read_small_file(const std::string& path);

/// `text` without the blanks and line breaks around it.
std::string_view trim(std::string_view text);

bool is_variable_name(std::string_view name);

/// Each word with its `$(VAR)` expanded.
std::vector<std::string> expand_words(std::vector<std::string> words,
                                      const pk::Variables& variables, pk::ExpandOptions options);

/// The command after `--`, expanded unless `--verbatim` was given.
std::vector<std::string> expand_command(const Options& options, const pk::Variables& variables);

/// Says on standard error if `$$` in `text` becomes `$`. `text` may be a password, so it is only
/// called `name`. `$$(NAME)` for a variable that exists is an escape at work, and passes in
/// silence.
void note_lost_dollars(std::string text, const pk::Variables& variables, const std::string& name,
                       std::string_view remedy = "write $$$$ to keep both");

/// The same for each word of the command after `--`.
void note_lost_dollars(const Options& options, const pk::Variables& variables);

/// Adds `NAME=VALUE` as written. `NAME` alone takes its value from our environment, if it has one.
void add_definition(pk::Variables& variables, std::string_view definition);

/// Adds the definitions in a file. Messages name the line, and never show a value.
void add_env_file(pk::Variables& variables, const std::string& path, EnvFormat format);

}  // namespace agent
