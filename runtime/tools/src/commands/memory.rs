//! The commands that look at the heap and the classes.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use vm::{Class, KnownMethod, ObjRef, ReferenceArray, Result, Stopped, Thread};
use vm::{classes, error, stop_the_world, string, vm};

use super::Arguments;
use crate::heap_dump;

/// The reachable objects of each class.
pub(crate) fn class_histogram() -> String {
    let name = |class: &'static Class| match (class.module().name(), class.module().version()) {
        (Some(module), Some(version)) => format!("{class} ({module}@{version})"),
        (Some(module), None) => format!("{class} ({module})"),
        (None, _) => class.to_string(),
    };
    let count_in_pause = |stopped: &Stopped| {
        let mut totals = FxHashMap::<&Class, (usize, usize)>::default();
        for object in stopped.instances_of(classes::OBJECT.loaded()) {
            let (count, bytes) = totals.entry(Class::of(object)).or_default();
            (*count, *bytes) = (*count + 1, *bytes + vm().heap.size_of(object));
        }
        totals.into_iter().map(|(class, (count, bytes))| (name(class), count, bytes)).collect()
    };
    let mut rows: Vec<(String, usize, usize)> = stop_the_world("ClassHistogram", count_in_pause);
    rows.sort_by_key(|row| Reverse(row.2));
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (number, (class, count, bytes)) in (1..).zip(&rows) {
        text += &format!("{number:4}: {count:13} {bytes:14}  {class}\n");
    }
    let (count, bytes) = rows.iter().fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2));
    format!("{text}Total {count:13} {bytes:14}\n")
}

pub(super) fn dump(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let level = arguments.get("-gz").map_or(Ok(0), str::parse);
    let level = level.map_err(|_| thread.throw(error::ILLEGAL_ARGUMENT, "-gz takes a number from 1 to 9"))?;
    let path = crate::shell::expand_path(arguments.text("filename").as_ref());
    Ok(heap_dump::write_and_describe(thread, &path, !arguments.is_on("-all"), level))
}

pub(super) fn info(_: &Thread, _: &Arguments) -> Result<String> {
    let (usage, settings) = (vm().heap.usage(), vm().heap.settings());
    let [total, used, region, survivors, classes] =
        [usage.committed, usage.used, settings.region_size, usage.survivor.used, Class::total_footprint()]
            .map(|it| it >> 10);
    let young = survivors + (usage.eden.used >> 10);
    let [young_regions, survivor_regions] = [young, survivors].map(|size| size.div_ceil(region));
    Ok(format!(
        " garbage-first heap   total {total}K, used {used}K\n  region size {region}K, {young_regions} young ({young}K), \
         {survivor_regions} survivors ({survivors}K), card size {}\n Metaspace       used {classes}K\n",
        settings.card_size
    ))
}

pub(super) fn finalizer_info(thread: &Thread, _: &Arguments) -> Result<String> {
    static HISTOGRAM: KnownMethod = KnownMethod::new(
        "java/lang/ref/FinalizerHistogram",
        "getFinalizerHistogram",
        "()[Ljava/lang/ref/FinalizerHistogram$Entry;",
    );
    let entries = ReferenceArray::of(HISTOGRAM.call_for_object(thread, &[])?.expect("it makes an array"));
    if entries.is_empty() {
        return Ok("No instances waiting for finalization found\n".into());
    }
    let line = |entry: ObjRef| {
        let field = |name| Class::of(entry).field_named(name).expect("a field of every JDK");
        let class = field("className").load_reference(thread, entry).map(string::to_rust).unwrap_or_default();
        format!("{:10}  {class}\n", field("instanceCount").load(thread, entry))
    };
    let lines: String = entries.iter().flatten().map(line).collect();
    Ok(format!("Unreachable instances waiting for finalization\n#instances  class name\n{}\n{lines}", "-".repeat(23)))
}

/// How many classes each loader has defined.
pub(super) fn loader_statistics(_: &Thread, _: &Arguments) -> Result<String> {
    let mut counts = FxHashMap::<Option<ObjRef>, (usize, usize)>::default();
    for class in Class::all().into_iter().filter(|class| class.file().is_some()) {
        let (all, hidden) = counts.entry(class.loader().object()).or_default();
        (*all, *hidden) = (*all + 1, *hidden + usize::from(class.is_hidden()));
    }
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|row| Reverse(row.1));
    let mut text = format!("{:18}  {:>7}  {:>7}  Type\n", "ClassLoader", "Classes", "Hidden");
    for &(loader, (all, hidden)) in &rows {
        let kind = loader.map_or("<boot class loader>".into(), |loader| Class::of(loader).to_string());
        text += &format!("{:#018x}  {all:7}  {hidden:7}  {kind}\n", vm::word(loader));
    }
    Ok(format!("{text}Total = {:<10}  {:7}\n", rows.len(), rows.iter().map(|row| row.1.0).sum::<usize>()))
}
