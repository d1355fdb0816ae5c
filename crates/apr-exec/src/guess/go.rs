//! The commands of a Go module, or of a workspace of several.

use std::path::Path;

use regex::regex;
use walkdir::WalkDir;

use super::{Commands, text_of, word};

pub(super) fn commands(dir: &Path) -> Option<Commands> {
    let packages = match text_of(&dir.join("go.work")) {
        Some(workspace) => members(&workspace),
        None => dir.ancestors().any(|it| it.join("go.mod").exists()).then(|| "./...".into())?,
    };
    // Other projects have a `go.mod` just for their tools or bindings.
    let mut files =
        WalkDir::new(dir).into_iter().filter_entry(|it| it.file_name() != "node_modules").flatten();
    files.find(|it| it.file_name().as_encoded_bytes().ends_with(b"_test.go"))?;
    // Unlike `go build`, this compiles just what `go test` then finds in the cache.
    Some((
        Some(format!("go list -export -test {packages} >/dev/null")),
        format!("go test {packages}"),
    ))
}

/// A pattern for each module that a `go.work` uses inside its folder. `./...` would stop at each.
fn members(workspace: &str) -> String {
    let used = regex!(r#"(?m)^[ \t]*(?:use[ \t]+)?(?:"([^"\n]+)"|([^\s"()]+))[ \t]*(?://.*)?\r?$"#);
    let folders =
        used.captures_iter(workspace).filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    let inside = folders.filter(|it| !it.starts_with("..") && !it.starts_with('/'));
    let pattern = |folder: &str| match folder.trim_start_matches("./").trim_end_matches('/') {
        "" | "." => "./...".into(),
        folder => word(&format!("./{folder}/...")),
    };
    Vec::from_iter(inside.map(pattern)).join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_module_of_a_workspace_is_tested() {
        let workspace = "go 1.21\n\nuse ./a\n// old\nuse (\n\t.\n\t\"./b c\" // new\n\t../outside\n)\n\
            replace (\n\tx.org/y => ./y\n)\n";
        assert_eq!(super::members(workspace), "./a/... ./... './b c/...'");
    }
}
