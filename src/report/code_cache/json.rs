//! `-XX:CodeCacheReport=FILE.json`. `docs/streams.md` describes the fields.

use std::io::{self, Write};

use jit::{MethodReport, Purpose};
use serde_json::{Value, json};

use super::groups::{Group, Level};
use super::{CodeCache, Sizes, method_streams};

const VERSION: u32 = 1;

impl CodeCache {
    /// The methods go one to a line, so that they are never all in memory as JSON.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{{\n\"version\": {VERSION},\n\"totals\": {:#},", self.totals())?;
        if let Some(coverage) = &self.coverage {
            let list = |failures: &[(String, String)]| -> Value {
                failures.iter().map(|(name, reason)| json!({ "name": name, "reason": reason })).collect()
            };
            let density = json!({
                "methods_with_code": coverage.methods_with_code,
                "cache_on_disk": self.on_disk.as_ref().map(|it| json!({ "methods": it.methods, "plain": it.plain, "packed": it.packed })),
                "unlinked_classes": list(&coverage.unlinked_classes),
                "failed_methods": list(&coverage.failed_methods),
            });
            writeln!(out, "\"density\": {density:#},")?;
        }
        if let Some(c2) = &self.c2 {
            let sides = |[ours, theirs]: [Sizes; 2]| json!({ "minijvm": sizes(ours), "c2": sizes(theirs) });
            let [all, in_both] = self.beside_c2().map_or_else(Default::default, |both| both.map(sides));
            let versus = json!({ "jdk": c2.version, "error": self.trouble(), "all": all, "in_both": in_both });
            writeln!(out, "\"versus\": {versus:#},")?;
        }
        for level in Level::ALL {
            let row = |Group { name, methods, bytecode, code, metadata }| json!({ "name": name, "methods": methods, "bytecode_bytes": bytecode, "code_bytes": code, "metadata_bytes": metadata });
            writeln!(out, "\"{}\": {},", level.plural(), Value::from_iter(self.groups(level).into_iter().map(row)))?;
        }
        write!(out, "\"methods\": [")?;
        for (number, method) in self.cache.methods.iter().enumerate() {
            write!(out, "{}\n{}", if number == 0 { "" } else { "," }, row(method, self.c2_sizes(method)))?;
        }
        writeln!(out, "\n]\n}}")
    }

    fn totals(&self) -> Value {
        let streams = self.streams().map(|(name, sizes)| {
            let sizes = json!({
                "plain": sizes.plain,
                "packed": sizes.packed,
                "pairs_only": sizes.pairs_only,
                "zeros_only": sizes.zeros_only,
                "tokens": sizes.tokens,
                "zero_tokens": sizes.zero_tokens,
            });
            (name, sizes)
        });
        json!({
            "methods": self.cache.methods.len(),
            "cached_methods": self.total(|method| method.is_cached.into()),
            "classes": self.classes,
            "bytecode_bytes": self.total(|method| method.bytecode_bytes),
            "code_bytes": self.total(|method| method.code_bytes),
            "code_bytes_by_purpose": Value::from_iter(self.purposes()),
            "padding_bytes": self.total(|method| method.padding_bytes),
            "table_bytes": self.total(|method| method.table_bytes),
            "cache_used_bytes": self.cache.used_bytes,
            "cache_reserved_bytes": self.cache.reserved_bytes,
            "cache_hole_bytes": self.cache.hole_bytes,
            "reclaimed_methods": self.cache.reclaimed_methods,
            "compile_ms": self.cache.compile_time.as_secs_f64() * 1000.0,
            "safepoints": self.metadata.safepoints,
            "streams": Value::from_iter(streams),
        })
    }
}

fn sizes(Sizes { methods, bytecode, code, scopes, pcs }: Sizes) -> Value {
    json!({ "methods": methods, "bytecode_bytes": bytecode, "code_bytes": code, "scopes_bytes": scopes, "pc_bytes": pcs })
}

fn row(method: &MethodReport, c2: Option<Sizes>) -> Value {
    let streams = method_streams(&method.metadata);
    let streams = streams.map(|(name, sizes)| (name, json!({ "plain": sizes.plain, "packed": sizes.packed })));
    json!({
        "name": method.name,
        "osr_bci": method.osr_bci,
        "cached": method.is_cached,
        "bytecode_bytes": method.bytecode_bytes,
        "code_bytes": method.code_bytes,
        "code_bytes_by_purpose": Value::from_iter(Purpose::ALL.map(Purpose::name).into_iter().zip(method.purposes)),
        "c2": c2.map(sizes),
        "padding_bytes": method.padding_bytes,
        "table_bytes": method.table_bytes,
        "safepoints": method.metadata.safepoints,
        "streams": Value::from_iter(streams),
    })
}
