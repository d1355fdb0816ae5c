//! `bgp predict` and `bgp export`.

use std::fs::File;

use crate::{Folder, Said, rows};

#[test]
fn predict_needs_only_the_columns_that_are_read_in_any_order() {
    let folder = Folder::new();
    folder.write_model(&["a", "unused", "b"], "a - b");
    folder.write("new.csv", "note,B,a,y\nfirst,1,10,9\n,2,30,28\nlast,0.5,1,\n");
    let said = folder.run("predict model.json new.csv");
    assert_eq!(said.out, "9.0\n28.0\n0.5\n");
    said.assert_mentions(r#"taking the column "B" for "b""#);
    said.assert_mentions(r#"R² 1.000000 against "y", on 2 rows"#);

    let piped = folder
        .command("predict model.json -")
        .stdin(File::open(folder.path("new.csv")).unwrap())
        .output();
    assert_eq!(Said::of(piped.unwrap()).out, said.out);
}

#[test]
fn predict_takes_no_variable_for_another() {
    let folder = Folder::new();
    folder.write_model(&["t", "T"], "t - T");
    folder.write("new.csv", "t\n1\n");
    folder.refuses("predict model.json new.csv", r#"no column "T""#);
}

#[test]
fn a_skipped_row_keeps_its_place_and_a_lost_value_is_counted() {
    let folder = Folder::new();
    folder.write_model(&["a", "b"], "sqrt(a)*b**0");
    folder.write("new.csv", "a,b\n4,1\n9,\n-1,1\n16,1\n");
    folder.refuses("predict model.json new.csv", r#"line 3, column 2 ("b"): the cell is empty"#);
    let said = folder.run("predict model.json new.csv --skip-bad-rows");
    assert_eq!(said.out, "2.0\nNaN\nNaN\n4.0\n");
    said.assert_mentions("skipped 1 bad row;");
    said.assert_mentions("not finite on 1 row");
}

#[test]
fn each_language_and_a_smaller_formula_can_be_asked_for() {
    let folder = Folder::new();
    folder.write_model(&["a", "b"], "a/b");
    for (language, text) in [
        ("python", "return a/b"),
        ("sympy", "expression = x[0]/x[1]"),
        ("LaTeX", r"y = \frac{a}{b}"),
        ("rust", "pub fn predict(x: &[f64; 2])"),
        ("c", "return x[0] / x[1];"),
    ] {
        assert!(
            folder.run(&format!("export model.json --as {language}")).out.contains(text),
            "{language}"
        );
    }
    assert_eq!(folder.run("export model.json --as latex --size 2").out, "y = 1.5\n");
    assert_eq!(folder.run("predict model.json data.csv --size 2").numbers(), [1.5; 24]);
    folder.refuses("export model.json --as c --size 0", "the smallest has 1");
}

#[test]
fn a_bad_model_is_refused() {
    let folder = Folder::new();
    folder.refuses("export model.json --as c", "cannot read the model model.json");
    folder.refuses("predict data.csv data.csv", "is not a bgp model");
    folder.write_model(&["a"], &"sin(".repeat(100_000));
    folder.refuses("predict model.json data.csv", "nests more than 190 deep");
}

#[test]
fn files_of_format_1_still_open() {
    let folder = Folder::new();
    folder.write("model.json", include_str!("fixtures/model-1.json"));
    folder.write("search.json", include_str!("fixtures/checkpoint-1.json"));
    let expected = Vec::from_iter(rows().map(|[.., y]| y));
    assert_eq!(folder.run("predict model.json data.csv").numbers(), expected);
    let resumed = folder.run("fit data.csv --checkpoint search.json --generations 5");
    resumed.assert_mentions("Resuming at generation 3");
    assert_eq!(resumed.out, "2.5*a*b\n");
}
