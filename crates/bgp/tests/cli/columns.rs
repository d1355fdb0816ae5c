//! Columns as people keep them, and measurements as they really are.

use std::fs;

use crate::{Folder, Said};

/// Fits one of the sample tables, which is then `data.csv`.
fn fit(name: &str, flags: &str) -> (Folder, Said) {
    let folder = Folder::new();
    let path = format!("{}/tests/cli/fixtures/tables/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    folder.write("data.csv", fs::read(path).unwrap());
    let budget = if flags.contains("--template") { "" } else { " --generations 70" };
    let said = folder.run(&format!("fit data.csv --threads 1 --model model.json{budget}{flags}"));
    (folder, said)
}

#[track_caller]
fn assert_predicts(folder: &Folder, table: &str, expected: &[f64], tolerance: f64) {
    folder.write("new.csv", table);
    let found = folder.run("predict model.json new.csv").numbers();
    let is_near = |(found, expected): (&f64, &f64)| (found / expected - 1.0).abs() <= tolerance;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}");
}

/// A header, and a row for each number from 1 to 30.
fn rows(header: &str, row: impl Fn(u32) -> String) -> String {
    (1..=30).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

#[test]
fn a_slipped_decimal_point_is_named_and_left_out() {
    for name in ["outlier-inf", "outlier-no-line"] {
        let (folder, said) = fit(name, " --report r.html");
        assert_eq!(said.out, "2.0*x + 1.0\n");
        for text in ["within the noise", "heavy-tailed", "line 2, which is left out"] {
            said.assert_mentions(text);
            assert!(folder.read("r.html").contains(text), "{text}");
        }
    }
}

#[test]
fn predict_passes_over_the_totals() {
    let (folder, said) = fit("totals", "");
    assert_eq!(said.out, "2.0*flow_rate*depth\n");
    let predicted = folder.run("predict model.json data.csv");
    assert_eq!(predicted.numbers().len(), 14);
    predicted.assert_mentions(r#"R² 1.000000 against "load", on 14 rows"#);
}

#[test]
fn an_id_is_neither_an_input_nor_the_target() {
    for (name, id) in [("id-sorted", "id"), ("id-last", "sample_id")] {
        let (_, said) = fit(name, "");
        assert_eq!(said.out, "3.0*x**2\n");
        said.assert_mentions(&format!("as an id (--input takes it): {id:?}"));
        said.assert_mentions("Fitting \"y\" to 60 rows, from \"x\"\n");
    }
}

#[test]
fn a_column_of_uncertainties_weights_the_rows() {
    let (folder, said) = fit("sigma-last", "");
    said.assert_mentions(r#"weighted by the uncertainties in "y_err""#);
    said.assert_mentions("Fitting \"y\" to 60 rows, from \"x\"\n");
    assert_predicts(&folder, "x\n1\n20\n", &[3.0, 1200.0], 0.015);

    folder.write("data.csv", "x,y,w\n1,2,1\n1,8,2\n1,50,0\n");
    let mean = |flags| folder.run(&format!("fit data.csv --template k*x {flags}")).out;
    assert_eq!(mean("--weights w"), "6.0*x\n");
    folder
        .refuses("fit data.csv --sigma w", r#"line 4, column "w": an uncertainty must be above 0"#);
}

#[test]
fn each_category_gets_its_slope() {
    let (folder, _) = fit("category-text", "");
    assert_predicts(
        &folder,
        "strain,material\n2,lead\n2,brass\n2,steel\n",
        &[4.0, 6.0, 14.0],
        1e-12,
    );
    folder.write("new.csv", "material,strain\ngold,2\n");
    folder.refuses("predict model.json new.csv", r#""gold" is none of the categories"#);

    let (folder, _) = fit("category-bool", "");
    assert_predicts(&folder, "treated,dose\nFALSE,2\nyes,2\n1,3\n", &[2.0, 6.0, 9.0], 1e-12);
}

#[test]
fn dates_become_days_however_they_are_written() {
    for name in ["date-iso", "date-compact"] {
        let (folder, said) = fit(name, "");
        assert_eq!(said.out, "0.2*date_days + 5.0\n");
        said.assert_mentions("in days since 2024-01-01");
        let noon = ["2024-02-10T12:00:00Z", "2024-02-10 14:00+02:00", "10 Feb 2024 12:00 PM"];
        assert_predicts(&folder, &format!("date,n\n{},1\n", noon.join(",1\n")), &[13.1; 3], 1e-12);
        for dates in ["10.02.2024,1\n21.01.2024", "2/10/2024,1\n1/21/2024", "10/02/24,1\n21/01/24"]
        {
            assert_predicts(&folder, &format!("date,n\n{dates},1\n"), &[13.0, 9.0], 1e-12);
        }
        assert_predicts(&folder, "date\n2024-02-10\n", &[13.0], 1e-12);
    }
}

#[test]
fn epoch_times_are_counted_from_an_origin_in_the_line_itself() {
    let (folder, said) = fit("epoch", "");
    assert!(
        said.out.starts_with("100.0*exp(") && said.out.contains("(time - 1700000000.0)"),
        "{}",
        said.out
    );
    let expected = [0.0, -1.0, -5.0].map(|it: f64| 100.0 * it.exp());
    assert_predicts(&folder, "time\n1700000000\n1700001200\n1700006000\n", &expected, 1e-6);
}

#[test]
fn a_row_of_units_is_read_as_units() {
    let (folder, said) = fit("units-row", "");
    said.assert_mentions(r#"length is in "m""#);
    said.assert_mentions(r#""period" is in "s""#);
    assert_predicts(&folder, "length\n[m]\n4\n9\n", &[4.012, 6.018], 1e-4);
    folder.write("new.csv", "length\ncm\n400\n900\n");
    folder.refuses("predict model.json new.csv", r#"is in "cm", but was fitted in "m""#);
}

#[test]
fn a_faulty_first_row_is_not_taken_for_units() {
    let folder = Folder::new();
    for first in ["oak,lots", ",about 5.0", ",#DIV/0!", "2024-01-01,lots", ",５"] {
        folder.write(
            "any.csv",
            rows(&format!("kind,y\n{first}"), |at| {
                format!("{},{at}.5", ["oak", "elm"][at as usize % 2])
            }),
        );
        folder.refuses("fit any.csv --generations 0", "line 2, column");
    }
    folder.write("any.csv", rows("x,y\n-,-", |at| format!("{at},{at}.5")));
    folder.run("fit any.csv --generations 0").assert_mentions("line 2 gives the units");
}

#[test]
fn a_known_formula_keeps_its_form_and_has_its_exponent_fitted() {
    let (_, said) = fit("hill", " --known 90*d**2/(10+d**2)");
    assert!(said.out.starts_with("100.0*d**2.6/(d**2.6 + 36.758347"), "{}", said.out);
}

#[test]
fn a_template_is_kept_and_its_parameters_are_named() {
    let (folder, said) = fit("hill", " --template top*d**n/(k**n+d**n) --report r.html");
    assert_eq!(said.out, "100.0*d**2.6/(4.0**2.6 + d**2.6)\n");
    said.assert_mentions("n = 2.6 ±");
    assert!(folder.read("r.html").contains("k = 4.0"));
    folder.refuses("fit data.csv --template a*d --start b=1", r#"no parameter named "b""#);
    folder.refuses("fit data.csv --template a/(d-5)", "finite all over the inputs' ranges");
    folder.refuses("fit data.csv --template a*dose", "names no variable");
}

#[test]
fn predict_names_rows_outside_the_ranges() {
    let (folder, _) = fit("id-last", "");
    assert!(!folder.run("predict model.json data.csv").err.contains("outside"));
    folder.write("new.csv", "x\n5\n\n50\n-1\n");
    let said = folder.run("predict model.json new.csv");
    said.assert_mentions(r#"fitted: 2 rows. The first is line 4, where "x" is 50.0"#);
}

#[test]
fn a_choice_in_doubt_is_refused_by_name() {
    let folder = Folder::new();
    let numbers = |at: u32| format!("{},{}", at * 7 % 11, at * 5 % 13);
    for (table, cause) in [
        (rows("x,y,n", |at| format!("{},{at}", numbers(at))), r#""n", only counts the rows"#),
        (
            rows("x,y,sigma", |at| format!("{},0.5", numbers(at))),
            r#""sigma", may be an uncertainty"#,
        ),
        (rows("x,y,y_sd,y_se", |at| format!("{},2,1", numbers(at))), "name one with --sigma"),
        (
            rows("day,x,y", |at| format!("{}/2/2024,{}", at % 12 + 1, numbers(at))),
            "--dates day-first",
        ),
        (
            rows("kind,x,y", |at| format!("{},{}", ["Oak", "oak"][at as usize % 2], numbers(at))),
            r#"both "oak" and "Oak""#,
        ),
    ] {
        folder.write("any.csv", table);
        folder.refuses("fit any.csv --generations 0", cause);
    }
}

#[test]
fn a_measurement_is_not_taken_for_an_id_or_an_uncertainty() {
    let folder = Folder::new();
    let row =
        |at: u32| format!("{at},1.{},0.{},{},{},{}.5", at * 3, at * 7, at % 4, at % 5, at * at);
    folder.write("any.csv", rows("n,index,Id,ba,base,weight", row));
    let inputs = r#"Fitting "weight" to 30 rows, from "n", "index", "Id", "ba", "base""#;
    folder.run("fit any.csv --generations 0").assert_mentions(inputs);
}

#[test]
fn format_1_opens_though_columns_and_names_are_now_read_otherwise() {
    let (folder, _) = fit("id-sorted", "");
    folder.write("search.json", include_str!("fixtures/checkpoint-1-id.json"));
    for (from, to) in [(3, 4), (4, 5)] {
        let said = folder.run(&format!("fit data.csv --checkpoint search.json --generations {to}"));
        said.assert_mentions(&format!("Resuming at generation {from}"));
    }
    folder.write("model.json", include_str!("fixtures/model-1-maximum.json"));
    assert_predicts(&folder, "tan,maximum\n1,2\n", &[7.0], 0.0);
}

#[test]
#[ignore = "needs Python with NumPy"]
fn the_python_export_reads_columns_as_predict_does() {
    for name in ["category-text", "category-bool", "date-iso", "date-compact", "epoch"] {
        let (folder, _) = fit(name, "");
        folder.write("model.py", folder.run("export model.json --as python").out);
        let script = "import csv, model
table = {name: cells for name, *cells in zip(*csv.reader(open('data.csv')))}
print(*model.predict(table).tolist(), sep='\\n')";
        let python = std::process::Command::new("python3")
            .args(["-c", script])
            .current_dir(&folder.0)
            .output();
        assert_predicts(
            &folder,
            &folder.read("data.csv"),
            &Said::of(python.unwrap()).numbers(),
            1e-12,
        );
    }
}
