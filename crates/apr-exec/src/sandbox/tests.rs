//! The guards that stand in for what an older kernel's Landlock cannot do.

use std::fs;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use super::*;

#[test]
fn an_older_landlock_or_none_still_guards_files_and_unix_sockets() {
    let outer = tempfile::tempdir().unwrap();
    let at = |name: &str| outer.path().join(name);
    let cell = Cell { root: at(""), copy: at("copy"), temp: at("temp"), layers: at("layers") };
    for folder in [&cell.copy, &cell.temp, &cell.layers, &at("project")] {
        fs::create_dir(folder).unwrap();
    }
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mutant.c");
    let built =
        std::process::Command::new("cc").args(["-w", source, "-o"]).arg(at("copy/mutant")).status();
    assert!(built.unwrap().success());
    let _listener = UnixListener::bind(at("socket")).unwrap();
    fs::write(at("canary"), "alive").unwrap();

    let oldest = landlock::Abi::detect().map(|_| landlock::Abi(2));
    let kinds = [
        (Confinement::Namespaces, None),
        (Confinement::Namespaces, oldest),
        (Confinement::Landlock, oldest),
    ];
    let sandboxes = kinds.map(|(confinement, landlock)| {
        let mut project = Project::new(at("project"), "");
        project.confinement = Some(confinement);
        Sandbox::probe_with(landlock, &project, &cell)
    });
    assert!(sandboxes.iter().any(Result::is_ok));
    for sandbox in sandboxes.into_iter().flatten() {
        let status = |command: String| {
            let bounds =
                Bounds { total: Duration::MAX, silence: Duration::MAX, output: usize::MAX };
            sandbox
                .spawn(&cell, &command, &Environment::default(), &[])
                .unwrap()
                .finish(bounds)
                .unwrap()
                .ending
        };
        assert!(!sandbox.allows_unix_sockets());
        assert_eq!(
            status(format!("./mutant unix '{}'", at("socket").display())),
            Ending::Exited(1)
        );
        status(format!("echo x > '{}'", at("canary").display()));
        assert_eq!(fs::read(at("canary")).unwrap(), b"alive");
    }
}
