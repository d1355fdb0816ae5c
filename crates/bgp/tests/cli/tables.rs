//! Tables as people save them.

use crate::{Folder, table};

const FIT: &str = "fit any.csv --generations 2 --threads 1 --model model.json";

#[test]
fn every_way_to_save_a_table_gives_the_same_model() {
    let clean = table("größe,µ °C,y");
    let german = clean.replace(',', ";").replace('.', ",");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(bytes).collect()
    };
    let each_line = |change: fn(usize, &str) -> String| {
        clean.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect::<String>()
    };
    let texts = [
        clean.replace(',', ";"),
        clean.replace(',', "|"),
        clean.replace(',', ", "),
        german.replace(';', "\t"),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n,,\n  \n"),
        clean.replace('\n', ",\n"),
        clean.replace('-', "−"),
        clean.trim_end().to_owned(),
        format!("Run 7\n{clean}"),
        format!("Runs, March, 2024\n{clean}"),
        format!("Report;;\n;;\nRate;100\n{german}"),
        format!("# Exported: today\n# {clean}# the end\n"),
        format!("sep=;\n{german}"),
        german.lines().map(|line| format!("\"{}\"\n", line.replace(';', "\",\""))).collect(),
        each_line(|at, line| if at == 0 { format!(",{line}") } else { format!("{at},{line}") }),
        each_line(|at, line| {
            format!("{line},{}", if at == 0 { "remarks" } else { "\"fine,\nreally\"" })
        }),
        each_line(|at, line| format!("{},{line}", if at == 0 { "day" } else { "2024-03-01" }))
            + "Total,1,2,3\n",
        clean.replace("µ °C", "\"µ °C\"").replace(',', "   ").replace('\n', "\n "),
    ];
    let windows_1252 = german.chars().map(|character| character as u8).collect();
    let encoded: [Vec<u8>; 3] = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), windows_1252];

    let folder = Folder::new();
    let model = |bytes: &[u8]| {
        folder.write("any.csv", bytes);
        folder.run(FIT);
        folder.read("model.json")
    };
    let expected = model(clean.as_bytes());
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(model(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn numbers_are_read_as_they_were_meant() {
    let folder = Folder::new();
    folder.write_model(&["a"], "a");
    for (text, flags, expected) in [
        ("a\n1,5\n2,25\n", "", [1.5, 2.25]),
        ("a;b\n1,234;1\n2,000;1\n", "", [1.234, 2.0]),
        ("a;b\n1.234;1\n2.000;1\n", "", [1.234, 2.0]),
        ("a;b\n1.234;1\n1.234,5;1\n", "", [1234.0, 1234.5]),
        ("a;b\n1\u{a0}234,5;1\n-1,5E-3;1\n", "", [1234.5, -0.0015]),
        ("a,b\n\"1,234\",1\n\"1,234.5\",1\n", "", [1234.0, 1234.5]),
        ("a\tb\n1,234\t1\n2\t1\n", " --decimal comma", [1.234, 2.0]),
        ("a\tb\n1,234\t1\n2\t1\n", " --decimal point", [1234.0, 2.0]),
        ("a:b\n1:2\n3:4\n", " --delimiter :", [1.0, 3.0]),
        ("id,a\n#1,5\n#2,6\n", "", [5.0, 6.0]),
    ] {
        folder.write("any.csv", text);
        assert_eq!(
            folder.run(&format!("predict model.json any.csv{flags}")).numbers(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_place() {
    let folder = Folder::new();
    let late_fault = format!("a,y\n{}x,1\n", "1,2\n".repeat(5000));
    for (text, cause) in [
        ("a,y\r\n1,2\r\n\r\n3,n/a\r\n5,6\r\n", r#"line 4, column 2 ("y"): "n/a" is not a number"#),
        ("a,y\n,2\n3,4\n5,6\n", r#"line 2, column 1 ("a"): the cell is empty"#),
        ("a,y\nNA,NA\n3,4\n5,6\n", r#"line 2, column 1 ("a"): "NA" is not a number"#),
        ("a,y\n1,2\ninf,4\n5,6\n", r#""inf" is not a finite number"#),
        ("a,b,y\n1,2,3 kg\n4,5,6 kg\n", r#"line 2, column 3 ("y")"#),
        ("a,y\n1,2\n3,4,5\n5,6\n", "line 3: it has 3 cells, but the header has 2"),
        ("a,b,y\n1,2,3\n3,4\n5,6,7\n", "line 3: it has 2 cells"),
        ("a\ty\n1,234\t2\n5\t6\n", "--decimal"),
        ("a,y,note\n1,2,x\n3,4,\"open\n5,6,x\n", "line 3 opens a quote"),
        ("1,2\n3,4\n", "--header"),
        ("a,y\n", "no rows"),
        ("", "empty"),
        ("PK\x03\x04", "not plain text"),
        (&late_fault, "line 5002, column 1"),
    ] {
        folder.write("any.csv", text);
        folder.refuses(FIT, cause);
    }
    folder.refuses("fit missing.csv", "cannot read missing.csv");
}

#[test]
fn what_is_left_out_or_renamed_is_stated() {
    let folder = Folder::new();
    folder.write("any.csv", "who,a,a,y\nAl,1,2,3\nBo,?,5,6\nCy,7,8,\nDi,2,4,6\n");
    let said = folder.run(&format!("{FIT} --skip-bad-rows"));
    said.assert_mentions(r#"first rows: "who""#);
    said.assert_mentions("skipped 2 bad rows; the first is line 3, column 2");
    said.assert_mentions(r#"to 2 rows, from "a", "a (2)""#);

    folder.write("any.csv", "1,2\n3,4\n");
    folder.run(&format!("{FIT} --header 0")).assert_mentions(r#""x2" to 2 rows"#);
    folder.write("any.csv", b"\xe2\xe5\xf1,y\n1,2\n3,4\n");
    folder.run(&format!("{FIT} --encoding windows-1251")).assert_mentions("\"вес\"");
}
