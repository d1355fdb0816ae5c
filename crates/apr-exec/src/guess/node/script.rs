//! Taking a script of `package.json` apart, and putting the steps that are needed together again.

use regex::regex;

use super::package::Package;

/// How deeply scripts may call each other.
const MOST_CALLS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Test,
    Build,
    TypeCheck,
    /// A linter, a report or the like, which says nothing of what the code does.
    Check,
    Other,
}

/// One command of a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub text: String,
    pub kind: Kind,
    /// Whether its script says just this.
    is_verbatim: bool,
}

impl Step {
    pub fn new(text: String, kind: Kind) -> Self {
        Self { text, kind, is_verbatim: false }
    }
}

/// The commands that the script `name` comes to, with those of the scripts that it calls.
pub(super) fn steps(package: &Package, name: &str) -> Vec<Step> {
    steps_within(package, name, MOST_CALLS)
}

fn steps_within(package: &Package, name: &str, calls: usize) -> Vec<Step> {
    let Some(calls) = calls.checked_sub(1).filter(|_| package.script(name).is_some()) else {
        return Vec::new();
    };
    let names = [format!("pre{name}"), name.into(), format!("post{name}")];
    let scripts = names.iter().filter_map(|name| package.script(name));
    let scripts = scripts.filter(|script| !script.contains("no test specified"));
    let mut steps = Vec::from_iter(scripts.flat_map(commands).flat_map(|command| {
        let (variables, rest) = unwrapped(command);
        let (mut steps, more) = match called(package, &rest) {
            Some((names, more)) => {
                let steps = names.iter().flat_map(|name| steps_within(package, name, calls));
                (Vec::from_iter(steps), more)
            }
            None => (vec![Step { kind: kind_of(&rest), text: rest, is_verbatim: true }], "".into()),
        };
        for step in &mut steps {
            step.is_verbatim &= command.ends_with(&step.text) || !command.contains(&step.text);
            step.is_verbatim &= !is_measured(command) && !calls_other_manager(package, command);
            step.text = format!("{variables}{}", step.text);
        }
        steps.last_mut().into_iter().for_each(|last| last.text += &more);
        steps
    }));
    // A script's name may say more than the tools that it runs.
    let named = match name.split([':', '-']).next().unwrap_or_default() {
        "lint" | "format" | "size" | "fmt" | "docs" | "typecheck" => Kind::Check,
        "build" | "compile" => Kind::Build,
        _ => Kind::Other,
    };
    steps.iter_mut().filter(|step| step.kind == Kind::Other).for_each(|step| step.kind = named);
    steps
}

/// Splits at each `&&`, unless the script uses more of the shell than that.
fn commands(script: &str) -> Vec<&str> {
    let quoted = regex!(r#"'[^']*'|"(?:[^"\\]|\\.)*"|\\."#);
    let bare = quoted.replace_all(script, |found: &regex::Captures| "_".repeat(found[0].len()));
    if regex!(r"[;(`]|\|\||(?:^|&& *)(?:cd|export|source|\.) ").is_match(&bare) {
        return vec![script.trim()];
    }
    let mut start = 0;
    let ends = bare.match_indices("&&").map(|(at, _)| at).chain([script.len()]);
    ends.map(|end| script[std::mem::replace(&mut start, end + 2)..end].trim()).collect()
}

fn is_measured(command: &str) -> bool {
    regex!(r"(?:^| )(?:nyc|c8) ").is_match(command)
}

fn calls_other_manager(package: &Package, command: &str) -> bool {
    let manager = regex!(r"^(?:pnpm|yarn|bun)(?-u:\b)").find(command);
    manager.is_some_and(|it| it.as_str() != package.manager)
}

/// The variables that a command sets, and the rest without what watches files or measures coverage.
fn unwrapped(command: &str) -> (String, String) {
    let lead = regex!(r#"^(?:cross-env +)?((?:\w+=(?:'[^']*'|"[^"]*"|[^ '"])* +)*)(?:npx +)?"#);
    let found = lead.captures(command);
    let (variables, rest) = found.map_or((String::new(), command), |found| {
        (found[1].to_owned(), &command[found[0].len()..])
    });
    let measured =
        regex!(r"^(?:nyc|c8) (?:.*? )??((?:npm|pnpm|yarn|node|tsx|_?mocha|ava|tape|uvu)(?: .*)?)$");
    let inner = measured.captures(rest).filter(|_| !regex!(r"^nyc .*--require").is_match(rest));
    let rest = inner.and_then(|found| found.get(1)).map_or(rest, |inner| inner.as_str());
    if kind_of(rest) != Kind::Test {
        return (variables, rest.into());
    }
    let extras = regex!(
        r#" (?:--watch(?:All)?|--coverage|--(?:experimental-)?test-coverage[^ ]*|--coverageThreshold=(?:'[^']*'|"(?:[^"\\]|\\.)*"))(?: |$)"#
    );
    let mut rest = rest.to_owned();
    while let Some(found) = extras.find(&rest).map(|found| found.range()) {
        rest.replace_range(found, " ");
    }
    (variables, rest.trim_end().into())
}

/// The scripts that a command only calls, and the arguments that it passes on.
fn called(package: &Package, command: &str) -> Option<(Vec<String>, String)> {
    let one = regex!(
        r"^(?:npm|pnpm|yarn|bun|node) +(?:(?:run|run-script|--run) +)?(?:-s +|--silent +)?([^ -][^ ]*)(?: +-s| +--silent)?(?: +--( .*))?$"
    );
    if let Some(found) = one.captures(command).filter(|it| package.script(&it[1]).is_some()) {
        let is_script = !command.starts_with("node ") || command.contains("--run");
        let more = found.get(2).map_or("", |more| more.as_str());
        return is_script.then(|| (vec![found[1].into()], more.into()));
    }
    let many = regex!(r"^(?:run-[sp]|npm-run-all) (.*)$").captures(command)?;
    let patterns = many[1].split_whitespace().filter(|word| !word.starts_with('-'));
    let names =
        patterns.flat_map(|pattern| package.scripts_like(pattern.trim_matches(['\'', '"'])));
    Some((names.collect(), String::new()))
}

fn kind_of(command: &str) -> Kind {
    let test = regex!(
        r"(?x) (?:^|[\ /]) (?: _?mocha | ts-mocha | jest | vitest | ava | tap | tape | uvu | jasmine | borp ) (?:\.js)? (?:\ |$)
        | (?:^|\ ) (?:node|tsx) \ (?:.*\ )? --test (?:\ |$) | ^react-scripts\ test"
    );
    let check = regex!(
        r"(?x) ^(?:(?:\./)?node_modules/\.bin/)? (?: eslint | prettier | (?:semi|ts-)?standard | xo | jshint | tslint | biome
        | oxlint | oxfmt | tsd | tstyche | dtslint | attw | publint | size-limit | knip | cspell
        | markdownlint(?:-cli2)? | codecov | coveralls | (?:nyc|c8)\ (?:report|check-coverage) ) (?:\ |$)"
    );
    let build =
        regex!(r"^(?:tsc|tsup|tsdown|babel|rollup|esbuild|webpack|unbuild|swc|tshy)(?: |$)");
    match command {
        _ if check.is_match(command) && !command.contains([';', '&']) => Kind::Check,
        _ if command.starts_with("tsc ") && command.contains("--noEmit") => Kind::TypeCheck,
        _ if build.is_match(command) && !command.contains([';', '&']) => Kind::Build,
        _ if test.is_match(command) => Kind::Test,
        _ => Kind::Other,
    }
}

/// Shell text for `wanted`: the call of a script that comes to just those, if there is one.
pub(super) fn join(package: &Package, wanted: &[Step]) -> String {
    let is_verbatim = |name: &&str| {
        let script = package.script(name).unwrap_or_default();
        let has_extras = regex!(r"--watch|coverage|cross-env").is_match(script);
        wanted.iter().all(|step| step.is_verbatim) && !has_extras && steps(package, name) == wanted
    };
    if let Some(name) = ["test", "build"].into_iter().find(is_verbatim) {
        return package.call(name);
    }
    Vec::from_iter(wanted.iter().map(|step| package.with_programs(&step.text))).join(" && ")
}
