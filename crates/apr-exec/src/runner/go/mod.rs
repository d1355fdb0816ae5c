//! `go test`, whose test binaries start through a script of ours.

mod harness;
mod output;

use std::fs;
use std::path::Path;

use regex::{Regex, regex};

use super::Runner;
use crate::error::{Context, Result};
use crate::results::Evidence;
use crate::sandbox::{Environment, set_mode};

pub(crate) const GO_TEST: Runner = Runner {
    saw_a_hang: |evidence| {
        // An endless recursion takes seconds to fill the stack, so it needs the same limits.
        regex!("panic: test timed out after|fatal error: stack overflow").is_match(evidence.output)
    },
    not_downloaded,
    unbuilt,
    harness: harness::find,
    ..Runner::new("go test", recognises, output::read)
};

/// The variables of `start-test.sh`: whether to keep a copy of each binary in the project, and a
/// command to hand each to.
pub(crate) const KEEP: &str = "APR_GO_KEEP";
const INSTEAD: &str = "APR_GO_INSTEAD";

/// Makes every `go test` name each test, and take no result from its cache. Other `go` commands
/// ignore these flags, and the user's own come later and so win.
pub(super) fn install(environment: &mut Environment, plugins: &Path) -> Result<()> {
    let (script, own) = (plugins.join("start-go-test"), environment.text("GOFLAGS"));
    fs::write(&script, include_str!("start-test.sh")).at(&script)?;
    set_mode(&script, 0o700).at(&script)?;
    // Old versions of go split the variable at every space.
    let script = script.to_str().filter(|it| !it.contains(char::is_whitespace));
    let start = script.map(|it| format!("-exec={it}")).unwrap_or_default();
    environment.set("GOFLAGS", format!("-test.v=true -test.count=1 {start} {own}"));
    environment.set("APR_GO_FLAGS", own);
    Ok(())
}

fn not_downloaded(output: &str) -> Option<(&str, &'static str)> {
    let complaint = regex!(
        r"(?mx)
          ^go:\ downloading\ ([^\ \n]+)\ v(?s:.*)module\ lookup\ disabled
        | ^go:\ ([^\ \n]+):\ module\ lookup\ disabled
        | ^go:\ download\ (go[^\ \n]+)\ for\ .*not\ available"
    );
    let name = complaint.captures(output)?.iter().skip(1).flatten().next()?.as_str();
    Some((name, "run `go mod download` in the project"))
}

/// `go test` goes on with the other packages when the compiler or `go vet` refuses one.
fn unbuilt(evidence: &Evidence) -> Option<String> {
    let text = output::as_text(evidence.output);
    let errors = regex!(r"(?m)^[^ \t\n]+\.go:[0-9]+:[0-9]+: .*\n").find_iter(&text);
    let mut packages = refused_package().find_iter(&text).peekable();
    packages.peek()?;
    Some(errors.chain(packages).map(|it| it.as_str()).collect())
}

fn refused_package() -> &'static Regex {
    regex!(r"(?m)^FAIL\t[^ \n]+ \[(?:build|setup) failed\]\n")
}

fn recognises(evidence: &Evidence) -> bool {
    let sign = regex!(
        r#"(?m)^(?:=== (?:PACKAGE |RUN   (?:Test|Example|Fuzz))|\{"Time":"[^"]+","Action":"|\?   \t\S+\t\[no test files\]$)"#
    );
    sign.is_match(evidence.output) || refused_package().is_match(evidence.output)
}
