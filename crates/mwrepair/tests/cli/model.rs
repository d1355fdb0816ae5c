//! Hints from a language model, here a scripted one.

use std::sync::mpsc;

use mwrepair::apr_engine::model::{Key, Model};
use mwrepair::apr_exec::Confinement;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::scripted::{Endpoint, KEY, answer, error, reply};
use crate::*;

const KEY_VARIABLE: &str = "MWREPAIR_MODEL_KEY";
/// No operator can write the fix, and the edits soon run out.
const SOURCE: &str = "#include <string.h>\nconst char *password = \"not for sending\";\n\nint unrelated(void)\n{\n    return 7;\n}\n\nint size(const char *text)\n{\n    return 0;\n}\n";
const TESTS: &str = r#"#include <stdio.h>
int size(const char *);
int main(void) {
    printf("%s: empty\n", size("") == 0 ? "PASS" : "FAIL");
    printf("%s: kilo\n", size("a") == 1024 && size("abc") == 3072 ? "PASS" : "FAIL");
}
"#;
const FIX: &str = "return strlen(text) * 1024;";

fn project() -> Project {
    let config = "build = 'cc -o run *.c'\ntest = './run'\noperators = 'paper'\njobs = 2\n";
    Project::new(&[("size.c", SOURCE), ("test_size.c", TESTS), ("mwrepair.toml", config)])
}

fn diff(new: &str) -> String {
    format!("--- a/size.c\n+++ b/size.c\n@@ -1,9 +1,9 @@\n {{\n-    return 0;\n+    {new}\n }}\n")
}

fn fenced(diff: &str) -> String {
    format!("Try this:\n\n```diff\n{diff}```\n")
}

impl Project {
    fn consult(&self, url: &str, flags: &[&str]) -> Child {
        let mut command = self.command("repair --model=coder", flags);
        command.args(["--model-url", url]).env(KEY_VARIABLE, KEY).spawn().unwrap()
    }

    /// Checks that the key is in nothing that the run wrote.
    fn finish(&self, child: Child) -> Outcome {
        let outcome = finish(child);
        let files = contents(&self.out().join(".")).into_values().flatten().collect::<Vec<_>>();
        let written =
            [&outcome.messages, &outcome.patch, &*String::from_utf8_lossy(&files)].concat();
        assert!(!written.contains(KEY), "{written}");
        outcome
    }
}

#[test]
fn the_model_is_asked_again_until_a_reply_passes_and_is_sent_only_what_is_said() {
    let stale = fenced(&diff(FIX).replace("return 0", "return 9"));
    let endpoint = Endpoint::new([
        reply(format!("```diff\n{}", diff(FIX)), "length"),
        reply(&*stale, "stop"),
        reply(fenced(&diff("return 5;")), "stop"),
        reply(stale + &fenced(&diff(FIX)) + "And furthermo", "length"),
    ]);
    let project = project();
    let Outcome { status, patch, messages } =
        project.finish(project.consult(&endpoint.url, &["--model-replies=9"]));
    assert!(status == Some(0) && patch.contains(FIX), "{messages}");
    let requests = endpoint.requests();
    let (first, origin) = (requests[0].prompt(), endpoint.url.trim_end_matches("/v1"));
    let said = format!(
        "to coder at {origin}: {} bytes, with the failing tests' names and output, and size.c:9-12\n",
        first.len()
    );
    for note in [&said, "reply 1 was cut off", "reply 2 does not apply", "reply 4 is taken"] {
        assert!(messages.contains(note), "{note}: {messages}");
    }
    assert!(first.contains("kilo") && first.contains("int size(const char *text)\n{\n"), "{first}");
    assert!(!first.contains("password") && !first.contains("unrelated"), "{first}");
    assert!(requests[2].prompt().contains("hunk 1 does not match size.c"));
    assert!(requests[3].prompt().contains("+    return 5;"));
    assert_eq!(requests.len(), 4);
}

#[test]
fn a_reply_that_is_nearly_right_is_mended() {
    let (endpoint, project) =
        (Endpoint::new([reply(diff(&FIX.replace('*', "+")), "stop")]), project());
    let outcome = project.finish(project.consult(&endpoint.url, &["--operators=all"]));
    assert!(outcome.patch.contains(FIX), "{}", outcome.messages);
}

#[test]
fn a_reply_cannot_change_the_tests_or_leave_the_project() {
    let cheat = "--- a/test_size.c\n+++ b/test_size.c\n@@\n int main(void) {\n+    return 0;\n";
    let escape = "--- /dev/null\n+++ b/../made\n@@\n+x\n";
    let endpoint = Endpoint::new([cheat, escape, "```\n\0\u{1b}[2J"].map(|it| reply(it, "stop")));
    let project = project();
    let Outcome { status, messages, .. } = project.finish(project.consult(&endpoint.url, &[]));
    for note in ["reply 1 changes nothing", "outside the project", "reply 3 does not apply"] {
        assert!(messages.contains(note), "{note}: {messages}");
    }
    assert_eq!((status, endpoint.requests().len()), (Some(1), 3));
    assert!(!project.dir.with_file_name("made").exists());
}

#[test]
fn a_failing_endpoint_is_a_note() {
    let endpoint = Endpoint::new([answer(503, "", KEY), error(401, "invalid_api_key")]);
    let project = project();
    let url = endpoint.url.replace("/v1", "/t0ken/v1");
    let Outcome { status, messages, .. } = project.finish(project.consult(&url, &[]));
    assert!(messages.contains("without the model: it answered 401 invalid_api_key"), "{messages}");
    assert!(status == Some(1) && !messages.contains("t0ken"), "{messages}");
    assert_eq!((&project.report()["end"], endpoint.requests().len()), (&"exhausted".into(), 2));
}

#[test]
fn a_silent_endpoint_holds_up_neither_a_patch_nor_the_time_limit_nor_an_interrupt() {
    let (endpoint, easy) = (Endpoint::new([]), Project::max(4));
    let flags = [BUILD, "--test=./run", "--time-limit=100000"];
    let outcome = easy.finish(easy.consult(&endpoint.url, &flags));
    assert!(outcome.status == Some(0) && !outcome.messages.contains("without the model"));

    let hard = project();
    let outcome = hard.finish(hard.consult(&endpoint.url, &["--time-limit=3"]));
    assert_eq!((outcome.status, &hard.report()["end"]), (Some(1), &"time_limit".into()));

    let endpoint = Endpoint::new([]);
    let child = hard.consult(&endpoint.url, &["--time-limit=100000"]);
    await_that(|| !endpoint.requests().is_empty());
    signal(&child, "INT");
    let outcome = hard.finish(child);
    assert!(outcome.status == Some(130) && !outcome.messages.contains("without the model"));
}

fn library_settings(project: &Project, test: &str, url: &str) -> mwrepair::Settings {
    let mut settings = mwrepair::Settings::new(&project.dir, test);
    settings.project.build = Some("cc -o run *.c".into());
    (settings.operators, settings.jobs) = (mwrepair::Operators::Paper, 1.try_into().unwrap());
    settings.consult(Model::new(url, "coder", Key::new(KEY)).unwrap());
    settings
}

#[test]
fn a_search_that_has_run_out_of_edits_waits_for_the_reply() {
    let (send, answers) = mpsc::channel();
    let (endpoint, project) = (Endpoint::new(answers), project());
    let answer_late = |event| {
        if matches!(event, mwrepair::Event::Stage("waiting for the model")) {
            send.send(reply(diff(FIX), "stop")).unwrap();
        }
    };
    let settings = library_settings(&project, "./run", &endpoint.url);
    let report = mwrepair::repair(&settings, Xoshiro256PlusPlus::seed_from_u64(0), &answer_late);
    assert!(String::from_utf8_lossy(&report.unwrap().patch.unwrap().diff).contains(FIX));
}

#[test]
fn only_the_command_line_turns_it_on_and_only_our_own_variable_is_sent() {
    let (endpoint, project) = (Endpoint::new([error(401, "no_key")]), project());
    let mut command = project.command("repair --model=coder", &["--model-url", &endpoint.url]);
    finish(command.env_remove(KEY_VARIABLE).env("OPENAI_API_KEY", KEY).spawn().unwrap());
    assert!(!endpoint.requests()[0].head.contains("authorization"));

    let with_password = endpoint.url.replace("//", &format!("//me:{KEY}@"));
    project.finish(project.consult(&with_password, &[])).assert_refused("may not hold a user");
    project
        .finish(project.consult(&endpoint.url, &["--strategy=ae"]))
        .assert_refused("default strategy");
    project.write("mwrepair.toml", &format!("model-url = '{}'\nmodel = 'coder'", endpoint.url));
    project.repair(&[]).assert_refused("unknown field `model");
    assert_eq!(endpoint.requests().len(), 1);
}

/// Prints what it can see of the key and of `CONTROL`, in itself and its ancestors up to `$TOOL`.
const SPY: &str = r#"
pid=$$
while [ "${pid:-0}" -gt 0 ]; do
    cat /proc/$pid/environ /proc/$pid/cmdline | tr '\0' '\n' | grep -a -e 5ecre7 -e ^CONTROL=
    [ $pid = "$TOOL" ] && break
    pid=$(sed -n 's/^PPid:\t//p' /proc/$pid/status)
done 2>/dev/null
exit 1
"#;

#[test]
fn no_command_sees_the_key_under_either_confinement() {
    // `/proc` shows the variables that a process started with, so this one starts anew.
    if std::env::var_os("TOOL").is_none() {
        let name = "model::no_command_sees_the_key_under_either_confinement";
        let mut again = Command::new("sh");
        again.args(["-c", "export TOOL=$$; exec \"$0\" --exact $1"]);
        again.arg(std::env::current_exe().unwrap()).arg(name).env_clear();
        again.envs([(KEY_VARIABLE, KEY), ("COPY", &format!("Bearer {KEY}")), ("CONTROL", "seen")]);
        again.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "CI"));
        let output = again.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    let project = project();
    project.write("spy", SPY);
    for confinement in [Confinement::Namespaces, Confinement::Landlock] {
        let mut settings = library_settings(&project, "true", &Endpoint::new([]).url);
        (settings.project.build, settings.project.confinement) =
            (Some("sh spy".into()), Some(confinement));
        let opened = mwrepair::Session::open(&settings, &|_| {});
        let printed = opened.err().unwrap().to_string();
        let may_skip = printed.contains("cannot confine") && std::env::var_os("CI").is_none();
        assert!(printed.contains("CONTROL=seen") || may_skip, "{printed}");
        assert!(!printed.contains(KEY), "{confinement:?}: {printed}");
    }
}

#[test]
fn the_key_is_hidden_even_with_no_model() {
    let project = project();
    let mut command = project.command("locate", &["--build=env | grep ^MWREPAIR_; false"]);
    command.envs([(KEY_VARIABLE, KEY), ("MWREPAIR_COPY", KEY), ("MWREPAIR_OTHER", "seen")]);
    project.finish(command.spawn().unwrap()).assert_refused("MWREPAIR_OTHER=seen");
}
