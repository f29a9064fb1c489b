#!/bin/sh
# Usage: embed.sh FILE...
# Prints the files, one after another and with a final NUL, as the initializer of a C array.
# Indentation, blank lines and comments that have lines to themselves are left out. JavaScript
# modules lose their imports and exports and share one block, since SVG runs only classic scripts.
set -eu

# shellcheck disable=SC2016
text=$("${AWK:-awk}" '
	BEGIN { if (script = ARGV[1] ~ /\.js$/) print "\"use strict\";{" }
	{ sub(/^[ \t]+/, "") }
	/^\/\*/ && !/\*\/./ { in_comment = 1 }
	in_comment { in_comment = !/\*\/$/; next }
	script && /^import / { in_import = 1 }
	in_import { in_import = !/;$/; next }
	script && /^\/\// { next }
	script { sub(/^export /, "") }
	/./ { print }
	END { if (script) print "}" }' "$@")
printf '%s\n' "$text" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo 0
