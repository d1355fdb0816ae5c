//! What compilers, interpreters and build tools need in order to work well in a confined copy.

pub(super) mod cargo;
pub(super) mod go;
pub(super) mod java;
mod node;

use std::env;
use std::path::PathBuf;

use super::{Project, Shared};
use crate::error::{Context, Result};
use crate::sandbox::{Config, Environment, subfolders};

/// Caches that compilers and package tools write to, under the user's home. They may be links.
const HOME_CACHES: [&str; 4] = [".cache", ".ccache", ".m2", ".gradle"];
/// Python, the JVM and cargo write these for themselves, and do the same without them.
const OPTIONAL_NAMES: [&str; 5] =
    ["__pycache__", "hsperfdata_", ".attach_pid", ".package-cache", ".global-cache"];

/// The folder that `variable` names, or else `usual` in the user's home.
pub(crate) fn tool_home(variable: &str, usual: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)))
}

/// `project.dir` must be canonical.
pub(super) fn sandbox_config(project: &Project) -> Result<Config> {
    let writable = project.writable.iter().map(|path| project.dir.join(path));
    let home = env::home_dir().and_then(|dir| dir.canonicalize().ok());
    let home = home.filter(|dir| dir.parent().is_some());
    let in_home = home.iter().flat_map(|home| HOME_CACHES.map(|it| home.join(it)));
    let elsewhere = cargo::outside_folders(&project.dir).chain(java::named_gradle_home());
    let elsewhere = elsewhere.chain(go::outside_folders(project));
    Ok(Config {
        project: project.dir.clone(),
        confinement: project.confinement,
        limits: project.limits,
        stop: project.stop.clone(),
        writable: writable.map(|path| path.canonicalize().at(&path)).collect::<Result<_>>()?,
        caches: in_home.chain(elsewhere).collect(),
        home,
        bulky: bulky_folders(project),
        optional_names: &OPTIONAL_NAMES,
        activity: java::activity,
    })
}

/// Folders of a project that can be far larger than the rest, and in which nothing has
/// to last from one command to the next. A build may install packages that do have to last.
fn bulky_folders(project: &Project) -> Vec<PathBuf> {
    let is_bulky = |dir: &PathBuf| {
        dir.ends_with(".git")
            || project.build.is_none() && dir.join("pyvenv.cfg").exists()
            || node::holds_fixed_packages(dir, project.build.as_deref())
    };
    let data = project.data.iter().flat_map(|it| project.dir.join(it).canonicalize());
    let data = data.filter(|it| it.starts_with(&project.dir) && *it != project.dir);
    subfolders(&project.dir).filter(is_bulky).chain(data).collect()
}

/// What a command is run for. Each purpose adds to the settings of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// To do what it does for the user.
    AsUser,
    /// To test the unedited project. One test runs at a time, so that a crash names its test.
    Unedited,
    /// To test a candidate. Its verdict must not vary, and its stack traces are not read.
    Candidate,
    /// To test a candidate on the image. A sanitizer does not name the frames of its report, which
    /// takes far longer than most tests, unless suppressions need the names.
    Image,
    /// To build the image. All errors are shown, since each that is not would cost another build.
    ImageBuild,
}

impl Shared {
    pub fn environment(&self, purpose: Purpose) -> Environment {
        let mut environment = self.environment.clone();
        go::adjust(purpose, &mut environment);
        node::set_up(purpose, &mut environment);
        if purpose >= Purpose::Unedited {
            environment.set("RUST_TEST_THREADS", "1");
        }
        if purpose >= Purpose::Candidate {
            environment.fixed_addresses = true;
            environment.set_default("PYTHONHASHSEED", "0");
            environment.set("RUST_BACKTRACE", "0");
        }
        if purpose >= Purpose::Image {
            self.rustc_wrapper.iter().for_each(|path| environment.set("RUSTC_WRAPPER", path));
            let [asan, lsan] = ["ASAN_OPTIONS", "LSAN_OPTIONS"].map(|name| environment.text(name));
            if ![&*asan, &lsan, &self.test_command].iter().any(|text| text.contains("suppressions"))
            {
                // AddressSanitizer reads this variable too, and test commands seldom set it.
                environment.set("LSAN_OPTIONS", format!("symbolize=0:{lsan}"));
            }
        }
        if purpose >= Purpose::ImageBuild {
            environment.set_default("MAKEFLAGS", "k");
            environment
                .set_default("JDK_JAVAC_OPTIONS", "-Xmaxerrs 100000 -XDshould-stop.ifError=FLOW");
        }
        environment
    }
}
