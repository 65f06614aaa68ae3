# What Doxygen is given in place of a header.

# Users never write the inline namespace, and Doxygen 1.9 misreads a nested one.
s/::inline PROBEKIT_ASIO_NAMESPACE//

# Doxygen takes $(NAME) for an environment variable, even between backticks, where it has no escape.
s|`\([^` ]*\$([^` ]*\)`|<tt>\1</tt>|g
s/\$(/\\$(/g
