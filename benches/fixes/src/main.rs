//! Fits `apr-mutate`'s model to the fixes that `corpus.py` has exported, and measures it on others.

mod examples;
mod fit;
mod fix;
mod rank;
mod tokens;

use std::path::Path;
use std::sync::Arc;
use std::{env, fs, io, process};

use apr_mutate::Model;

const USAGE: &str = "fixes fit PART TABLE     fits a table of weights to the fixes in a folder
fixes extend PART TABLE  keeps a table down to its empty line, and fits what that lacks below it
fixes rank PART [TABLE]  prints how early the edits at each fix's place give that fix
fixes show PART [TABLE]  prints each fix with its rank";

/// The model also decides which edits are proposed at all, so each round learns from more of them.
const ROUNDS: usize = 2;

fn main() -> io::Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let parse = |table: &str| Model::parse(table).map_err(io::Error::other);
    let read = |path: &&str| io::Result::Ok(Arc::new(parse(&fs::read_to_string(path)?)?));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [task @ ("fit" | "extend"), part, path] => {
            let old = if task == "extend" { fs::read_to_string(path)? } else { String::new() };
            let kept = old.lines().take_while(|line| !line.is_empty());
            let kept = String::from_iter(kept.map(|line| format!("{line}\n")));
            let (mut table, gap) = (kept.clone(), if kept.is_empty() { "" } else { "\n" });
            for _ in 0..ROUNDS {
                let model = Arc::new(parse(&table)?.keeping_features());
                let examples = examples::read(Path::new(part), &model)?;
                table = format!("{kept}{gap}{}", fit::table(&examples, &kept));
            }
            fs::write(path, table)
        }
        [task @ ("rank" | "show"), part, ref table @ ..] => {
            let print = if task == "rank" { rank::print_shares } else { rank::print_fixes };
            print(Path::new(part), table.first().map(read).transpose()?.as_ref())
        }
        _ => {
            eprintln!("{USAGE}");
            process::exit(2)
        }
    }
}
