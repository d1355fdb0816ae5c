#!/bin/sh
# `go test` starts each test binary through this script. `go run` does so too, with other programs.
case $1 in *.test) ;; *) exec "$@" ;; esac

# go names a package only after its tests, and so never if they hang.
package=${PWD#"$APR_PROJECT"}
package=${package#/}
export APR_GO_PACKAGE="${package:-.}"
echo "=== PACKAGE $APR_GO_PACKAGE"

# A test may run go itself.
export GOFLAGS="$APR_GO_FLAGS"

if [ -n "${APR_GO_KEEP-}" ]; then
    kept=$APR_PROJECT/.mwrepair-go/$APR_GO_PACKAGE
    mkdir -p "$kept" && cp -f "$1" "$kept/" || exit
fi
# shellcheck disable=SC2086 # It is a command of several words, or nothing.
exec ${APR_GO_INSTEAD-} "$@"
