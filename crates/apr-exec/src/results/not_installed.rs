//! Finding, in the output of a command that failed, a program or library that is not installed.

use regex::regex;

use super::plain_text;
use crate::error::Error;
use crate::sandbox::Finished;

/// The error for a command that failed because something is not installed, if this one did.
pub(crate) fn not_installed(finished: &Finished) -> Option<Error> {
    // The messages of shells, make, env, cargo, CMake, Meson, gcc, clang, Python and Java.
    let complaint = regex!(
        r#"(?mx)
          sh:\ (?:[0-9]+:\ |line\ [0-9]+:\ )?(?:exec:\ )?([^\ \n/:]+):\ (?:command\ )?not\ found$
        | ^g?make(?:\[[0-9]+\])?:\ ([^\ \n/:]+):\ (?:No\ such\ file\ or\ directory|Command\ not\ found)$
        | ^(?:/usr/bin/)?env:\ ['‘]([^\ \n/]+)['’]:\ No\ such\ file
        | ^error:\ linker\ `([^`\n]+)`\ not\ found
        | No\ (CMAKE_[A-Z]+_COMPILER)\ could\ be\ found
        | ^CMake\ Error\ at\ .*\n\ \ (?:Could\ NOT\ find\ |By\ not\ providing\ "Find|Could\ not\ find\ a\ .*\ by\ ")([A-Za-z0-9_+-]+)
        | ERROR:\ (?:Dependency\ "|Unknown\ compiler\(s\):\ \[\[')([^"'\n]+)(?:"\ not\ found|')
        | fatal\ error:\ .*(?:No\ such\ file\ or\ directory|file\ not\ found)\n.*include\ *<([^>\n]+)>
        | python[0-9.]*:\ No\ module\ named\ ([^\ \n]+)$
        | ^Error:\ Could\ not\ find\ or\ load\ main\ class\ (org\.junit\.[^\ \n]+)
        | ^Error:\ Unable\ to\ access\ jarfile\ (/[^\n]+)
        | error:\ package\ (org\.junit[^\ \n]*)\ does\ not\ exist"#
    );
    let output = plain_text(&finished.output);
    let found = complaint.captures(&output).filter(|_| !finished.succeeded())?;
    let name = found.iter().skip(1).flatten().next()?.as_str().to_owned();
    Some(Error::NotInstalled { name, output: finished.tail() })
}
