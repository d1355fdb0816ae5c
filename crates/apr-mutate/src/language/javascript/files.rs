//! Which files of a project are not its source: tests, settings of tools, and what a build has made.

use std::path::{Path, PathBuf};

use crate::language::definition::{Reader, file_stem, is_named_as_test};
use crate::syntax::text;

const TEST_FOLDERS: &str =
    "__tests__ __test__ __mocks__ __fixtures__ __snapshots__ spec specs e2e cypress test-d";
/// The words between a name and its extension that mark a test, as in `sum.spec.js`.
const TEST_WORDS: &str = "test tests spec e2e cy test-d tst stories bench";
const SETTINGS: &str = "gulpfile gruntfile jakefile setuptests";
const SOURCE_FOLDERS: [&str; 2] = ["src", "source"];
const OUTPUT_FOLDERS: &str = "dist build out coverage";
/// Nobody writes lines that are this long on average.
const MINIFIED_LINE: usize = 500;

/// The settings of a tool count as test code, since they decide which tests run.
pub(super) fn is_test_or_setting(path: &Path) -> bool {
    let stem = file_stem(path).to_lowercase();
    let has_word = |list| stem.split('.').skip(1).any(|it| text::is_one_of(it.as_bytes(), list));
    let is_source = is_in(path, "src source lib app");
    is_in(path, TEST_FOLDERS)
        || has_word(TEST_WORDS)
        || is_named_as_test(path)
        || text::is_one_of(stem.as_bytes(), SETTINGS)
        || !is_source && has_word("config conf setup workspace")
}

fn is_in(path: &Path, folders: &str) -> bool {
    let mut own = path.parent().into_iter().flatten();
    own.any(|it| text::is_one_of(it.as_encoded_bytes(), folders))
}

pub(super) fn is_generated(path: &Path, read: Reader<'_>) -> bool {
    let stem = file_stem(path);
    let is_output = is_in(path, OUTPUT_FOLDERS) && !is_in(path, "src source lib");
    let is_built = |text: Vec<u8>| {
        let last_line = text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
        last_line.is_some_and(|it| it.starts_with(b"//# sourceMappingURL="))
            || text.len() > MINIFIED_LINE * text::count_lines(&text)
    };
    [".d", ".min", "-min", ".bundle"].iter().any(|it| stem.ends_with(it))
        || is_output
        || origins(path).any(|origin| read(&origin).is_some())
        || read(path).is_some_and(is_built)
}

/// The files that a compiler may have made this one from: TypeScript beside it, or a namesake under
/// `src/` where this is under another folder, as in `lib/a/b.js` or `lib/esm/a/b.js` from `src/a/b.ts`.
fn origins(path: &Path) -> impl Iterator<Item = PathBuf> {
    let extensions: &[&str] = match path.extension().and_then(|it| it.to_str()) {
        Some("js" | "jsx") => &["ts", "tsx"],
        Some("mjs") => &["mts", "ts"],
        Some("cjs") => &["cts", "ts"],
        _ => &[],
    };
    let folders = path.ancestors().skip(1).filter(|_| !extensions.is_empty());
    let moved =
        folders.filter(|it| is_in(&it.join("_"), "lib es esm cjs umd")).flat_map(move |folder| {
            let packages = folder.ancestors().skip(1).take(2);
            let sources = packages.flat_map(|package| SOURCE_FOLDERS.map(|it| package.join(it)));
            sources.filter_map(move |source| Some(source.join(path.strip_prefix(folder).ok()?)))
        });
    let moved = moved.filter(|_| !is_in(path, "src source"));
    let typed = |it: PathBuf| extensions.iter().map(move |extension| it.with_extension(extension));
    moved.clone().chain(moved.chain([path.into()]).flat_map(typed))
}
