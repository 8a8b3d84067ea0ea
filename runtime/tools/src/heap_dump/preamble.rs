//! What comes before the objects: names, classes and the threads' stacks. Readers need each kind of record in one run.

use std::io;

use natives::library::stack;
use natives::threads;
use rustc_hash::FxHashMap;
use vm::{Class, Field, JavaFrame, Name, ObjRef, Stopped, Thread, Type, classes};

use super::output::{Output, Record};

/// The trace with no frames, which stands for an object's unknown place of allocation. The threads' traces follow it.
pub(super) const NO_TRACE: u32 = 1;

pub(super) struct Preamble<'a> {
    names: FxHashMap<Vec<u8>, u64>,
    pub classes: Vec<&'static Class>,
    /// Each with its `java.lang.Thread`, numbered from 1.
    pub threads: Vec<(&'a Thread, ObjRef)>,
    /// The references in a `java.lang.Class` have no place in the format, so they go among its static fields, each under
    /// its name in angle brackets.
    pub mirror_fields: Vec<(Field, Vec<u8>)>,
}

impl Preamble<'_> {
    pub fn name(&self, text: &[u8]) -> u64 {
        self.names[text]
    }
}

fn names_in(frame: &JavaFrame) -> [&'static Name; 3] {
    let file = stack::source_file(frame.method).unwrap_or("Unknown Source".into());
    [frame.method.name(), frame.method.descriptor(), file]
}

pub(super) fn write<'a>(stopped: &'a Stopped, output: &mut Output) -> io::Result<Preamble<'a>> {
    let mut classes = Class::all();
    classes.retain(|class| !class.is_primitive() && class.mirror.get().is_some());
    let threads = stopped.threads().iter().filter_map(|&thread| Some((thread, threads::live_object(&thread.shared)?)));
    let threads: Vec<_> = threads.collect();
    let stacks: Vec<Vec<_>> = threads.iter().map(|(thread, _)| thread.frames().collect()).collect();
    let mirror_fields =
        classes::CLASS.loaded().fields().filter(|it| !it.is_static() && it.value_type() == Type::Reference);
    let mirror_fields: Vec<_> =
        mirror_fields.map(|field| (field, format!("<{}>", field.name()).into_bytes())).collect();

    let mut names = FxHashMap::default();
    let of_classes = classes.iter().flat_map(|class| class.fields().map(|field| field.name()).chain([class.name()]));
    let of_mirrors = mirror_fields.iter().map(|(_, name)| &name[..]);
    for name in
        of_classes.chain(stacks.iter().flatten().flat_map(names_in)).map(|name| -> &[u8] { name }).chain(of_mirrors)
    {
        if !names.contains_key(name) {
            names.insert(name.to_vec(), names.len() as u64 + 1);
            output.u64(names.len() as u64).bytes(name).end(Record::Name)?;
        }
    }
    let preamble = Preamble { names, classes, threads, mirror_fields };

    let serials: FxHashMap<_, _> = preamble.classes.iter().copied().zip(1..).collect();
    for class in &preamble.classes {
        output.u32(serials[class]).u64(class.object().word()).u32(NO_TRACE).u64(preamble.name(class.name()));
        output.end(Record::LoadedClass)?;
    }
    for (id, frame) in (1..).zip(stacks.iter().flatten()) {
        const NATIVE_LINE: i32 = -3;
        let line = if frame.method.is_native() { NATIVE_LINE } else { stack::line_number(*frame) };
        names_in(frame).into_iter().fold(output.u64(id), |output, name| output.u64(preamble.name(name)));
        output.u32(serials[frame.method.class()]).u32(line as u32).end(Record::Frame)?;
    }
    output.u32(NO_TRACE).u32(0).u32(0).end(Record::Trace)?;
    let mut frame_ids = 1..;
    for (thread, frames) in (1..).zip(&stacks) {
        output.u32(NO_TRACE + thread).u32(thread).u32(frames.len() as u32);
        frame_ids.by_ref().take(frames.len()).for_each(|id| _ = output.u64(id));
        output.end(Record::Trace)?;
    }
    Ok(preamble)
}
