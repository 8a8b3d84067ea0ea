//! `-XX:CodeCacheReport=FILE.html`.

use std::io::{self, Write};

use jit::MethodReport;
use serde_json::{Value, json};

use super::{CodeCache, Sizes, method_streams, method_title, title};
use crate::report::charts::{self, COLOURS, Series};
use crate::report::html::{self, escape};
use crate::report::ratio;

const SCRIPT: &str = include_str!("methods.js");
const COLUMNS: [&str; 8] = ["Method", "Bytecode", "Code", "Safepoints", "Scopes", "Pc table", "Maps", "Dependencies"];
const C2_COLUMNS: [&str; 4] = ["C2 bytecode", "C2 code", "C2 scopes", "C2 pcs"];

fn kilobyte_bars(title: &str, parts: impl IntoIterator<Item = (String, usize)>) -> io::Result<String> {
    let (names, values): (Vec<_>, _) = parts.into_iter().map(|(name, bytes)| (name, bytes as f64 / 1024.0)).unzip();
    charts::bars(title, "kB", &names, values)
}

impl CodeCache {
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let overview: Vec<_> = self.overview().iter().map(|line| escape(line)).collect();
        let mut body = format!("<p class=\"verdict\">{}</p>\n", overview.join("<br>"));
        body.extend(self.trouble().map(|trouble| format!("<p class=\"trouble\">{}</p>\n", escape(trouble))));
        let parts = kilobyte_bars("What compiled methods are made of", self.parts())?;
        let purposes =
            kilobyte_bars("What the machine code is for", self.purposes().map(|(name, it)| (name.into(), it)))?;
        body += &format!("<div class=\"charts\">{parts}{purposes}{}{}</div>\n", self.saving_chart()?, self.c2_chart()?);
        body.extend(self.tables().map(|table| html::table(&table)));
        for (heading, failures) in self.failures() {
            let item =
                |(name, reason): &(String, String)| format!("<li><code>{}</code>: {}", escape(name), escape(reason));
            let items: String = failures.iter().map(item).collect();
            body += &format!("<details><summary>{heading} ({})</summary><ul>{items}</ul></details>\n", failures.len());
        }
        body += &self.method_table();
        html::write_page(out, "Code cache", &self.subject, &body)
    }

    fn c2_chart(&self) -> io::Result<String> {
        let Some(sides) = self.beside_c2() else { return Ok(String::new()) };
        let layer = |name: &str, colour: usize, bytes: fn(&Sizes) -> usize| Series {
            name: name.into(),
            colour: COLOURS[colour],
            values: sides.as_flattened().iter().map(|it| ratio(bytes(it), it.bytecode).unwrap_or(0.0)).collect(),
        };
        let layers =
            [layer("code", 0, |it| it.code), layer("scopes", 1, |it| it.scopes), layer("pc table", 2, |it| it.pcs)];
        let names = ["minijvm, all", "C2, all", "minijvm, in both", "C2, in both"].map(String::from);
        charts::stacked_bars("Beside C2", "bytes for each compiled bytecode, inlined ones included", &names, &layers)
    }

    fn saving_chart(&self) -> io::Result<String> {
        let names: Vec<_> = self.streams().map(|(name, _)| title(name)).collect();
        let left: Vec<_> = self.streams().map(|(_, sizes)| ratio(100 * sizes.packed, sizes.plain)).collect();
        let layer = |name: &str, colour, share: fn(f64) -> f64| Series {
            name: name.into(),
            colour,
            values: left.iter().map(|left| left.map_or(0.0, share)).collect(),
        };
        let layers =
            [layer("packed", COLOURS[0], |left| left), layer("saved", COLOURS[2], |left| (100.0 - left).max(0.0))];
        charts::stacked_bars("The saving on each stream", "% of the plain form", &names, &layers)
    }

    fn method_table(&self) -> String {
        let c2_columns = if self.beside_c2().is_some() { C2_COLUMNS.len() } else { 0 };
        let row = |method: &MethodReport| -> Value {
            let Sizes { bytecode, code, scopes, pcs, .. } = self.c2_sizes(method).unwrap_or_default();
            let streams = method_streams(&method.metadata).map(|(_, sizes)| sizes.packed);
            let figures = [method.bytecode_bytes, method.code_bytes, method.metadata.safepoints]
                .into_iter()
                .chain(streams)
                .chain([bytecode, code, scopes, pcs].into_iter().take(c2_columns));
            [json!(method_title(method))].into_iter().chain(figures.map(Value::from)).collect()
        };
        // With no `<` left, no name can end the script element.
        let rows = Value::from_iter(self.cache.methods.iter().map(row)).to_string().replace('<', "\\u003c");
        let headings = COLUMNS.iter().chain(&C2_COLUMNS[..c2_columns]);
        let headings: String = headings.map(|column| format!("<th><button>{column}</button></th>")).collect();
        format!(
            r#"<h2>Methods</h2>
<p><select id="level" aria-label="Totals by"><option>Method<option>Class<option>Package</select>
<input id="filter" type="search" placeholder="Filter by name" aria-label="Filter by name"> <span id="count"></span>.
Sizes are packed bytes. Click a heading to sort. Class initializers, which run once, come last.</p>
<div class="wide"><table id="methods"><thead><tr>{headings}</tr></thead><tbody></tbody></table></div>
<button id="more">Show more</button>
<script id="rows" type="application/json">{rows}</script>
<script type="module">{SCRIPT}</script>"#
        )
    }
}
