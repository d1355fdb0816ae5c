#!/bin/sh
# Cargo calls this in place of rustc, for the image. Unlike RUSTFLAGS, it rebuilds no dependency.
root=
for word; do
    case $word in
    --print* | --target | --target=* | *sanitizer*) exec "$@" ;;
    *.rs) root=$word ;;
    esac
done
[ "$root" ] || exec "$@"
# The code that maps the board is unsafe, which a crate may forbid. The first level given wins.
if echo "$*" | grep -q 'unsafe.code' || grep -rqs --include='*.rs' unsafe_code "$(dirname "$root")"; then
    for word; do
        shift
        [ "$word" = --crate-name ] && set -- "$@" --force-warn unsafe_code
        set -- "$@" "$word"
    done
fi
# Nobody reads a candidate's backtrace, and debug information slows every build and every abort.
exec "$@" --cfg apr_mapped -C debuginfo=0 -C strip=debuginfo
