//! The commands that are guessed for C and Java projects as people keep them.

use std::fs;
use std::path::Path;
use std::process::Command;

use apr_exec::Project;

const LISTS: &str = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()\n\
    if(P_CHECKS)\nadd_test(NAME t COMMAND true)\nendif()\n";

/// The build and test commands of `files`, once the user has run `setup` among them.
fn guess(files: &[(&str, &str)], setup: &str) -> [String; 2] {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(dir.path().join(path).parent().unwrap()).unwrap();
        fs::write(dir.path().join(path), text).unwrap();
    }
    run(dir.path(), setup);
    let project = Project::guess(dir.path()).unwrap();
    [project.build.unwrap(), project.test]
}

fn run(dir: &Path, command: &str) {
    let output = Command::new("sh").args(["-c", command]).current_dir(dir).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
#[ignore = "needs cmake, make and ninja"]
fn a_nested_cmake_folder_with_tests_is_taken_before_one_with_none() {
    let setup = "cmake -B build/a && cmake -B 'out/build/b c' -G 'Ninja Multi-Config' \
        -DP_CHECKS=ON '-DCMAKE_CONFIGURATION_TYPES=Release;Debug'";
    assert_eq!(
        guess(&[("CMakeLists.txt", LISTS)], setup),
        [
            "cmake --build 'out/build/b c' --config Release -- -k 0",
            "cd 'out/build/b c' && ctest -C Release"
        ]
    );
}

#[test]
fn the_preset_is_one_for_this_machine_that_turns_the_tests_on() {
    let presets = r#"{"version": 4, "include": ["cmake/base.json"], "configurePresets": [
        {"name": "windows", "inherits": "base",
         "condition": {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}},
        {"name": "xcode", "inherits": "base", "generator": "Xcode"},
        {"name": "board", "inherits": "base", "toolchainFile": "arm.cmake"},
        {"name": "default"},
        {"name": "ci", "inherits": ["base"]}]}"#;
    let base = r#"{"version": 4, "configurePresets": [{"name": "base", "hidden": true,
        "binaryDir": "${sourceDir}/out/${presetName}",
        "cacheVariables": {"P_TESTS": {"type": "BOOL", "value": "ON"}}}]}"#;
    let files =
        [("CMakeLists.txt", LISTS), ("CMakePresets.json", presets), ("cmake/base.json", base)];
    let [build, test] = guess(&files, "");
    assert_eq!(build, "test -d out/ci || cmake --preset ci -B out/ci && cmake --build out/ci");
    assert_eq!(test, "cd out/ci && ctest");
}

#[test]
fn only_an_option_that_turns_the_tests_on_is_set() {
    let lists = "option(P_BUILD_TESTS \"a\" OFF)\noption(P_DISABLE_TESTS \"b\" OFF)\n\
        option(NO_TESTS \"c\" OFF)\noption(P_LATEST \"d\" OFF)\nenable_testing()\n";
    let [build, _] = guess(&[("CMakeLists.txt", lists)], "");
    assert!(build.contains("-B build -DP_BUILD_TESTS=ON &&"), "{build}");
}

#[test]
fn such_an_option_may_depend_on_others_and_start_with_the_projects_name() {
    let lists = "project(my-lib)\ninclude(CTest)\noption(MY_LIB_GPU_TESTS \"a\" OFF)\n\
        cmake_dependent_option(MY_LIB_BUILD_TESTS\n  \"b\" OFF\n  \"BUILD_TESTING\" OFF)\n";
    let [build, _] = guess(&[("CMakeLists.txt", lists)], "");
    assert!(build.contains("-DMY_LIB_BUILD_TESTS=ON &&") && !build.contains("GPU"), "{build}");
}

#[test]
#[ignore = "needs cmake and make"]
fn the_tests_of_a_cmake_project_are_run_even_if_its_top_does_not_enable_ctest() {
    let top =
        "cmake_minimum_required(VERSION 3.21)\nproject(doctested NONE)\nadd_subdirectory(test)\n";
    let copy = "file(COPY a_test DESTINATION . FILE_PERMISSIONS OWNER_READ OWNER_EXECUTE)\n";
    for own in [copy, "enable_testing()\nadd_test(t touch ../ran)\n"] {
        let files = [
            ("CMakeLists.txt", top),
            ("test/CMakeLists.txt", own),
            ("test/a_test", "#!/bin/sh\n>ran"),
        ];
        let [build, test] = guess(&files, "");
        guess(&files, &format!("{build} && ({test}) && test -e build/ran"));
    }
}

#[test]
#[ignore = "needs meson and ninja"]
fn meson_uses_a_configured_folder_and_else_downloads_nothing() {
    let files = [("meson.build", "project('p')\ntest('t', find_program('true'))\n")];
    assert_eq!(guess(&files, "meson setup out/a"), ["ninja -C out/a -k 0", "meson test -C out/a"]);
    assert!(guess(&files, "")[0].contains("meson setup --wrap-mode=nodownload build"));
}

#[test]
#[ignore = "needs Maven"]
fn a_wrapper_is_used_if_it_needs_no_download_even_if_it_is_not_executable() {
    let start = |url: &str, setup| {
        let settings = format!("distributionUrl={url}/apache-maven-0.1-bin.zip\n");
        let files = [
            ("pom.xml", ""),
            ("mvnw", "#!/bin/sh\ncat .mvn/wrapper/maven-wrapper.properties\n"),
            (".mvn/wrapper/maven-wrapper.properties", &settings),
        ];
        guess(&files, setup)[0].split(" -B").next().unwrap().to_owned()
    };
    assert_eq!(start("file:///tools", "chmod +x mvnw"), "./mvnw");
    assert_eq!(start("file:///tools", ""), "sh ./mvnw");
    assert_eq!(start("https://example.invalid", "chmod +x mvnw"), "mvn");
}
