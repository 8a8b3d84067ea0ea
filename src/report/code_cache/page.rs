//! `-XX:CodeCacheReport=FILE.html`.

use std::io::{self, Write};

use jit::MethodReport;
use serde_json::{Value, json};

use super::{CodeCache, method_streams, method_title, title};
use crate::report::html::{self, COLOURS, Series, escape};
use crate::report::ratio;

const SCRIPT: &str = include_str!("methods.js");
const COLUMNS: [&str; 8] = ["Method", "Bytecode", "Code", "Safepoints", "Scopes", "Pc table", "Maps", "Dependencies"];

impl CodeCache {
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut body = format!(
            "<p class=\"verdict\">{}</p>\n<div class=\"charts\">{}{}</div>\n{}{}",
            self.overview().join("<br>"),
            self.make_up_chart()?,
            self.saving_chart()?,
            html::table(&self.make_up()),
            html::table(&self.stream_table()),
        );
        for (heading, failures) in self.failures() {
            let item =
                |(name, reason): &(String, String)| format!("<li><code>{}</code>: {}", escape(name), escape(reason));
            let items: String = failures.iter().map(item).collect();
            body += &format!("<details><summary>{heading} ({})</summary><ul>{items}</ul></details>\n", failures.len());
        }
        body += &self.method_table();
        html::write_page(out, "Code cache", &self.subject, &body)
    }

    fn make_up_chart(&self) -> io::Result<String> {
        let (names, values) = self.parts().into_iter().map(|(name, bytes)| (name, bytes as f64 / 1024.0)).unzip();
        let names: Vec<_> = names;
        let bytes = Series { name: "as stored".into(), colour: COLOURS[0], values };
        html::stacked_bars("What compiled methods are made of", "kB", &names, &[bytes])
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
        html::stacked_bars("The saving on each stream", "% of the plain form", &names, &layers)
    }

    fn method_table(&self) -> String {
        let row = |method: &MethodReport| -> Value {
            let streams = method_streams(&method.metadata).map(|(_, sizes)| sizes.packed);
            let figures =
                [method.bytecode_bytes, method.code_bytes, method.metadata.safepoints].into_iter().chain(streams);
            [json!(method_title(method))].into_iter().chain(figures.map(Value::from)).collect()
        };
        // With no `<` left, no name can end the script element.
        let rows = Value::from_iter(self.cache.methods.iter().map(row)).to_string().replace('<', "\\u003c");
        let headings = COLUMNS.map(|column| format!("<th><button>{column}</button></th>")).concat();
        format!(
            r#"<h2>Methods</h2>
<p><input id="filter" type="search" placeholder="Filter by name" aria-label="Filter by name"> <span id="count"></span>.
Sizes are packed bytes. Click a heading to sort.</p>
<div class="wide"><table id="methods"><thead><tr>{headings}</tr></thead><tbody></tbody></table></div>
<button id="more">Show more</button>
<script id="rows" type="application/json">{rows}</script>
<script type="module">{SCRIPT}</script>"#
        )
    }
}
