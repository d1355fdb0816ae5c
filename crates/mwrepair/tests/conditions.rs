//! A bug that only a condition learnt from traces fixes: a short stay is free from the age of 65.
//! That takes two new tests and a number that the source does not hold.

use std::fs;
use std::num::NonZeroUsize;

use mwrepair::{Repair, Settings, repair};
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

/// Age, days and the fee. The first three fail.
const CASES: [[i32; 3]; 12] = [
    [65, 1, 0],
    [90, 2, 0],
    [71, 2, 0],
    [64, 1, 7],
    [64, 2, 14],
    [65, 3, 21],
    [90, 3, 21],
    [99, 5, 35],
    [30, 1, 7],
    [1, 2, 14],
    [70, 80, 560],
    [0, 4, 0],
];

fn each_case(write: impl Fn(usize, [i32; 3]) -> String) -> String {
    CASES.into_iter().enumerate().map(|(number, case)| write(number, case)).collect()
}

fn search(
    files: &[(&str, &str)],
    build: Option<&str>,
    test: &str,
    conditions: bool,
) -> Option<Repair> {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("src")).unwrap();
    files.iter().for_each(|(path, text)| fs::write(dir.path().join(path), text).unwrap());
    let mut settings = Settings::new(dir.path(), test);
    (settings.project.build, settings.jobs) = (build.map(String::from), NonZeroUsize::MIN);
    (settings.search.conditions, settings.search.max_candidates) = (conditions, Some(600));
    // A bound that was fitted to the tests makes a patch only a lead.
    settings.min_confidence = 0.0;
    repair(&settings, Xoshiro256PlusPlus::seed_from_u64(0), &|_| {}).unwrap().patch
}

fn assert_learns(files: &[(&str, &str)], build: Option<&str>, test: &str) {
    let patch = search(files, build, test, true).expect("a condition separates the cases");
    let edits = patch.edits.concat();
    assert!(edits.contains("age") && edits.contains("days"), "{edits}");
    assert!(edits.contains("64") || edits.contains("65"), "{edits}");
    assert_eq!(patch.caveat, Some("tests_own_literal"));
}

#[test]
fn in_rust_where_nothing_else_fixes_it() {
    let source = "pub fn fee(age: i32, days: i32) -> i32 {\n    if age > 0 {\n        return days * 7;\n    }\n    0\n}\n";
    let tests = each_case(|n, [age, days, fee]| {
        format!("#[test]\nfn case_{n}() {{\n    assert_eq!(fee({age}, {days}), {fee});\n}}\n")
    });
    let manifest =
        "[package]\nname = \"stay\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";
    let files = [("Cargo.toml", manifest), ("src/lib.rs", &format!("{source}{tests}"))];
    let (build, test) = (Some("cargo test --lib --no-run"), "cargo test --lib");
    assert_learns(&files, build, test);
    assert!(search(&files, build, test, false).is_none());
}

#[test]
#[ignore = "needs pytest"]
fn in_python() {
    let source = "def fee(age, days):\n    if age > 0:\n        return days * 7\n    return 0\n";
    let tests = each_case(|n, [age, days, fee]| {
        format!("def test_{n}():\n    assert fee({age}, {days}) == {fee}\n")
    });
    let tests = format!("from stay import fee\n{tests}");
    assert_learns(&[("stay.py", source), ("test_stay.py", &tests)], None, "python3 -m pytest");
}

#[test]
#[ignore = "needs CMake"]
fn in_c() {
    let source = "int fee(int age, int days)\n{\n    if (age > 0) {\n        return days * 7;\n    }\n    return 0;\n}\n";
    let main = "#include <stdlib.h>\nint fee(int, int);\n\
        int main(int count, char **words) { return fee(atoi(words[1]), atoi(words[2])) != atoi(words[3]); }\n";
    let tests =
        each_case(|n, [age, days, fee]| format!("add_test(case_{n} run {age} {days} {fee})\n"));
    let files = [
        ("stay.c", source),
        ("test_stay.c", main),
        ("CTestTestfile.cmake", &tests.replace(" run ", " ./run ")),
    ];
    assert_learns(&files, Some("cc -o run stay.c test_stay.c"), "ctest");
}

#[test]
#[ignore = "needs a JDK and junit4"]
fn in_java() {
    let source = "class Stay {\n    static int fee(int age, int days) {\n        if (age > 0) {\n            \
        return days * 7;\n        }\n        return 0;\n    }\n}\n";
    let tests = each_case(|n, [age, days, fee]| {
        format!(
            "@org.junit.Test public void case{n}() {{ org.junit.Assert.assertEquals({fee}, Stay.fee({age}, {days})); }}\n"
        )
    });
    let files = [
        ("Stay.java", source),
        ("StayTest.java", &format!("public class StayTest {{\n{tests}}}\n")),
    ];
    let path = "-cp out:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar";
    let build = format!("javac -J-XX:TieredStopAtLevel=1 {path} -d out *.java");
    assert_learns(
        &files,
        Some(&build),
        &format!("java {path} org.junit.runner.JUnitCore StayTest"),
    );
}
