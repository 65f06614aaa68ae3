#!/bin/bash
# The route `manual` of tests/packaging/run, which sources this file. It pastes the programs of the
# README and the guides into empty folders, builds them on the installed package, and runs them.
# shellcheck disable=SC2154 # work, prefix, port and checkout are set there

# first_block LANGUAGE PAGE HEADING: prints the first such code block after the heading.
first_block() {
  awk -v fence="\`\`\`$1" -v heading="$3" '
    inside && $0 == "```" { exit }
    inside { print }
    $0 == heading { after = 1 }
    after && $0 == fence { inside = 1 }
    END { exit !inside }' "$2" || fail "$2 has no $1 block after '$3'"
}

# paste_program PAGE HEADING FOLDER
paste_program() {
  mkdir -p "$3"
  first_block cpp "$1" "$2" >"$3/main.cpp"
  first_block cmake "$1" "$2" >"$3/CMakeLists.txt"
}

# eventually COMMAND...: tries it until it succeeds, for at least a minute.
eventually() {
  for _ in {1..600}; do
    if "$@" >"$work/log" 2>&1; then return; fi
    sleep 0.1
  done
  tail -n 40 "$work/log" "$work"/*.log >&2 || true
  fail "never succeeded: $*"
}

# Header-only, as a newcomer builds it.
try_readme() {
  local folder=$work/readme
  paste_program README.md '# probekit' "$folder"
  local configure=(cmake -S "$folder" -B "$folder/build")
  # Debian 12 has no llhttp until the line in the error is run. DESTDIR stands in for the system,
  # and any llhttp that this machine has been given is ignored.
  refuses "run \`cmake/setup llhttp\`" "${configure[@]}" "-DCMAKE_PREFIX_PATH=$prefix" \
    "-DCMAKE_IGNORE_PATH=/usr/share/llhttp;/usr/local/share/llhttp"
  DESTDIR=$work/system quietly cmake/setup llhttp
  quietly "${configure[@]}" -UCMAKE_IGNORE_PATH "-DCMAKE_FIND_ROOT_PATH=$work/system"
  grep -qF "=$work/system/usr/local/share/llhttp" "$folder/build/CMakeCache.txt" ||
    fail "llhttp was not found where cmake/setup put it"
  quietly cmake --build "$folder/build"

  "$folder/build/healthy" "$port"
  refuses 'port "nonsense" not found' "$folder/build/healthy" nonsense
}

# The guides share separately compiled libraries, to save time. With the consumer beside them, this
# is also the test of separate compilation from the installed package.
build_guides() {
  local page name
  mkdir "$work/guides"
  cat >"$work/guides/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.22)
project(guides C CXX)
set(PROBEKIT_SEPARATE_COMPILATION ON)
add_subdirectory("$work/consumer" consumer EXCLUDE_FROM_ALL)
set_target_properties(full PROPERTIES EXCLUDE_FROM_ALL OFF)
END
  for page in docs/guide-*.md; do
    name=$(basename "$page" .md)
    paste_program "$page" '## The whole program' "$work/guides/$name"
    echo "add_subdirectory($name)" >>"$work/guides/CMakeLists.txt"
  done
  quietly cmake -S "$work/guides" -B "$work/build/guides" "-DCMAKE_PREFIX_PATH=$prefix;$LLHTTP_PREFIX"
  quietly cmake --build "$work/build/guides"
  compiled guides core tls grpc http manifest
  "$work/build/guides/consumer/full" "$port"
}

try_guide_testing() {
  PATH=$checkout/build/deps/servers/usr/bin:$PATH quietly "$work/build/guides/guide-testing/cache_test"
  grep -F '[  PASSED  ] 2 tests.' "$work/log" || fail "the guide's tests did not run: $(<"$work/log")"
}

# The agent's server is ready, after it was killed for hanging.
agent_has_recovered() {
  sed -n '/^Killing: Container web failed liveness/,$p' "$work/agent.log" | grep '^Ready:'
}

try_guide_agent() {
  local web agent health server
  web=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  # shellcheck disable=SC2016 # the agent expands $(PORT)
  "$work/build/guides/guide-agent/agent" "$web" python3 -m http.server --bind 127.0.0.1 '$(PORT)' \
    --directory "$work/guides" >"$work/agent.log" 2>&1 &
  agent=$!
  eventually grep '^Ready:' "$work/agent.log"
  health=$(sed -n 's/^Health is on port //p' "$work/agent.log")
  eventually "$work/readme/build/healthy" "$health"
  refuses "statuscode: 404" "$work/readme/build/healthy" "$web"

  server=$(pgrep -P "$agent")
  kill -STOP "$server"
  eventually agent_has_recovered
  server=$(pgrep -P "$agent")
  kill "$agent"
  wait "$agent" || fail "the agent did not stop in good order: $(<"$work/agent.log")"
  if kill -0 "$server" 2>/dev/null; then fail "the agent left its server running"; fi
  grep -E '^[A-Z][A-Za-z]+: ' "$work/agent.log"
}

try_guide_protocol() {
  local program=$work/build/guides/guide-protocol/wait_for_memcached memcached
  # With port -1, memcached picks one, and writes it to that file.
  MEMCACHED_PORT_FILENAME=$work/memcached.port build/deps/servers/usr/bin/memcached \
    -l 127.0.0.1 -p -1 -u "$(id -un)" >"$work/memcached.log" 2>&1 &
  memcached=$!
  eventually grep '^TCP INET: ' "$work/memcached.port"
  "$program" 127.0.0.1 "$(sed -n 's/^TCP INET: //p' "$work/memcached.port")"
  kill "$memcached"
  refuses "the server said: HTTP/1.1 400 Bad Request" "$program" 127.0.0.1 "$port"
}

route_manual() {
  local page
  install_probekit
  try_readme
  build_guides
  for page in docs/guide-*.md; do
    "try_guide_$(basename "${page#*-}" .md)"
  done
}
