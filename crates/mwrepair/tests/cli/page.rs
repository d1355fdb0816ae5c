//! `report.html`, in a real browser.

use std::os::unix::fs::MetadataExt;

use crate::*;

const MARKUP: &str = "</pre><img src=x onerror=alert(1)><script>alert(1)</script>&amp;";

/// Lays the report out in frames of two widths, and prints what it finds there.
const INSPECTOR: &str = r#"<iframe src="report.html" width="1200"></iframe><iframe src="report.html" width="360"></iframe>
<script>
onload = () => document.body.textContent = encodeURIComponent(JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, text = selector => page.querySelector(selector)?.textContent;
    return {
        overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        strays: page.querySelectorAll("img, script, link").length,
        shaded: page.querySelectorAll("[style*=heat]").length,
        weights: page.querySelector(".heat svg")?.getBoundingClientRect().height ?? 0,
        heading: text("h1"), added: text(".added"), tests: text("section#tests"), source: text("section#source"),
    };
}))).replaceAll("%", " ");
</script>"#;

fn inspect(project: &Project) -> Vec<Value> {
    let inspector = project.out().join("inspector.html");
    fs::write(&inspector, INSPECTOR).unwrap();
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    browser.args(["--disable-component-update", "--allow-file-access-from-files", "--dump-dom"]);
    browser.args((inspector.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let profile = tempfile::tempdir().unwrap();
    let output = browser
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(inspector)
        .output();
    let dom = String::from_utf8(output.unwrap().stdout).unwrap();
    let mut parts =
        dom.split_once("<body>").unwrap().1.split_once("</body>").unwrap().0.split(' ').skip(1);
    let decode = |part: &str| {
        [&[u8::from_str_radix(&part[..2], 16).unwrap()], &part.as_bytes()[2..]].concat()
    };
    serde_json::from_slice(&Vec::from_iter(parts.by_ref().flat_map(decode))).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn the_report_fits_its_window_and_shows_markup_as_text() {
    let source = MAX.replace("(a < b)", &format!("(a < b) /* {MARKUP} {} */", "wide ".repeat(60)));
    for (wanted, heading) in [("4", "A patch passes the tests"), ("77", "No repair found")] {
        let test = TEST_MAX.replace("WANTED", wanted).replace("larger", &MARKUP.replace(' ', "_"));
        let project = Project::new(&[("max.c", &source), ("test_max.c", &test)]);
        project.repair(&[BUILD, "--test=./run", "--keep-going", "--max-candidates=200"]);
        let frames = inspect(&project);
        assert_eq!(frames.len(), 2);
        for seen in frames {
            let shows =
                |key: &str, text: &str| seen[key].as_str().is_some_and(|it| it.contains(text));
            assert!(
                seen["overflows"] == false && seen["strays"] == 0 && seen["heading"] == heading,
                "{seen}"
            );
            assert!(seen["shaded"] == 3 && seen["weights"].as_f64() > Some(100.0), "{seen}");
            assert!(shows("tests", &MARKUP.replace(' ', "_")) && shows("source", MARKUP), "{seen}");
            assert_eq!(shows("added", MARKUP), wanted == "4");
        }
    }
}
