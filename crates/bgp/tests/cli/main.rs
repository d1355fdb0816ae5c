//! The `bgp` program, end to end.

mod columns;
mod fit;
mod saved;
mod tables;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A scratch folder to run the program in.
struct Folder(tempfile::TempDir);

/// What a run that succeeded wrote.
struct Said {
    out: String,
    err: String,
}

impl Folder {
    /// It holds `data.csv`, in which y = 2.5·a·b.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("data.csv", table("a,b,y"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `model.json` by hand, for columns whose names are usable.
    fn write_model(&self, columns: &[&str], formula: &str) {
        let variables: Vec<_> = columns
            .iter()
            .map(|name| serde_json::json!({"column": name, "symbol": name}))
            .collect();
        let model = serde_json::json!({
            "format": "bgp-model", "version": 1, "target": "y", "formula": formula,
            "variables": variables, "front": [{"formula": "1.5", "error": 1.0}],
        });
        self.write("model.json", model.to_string());
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bgp"));
        command.args(words.split(' ')).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn run(&self, words: &str) -> Said {
        Said::of(self.command(words).output().unwrap())
    }

    /// Checks that the run fails, prints no result, and names `cause`.
    #[track_caller]
    fn refuses(&self, words: &str, cause: &str) {
        let output = self.command(words).output().unwrap();
        let err = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            (output.status.code(), &output.stdout[..]),
            (Some(2), &b""[..]),
            "{words}: {err}"
        );
        assert!(err.contains(cause), "{words}: {err}");
    }
}

impl Said {
    #[track_caller]
    fn of(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{err}");
        Self { out, err }
    }

    fn numbers(&self) -> Vec<f64> {
        self.out.lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    fn assert_mentions(&self, text: &str) {
        assert!(self.err.contains(text), "{}", self.err);
    }
}

fn rows() -> impl Iterator<Item = [f64; 3]> {
    (1..=24)
        .map(|row| [f64::from(row) / 4.0, f64::from(row * 7 % 25) / 2.0 - 3.0])
        .map(|[a, b]| [a, b, 2.5 * a * b])
}

fn table(header: &str) -> String {
    rows().fold(format!("{header}\n"), |text, [a, b, y]| text + &format!("{a},{b},{y}\n"))
}

/// A table that no formula fits, so that a search of it never ends early.
fn noise(rows: u32) -> String {
    (0..rows).fold("a,b,y\n".to_owned(), |text, row| {
        text + &format!("{row},{},{}\n", row % 7, row.wrapping_mul(row + 0x9e37_79b9) % 101)
    })
}
