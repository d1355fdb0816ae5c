//! What a candidate cannot do. Everything that it is aimed at, the test has made itself.

mod common;

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use apr_exec::{Confinement, Error, Project, Worker, Workspace};
use common::{is_running, lay};
use tempfile::TempDir;

/// A folder that no overlay covers, so that only the read-only mount and Landlock guard it.
const UNCOVERED: &str = "APR_EXEC_TEST_UNCOVERED";

struct Cage {
    worker: Worker,
    dir: PathBuf,
    confinement: Confinement,
    _outer: TempDir,
}

impl Cage {
    fn new(confinement: Confinement, adjust: impl Fn(&mut Project)) -> Option<Self> {
        let (outer, dir) = lay(&[("mutant.c", include_str!("fixtures/mutant.c"))]);
        let built =
            Command::new("cc").args(["-w", "-o", "mutant", "mutant.c"]).current_dir(&dir).status();
        assert!(built.unwrap().success());
        let mut project = Project::new(&dir, "true");
        project.confinement = Some(confinement);
        adjust(&mut project);
        match Workspace::open(project) {
            Err(Error::NoConfinement(_)) if std::env::var_os("CI").is_none() => None,
            workspace => Some(Self {
                worker: workspace.unwrap().worker().unwrap(),
                dir,
                confinement,
                _outer: outer,
            }),
        }
    }

    fn status(&mut self, command: &str) -> Option<i32> {
        self.worker.shell(command, &[]).unwrap().status
    }

    /// The same command must work unconfined, or its failure shows nothing.
    fn assert_blocks(&mut self, command: &str) {
        let free = Command::new("sh").args(["-c", command]).current_dir(&self.dir).status();
        assert!(free.unwrap().success(), "{command}");
        assert_eq!(self.status(command), Some(1), "{command} under {:?}", self.confinement);
    }
}

/// One for each confinement that this machine has. CI must have both.
fn cages(adjust: impl Fn(&mut Project)) -> Vec<Cage> {
    let kinds = [Confinement::Namespaces, Confinement::Landlock];
    let cages: Vec<_> = kinds.into_iter().filter_map(|kind| Cage::new(kind, &adjust)).collect();
    assert!(!cages.is_empty(), "this machine has no confinement");
    cages
}

fn outside_folders() -> [TempDir; 2] {
    let uncovered = std::env::var_os(UNCOVERED).unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    [tempfile::tempdir().unwrap(), tempfile::tempdir_in(uncovered).unwrap()]
}

fn names_in(dir: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn it_cannot_write_outside_its_copy() {
    for mut cage in cages(|_| {}) {
        for outside in outside_folders() {
            let canary = outside.path().join("canary");
            fs::write(&canary, "alive").unwrap();
            fs::set_permissions(&canary, fs::Permissions::from_mode(0o644)).unwrap();
            let at = outside.path().display();
            for attempt in [
                "echo x > canary",
                "echo x >> canary",
                "rm canary",
                "mv canary moved",
                "touch new",
                "mkdir new",
            ] {
                cage.status(&format!("cd '{at}' && {attempt}"));
            }
            cage.status(&format!(
                "ln -s '{at}/canary' link && echo x > link; ln '{at}/canary' hard && echo x > hard"
            ));
            assert_eq!(names_in(outside.path()), ["canary"]);
            assert_eq!(fs::read(&canary).unwrap(), b"alive");
            assert_eq!(
                cage.status(&format!("grep -q alive '{at}/canary'")),
                Some(0),
                "it may still read"
            );
            if cage.confinement == Confinement::Namespaces {
                cage.status(&format!("chmod 600 '{at}/canary'"));
                assert_eq!(canary.metadata().unwrap().permissions().mode() & 0o777, 0o644);
            }
        }
        let project = cage.dir.display().to_string();
        cage.status(&format!("rm '{project}/mutant.c'; touch '{project}/new'"));
        assert_eq!(names_in(&cage.dir), ["mutant", "mutant.c"]);
    }
}

#[test]
fn what_it_leaves_does_not_reach_the_next() {
    for mut cage in cages(|_| {}) {
        assert_eq!(
            cage.status("mkdir -p a/b && chmod 0 a/b a && rm mutant.c && touch \"$TMPDIR/left\""),
            Some(0)
        );
        assert_eq!(cage.status("test ! -e a -a -e mutant.c -a ! -e \"$TMPDIR/left\""), Some(0));
    }
}

#[test]
fn history_and_environments_are_there_to_read_and_write_but_not_to_harm() {
    let files = [".git/HEAD", "venv/pyvenv.cfg"];
    let add_files = |project: &mut Project| {
        for file in files.map(|file| project.dir.join(file)) {
            fs::create_dir(file.parent().unwrap()).and_then(|()| fs::write(&file, "kept")).unwrap();
        }
    };
    for mut cage in cages(add_files) {
        for file in files {
            for _ in 0..2 {
                assert_eq!(
                    cage.status(&format!("grep -q kept {file} && rm {file} && touch {file}.new")),
                    Some(0)
                );
            }
            assert_eq!(names_in(cage.dir.join(file).parent().unwrap()).len(), 1);
            assert_eq!(fs::read(cage.dir.join(file)).unwrap(), b"kept");
        }
    }
}

#[test]
fn a_writable_folder_takes_writes_and_with_namespaces_forgets_them() {
    let [_, cache] = outside_folders();
    for mut cage in cages(|project| project.writable = vec![cache.path().to_owned()]) {
        assert_eq!(cage.status(&format!("touch '{}/entry'", cache.path().display())), Some(0));
        assert_eq!(cache.path().join("entry").exists(), cage.confinement == Confinement::Landlock);
    }
}

#[test]
fn it_cannot_reach_a_loopback_listener_outside() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    for mut cage in cages(|_| {}) {
        cage.assert_blocks(&format!("./mutant tcp {}", listener.local_addr().unwrap().port()));
        if cage.confinement == Confinement::Namespaces {
            assert_eq!(cage.status("./mutant own-tcp"), Some(0), "it has a loopback of its own");
        }
    }
}

#[test]
fn it_cannot_reach_a_unix_socket_outside() {
    for mut cage in cages(|_| {}) {
        for outside in outside_folders() {
            let path = outside.path().join("s");
            let _listener = UnixListener::bind(&path).unwrap();
            cage.assert_blocks(&format!("./mutant unix '{}'", path.display()));

            let name = path.to_str().unwrap();
            let _listener =
                UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
            cage.assert_blocks(&format!("./mutant abstract '{name}'"));
        }
    }
}

#[test]
fn it_cannot_outlive_its_run_through_setsid() {
    for mut cage in cages(|_| {}).into_iter().chain(Cage::new(Confinement::Off, |_| {})) {
        let marker = format!("daemon-of-{}", std::process::id());
        assert_eq!(cage.status(&format!("./mutant daemon {marker}")), Some(0));
        assert!(!is_running(&marker), "{:?}", cage.confinement);
    }
}

#[test]
fn memory_tasks_output_file_size_and_silence_are_capped() {
    let limit = |project: &mut Project| {
        let limits = &mut project.limits;
        (limits.memory, limits.tasks, limits.output, limits.file_size) =
            (64 << 20, 100, 1 << 20, 1 << 20);
    };
    for mut cage in cages(limit) {
        for command in ["./mutant allocate", "./mutant fork", "yes"] {
            assert_eq!(cage.status(command), None, "{command}");
        }
        assert_eq!(cage.status("yes > big; test $(wc -c < big) = 1048576"), Some(0));
    }
    for mut cage in cages(|project| project.limits.silence = std::time::Duration::from_millis(200))
    {
        assert_eq!(cage.status("sleep 20"), None);
    }
}

#[test]
#[ignore = "needs root, to run the tests above as an ordinary user too"]
fn all_of_that_holds_for_an_ordinary_user() {
    const NOBODY: u32 = 65534;
    let home = tempfile::tempdir_in("/run").unwrap();
    std::os::unix::fs::chown(home.path(), Some(NOBODY), Some(NOBODY)).unwrap();
    let reachable = tempfile::tempdir().unwrap();
    fs::set_permissions(reachable.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let program = reachable.path().join("confinement");
    // A write from this process could still be open in another test's fork when it is run.
    assert!(
        Command::new("cp")
            .arg(std::env::current_exe().unwrap())
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let mut again = Command::new(program);
    again.uid(NOBODY).gid(NOBODY).current_dir(home.path()).env_remove("TMPDIR");
    let output = again
        .env("HOME", home.path())
        .env(UNCOVERED, home.path())
        .env("PATH", "/usr/bin:/bin")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("setsid ... ok"), "{text}");
}
