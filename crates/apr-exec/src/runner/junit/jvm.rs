//! A JVM that stays warm, and loads the project's classes anew for each candidate.
//!
//! The server, in `java/`, is compiled against the project's own JUnit.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;

use super::module::{self, Module};
use super::{Source, agent, compile};
use crate::results::names::group_of;
use crate::results::{Evidence, Listing, TestResult};
use crate::runner::harness::{
    BuiltProject, Found, Harness, Launch, Message, NoHarness, ServerSetup,
};
use crate::sandbox::{Environment, quote_path};

const SERVER: [Source; 6] = [
    java!("CandidateScope"),
    java!("Framework"),
    java!("Json"),
    java!("Router"),
    java!("Server"),
    java!("SharedBoard"),
];

/// Where the names of the test classes are found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Classes {
    /// In the results.
    Reported,
    /// On the JVM's command line. The results then do not name every test.
    Arguments,
    /// Among the classes that the JVM loaded.
    Loaded,
}

/// One test, as the server lists it.
#[derive(Deserialize)]
struct Entry {
    selector: String,
    /// As JUnit's own report, Gradle and the console launcher would name it.
    names: Vec<String>,
}

#[derive(Default)]
struct WarmJvm {
    /// The launch of each module's server, up to the word `list` or `serve`.
    servers: Vec<Launch>,
    /// The launch of the router, which passes requests on if there are several servers.
    router: Launch,
    names: Vec<String>,
    /// For each test, its server and what that knows it by.
    selectors: Vec<(usize, String)>,
}

pub(super) fn harness(
    project: &mut dyn BuiltProject,
    read: fn(&Evidence) -> Vec<TestResult>,
    classes: Classes,
) -> Found {
    let reported = read(&project.first_run().evidence());
    let is_class = |path: &PathBuf| path.extension().is_some_and(|end| end == "class");
    if classes != Classes::Arguments && !project.files()?.iter().any(is_class) {
        return Err(NoHarness::Unsupported);
    }
    let modules = module::choose(agent::watch(project)?, &reported, project.dir());
    let mut revealed = String::new();
    if classes == Classes::Arguments {
        let entries = modules.iter().flat_map(|it| [&it.libraries[..], &it.own_path].concat());
        revealed = agent::reveal_skips(project, &Vec::from_iter(entries).join(":"))?;
    }
    let skipped = agent::skipped(&revealed);
    let mut warm = WarmJvm::default();
    let mut compiled = HashMap::new();
    for module in modules {
        let folder = match compiled.entry(module.uses_platform) {
            Slot::Occupied(folder) => folder.into_mut(),
            Slot::Vacant(slot) => slot.insert(compile_server(project, &module)?),
        };
        let number = warm.servers.len();
        let launch = server_launch(project, &module, folder, number)?;
        let tests = match list(project, &module, &launch, classes, &reported) {
            // The tests of a module in which none fails can be left to confirming.
            Err(NoHarness::Unfit(_)) if number > 0 && !module.has_failure => continue,
            tests => tests?,
        };
        if tests.is_empty() && number > 0 {
            continue;
        }
        // The first run could not tell these from tests that pass, so they are not listed at all.
        for (name, selector) in tests.into_iter().filter(|(name, _)| !skipped.contains(&**name)) {
            warm.names.push(name);
            warm.selectors.push((number, selector));
        }
        warm.router.dir.clone_from(&launch.dir);
        warm.router.arguments = module.java();
        warm.router.arguments.extend(["-cp", folder, "apr.Router"].map(String::from));
        warm.servers.push(launch);
    }
    Ok(Arc::new(warm))
}

/// The name and the selector of each test that the test command ran in `module`.
fn list(
    project: &mut dyn BuiltProject,
    module: &Module,
    server: &Launch,
    classes: Classes,
    reported: &[TestResult],
) -> Found<Vec<(String, String)>> {
    let names = Vec::from_iter(reported.iter().map(|test| test.name.as_str()));
    let mut test_classes = Vec::from_iter(module.classes.iter().map(String::as_str));
    match classes {
        Classes::Arguments => {
            let words = module.arguments.iter().map(String::as_str);
            test_classes = words.filter(|word| test_classes.contains(word)).collect();
        }
        Classes::Reported => {
            let named: BTreeSet<&str> = names.iter().map(|name| group_of(name)).collect();
            test_classes.retain(|class| named.contains(class));
        }
        Classes::Loaded => {}
    }
    let mut listing = server.clone();
    listing.arguments.push("list".into());
    for (file, text) in [("classes", test_classes.join("\n")), ("names", names.join("\n"))] {
        listing.arguments.push(project.install(file, &text)?.to_string_lossy().into());
    }
    let listed = project.shell(&listing.to_shell())?;
    let entries = listed.lines().filter_map(|line| serde_json::from_str::<Entry>(line).ok());
    let by_spelling: HashMap<String, &str> =
        names.iter().map(|name| (spelling(name), *name)).collect();
    let named = entries.filter_map(|Entry { selector, mut names }| {
        let name = match classes {
            Classes::Arguments => names.pop()?,
            _ => (*names.iter().find_map(|name| by_spelling.get(&spelling(name)))?).to_owned(),
        };
        Some((name, selector))
    });
    Ok(named.collect())
}

/// Surefire drops empty parentheses from a name, and some versions write braces for the others.
fn spelling(name: &str) -> String {
    name.replace('{', "(").replace('}', ")").replace("()", "")
}

fn framework(module: &Module) -> Source {
    if module.uses_platform { java!("Platform") } else { java!("JUnit4") }
}

/// Compiles the server for a module, and returns the folder of its classes.
fn compile_server(project: &mut dyn BuiltProject, module: &Module) -> Found<String> {
    let javac = Some(module.home.join("bin/javac")).filter(|beside| beside.exists());
    let javac = javac.map_or("javac".into(), |path| quote_path(&path));
    let sources = [&[framework(module)], &SERVER[..]].concat();
    Ok(compile(project, &javac, &sources, &module.libraries.join(":"), ":")?.display().to_string())
}

fn server_launch(
    project: &dyn BuiltProject,
    module: &Module,
    folder: &str,
    number: usize,
) -> Found<Launch> {
    let properties = project.install(&format!("properties-{number}"), &module.properties)?;
    let mut arguments = module.java();
    arguments.extend(module.options.iter().cloned());
    let class_path = [folder].into_iter().chain(module.libraries.iter().map(String::as_str));
    arguments.extend(["-cp".into(), Vec::from_iter(class_path).join(":"), "apr.Server".into()]);
    arguments.push(format!("apr.{}", framework(module).0));
    arguments.extend([module.own_path.join(":"), properties.to_string_lossy().into()]);
    Ok(Launch { arguments, ..module.launch.clone() })
}

impl Harness for WarmJvm {
    fn name(&self) -> &'static str {
        "warm-jvm"
    }

    fn listed(&self) -> Vec<String> {
        Listing::distinct(self.names.iter().map(String::as_str))
    }

    fn command(&self, setup: &ServerSetup, _: &mut Environment) -> String {
        let [requests, records] = ["requests", "records"]
            .map(|end| setup.pipes.with_extension(end).to_string_lossy().into_owned());
        let serve = |server: &Launch, requests: &str, records: &str| {
            let mut launch = server.clone();
            let board = &setup.board.to_string_lossy();
            launch.arguments.extend(["serve", requests, records, board].map(String::from));
            launch.to_shell()
        };
        if let [only] = &self.servers[..] {
            return serve(only, &requests, &records);
        }
        let mut router = self.router.clone();
        for (number, server) in self.servers.iter().enumerate() {
            let start = serve(server, "/proc/self/fd/3", "/proc/self/fd/4");
            router.variables.push((format!("APR_SERVER_{number}"), start));
        }
        router.arguments.extend([requests, records, self.servers.len().to_string()]);
        router.to_shell()
    }

    fn encode(&self, message: Message) -> Option<String> {
        Some(match message {
            Message::Begin { .. } => "begin".into(),
            Message::Run { position, .. } => match &self.selectors[position] {
                (_, selector) if self.servers.len() == 1 => format!("run {selector}"),
                (server, selector) => format!("run {server} {selector}"),
            },
            Message::End { .. } => "end".into(),
        })
    }
}
