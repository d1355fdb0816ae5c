//! How the user's test command started a process, so that it can be started again without it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{Environment, quote, quote_path};

/// Variables that a shell or the sandbox sets, and that are no part of a launch.
const AMBIENT: [&str; 6] = ["_", "PWD", "OLDPWD", "SHLVL", "TMPDIR", "APR_PROJECT"];
const SYSTEM_PROGRAMS: [&str; 3] = ["/bin", "/usr/bin", "/usr/local/bin"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub dir: String,
    /// The program comes first.
    pub arguments: Vec<String>,
    /// Those that the test command set or changed.
    pub variables: Vec<(String, String)>,
    /// The folder of the record that it was read from, if any.
    pub record: PathBuf,
}

impl Launch {
    /// Shell text with which a script records its own launch, in a new folder inside `folder`.
    pub fn recorder(folder: &Path) -> String {
        let template = quote_path(&folder.join("XXXXXXXX"));
        format!(
            r#"(to=$(mktemp -d {template}) && printf %s "$PWD" >"$to/dir" && cat /proc/$$/cmdline >"$to/arguments" && cat /proc/$$/environ >"$to/variables")"#
        )
    }

    /// Reads one record, made under a test command that was started with `given`.
    pub fn read(record: &Path, given: &Environment) -> Option<Self> {
        let fields = |name| {
            let bytes = fs::read(record.join(name)).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            Some(Vec::from_iter(text.split_terminator('\0').map(String::from)))
        };
        let variables = fields("variables")?;
        let variables = variables.iter().filter_map(|pair| pair.split_once('='));
        let launch = Self::new(fields("dir")?.pop()?, fields("arguments")?, variables, given);
        Some(Self { record: record.into(), ..launch })
    }

    /// Of all the process's `variables`, keeps those that the test command was not `given`.
    pub fn new<'a>(
        dir: String,
        arguments: Vec<String>,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        given: &Environment,
    ) -> Self {
        let is_new = |(name, value): &(&str, &str)| {
            !AMBIENT.contains(name)
                && given.variables.get(OsStr::new(name)).is_none_or(|usual| usual != value)
        };
        let variables = variables.filter(is_new).map(|(name, value)| (name.into(), value.into()));
        Self { dir, arguments, variables: variables.collect(), ..Self::default() }
    }

    /// Whether `library`, if it is preloaded, goes into a test program and displaces no other. A shell
    /// or the like would gain nothing.
    pub(super) fn can_preload(&self, library: &Path) -> bool {
        let is_plain = |(name, _): &(String, _)| is_identifier(name) && name != "LD_PRELOAD";
        let is_own = |program: &String| {
            program.contains('/')
                && Path::new(program)
                    .parent()
                    .is_some_and(|it| !SYSTEM_PROGRAMS.iter().any(|dir| it == *dir))
        };
        self.arguments.first().is_some_and(is_own)
            && self.variables.iter().all(is_plain)
            && !library.to_string_lossy().contains([' ', ':'])
    }

    /// Shell text that turns the shell into this process.
    pub fn to_shell(&self) -> String {
        let pairs = self.variables.iter().map(|(name, value)| quote(&format!("{name}={value}")));
        let pairs = Vec::from_iter(pairs).join(" ");
        let arguments = Vec::from_iter(self.arguments.iter().map(|word| quote(word))).join(" ");
        let dir = quote(&self.dir);
        match &self.variables[..] {
            [] => format!("cd {dir} && exec {arguments}"),
            all if all.iter().all(|(name, _)| is_identifier(name)) => {
                format!("cd {dir} && export {pairs} && exec {arguments}")
            }
            // A shell cannot set such names, so `env` has to.
            _ => format!("cd {dir} && exec env {pairs} {arguments}"),
        }
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(32) })]

        #[test]
        fn a_launch_is_recorded_and_repeated_exactly(word in "[ -~\né]{0,12}", name in "APR[_-]X") {
            let folder = tempfile::tempdir().unwrap();
            let launch = Launch {
                dir: "/".into(),
                arguments: vec!["sh".into(), "-c".into(), Launch::recorder(folder.path()) + "; :", word.clone()],
                variables: vec![(name, word)],
                ..Launch::default()
            };
            let shell = Command::new("/bin/sh").env_clear().arg("-c").arg(launch.to_shell()).status();
            prop_assert!(shell.unwrap().success());
            let record = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
            let read = Launch::read(&record, &Environment::default()).unwrap();
            prop_assert_eq!(read.to_shell(), launch.to_shell());
        }
    }
}
