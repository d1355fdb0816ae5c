//! What lets edits be kept between runs: their order, their saved form, and hashes of their places.

use apr_mutate::{Edit, EditShuffle, Program, Restorer, SavedEdit, StatementId, operators};

use crate::support::*;

const SAMPLES: [(&str, &str); 4] =
    [("f.c", C_SAMPLE), ("F.java", JAVA_SAMPLE), ("f.py", PYTHON_SAMPLE), ("f.rs", RUST_SAMPLE)];
const TWO: &str = "LIMIT = 3\ndef f(a):\n    if a < 2:\n        a += 1\n    return a\ndef g(b):\n    return b * 2\n";

fn shuffled(program: &Program, at: &[StatementId], seed: u64) -> Vec<(Edit, u64)> {
    let (mut shuffle, operators) = (EditShuffle::new(program, at.to_vec(), seed), operators::all());
    std::iter::from_fn(|| shuffle.next(program, &operators, |_| false)).collect()
}

fn stored(program: &Program, edit: &Edit) -> SavedEdit {
    serde_json::from_str(&serde_json::to_string(&program.save(edit).unwrap()).unwrap()).unwrap()
}

#[test]
fn a_shuffle_holds_every_edit_at_a_rank_that_only_the_seed_changes() {
    let program = parse("f.py", TWO);
    let statements = Vec::from_iter(program.statements());
    let whole = shuffled(&program, &statements, 1);
    assert!(whole.is_sorted_by(|a, b| a.1 < b.1));
    assert_eq!(whole.len(), all_edits(&program).len());
    assert!(all_edits(&program).iter().all(|edit| whole.iter().any(|(own, _)| own == edit)));
    assert!(shuffled(&program, &statements[2..], 1).iter().all(|ranked| whole.contains(ranked)));
    assert_eq!(shuffled(&parse("f.py", format!("\n\n{TWO}")), &statements, 1), whole);
    assert_ne!(shuffled(&program, &statements, 2), whole);
}

#[test]
fn a_restored_edit_makes_the_same_change_on_other_lines() {
    for (path, source) in SAMPLES {
        let comment = if path.ends_with("py") { &b"# \xe9\n"[..] } else { b"/* \xe9 */\n" };
        let (old, new) = (parse(path, source), parse(path, [comment, source.as_bytes()].concat()));
        let restorer = Restorer::new(&new);
        for edit in all_edits(&old).into_iter().step_by(7) {
            let restored = restorer.restore(&stored(&old, &edit)).unwrap();
            assert_eq!((restored.id(), new.nature(&restored)), (edit.id(), old.nature(&edit)));
            let expected = [comment, &applied(&old, &edit.into())].concat();
            assert_eq!(applied(&new, &restored.into()), expected);
        }
    }
}

#[test]
fn a_restored_edit_never_brings_back_code_that_has_changed() {
    let (old, new) = (parse("f.py", TWO), parse("f.py", TWO.replace("+= 1", "+= 5")));
    let (restorer, head) = (Restorer::new(&new), old.statements().nth(1).unwrap());
    let restored = Vec::from_iter(
        edits_at(&old, head)
            .iter()
            .map(|edit| (edit.clone(), restorer.restore(&stored(&old, edit)))),
    );
    assert!(restored.iter().any(|(edit, found)| edit.operator() == "exchange" && found.is_some()));
    assert!(restored.iter().all(|(edit, found)| edit.operator() != "delete" || found.is_none()));
}

#[test]
fn hashes_show_which_function_has_changed() {
    let hashes = |source: String| {
        let program = parse("f.py", source);
        (program.function_hashes(), program.frame_hashes().next().unwrap().1)
    };
    let (functions, frame) = hashes(TWO.into());
    assert_eq!(hashes(TWO.replace('\n', "\r\n\r\n")), (functions.clone(), frame));
    let (changed, same_frame) = hashes(TWO.replace("+= 1", "+= 5"));
    let differs = Vec::from_iter(functions.iter().zip(changed).map(|(old, new)| *old != new));
    assert_eq!((differs, same_frame), (vec![false, true, true, true, false], frame));
    assert_ne!(hashes(TWO.replace("= 3", "= 4")).1, frame);
}
