//! Helpers that the tests share.

use std::fs;
use std::path::Path;
use std::process::Command;

use apr_mutate::{Edit, EditId, Operator, Patch, Program, SourceFile, StatementId, operators};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const C_SAMPLE: &str = include_str!("samples/tangle.c");
pub const CPP_SAMPLE: &str = include_str!("samples/tangle.cpp");
pub const GO_SAMPLE: &str = include_str!("samples/tangle.go");
pub const JAVA_SAMPLE: &str = include_str!("samples/Tangle.java");
pub const JAVASCRIPT_SAMPLE: &str = include_str!("samples/tangle.js");
pub const TYPESCRIPT_SAMPLE: &str = include_str!("samples/tangle.ts");
pub const RUST_SAMPLE: &str = include_str!("samples/tangle.rs.in");
pub const PYTHON_SAMPLE: &str = include_str!("samples/tangle.py");

pub fn parse(path: &str, source: impl Into<Vec<u8>>) -> Program {
    Program::parse(vec![SourceFile::new(path, source)]).unwrap()
}

pub fn files(list: &[(&str, &str)]) -> Vec<SourceFile> {
    list.iter().map(|&(path, text)| SourceFile::new(path, text)).collect()
}

/// In ascending order.
pub fn ids(edits: &[Edit]) -> Vec<EditId> {
    let mut ids: Vec<_> = edits.iter().map(Edit::id).collect();
    ids.sort();
    ids
}

pub fn exchanges(program: &Program) -> Vec<Edit> {
    program.statements().flat_map(|site| operators::Exchange.propose(program, site)).collect()
}

pub fn texts(program: &Program) -> Vec<String> {
    program
        .statements()
        .map(|id| program.text(id))
        .map(|text| String::from_utf8_lossy(text).into_owned())
        .collect()
}

/// The first statement that starts with `text`.
pub fn find(program: &Program, text: &str) -> StatementId {
    let found = program.statements().find(|&id| program.text(id).starts_with(text.as_bytes()));
    found.unwrap_or_else(|| panic!("no {text:?} in {:?}", texts(program)))
}

pub fn edits_at(program: &Program, site: StatementId) -> Vec<Edit> {
    operators::all().iter().flat_map(|operator| operator.propose(program, site)).collect()
}

pub fn all_edits(program: &Program) -> Vec<Edit> {
    program.statements().flat_map(|site| edits_at(program, site)).collect()
}

/// The one file of the program, patched.
pub fn applied(program: &Program, patch: &Patch) -> Vec<u8> {
    program.apply(patch).unwrap().pop().unwrap_or_else(|| program.files()[0].clone()).bytes
}

/// Patches of up to `size` edits, with every operator equally likely.
pub fn random_patches(program: &Program, seed: u64, count: usize, size: usize) -> Vec<Patch> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (sites, operators): (Vec<_>, _) = (program.statements().collect(), operators::all());
    let mut random_patch = || {
        let mut patch = Patch::default();
        let wanted = rng.random_range(1..=size);
        while patch.len() < wanted {
            let operator = &operators[rng.random_range(0..operators.len())];
            let mut edits = operator.propose(program, sites[rng.random_range(0..sites.len())]);
            if !edits.is_empty() {
                patch.push(edits.swap_remove(rng.random_range(0..edits.len()))).ok();
            }
        }
        patch
    };
    (0..count).map(|_| random_patch()).collect()
}

/// A few edits of each operator, from all over the program, each as a patch.
pub fn some_of_each(program: &Program, count: usize) -> Vec<Patch> {
    let of = |operator: Box<dyn Operator>| {
        let best = |site| operator.propose(program, site).into_iter().take(2);
        let edits: Vec<_> = program.statements().flat_map(best).collect();
        let step = edits.len().div_ceil(count).max(1);
        edits.into_iter().step_by(step).map(Patch::from)
    };
    operators::all().into_iter().flat_map(of).collect()
}

pub fn write(folder: &Path, files: &[SourceFile]) {
    for file in files {
        let path = folder.join(&file.path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &file.bytes).unwrap();
    }
}

/// The standard output of a shell command, which must succeed.
pub fn shell(folder: &Path, command: &str) -> String {
    let output = Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
