//! Both HTML reports, in headless Chromium. It must be installed, so `cargo test` runs this only with `--test browser`.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use support::{Jdk, Run, compile_source, minijvm};

/// Markup, if a page fails to keep it as text. It takes the place of a class name of the same length.
const MARKUP: &str = "</script><img src=x>";
const PLACEHOLDER: &str = "PlaceholderClassName";

const PROGRAM: &str = r#"
public class Page {
    static Object[] old = new Object[50_000];
    static Object sink;

    static void take(PlaceholderClassName unused) {}

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) sink = old[i * 97 % old.length] = i % 9 == 0 ? new Object() : null;
        for (int i = 0; i < 100_000; i++) sink = new byte[1000];
    }
}

class PlaceholderClassName {}"#;

/// The value of a JavaScript expression, once the page's own scripts have run.
fn evaluate(page: &Path, expression: &str) -> serde_json::Value {
    let profile = tempfile::tempdir().unwrap();
    let probed = profile.path().join("page.html");
    let probe = format!(
        "<script type=module>const all = (query) => [...document.querySelectorAll(query)];
         const texts = (query) => all(query).map((node) => node.textContent);
         document.documentElement.textContent = 'result:' + JSON.stringify({expression}) + ':end';</script>"
    );
    fs::write(&probed, fs::read_to_string(page).unwrap() + &probe).unwrap();
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]);
    chromium.args(["--disable-component-update", "--disable-sync", "--disable-quic", "--dump-dom"]);
    // SAFETY: it has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        chromium.arg("--no-sandbox");
    }
    let dom = chromium.arg(format!("--user-data-dir={}", profile.path().display())).arg(probed).succeed().stdout;
    let result =
        dom.strip_prefix("<!DOCTYPE html>\n<html lang=\"en\">result:").and_then(|rest| rest.split_once(":end"));
    serde_json::from_str(&result.expect(&dom).0.replace("&lt;", "<").replace("&gt;", ">")).unwrap()
}

#[test]
fn the_code_cache_page_draws_sorts_groups_and_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (classes, page) = (compile_source("Page", PROGRAM), folder.path().join("report.html"));

    let mut class = fs::read(classes.join("Page.class")).unwrap();
    while let Some(at) = class.windows(PLACEHOLDER.len()).position(|window| window == PLACEHOLDER.as_bytes()) {
        class[at..][..MARKUP.len()].copy_from_slice(MARKUP.as_bytes());
    }
    fs::write(folder.path().join("Page.class"), class).unwrap();
    minijvm().arg("--report").arg(&page).arg("--density").arg(folder.path()).succeed();
    let seen = evaluate(
        &page,
        "{ charts: all('svg').length, outside: all('[src], [href]').length,
           largest: texts('#methods td')[0],
           by_name: (all('#methods button')[0].click(), texts('#methods td:first-child')),
           by_class: (level.value = 'Class', level.onchange(), texts('#methods td:first-child')) }",
    );
    let main = "Page::main([Ljava/lang/String;)V";
    let by_name = ["Page::<clinit>()V", "Page::<init>()V", main, &format!("Page::take(L{MARKUP};)V")];
    let expected = json!({
        "charts": 3, "outside": 0, "largest": main, "by_name": by_name, "by_class": ["Page"]
    });
    assert_eq!(seen, expected);

    let mut versus = minijvm();
    versus.arg(format!("-XX:CodeCacheReport={}", page.display())).args(["-Xbatch", "--versus"]);
    versus.arg(&Jdk::current().home).current_dir(classes).arg("Page").succeed();
    let seen = evaluate(&page, "{ charts: all('svg').length, last: texts('#methods th').at(-1) }");
    assert_eq!(seen, json!({ "charts": 4, "last": "C2 pcs" }));
}

#[test]
fn a_sweeps_page_has_each_vm() {
    let folder = tempfile::tempdir().unwrap();
    let (classes, page) = (compile_source("Page", PROGRAM), folder.path().join("report.html"));
    let newer = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/jdk")).arg("25").succeed().stdout;
    for (versus, vms) in [(&[][..], 1), (&["--versus", newer.trim()], 2)] {
        let mut sweep = minijvm();
        sweep.args(["--sweep-card-sizes", "--runs=3", "-Xmn2m"]).args(versus).arg("--report").arg(&page);
        sweep.current_dir(&classes).args(["Page", MARKUP]).succeed();
        let seen = evaluate(
            &page,
            "{ outside: all('[src], [href]').length, subject: texts('.subject')[0], verdicts: all('.verdict').length,
               sizes: texts('td:first-child').filter((text) => text == '128').length, charts: all('svg').length,
               curves: all('polyline').filter((line) => line.points.length > 5).length }",
        );
        let subject = format!("-Xmn2m Page {MARKUP}");
        let expected = json!({
            "outside": 0, "subject": subject, "verdicts": vms, "sizes": vms, "charts": 6 * vms, "curves": 4 * vms
        });
        assert_eq!(seen, expected);
    }
}
