//! Both HTML reports, in headless Chromium. It must be installed, so `cargo test` runs this only with `--test browser`.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{Run, compile_source, minijvm};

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
        for (int i = 0; i < 20_000; i++) sink = new byte[1000];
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
fn the_pages_draw_sort_and_keep_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (classes, page) = (compile_source("Page", PROGRAM), folder.path().join("report.html"));

    let mut class = fs::read(classes.join("Page.class")).unwrap();
    while let Some(at) = class.windows(PLACEHOLDER.len()).position(|window| window == PLACEHOLDER.as_bytes()) {
        class[at..][..MARKUP.len()].copy_from_slice(MARKUP.as_bytes());
    }
    fs::write(folder.path().join("Page.class"), class).unwrap();
    minijvm().arg(format!("-XX:CodeCacheReport={}", page.display())).arg("--density").arg(folder.path()).succeed();
    let seen = evaluate(
        &page,
        "{ charts: all('svg').length, outside: all('[src], [href]').length,
           largest: texts('#methods td')[0],
           by_name: (all('#methods button')[0].click(), texts('#methods td:first-child')) }",
    );
    let main = "Page::main([Ljava/lang/String;)V";
    let by_name = ["Page::<clinit>()V", "Page::<init>()V", main, &format!("Page::take(L{MARKUP};)V")];
    assert_eq!(seen, serde_json::json!({ "charts": 2, "outside": 0, "largest": main, "by_name": by_name }));

    let mut sweep = minijvm();
    sweep.args(["--sweep-card-sizes", "--runs=1", "-Xmn2m", "--report"]).arg(&page);
    sweep.current_dir(classes).args(["Page", MARKUP]).succeed();
    let seen = evaluate(
        &page,
        "{ outside: all('[src], [href]').length, subject: texts('.subject')[0], sizes: texts('td:first-child'),
           curves: all('figure:first-child polyline').filter((line) => line.points.length > 5).length,
           charts: all('svg').length }",
    );
    let (subject, sizes) = (format!("-Xmn2m Page {MARKUP}"), ["128", "256", "512", "1024"]);
    assert_eq!(seen, serde_json::json!({ "outside": 0, "subject": subject, "sizes": sizes, "curves": 4, "charts": 4 }));
}
