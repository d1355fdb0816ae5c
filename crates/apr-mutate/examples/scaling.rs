//! Measures how parsing and listing edits grow with the source.
//!
//! ```text
//! scaling [EXTENSION LINES LINES_IN_FILE]
//! ```
//!
//! With no arguments it runs itself for each language at 10,000, 100,000 and 1,000,000 lines, so that
//! each has a process, and so a peak of memory, of its own. The source is a test's sample, repeated
//! under new names.

use std::error::Error;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use apr_mutate::{EditQueue, Instrumented, Program, SourceFile, operators};

/// Each language's sample, and the names that must differ between its copies.
const SAMPLES: [(&str, &str, &[&str]); 4] = [
    ("c", include_str!("../tests/all/samples/tangle.c"), &["tangle", "mix", "state", "total"]),
    (
        "java",
        include_str!("../tests/all/samples/Tangle.java"),
        &["Tangle", "risky", "state", "total"],
    ),
    ("py", include_str!("../tests/all/samples/tangle.py"), &["tangle", "total"]),
    (
        "rs",
        include_str!("../tests/all/samples/tangle.rs.in"),
        &["tangle", "consume", "Guard", "total"],
    ),
];

/// Edits are listed at one statement in this many, since a million lines have hundreds of millions.
const STRIDE: usize = 101;

fn main() -> Result<(), Box<dyn Error>> {
    if let [extension, lines, in_file] = &env::args().skip(1).collect::<Vec<_>>()[..] {
        return measure(generate(extension, lines.parse()?, in_file.parse()?)?, extension);
    }
    println!(
        "language    lines  parse µs/line  instrument µs/line  list µs/site  edits/site  peak MiB"
    );
    for (extension, ..) in SAMPLES {
        for lines in ["10000", "100000", "1000000"] {
            if !Command::new(env::current_exe()?)
                .args([extension, lines, "2000"])
                .status()?
                .success()
            {
                return Err(format!("{extension} failed at {lines} lines").into());
            }
        }
    }
    Ok(())
}

fn generate(
    extension: &str,
    lines: usize,
    in_file: usize,
) -> Result<Vec<SourceFile>, &'static str> {
    let (_, sample, names) =
        SAMPLES.iter().find(|sample| sample.0 == extension).ok_or("no such language")?;
    let copy = |n: usize| {
        names
            .iter()
            .fold(sample.to_string(), |text, name| text.replace(name, &format!("{name}{n}")))
    };
    let copies: Vec<_> = (0..lines.div_ceil(sample.lines().count())).collect();
    let files = copies.chunks(in_file.div_ceil(sample.lines().count()).max(1));
    Ok(files
        .map(|file| {
            SourceFile::new(
                format!("src/f{}.{extension}", file[0]),
                file.iter().copied().map(copy).collect::<String>(),
            )
        })
        .collect())
}

fn measure(files: Vec<SourceFile>, extension: &str) -> Result<(), Box<dyn Error>> {
    let lines = files.iter().flat_map(|file| &file.bytes).filter(|&&byte| byte == b'\n').count();
    let per = |start: Instant, count: usize| start.elapsed().as_secs_f64() * 1e6 / count as f64;

    let start = Instant::now();
    let program = Program::parse(files)?;
    let parse = per(start, lines);
    if let Some(skipped) = program.skipped().first() {
        return Err(format!("refused in {:?}: {}", start.elapsed(), skipped.reason).into());
    }

    let start = Instant::now();
    Instrumented::new(&program, "board".as_ref(), &[], &[])?;
    let instrument = per(start, lines);

    let (start, operators) = (Instant::now(), operators::all());
    let sites = || program.statements().step_by(STRIDE);
    let at = |site| {
        operators.iter().map(|operator| operator.propose(&program, site).len()).sum::<usize>()
    };
    let edits = sites().map(at).sum::<usize>() / sites().len();
    let list = per(start, sites().len());

    // A search's queue holds every site, which must fit in memory too.
    let ranked = program.statements().map(|id| (id, 1.0 / (1 + id.index()) as f64));
    let mut queue = EditQueue::new(ranked.collect());
    std::iter::from_fn(|| queue.next(&program, &operators)).take(10_000).for_each(drop);

    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no peak")?;
    let peak = peak.trim_end_matches("kB").trim().parse::<usize>()? / 1024;
    println!(
        "{extension:8} {lines:8} {parse:14.1} {instrument:19.1} {list:13.0} {edits:11} {peak:9}"
    );
    Ok(())
}
