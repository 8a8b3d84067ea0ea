//! What is in the code cache.

use std::time::Duration;

use streams::compiled::MetadataSizes;
use vm::compiled::{self, CacheUsage};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub reserved_bytes: usize,
    /// The methods' code and padding.
    pub used_bytes: usize,
    /// Free bytes between methods.
    pub hole_bytes: usize,
    pub holes: usize,
    /// How many methods were discarded and freed.
    pub reclaimed_methods: usize,
    /// Summed over all threads.
    pub compile_time: Duration,
    /// In the order of their addresses. Discarded code counts until it is freed.
    pub methods: Vec<MethodReport>,
}

#[derive(Clone, Debug, Default)]
pub struct MethodReport {
    /// `java.lang.String::hashCode()I`.
    pub name: String,
    pub osr_bci: Option<u32>,
    /// An earlier run compiled it.
    pub is_cached: bool,
    /// Inlined methods included.
    pub bytecode_bytes: usize,
    pub code_bytes: usize,
    /// Zeroes, unless `Options::tells_purposes`.
    pub purposes: crate::BytesByPurpose,
    pub padding_bytes: usize,
    /// The arrays of methods, classes and objects that the metadata indexes.
    pub table_bytes: usize,
    pub metadata: MetadataSizes,
}

/// Any thread may ask. Without a compiler the report is empty.
pub fn report() -> Report {
    let mut methods = Vec::new();
    let (usage, reclaimed_methods) = compiled::inspect(|code| {
        methods.push(MethodReport {
            name: format!("{:?}", code.method),
            osr_bci: code.osr_bci,
            is_cached: code.provenance.is_recalled,
            bytecode_bytes: code.bytecode_bytes as usize,
            code_bytes: code.code_bytes as usize,
            purposes: crate::jit().purposes.lock().get(&code.number).copied().unwrap_or_default(),
            padding_bytes: code.block.size() - code.code_bytes as usize,
            table_bytes: code.table_bytes(),
            metadata: code.metadata.sizes(),
        })
    });
    let CacheUsage { reserved_bytes, used_bytes, hole_bytes, holes } = usage;
    let compile_time = compiled::compile_time().unwrap_or_default();
    Report { reserved_bytes, used_bytes, hole_bytes, holes, reclaimed_methods, compile_time, methods }
}
