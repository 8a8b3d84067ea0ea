//! The summary that `-XX:+PrintCodeCache` prints. The HTML page shows the same sentences and tables.

use jit::MethodReport;
use streams::StreamSizes;

use super::groups::Level;
use super::{CodeCache, Sizes, method_title, packed_bytes, title};
use crate::report::{Table, grouped, percent, printable, ratio};

const LARGEST: usize = 10;

fn quotient(part: usize, whole: usize) -> String {
    ratio(part, whole).map_or("-".into(), |quotient| format!("{quotient:.2}"))
}

/// The first few rows, under a heading if there are any.
fn largest(what: &str, rows: impl Iterator<Item = ([usize; 3], String)>) -> String {
    let line = |([bytecode, code, metadata], name): ([String; 3], &str)| {
        format!("{bytecode:>9}{code:>11}{metadata:>11}  {name}\n")
    };
    let rows: String = rows.take(LARGEST).map(|(sizes, name)| line((sizes.map(grouped), &printable(&name)))).collect();
    let heading = line((["bytecode", "code", "metadata"].map(String::from), &format!("Largest {what}")));
    if rows.is_empty() { rows } else { format!("\n{heading}{rows}") }
}

impl CodeCache {
    pub fn summary(&self) -> String {
        let mut text = format!("\nCode cache\n{}\n", self.overview().join("\n"));
        for table in self.tables() {
            text += &format!("\n{}", table.text());
        }
        for level in Level::ALL {
            let groups = self.groups(level).into_iter().map(|it| ([it.bytecode, it.code, it.metadata], it.name.into()));
            text += &largest(level.plural(), groups);
        }
        let row =
            |it: &MethodReport| ([it.bytecode_bytes, it.code_bytes, packed_bytes(&it.metadata)], method_title(it));
        text += &largest("methods", self.cache.methods.iter().map(row));
        for (heading, failures) in self.failures() {
            text += &format!("\n{heading}\n");
            text.extend(
                failures.iter().map(|(name, reason)| format!("  {}: {}\n", printable(name), printable(reason))),
            );
        }
        text
    }

    pub(super) fn overview(&self) -> Vec<String> {
        let cache = &self.cache;
        let [methods, bytecode, safepoints, used, holes] = [
            cache.methods.len(),
            self.total(|method| method.bytecode_bytes),
            self.metadata.safepoints,
            cache.used_bytes,
            cache.hole_bytes,
        ]
        .map(grouped);
        let mut lines = vec![
            format!(
                "{methods} methods compiled in {:.2} s, from {bytecode} bytes of bytecode, with {safepoints} safepoints.",
                cache.compile_time.as_secs_f64()
            ),
            format!(
                "{used} bytes used of {} MB reserved. Fragmentation {}: {holes} bytes in {} holes; {} methods reclaimed.",
                cache.reserved_bytes >> 20,
                percent(ratio(cache.hole_bytes, cache.used_bytes + cache.hole_bytes)),
                cache.holes,
                cache.reclaimed_methods
            ),
            format!("Line tables and field info are those of {} classes.", grouped(self.classes)),
        ];
        lines.extend(self.coverage.as_ref().map(|coverage| {
            let (all, failed) = (coverage.methods_with_code, coverage.failed_methods.len());
            let share = ratio(all - failed, all).map_or("-".into(), |share| format!("{:.2}%", 100.0 * share));
            let unlinked = coverage.unlinked_classes.len();
            format!(
                "Compiled {share} of the {} methods that have code; {unlinked} classes cannot be linked.",
                grouped(all)
            )
        }));
        lines.extend(self.filter.as_ref().map(|filter| format!("Only the methods that match {filter} are counted.")));
        lines.extend(self.c2.as_ref().zip(self.beside_c2()).map(|(c2, [_, shared])| {
            let [ours, theirs] = shared.map(|side| ratio(side.code + side.scopes + side.pcs, side.bytecode));
            let figures = ours.zip(theirs).map(|(ours, theirs)| {
                format!(": {ours:.1} bytes a bytecode against {theirs:.1}, or {:.2} of its size", ours / theirs)
            });
            format!(
                "C2 of HotSpot {} compiles {} of these methods too{}.",
                c2.version,
                shared[0].methods,
                figures.unwrap_or_default()
            )
        }));
        let cached = self.total(|method| method.is_cached.into());
        lines.extend((cached > 0).then(|| {
            format!(
                "{} of the methods come from the cache between runs, and are not split by purpose.",
                grouped(cached)
            )
        }));
        lines.extend(self.on_disk.as_ref().map(|it| {
            let [methods, packed, plain] = [it.methods, it.packed, it.plain].map(|number| grouped(number as usize));
            format!("In the cache between runs, {methods} of them would take {packed} bytes packed, and {plain} plain.")
        }));
        lines
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = Table> {
        [self.make_up(), self.purpose_table(), self.stream_table()].into_iter().chain(self.c2_table())
    }

    fn purpose_table(&self) -> Table {
        let (code, bytecode) = (self.total(|method| method.code_bytes), self.total(|method| method.bytecode_bytes));
        let mut table = Table::new(&["Machine code for", "bytes", "share", "per bytecode"]);
        for (name, bytes) in self.purposes() {
            table.row(name, [grouped(bytes), percent(ratio(bytes, code)), quotient(bytes, bytecode)]);
        }
        table
    }

    fn c2_table(&self) -> Option<Table> {
        let heading = ["Beside C2", "methods", "bytecode", "code", "scopes", "pc table", "all, per bytecode"];
        let mut table = Table::new(&heading);
        for (which, sides) in ["all", "in both"].into_iter().zip(self.beside_c2()?) {
            for (name, Sizes { methods, bytecode, code, scopes, pcs }) in ["minijvm", "C2"].into_iter().zip(sides) {
                let figures = [methods, bytecode, code, scopes, pcs].map(grouped).into_iter();
                table.row(&format!("{name}, {which}"), figures.chain([quotient(code + scopes + pcs, bytecode)]));
            }
        }
        Some(table)
    }

    /// What compiled methods consist of.
    pub(super) fn parts(&self) -> Vec<(String, usize)> {
        let mut parts = vec![
            ("code".into(), self.total(|method| method.code_bytes)),
            ("padding".into(), self.total(|method| method.padding_bytes)),
        ];
        parts.extend(super::method_streams(&self.metadata).map(|(name, sizes)| (title(name), sizes.packed)));
        parts.push(("constant tables".into(), self.total(|method| method.table_bytes)));
        parts
    }

    fn make_up(&self) -> Table {
        let mut parts = self.parts();
        let all = parts.iter().map(|part| part.1).sum();
        parts.push(("code and metadata".into(), all));
        parts.push(("scopes and pc table".into(), self.metadata.scopes.packed + self.metadata.pc_table.packed));
        let (bytecode, safepoints) = (self.total(|method| method.bytecode_bytes), self.metadata.safepoints);
        let mut table = Table::new(&["Compiled methods", "bytes", "share", "per bytecode", "per safepoint"]);
        for (name, bytes) in parts {
            let share = percent(ratio(bytes, all));
            table.row(&name, [grouped(bytes), share, quotient(bytes, bytecode), quotient(bytes, safepoints)]);
        }
        table
    }

    fn stream_table(&self) -> Table {
        let mut table =
            Table::new(&["Stream", "plain", "packed", "saved", "by pairs alone", "by zeros alone", "zero tokens"]);
        let mut all = StreamSizes::default();
        self.streams().for_each(|(_, sizes)| all += sizes);
        for (name, sizes) in self.streams().chain([("all", all)]) {
            let saved = |bytes| percent(ratio(bytes, sizes.plain).map(|left| 1.0 - left));
            let shares = [sizes.packed, sizes.pairs_only, sizes.zeros_only].map(saved);
            let zeros = percent(ratio(sizes.zero_tokens, sizes.tokens));
            table.row(&title(name), [sizes.plain, sizes.packed].map(grouped).into_iter().chain(shares).chain([zeros]));
        }
        table
    }

    /// The lists of what `--density` left out, if any, each with its heading.
    pub(super) fn failures(&self) -> impl Iterator<Item = (&'static str, &[(String, String)])> {
        let lists = self.coverage.iter().flat_map(|coverage| {
            [
                ("Classes that cannot be linked", &coverage.unlinked_classes[..]),
                ("Methods that were not compiled", &coverage.failed_methods[..]),
            ]
        });
        lists.filter(|(_, failures)| !failures.is_empty())
    }
}
