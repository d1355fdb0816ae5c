//! Telling what a test command compiled from what its tests left.

use std::fs;
use std::io::Read;
use std::path::Path;

/// Byte code, its archives, and the files by which make, libtool and CMake know what is up to date.
const EXTENSIONS: [&str; 12] =
    ["pyc", "class", "jar", "d", "h", "la", "lai", "lo", "Po", "Plo", "cmake", "ninja"];
/// What a compiler to JavaScript writes.
const SCRIPTS: [&str; 5] = ["js", "cjs", "mjs", "map", "tsbuildinfo"];
const NAMES: [&str; 5] = ["CMakeCache.txt", "Makefile", ".dirstamp", ".ninja_deps", ".ninja_log"];
/// Folders in which only build tools write.
const FOLDERS: [&str; 5] = ["CMakeFiles", ".libs", ".gradle", "classes", "maven-status"];
/// Where Maven and Gradle copy the resources that belong on the class path.
const RESOURCES: [&str; 2] = ["target/test-classes", "build/resources"];

/// Whether a build tool made or removed `path`, which lies in a tree at `root`.
pub(super) fn is_product(root: &Path, path: &Path) -> bool {
    let on_disk = root.join(path);
    let is_build_folder = |folder: &Path| {
        FOLDERS.iter().chain(&RESOURCES).any(|name| folder.ends_with(name))
            || root.join(folder).join(".rustc_info.json").exists()
                && !path.starts_with(folder.join("tmp"))
    };
    // libtool puts a script in the place of each program.
    let is_wrapper =
        || on_disk.with_file_name(".libs").join(path.file_name().unwrap_or_default()).exists();
    path.extension()
        .is_some_and(|own| EXTENSIONS.iter().chain(&SCRIPTS).any(|extension| own == *extension))
        || NAMES.iter().any(|name| path.ends_with(name))
        || path.ancestors().any(is_build_folder)
        || is_machine_code(&on_disk)
        || on_disk.is_file() && is_wrapper()
}

/// A link to a shared library counts as one.
fn is_machine_code(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(&magic, b"\x7fELF" | b"!<ar")
}
