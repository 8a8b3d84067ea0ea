//! The size of compiled code and of metadata: the measurements, which `text`, `json` and `page` present.

mod json;
mod page;
mod text;

use jit::MethodReport;
use streams::StreamSizes;
use streams::compiled::MetadataSizes;
use vm::Class;

pub struct CodeCache {
    /// The program, or what `--density` compiled.
    subject: String,
    /// With its methods in falling order of code size.
    cache: jit::Report,
    classes: usize,
    metadata: MetadataSizes,
    line_tables: StreamSizes,
    field_info: StreamSizes,
    coverage: Option<Coverage>,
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

fn method_title(method: &MethodReport) -> String {
    method.osr_bci.map_or_else(|| method.name.clone(), |bci| format!("{} @ {bci}", method.name))
}

impl CodeCache {
    /// Measures every compiled method, and the line tables and field info of `classes`.
    pub fn measure(subject: String, classes: &[&Class], coverage: Option<Coverage>) -> CodeCache {
        let mut cache = jit::report();
        cache.methods.sort_by(|a, b| b.code_bytes.cmp(&a.code_bytes).then_with(|| a.name.cmp(&b.name)));
        let mut metadata = MetadataSizes::default();
        cache.methods.iter().for_each(|method| metadata += method.metadata);
        let (mut line_tables, mut field_info, mut count) = (StreamSizes::default(), StreamSizes::default(), 0);
        for class in classes {
            let Some(file) = class.file() else { continue };
            line_tables += file.line_tables().sizes();
            field_info += class.field_table().sizes();
            count += 1;
        }
        CodeCache { subject, cache, classes: count, metadata, line_tables, field_info, coverage }
    }

    fn streams(&self) -> impl Iterator<Item = (&'static str, StreamSizes)> {
        let of_classes = [("line_tables", self.line_tables), ("field_info", self.field_info)];
        method_streams(&self.metadata).into_iter().chain(of_classes)
    }

    fn total(&self, size: fn(&MethodReport) -> usize) -> usize {
        self.cache.methods.iter().map(size).sum()
    }
}
