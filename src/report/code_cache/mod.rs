//! The size of compiled code and of metadata: the measurements, which `text`, `json` and `page` present.

mod c2;
mod groups;
mod json;
mod page;
mod text;

use std::collections::HashMap;

pub use c2::C2;
use c2::Sizes;
use jit::{MethodReport, Purpose};
use streams::StreamSizes;
use streams::compiled::MetadataSizes;
use vm::Class;

pub struct CodeCache {
    /// The program, or what `--density` compiled.
    subject: String,
    /// With its methods in falling order of code size, and the class initializers, which run once, after the rest.
    cache: jit::Report,
    classes: usize,
    metadata: MetadataSizes,
    line_tables: StreamSizes,
    field_info: StreamSizes,
    coverage: Option<Coverage>,
    /// For `--density`, what the methods would take in the cache between runs.
    on_disk: Option<cache::CodeBytes>,
    /// `-XX:CodeCacheFilter`.
    filter: Option<String>,
    c2: Option<C2>,
}

/// What a report is to cover.
pub struct Scope {
    pub subject: String,
    pub filter: Option<String>,
    pub c2: Option<C2>,
}

/// What `--density` could not compile. Each failure is a name and a reason.
pub struct Coverage {
    pub methods_with_code: usize,
    pub unlinked_classes: Vec<(String, String)>,
    pub failed_methods: Vec<(String, String)>,
}

/// The streams that each compiled method has, by their names in the JSON.
fn method_streams(sizes: &MetadataSizes) -> [(&'static str, StreamSizes); 4] {
    [
        ("scopes", sizes.scopes),
        ("pc_table", sizes.pc_table),
        ("reference_maps", sizes.reference_maps),
        ("dependencies", sizes.dependencies),
    ]
}

fn packed_bytes(sizes: &MetadataSizes) -> usize {
    method_streams(sizes).iter().map(|(_, stream)| stream.packed).sum()
}

fn title(stream: &str) -> String {
    stream.replace('_', " ")
}

fn without_descriptor(method: &str) -> &str {
    method.rsplit_once('(').map_or(method, |(name, _)| name)
}

fn is_initializer(method: &MethodReport) -> bool {
    method.name.ends_with("::<clinit>()V")
}

fn method_title(method: &MethodReport) -> String {
    let place = method.osr_bci.map_or(String::new(), |bci| format!(" @ {bci}"));
    format!("{}{place}{}", method.name, if method.is_cached { " (from the cache)" } else { "" })
}

impl CodeCache {
    /// Measures every compiled method, and the line tables and field info of `classes`.
    pub fn measure(
        Scope { subject, filter, mut c2 }: Scope,
        classes: &[&Class],
        coverage: Option<Coverage>,
    ) -> CodeCache {
        let mut cache = jit::report();
        let is_wanted = |name: &str| filter.as_ref().is_none_or(|it| jit::matches_name(it, without_descriptor(name)));
        cache.methods.retain(|method| is_wanted(&method.name));
        c2.iter_mut().flat_map(|c2| &mut c2.methods).for_each(|methods| methods.retain(|key, _| is_wanted(&key.0)));
        let rank = |method: &MethodReport| (is_initializer(method), std::cmp::Reverse(method.code_bytes));
        cache.methods.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.name.cmp(&b.name)));
        let mut metadata = MetadataSizes::default();
        cache.methods.iter().for_each(|method| metadata += method.metadata);
        let (mut line_tables, mut field_info, mut count) = (StreamSizes::default(), StreamSizes::default(), 0);
        for class in classes {
            let Some(file) = class.file() else { continue };
            line_tables += file.line_tables().sizes();
            field_info += class.field_table().sizes();
            count += 1;
        }
        let streams = method_streams(&metadata);
        // A record has these three streams as they are, and the dependencies in tokens of its own.
        let saved = streams[..3].iter().map(|(_, sizes)| sizes.plain.saturating_sub(sizes.packed) as u64).sum::<u64>();
        let on_disk = cache::code_bytes()
            .filter(|_| coverage.is_some())
            .map(|it| cache::CodeBytes { plain: it.plain + saved, ..it });
        CodeCache { subject, cache, classes: count, metadata, line_tables, field_info, coverage, on_disk, filter, c2 }
    }

    fn streams(&self) -> impl Iterator<Item = (&'static str, StreamSizes)> {
        let of_classes = [("line_tables", self.line_tables), ("field_info", self.field_info)];
        method_streams(&self.metadata).into_iter().chain(of_classes)
    }

    fn purposes(&self) -> [(&'static str, usize); Purpose::ALL.len()] {
        Purpose::ALL
            .map(|it| (it.name(), self.cache.methods.iter().map(|method| method.purposes[it as usize] as usize).sum()))
    }

    /// Why `--versus` has no figures, if it has none.
    pub fn trouble(&self) -> Option<&String> {
        self.c2.as_ref()?.methods.as_ref().err()
    }

    fn c2_sizes(&self, method: &MethodReport) -> Option<Sizes> {
        self.c2.as_ref()?.methods.as_ref().ok()?.get(&(method.name.clone(), method.osr_bci)).copied()
    }

    /// Our sizes and C2's: of all methods, and then of those that both have compiled. Each method counts once.
    fn beside_c2(&self) -> Option<[[Sizes; 2]; 2]> {
        let theirs = self.c2.as_ref()?.methods.as_ref().ok()?;
        let ours: HashMap<_, _> =
            self.cache.methods.iter().map(|it| ((it.name.clone(), it.osr_bci), Sizes::of(it))).collect();
        let shared = || ours.keys().filter(|key| theirs.contains_key(key));
        Some([
            [&ours, theirs].map(|side| side.values().copied().sum()),
            [&ours, theirs].map(|side| shared().map(|key| side[key]).sum()),
        ])
    }

    fn total(&self, size: fn(&MethodReport) -> usize) -> usize {
        self.cache.methods.iter().map(size).sum()
    }
}
