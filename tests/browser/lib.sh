# shellcheck shell=bash disable=SC2154
# For tests/cli scripts that drive a browser. Source it after tests/cli/lib.sh.

# browser_test NAME [OPTION]...: runs tests/browser/NAME.test.js in the current folder, or skips the test.
browser_test() {
	need node "${CHROMIUM:-chromium}"
	(cd "$top" && node -e 'require.resolve("playwright-core")' 2>/dev/null) ||
		skip "playwright-core is not installed: run npm ci"
	node "${@:2}" "$top/tests/browser/$1.test.js"
}
