# Turns the ```cpp blocks of Markdown files into one C++ file, named by the variable `output`.
# A block that starts with #include is file-scope code; any other is the body of a function.

function finish_block(    name, head, tail) {
  name = "snippet_" ++count
  if (body ~ /(^|\n)namespace (asio|probekit|std)[: ]/) {
    head = tail = ""  # it adds to a namespace, so it cannot be inside another
  } else if (file_scope) {
    head = "namespace " name " {"
    tail = "}"
  } else if (body ~ /co_await/ && body !~ /awaitable</) {
    head = "asio::awaitable<void> " name "() {"
    tail = "}"
  } else {
    head = "auto " name "() {"
    tail = "}"
  }
  blocks = blocks head "\n#line " start " \"" FILENAME "\"\n" body tail "\n"
}

inside && /^ *```/ { inside = 0; finish_block(); next }

inside && /^ *#include/ {
  if (FNR == start) file_scope = 1
  includes = includes "#line " FNR " \"" FILENAME "\"\n" $0 "\n"
  $0 = ""
}

inside { body = body $0 "\n" }

/^ *```(cpp|c\+\+) *$/ { inside = 1; start = FNR + 1; body = ""; file_scope = 0 }

END {
  if (inside || !count) {
    print "extract.awk: " (inside ? "a block is not closed" : "no C++ block found") > "/dev/stderr"
    exit 1
  }
  printf "#include \"docs/prelude.hpp\"\n%s%s", includes, blocks > output
}
