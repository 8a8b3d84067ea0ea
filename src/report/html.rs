//! The frame of an HTML report. A page is one file, and may load nothing else.

use std::io::{self, Write};

use super::Table;

const STYLE: &str = include_str!("page.css");

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `subject` is plain text, and `body` is HTML.
pub fn write_page(out: &mut dyn Write, title: &str, subject: &str, body: &str) -> io::Result<()> {
    let subject = escape(subject);
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}: {subject}</title>
<style>{STYLE}</style>
<h1>{title}</h1>
<p class="subject">{subject}</p>
{body}
</html>
"#
    )
}

pub fn table(table: &Table) -> String {
    let row = |(number, cells): (usize, &Vec<String>)| {
        let tag = if number == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect::<String>()
        )
    };
    format!("<div class=\"wide\"><table>{}</table></div>\n", table.0.iter().enumerate().map(row).collect::<String>())
}
