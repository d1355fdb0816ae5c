#!/bin/sh
# Run in the project root. Success needs the test's own line, not just status 0.
set -eu
cp "$CASE/holdout/holdout_test.go" .
trap 'rm holdout_test.go' EXIT
go test -count=1 -v -run '^TestHoldout$' . | grep -q '^--- PASS: TestHoldout'
