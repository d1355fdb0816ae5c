//! A JVM that stays warm, and loads the project's classes anew for each candidate.
//!
//! The server, in `java/`, is compiled against the project's own JUnit.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::agent::{self, Sighting};
use super::javac;
use crate::harness::{Found, Harness, Launch, Message, Obstacle, Seat, quote};
use crate::runner::{Listing, group_of};
use crate::sandbox::Environment;
use crate::worker::Scout;

const PLATFORM: (&str, &str) = ("Platform.java", include_str!("../../../java/apr/Platform.java"));
const JUNIT_4: (&str, &str) = ("JUnit4.java", include_str!("../../../java/apr/JUnit4.java"));
const SERVER: [(&str, &str); 5] = [
    ("Framework.java", include_str!("../../../java/apr/Framework.java")),
    ("Json.java", include_str!("../../../java/apr/Json.java")),
    ("Sandpit.java", include_str!("../../../java/apr/Sandpit.java")),
    ("Server.java", include_str!("../../../java/apr/Server.java")),
    ("SharedBoard.java", include_str!("../../../java/apr/SharedBoard.java")),
];
/// Classes live for one candidate, so the optimising compiler and the verifier never pay off.
const OPTIONS: [&str; 5] = [
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:TieredStopAtLevel=1",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-UsePerfData",
];
/// A jar with one of these in its name stays loaded even if it lies inside the project.
const FRAMEWORK_JARS: [&str; 5] = ["junit", "hamcrest", "opentest4j", "apiguardian", "univocity"];

/// Where the names of the test classes are to be had.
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

#[derive(Debug)]
struct WarmJvm {
    /// Of the server, less the arguments that give it its work.
    launch: Launch,
    names: Vec<String>,
    selectors: Vec<String>,
}

pub(super) fn harness(scout: &mut Scout, classes: Classes) -> Found {
    let reported = scout.first_results();
    if scout.built_files(|path| path.extension().is_some_and(|end| end == "class"))?.is_empty() {
        return Err(Obstacle::Unsupported);
    }
    let jvm = agent::watch(scout, &reported)?;
    let loaded = jvm.distinct_notes("classes");
    let test_classes: Vec<String> = match classes {
        Classes::Arguments => {
            let command = jvm.notes("command").concat();
            command
                .split(' ')
                .filter(|word| loaded.iter().any(|class| class == word))
                .map(String::from)
                .collect()
        }
        Classes::Reported => {
            let named: BTreeSet<&str> = reported.iter().map(|test| group_of(&test.name)).collect();
            loaded.into_iter().filter(|class| named.contains(&**class)).collect()
        }
        Classes::Loaded => loaded,
    };
    let launch = build_server(scout, &jvm)?;

    let names = Vec::from_iter(reported.iter().map(|test| test.name.as_str()));
    let wanted = [("classes", test_classes.join("\n")), ("names", names.join("\n"))];
    let mut listing = launch.clone();
    listing.arguments.push("list".into());
    for (file, text) in wanted {
        listing.arguments.push(scout.install(file, &text)?.to_string_lossy().into());
    }
    let listed = scout.shell(&listing.to_shell())?;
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
    let (names, selectors): (Vec<String>, Vec<String>) = named.unzip();
    let names = Listing::distinct(names.iter().map(String::as_str));
    Ok(Box::new(WarmJvm { launch, names, selectors }))
}

/// Surefire drops empty parentheses from a name, and some versions write braces for the others.
fn spelling(name: &str) -> String {
    name.replace('{', "(").replace('}', ")").replace("()", "")
}

fn build_server(scout: &mut Scout, jvm: &Sighting) -> Result<Launch, Obstacle> {
    let is_projects = |entry: &String| {
        let path = Path::new(entry);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.ends_with(".jar")
            || path.starts_with(scout.project_dir())
                && !FRAMEWORK_JARS.iter().any(|it| name.contains(it))
    };
    let (own, mut libraries): (Vec<_>, Vec<_>) =
        jvm.distinct_notes("path").into_iter().partition(is_projects);
    let uses_platform = !jvm.text("platform").is_empty();
    let framework = if uses_platform { PLATFORM } else { JUNIT_4 };
    let properties = scout.install("properties", &jvm.text("properties"))?;
    let home = PathBuf::from(jvm.notes("home").concat());
    let options = jvm.notes("options");

    let mut sources = Vec::new();
    for (name, text) in SERVER.into_iter().chain([framework]) {
        sources.push(quote(&scout.install(name, text)?.to_string_lossy()));
    }
    let compiler = Some(home.join("bin/javac")).filter(|beside| beside.exists());
    let compiler = javac(&quote(&compiler.unwrap_or("javac".into()).to_string_lossy()));
    let (class_path, sources) = (quote(&libraries.join(":")), sources.join(" "));
    let server = scout.make("server", &format!("{compiler} -d . -cp {class_path} {sources}"))?;
    libraries.insert(0, server.to_string_lossy().into());

    let is_kept = |option: &String| {
        !["agent.jar=", "-agentlib:jdwp", "jacoco", "org.gradle"]
            .iter()
            .any(|it| option.contains(it))
    };
    let has_collector = options.iter().any(|it| it.starts_with("-XX:+Use") && it.ends_with("GC"));
    let mut arguments = vec![home.join("bin/java").to_string_lossy().into()];
    arguments.extend(
        OPTIONS.into_iter().chain((!has_collector).then_some("-XX:+UseSerialGC")).map(String::from),
    );
    arguments.extend(options.into_iter().filter(is_kept));
    arguments.extend(["-cp".into(), libraries.join(":"), "apr.Server".into()]);
    arguments.push(format!("apr.{}", framework.0.trim_end_matches(".java")));
    arguments.extend([own.join(":"), properties.to_string_lossy().into()]);
    Ok(Launch { arguments, ..jvm.launch.clone() })
}

impl Harness for WarmJvm {
    fn name(&self) -> &'static str {
        "warm-jvm"
    }

    fn listed(&self) -> &[String] {
        &self.names
    }

    fn command(&self, seat: &Seat, _: &mut Environment) -> String {
        let mut launch = self.launch.clone();
        launch.arguments.push("serve".into());
        launch.arguments.extend([seat.pipes, seat.board].map(|path| path.to_string_lossy().into()));
        launch.to_shell()
    }

    fn encode(&self, message: Message) -> Option<String> {
        Some(match message {
            Message::Begin { .. } => "begin".into(),
            Message::Run { position, .. } => format!("run {}", self.selectors[position]),
            Message::End => "end".into(),
        })
    }
}
