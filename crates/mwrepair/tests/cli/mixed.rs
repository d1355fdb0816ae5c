//! Projects of several languages.

use super::{BUILD, Outcome, Project};

const TOOL: &str = "def size(items):\n    return len(items)\n";

#[test]
fn a_language_that_the_build_will_not_have_changed_does_not_cost_the_others_their_fast_path() {
    let project = Project::max(4);
    project.write("size.py", TOOL);
    project.write("size.approved", TOOL);
    let Outcome { patch, messages, .. } =
        project.repair(&[&format!("{BUILD} && cmp -s size.py size.approved"), "--test=./run"]);
    assert!(patch.contains("+    if (a >"), "{messages}");
    assert!(messages.contains("the Python code does not build when instrumented"), "{messages}");
    assert!(!messages.contains("taking the plain path"), "{messages}");
}
