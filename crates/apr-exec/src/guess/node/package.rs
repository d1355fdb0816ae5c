//! A `package.json`, and the files around it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::{Captures, regex};
use serde::Deserialize;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::guess::{first_present, is_installed, json_of, text_of};
use crate::sandbox::{entries, quote};

/// How many test files are read, and how deep they are looked for.
const MOST_TESTS: usize = 200;
const DEPTH: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    scripts: BTreeMap<String, Value>,
    dependencies: BTreeMap<String, Value>,
    dev_dependencies: BTreeMap<String, Value>,
    package_manager: Value,
    workspaces: Value,
    main: Value,
    version: Value,
}

pub(super) struct Package<'a> {
    dir: &'a Path,
    manifest: Manifest,
    /// The one that the project uses if that is installed, and else npm.
    pub manager: &'static str,
}

impl<'a> Package<'a> {
    pub fn read(dir: &'a Path) -> Option<Self> {
        let manifest: Manifest = json_of(&dir.join("package.json"))?;
        let named = manifest.package_manager.as_str().unwrap_or_default();
        let is_used = |(name, lock): &(&str, &str)| {
            (named.starts_with(name) || named.is_empty() && dir.join(lock).exists())
                && is_installed(name)
        };
        let own = [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")].into_iter().find(is_used);
        Some(Self { dir, manifest, manager: own.map_or("npm", |(name, _)| name) })
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest.scripts.get(name)?.as_str()
    }

    /// The names of the scripts that a pattern such as `test:*` stands for.
    pub fn scripts_like(&self, pattern: &str) -> Vec<String> {
        let is_like = |name: &&String| match pattern.split_once('*') {
            Some((lead, "")) => name.strip_prefix(lead).is_some_and(|rest| !rest.contains(':')),
            Some((lead, _)) => name.starts_with(lead),
            None => *name == pattern,
        };
        self.manifest.scripts.keys().filter(is_like).cloned().collect()
    }

    pub fn call(&self, script: &str) -> String {
        format!("{}{} {script}", self.manager, if script == "test" { "" } else { " run" })
    }

    pub fn has_members(&self) -> bool {
        let listed = text_of(&self.dir.join("pnpm-workspace.yaml")).unwrap_or_default();
        !self.manifest.workspaces.is_null() || listed.contains("packages:")
    }

    pub fn in_each_member(&self, script: &str) -> String {
        match self.manager {
            "pnpm" => format!("pnpm --recursive --no-bail --workspace-concurrency=1 run {script}"),
            "yarn" if self.is_plug_and_play() => format!("yarn workspaces foreach -A run {script}"),
            _ => format!("npm run {script} --workspaces --if-present"),
        }
    }

    pub fn depends_on(&self, name: &str) -> bool {
        self.manifest.dependencies.contains_key(name)
            || self.manifest.dev_dependencies.contains_key(name)
    }

    pub fn entry(&self) -> Option<&str> {
        self.manifest.main.as_str().map(|main| main.trim_start_matches("./"))
    }

    pub fn has_file_like(&self, lead: &str) -> bool {
        entries(self.dir).any(|entry| entry.file_name().to_string_lossy().starts_with(lead))
    }

    /// Yarn then keeps the packages in archives.
    fn is_plug_and_play(&self) -> bool {
        first_present(self.dir, &[".pnp.cjs", ".pnp.js"]).is_some()
    }

    /// A path in the nearest `node_modules` that has it, from the project's folder.
    fn installed(&self, path: &str) -> Option<String> {
        let depth = self.dir.canonicalize().ok()?.ancestors().count();
        let mut paths = (0..depth).map(|up| format!("{}node_modules/{path}", "../".repeat(up)));
        paths.find(|path| self.dir.join(path).exists())
    }

    pub fn major_version(&self, name: &str) -> Option<u32> {
        let manifest = self.dir.join(self.installed(&format!("{name}/package.json"))?);
        json_of::<Manifest>(&manifest)?.version.as_str()?.split('.').next()?.parse().ok()
    }

    /// `command` as it must be outside a script, where the packages' programs are not on the PATH.
    pub fn with_programs(&self, command: &str) -> String {
        if self.is_plug_and_play() && self.manager == "yarn" && !command.starts_with("yarn ") {
            return format!("yarn exec {}", quote(command));
        }
        let program = regex!(
            r#"((?:^|[;&|(] *| -- )(?:\w+=(?:'[^']*'|"[^"]*"|[^ '"])* +)*)([\w-]+)((?-u:\b)(?: |$))"#
        );
        let found = program.replace_all(command, |found: &Captures| {
            let path = self.installed(&format!(".bin/{}", &found[2]));
            format!("{}{}{}", &found[1], path.as_deref().unwrap_or(&found[2]), &found[3])
        });
        // It may start others in its turn.
        match self.installed(".bin").filter(|_| regex!(r"(?:^| )(?:nyc|c8) ").is_match(command)) {
            Some(folder) => format!(r#"PATH="$PWD/{folder}:$PATH" {found}"#),
            None => found.into(),
        }
    }

    /// The folders that the `build` script probably writes.
    pub fn product_folders(&self) -> Vec<String> {
        let settings =
            ["tsconfig.json", "tsconfig.build.json"].map(|it| text_of(&self.dir.join(it)));
        let texts = settings.iter().flatten().map(String::as_str).chain(self.script("build"));
        let folder = regex!(
            r#"(?m)(?:^\s*|[{,]\s*)"outDir"\s*:\s*"(?:\./)?([\w.-]+)|(?:--out-?[dD]ir| -d)[ =](?:\./)?([\w.-]+)"#
        );
        let named = texts.flat_map(|text| folder.captures_iter(text));
        let named = named.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned()));
        named.chain(["dist".into()]).collect()
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let is_searched = |it: &DirEntry| {
            let name = it.file_name().to_string_lossy();
            it.depth() == 0 || !name.starts_with('.') && name != "node_modules"
        };
        let walk = WalkDir::new(self.dir).max_depth(DEPTH).sort_by_file_name();
        let files = walk.into_iter().filter_entry(is_searched).flatten();
        files.filter_map(|it| Some(it.path().strip_prefix(self.dir).ok()?.to_owned()))
    }

    fn paths_like(&self, pattern: &regex::Regex) -> impl Iterator<Item = PathBuf> {
        self.files().filter(move |path| pattern.is_match(&path.to_string_lossy()))
    }

    /// Whether any of its code is TypeScript, and not just declarations and tests of types.
    pub fn has_typescript(&self) -> bool {
        let no_code = regex!(r"(?:\.d|-d|\.tst|\.config)\.[cm]?ts$|^(?:types|typings|tests?)/");
        let mut files = self.paths_like(regex!(r"\.(?:[cm]?ts|tsx)$"));
        files.any(|path| !no_code.is_match(&path.to_string_lossy()))
    }

    pub fn test_texts(&self) -> impl Iterator<Item = String> {
        let test = regex!(
            r"(?:(?:^|/)(?:tests?|__tests__|spec)/.*|(?:^|[./_-])(?:test|spec))\.[cm]?[jt]sx?$"
        );
        self.paths_like(test).take(MOST_TESTS).filter_map(|it| text_of(&self.dir.join(it)))
    }
}
