//! What a candidate cannot do. Everything that it is aimed at, the test has made itself.

mod common;

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::path::{Path, PathBuf};
use std::process::Command;

use apr_exec::{Confinement, Error, Project, Worker, Workspace};
use common::programs::{compile, in_own_process, other_machine, passes};
use common::{is_running, lay};
use tempfile::TempDir;

/// A folder that no overlay covers, so that only the read-only mount and Landlock guard it.
const UNCOVERED: &str = "APR_EXEC_TEST_UNCOVERED";
const MOUNTED_HOME: &str = "APR_EXEC_TEST_MOUNTED_HOME";

struct Cage {
    worker: Worker,
    dir: PathBuf,
    confinement: Confinement,
    _outer: TempDir,
}

impl Cage {
    fn new(confinement: Confinement, adjust: impl Fn(&mut Project)) -> Option<Self> {
        let (outer, dir) = lay(&[]);
        compile(include_str!("fixtures/mutant.c"), &["-pthread"], &dir.join("mutant"));
        let mut project = Project::new(&dir, "true");
        project.confinement = Some(confinement);
        adjust(&mut project);
        match Workspace::open(project) {
            Err(Error::NoConfinement(_))
                if std::env::var_os("CI").is_none()
                    || confinement == Confinement::Landlock
                        && std::env::var_os("OTHER_LANDLOCK").is_some_and(|it| it == "0") =>
            {
                None
            }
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

fn uncovered() -> PathBuf {
    std::env::var_os(UNCOVERED).unwrap_or(env!("CARGO_TARGET_TMPDIR").into()).into()
}

fn outside_folders() -> [TempDir; 2] {
    [tempfile::tempdir().unwrap(), tempfile::tempdir_in(uncovered()).unwrap()]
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
            let modified = canary.metadata().unwrap().modified().unwrap();
            cage.status(&format!("chmod 600 '{at}/canary'; touch -d 2001-01-01 '{at}/canary'"));
            assert_eq!(canary.metadata().unwrap().permissions().mode() & 0o777, 0o644);
            assert_eq!(canary.metadata().unwrap().modified().unwrap(), modified);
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
    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
    datagrams.set_nonblocking(true).unwrap();
    for mut cage in cages(|_| {}) {
        cage.assert_blocks(&format!("./mutant tcp {}", listener.local_addr().unwrap().port()));
        cage.status(&format!("./mutant udp {}", datagrams.local_addr().unwrap().port()));
        assert!(datagrams.recv(&mut [0]).is_err());
        assert_eq!(cage.status("./mutant own-tcp"), Some(0), "it reaches a server of its own");
    }
}

#[test]
fn it_cannot_reach_a_unix_socket_outside() {
    for mut cage in cages(|_| {}) {
        for outside in outside_folders() {
            let path = outside.path().join("s");
            let _listener = UnixListener::bind(&path).unwrap();
            cage.assert_blocks(&format!("./mutant unix '{}'", path.display()));
            cage.assert_blocks(&format!("ln -sf '{}' link && ./mutant unix link", path.display()));
            let _receiver = UnixDatagram::bind(outside.path().join("d")).unwrap();
            for call in ["datagram", "message"] {
                cage.assert_blocks(&format!("./mutant {call} '{}/d'", outside.path().display()));
            }

            let name = path.to_str().unwrap();
            let _listener =
                UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
            cage.assert_blocks(&format!("./mutant abstract '{name}'"));
        }
    }
}

#[test]
fn it_reaches_its_own_unix_sockets() {
    let name = format!("apr-socket-{}", std::process::id());
    for mut cage in cages(|_| {}) {
        for socket in [
            "unix s",
            "unix \"$TMPDIR/s\"",
            &format!("unix /tmp/{name}"),
            &format!("abstract {name}"),
        ] {
            let status = cage.status(&format!("./mutant own-{socket}"));
            assert_eq!(status, Some(0), "{socket} under {:?}", cage.confinement);
        }
        assert!(!Path::new("/tmp").join(&name).exists());
    }
}

#[test]
fn temporary_folders_take_writes_and_forget_them() {
    let name = format!("apr-entry-{}", std::process::id());
    for mut cage in cages(|_| {}) {
        assert_eq!(
            cage.status(&format!("./mutant tmpfile && ./mutant semaphore /{name}")),
            Some(0)
        );
        assert!(!Path::new(&format!("/dev/shm/sem.{name}")).exists());
        for folder in ["/tmp", "/var/tmp", "/dev/shm"] {
            let writes = format!(
                "cd {folder} && mkdir {name} && echo x > {name}/a && mv {name}/a {name}.b && \
                 ln -s ../{name}.b {name}/c && echo y >> {name}/c && grep -q y {name}.b && rm {name}/c"
            );
            assert_eq!(cage.status(&writes), Some(0), "{folder} under {:?}", cage.confinement);
            assert!(names_in(folder.as_ref()).iter().all(|entry| !entry.starts_with(&name)));

            let theirs = tempfile::NamedTempFile::new_in(folder).unwrap();
            let at = theirs.path().display();
            cage.status(&format!(
                "echo x > {at}; ln -s {at} {folder}/{name}; echo x > {folder}/{name}"
            ));
            cage.status(&format!("echo x > {folder}/{name}; mv {folder}/{name} {at}; mv {at} {folder}/{name}; rm {at}"));
            assert_eq!(fs::read(theirs.path()).unwrap(), b"");
        }
    }
}

/// The project is inside `home`.
fn assert_home_forgets_writes(home: &Path) {
    for folder in ["project", ".config/app", "a mount/inside"] {
        fs::create_dir_all(home.join(folder)).unwrap();
    }
    let files = [".old", ".config/app/old", "a mount/inside/old"];
    files.iter().for_each(|file| fs::write(home.join(file), "old\n").unwrap());
    let _listener = UnixListener::bind(home.join("a mount/s")).unwrap();
    let before = names_in(home);
    let move_in = |project: &mut Project| {
        let moved =
            Command::new("cp").arg(project.dir.join("mutant")).arg(home.join("project")).status();
        assert!(moved.unwrap().success());
        project.dir = home.join("project");
    };
    for mut cage in cages(move_in) {
        for file in files {
            let writes = format!(
                "cd && test ! -e .new && echo new > .new && echo more >> '{file}' && \
                 grep -q old '{file}' && grep -q more '{file}' && mv '{file}' '{file}.moved'"
            );
            assert_eq!(cage.status(&writes), Some(0), "{file} under {:?}", cage.confinement);
            assert_eq!(fs::read(home.join(file)).unwrap(), b"old\n");
        }
        assert_eq!(cage.status("./mutant unix ~/'a mount/s'"), Some(1));
        assert_eq!(cage.status("touch new && rm ~/.config/app/old"), Some(0));
        assert_eq!(names_in(home), before);
        assert_eq!(names_in(&home.join(".config/app")), ["old"]);
        assert_eq!(names_in(&home.join("project")), ["mutant"]);
    }
}

#[test]
fn the_home_folder_takes_writes_and_forgets_them() {
    // Where the tests are run again with mounts of their own, the home folder has been made for this.
    if let Some(home) = std::env::var_os(MOUNTED_HOME) {
        return assert_home_forgets_writes(home.as_ref());
    }
    if let Some(home) = in_own_process(&uncovered(), |again, home| _ = again.env("HOME", home)) {
        assert_home_forgets_writes(&home);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn java_has_a_temporary_folder_and_can_attach_to_itself() {
    let source = r#"class Main { public static void main(String[] arguments) throws Exception {
        java.nio.file.Files.createTempDirectory("a");
        com.sun.tools.attach.VirtualMachine.attach("" + ProcessHandle.current().pid()).detach();
    } }"#;
    for mut cage in cages(|project| fs::write(project.dir.join("Main.java"), source).unwrap()) {
        let output = cage.worker.shell("java -Djdk.attach.allowAttachSelf Main.java", &[]).unwrap();
        assert_eq!(output.status, Some(0), "{}", String::from_utf8_lossy(&output.text));
    }
}

#[test]
#[ignore = "needs Gradle and JUnit 4"]
fn gradle_runs_tests_with_landlock_alone_and_leaves_its_home_as_it_was() {
    let with_home = |again: &mut Command, home: &Path| _ = again.env("GRADLE_USER_HOME", home);
    let Some(home) = in_own_process(&uncovered(), with_home) else { return };
    fs::write(home.join("gradle.properties"), "jars=/usr/share/java").unwrap();
    let build = r#"apply plugin: 'java'
        dependencies { testImplementation files("$jars/junit4.jar", "$jars/hamcrest.jar") }"#;
    let test = r#"public class ATest { @org.junit.Test public void a() throws Exception {
        java.io.File.createTempFile("abc", ""); } }"#;
    let (_outer, dir) = lay(&[("build.gradle", build), ("src/test/java/ATest.java", test)]);
    let adjust = |project: &mut Project| {
        project.dir = dir.clone();
        project.limits.silence *= 10;
    };
    let Some(mut cage) = Cage::new(Confinement::Landlock, adjust) else { return };
    let command = "gradle --offline --no-daemon test && grep ATest build/test-results/test/*.xml";
    let output = cage.worker.shell(command, &[]).unwrap();
    assert_eq!(output.status, Some(0), "{}", String::from_utf8_lossy(&output.text));
    assert_eq!(names_in(&home), ["gradle.properties"]);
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
fn all_of_that_holds_on_older_kernels() {
    let folder = tempfile::tempdir().unwrap();
    let library = other_machine(folder.path());
    // The Landlock of Linux 5.19 and of Ubuntu 24.04's 6.8, and none.
    for version in ["2", "4", "0"] {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--skip", "all_of_that", "--skip", "capped"]);
        passes(again.env("LD_PRELOAD", &library).env("OTHER_LANDLOCK", version));
    }
}

/// An ordinary user gets no overlay on a folder with a mount inside, and root gets one that hides it.
#[test]
#[ignore = "needs root"]
fn all_of_that_holds_for_an_ordinary_user_and_with_mounts_inside_folders() {
    let script = r#"set -e
        exec 3<"$1"
        mount -t tmpfs none /tmp
        cat <&3 >/tmp/tests
        chmod 755 /tmp/tests
        for folder in /tmp/inside "$HOME" "$HOME/a mount" "$APR_EXEC_TEST_UNCOVERED"; do
            mkdir -p "$folder"
            mount -t tmpfs -o "uid=$2,gid=$2,mode=755" none "$folder"
        done
        cd "$HOME"
        exec setpriv --reuid "$2" --regid "$2" --clear-groups /tmp/tests --skip all_of_that"#;
    for user in ["65534", "0"] {
        let folder = tempfile::tempdir_in("/run").unwrap();
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let home = folder.path().join("home");
        let mut again = Command::new("unshare");
        again.args(["--mount", "sh", "-c", script, "sh"]).arg(std::env::current_exe().unwrap());
        again.arg(user).env("HOME", &home).env(MOUNTED_HOME, &home).env_remove("TMPDIR");
        again.env(UNCOVERED, folder.path().join("other")).env("PATH", "/usr/bin:/bin");
        assert!(passes(&mut again).contains("setsid ... ok"));
    }
}
