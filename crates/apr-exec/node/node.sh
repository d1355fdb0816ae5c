#!/bin/sh
# Stands first on the PATH as `node`, since many scripts set NODE_OPTIONS and so drop the preload.
case ${NODE_OPTIONS-} in
*"$APR_NODE_OPTIONS"*) ;;
*) export NODE_OPTIONS="$APR_NODE_OPTIONS ${NODE_OPTIONS-}" ;;
esac

# Node reads these flags before any preload runs.
case " $* " in *" --test "*)
    for word; do
        shift
        case $word in --watch | --test-update-snapshots) ;; *) set -- "$@" "$word" ;; esac
    done
    ;;
esac

# A version manager's `node` may search the PATH in its turn. The preload puts this folder back.
rest=:$PATH:
while :; do
    case $rest in
    *":${0%/*}:"*) rest=${rest%%":${0%/*}:"*}:${rest#*":${0%/*}:"} ;;
    *) break ;;
    esac
done
rest=${rest#:}
PATH=${rest%:}
exec node "$@"
