//! Catching the exception that a failure shows.

use super::proposals::{Proposals, operator};
use crate::edit::{Change, Nature};
use crate::language::Crash;
use crate::model::Features;
use crate::site::{FOREIGN_ERROR, Form, Phrase, Site, Use};
use crate::syntax::{Code, Shape, text};

/// How many of the exceptions that were raised are caught, and how many exits are tried for each.
const MAX_CAUGHT: usize = 2;
const MAX_EXITS: usize = 6;

operator! {
    /// Catches the exception that a [`Failure`](crate::site::Failure)'s trace shows at a statement. The handler raises
    /// the one that the test expects, takes an [exit](crate::Program::exits), assigns a default, or goes on.
    Catch("catch", catch)
}

fn catch(site: &Site<'_>, out: &mut Proposals<'_>) {
    let is_traced = site.failure.traced.contains(&site.id) && site.statement.descendants == 0;
    let (Some(syntax), true) = (site.facts.exceptions, is_traced) else { return };
    let Some(body) = site.movable_code().filter(Code::is_plain) else { return };
    if site.keyword() == site.facts.error_jumps {
        return;
    }
    let spelling = |name: &String| {
        site.spelling_of(name)
            .or_else(|| site.failure.types_of(name).find_map(|it| site.spelling_of(it)))
    };
    out.tags.averts = Some(Crash::Raised);
    // The message of another function's error would mislead.
    let is_foreign = |features: &Features| features.iter().any(|it| it.value == FOREIGN_ERROR);
    let (exits, raised) = (site.exits(), site.failure.raised.iter().rev());
    let raised = raised.filter(|it| !text::is_one_of(it.as_bytes(), syntax.never_caught));
    for caught in raised.filter_map(spelling).take(MAX_CAUGHT) {
        let mut add = |handler: &str, code: &Code, nature, features: Features| {
            let head = site.fill(handler, &Phrase::atom(&caught)).text;
            let gap = if site.facts.block[1].is_empty() { "\n" } else { " " };
            let text =
                [site.block(syntax.attempt, &body), gap.into(), site.block(&head, code)].concat();
            out.tags.nature = Some(nature);
            let code = Code::plain(site.language.name, text, Shape::BLOCK);
            out.add(
                features.with("expects an error", !site.failure.expected.is_empty()),
                [Change::Replace(site.id, code)],
            );
        };
        for (name, _) in site.expected_errors().filter(|it| it.0 != caught) {
            let code = site.simple(&syntax.rethrow.replace('$', &name));
            add(syntax.named_handler, &code, Nature::Changes, Features::of("handler", "raises"));
        }
        for (exit, features) in exits.iter().filter(|it| !is_foreign(&it.1)).take(MAX_EXITS) {
            add(syntax.handler, exit, Nature::Changes, features.clone().with("handler", "leaves"));
        }
        let assignment =
            site.terms().next().filter(|it| it.form == Form::Assign && it.operator == "=");
        let target =
            assignment.and_then(|it| it.parts().next()).filter(|it| it.role == Use::Target);
        for (target, default) in
            target.iter().flat_map(|it| site.defaults(&it.ty).into_iter().map(move |new| (it, new)))
        {
            let code = site.simple(&format!("{} = {default}", target.text()));
            add(syntax.handler, &code, Nature::Changes, Features::of("handler", "assigns"));
        }
        let nothing = Code::plain(site.language.name, syntax.nothing, Shape::BLOCK);
        add(syntax.handler, &nothing, Nature::Skips, Features::of("handler", "goes on"));
    }
}
