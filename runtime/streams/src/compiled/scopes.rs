//! The pool of scopes: one record for each distinct Java frame, which points back to its caller's.
//!
//! ```text
//! scope:    pair(flags, bci), [pair(method, distance to the caller)], [state]
//! state:    pair(stack depth, locals), value*, [monitors], [objects]
//! monitors: count, (elided, value)*
//! objects:  count, (pair(field count, class), value*)*
//! ```
//!
//! `locals` is twice their number, or else one more than twice the distance to an earlier scope with the same
//! locals. The values are the locals, unless so shared, and then the stack. Zeros are suppressed only from there
//! on, so that a stack trace reads no commands.

use rustc_hash::FxHashMap;
use unsigned5::{PairBits, Reader, Transforms, Writer};

use super::values::{Monitor, Value, Values};
use super::{Encoded, Stream};
use crate::intact;

pub(super) const USEFUL: Transforms = Transforms::BOTH;
const FLAG_BITS: PairBits = PairBits::new(3);
const METHOD_BITS: PairBits = PairBits::new(3);
const DEPTH_BITS: PairBits = PairBits::new(3);
const FIELD_COUNT_BITS: PairBits = PairBits::new(3);
/// Shorter lists of locals cost no more than a reference to them.
const MIN_SHARED_LOCALS: usize = 2;

/// The frame is not the outermost one of method 0.
const INLINED: u32 = 1 << 0;
const REEXECUTE: u32 = 1 << 1;
/// There are no locals, stack, monitors or objects.
const STATELESS: u32 = 1 << 2;
const HAS_MONITORS: u32 = 1 << 3;
const HAS_OBJECTS: u32 = 1 << 4;

/// One Java frame at a safepoint. Where the code cannot be deoptimized, the three lists are left empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameInfo {
    /// An index into the compiled method's table of methods. The method itself is cheapest as 0.
    pub method: u32,
    pub bci: u32,
    /// The interpreter resumes at this bytecode, not after it.
    pub reexecute: bool,
    pub locals: Vec<Value>,
    /// Bottom first.
    pub stack: Vec<Value>,
    /// In the order of locking.
    pub monitors: Vec<Monitor>,
}

/// An object whose allocation was optimized away, and which deoptimization must make.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RemovedObject {
    /// An index into the compiled method's table of classes, or any other small number that names one.
    pub class: u32,
    /// Its fields or elements. They may name removed objects, this one included.
    pub fields: Vec<Value>,
}

/// Everything that a record says.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Record<'a> {
    caller: Option<u32>,
    method: u32,
    bci: u32,
    reexecute: bool,
    locals: &'a [Value],
    stack: &'a [Value],
    monitors: &'a [Monitor],
    objects: &'a [RemovedObject],
}

impl<'a> Record<'a> {
    fn new(caller: Option<u32>, frame: &'a FrameInfo, objects: &'a [RemovedObject]) -> Self {
        let &FrameInfo { method, bci, reexecute, ref locals, ref stack, ref monitors } = frame;
        let alive = locals.iter().rposition(|&value| value != Value::Dead).map_or(0, |last| last + 1);
        Self { caller, method, bci, reexecute, locals: &locals[..alive], stack, monitors, objects }
    }

    fn flags(&self) -> u32 {
        let flag = |set: bool, bit: u32| if set { bit } else { 0 };
        let extras = flag(!self.monitors.is_empty(), HAS_MONITORS) | flag(!self.objects.is_empty(), HAS_OBJECTS);
        flag(self.caller.is_some() || self.method != 0, INLINED)
            | flag(self.reexecute, REEXECUTE)
            | flag(self.locals.is_empty() && self.stack.is_empty() && extras == 0, STATELESS)
            | extras
    }
}

pub(super) struct Pool<'a> {
    writer: Writer,
    offsets: FxHashMap<Record<'a>, u32>,
    /// The scope in which each list of locals is written out.
    locals: FxHashMap<&'a [Value], u32>,
}

impl<'a> Pool<'a> {
    pub fn new(transforms: Transforms) -> Self {
        Self { writer: Writer::new(transforms), offsets: FxHashMap::default(), locals: FxHashMap::default() }
    }

    /// Adds a chain of frames, outermost first, and returns the offset of the innermost.
    pub fn add(&mut self, frames: &'a [FrameInfo], objects: &'a [RemovedObject]) -> u32 {
        let (innermost, callers) = frames.split_last().expect("a safepoint has a frame");
        let caller = callers.iter().fold(None, |caller, frame| Some(self.intern(Record::new(caller, frame, &[]))));
        self.intern(Record::new(caller, innermost, objects))
    }

    pub fn finish(self) -> Encoded {
        self.writer.into()
    }

    fn intern(&mut self, record: Record<'a>) -> u32 {
        if let Some(&offset) = self.offsets.get(&record) {
            return offset;
        }
        let offset = self.writer.begin_record() as u32;
        self.offsets.insert(record, offset);
        let flags = record.flags();
        self.writer.push_pair(FLAG_BITS, flags, record.bci);
        if flags & INLINED != 0 {
            self.writer.push_pair(METHOD_BITS, record.method, record.caller.map_or(0, |caller| offset - caller));
        }
        if flags & STATELESS == 0 {
            self.write_state(record, offset);
        }
        offset
    }

    fn write_state(&mut self, record: Record<'a>, offset: u32) {
        let holder = match record.locals.len() {
            ..MIN_SHARED_LOCALS => offset,
            _ => *self.locals.entry(record.locals).or_insert(offset),
        };
        let (locals_token, own_locals) = match offset - holder {
            0 => (2 * record.locals.len() as u32, record.locals),
            distance => (2 * distance + 1, &[][..]),
        };
        let writer = &mut self.writer;
        writer.push_pair(DEPTH_BITS, record.stack.len() as u32, locals_token);
        writer.begin_sparse();
        own_locals.iter().chain(record.stack).for_each(|value| value.write(writer));
        if !record.monitors.is_empty() {
            writer.push(record.monitors.len() as u32);
            for monitor in record.monitors {
                writer.push(monitor.elided.into());
                monitor.object.write(writer);
            }
        }
        if !record.objects.is_empty() {
            writer.push(record.objects.len() as u32);
            for object in record.objects {
                writer.push_pair(FIELD_COUNT_BITS, object.fields.len() as u32, object.class);
                object.fields.iter().for_each(|value| value.write(writer));
            }
        }
    }
}

/// A view of one packed Java frame.
#[derive(Clone, Debug)]
pub struct Scope<'a> {
    /// An index into the compiled method's table of methods.
    pub method: u32,
    pub bci: u32,
    flags: u32,
    offset: u32,
    caller_distance: u32,
    pool: Stream<'a>,
    /// Just after the head.
    reader: Reader<'a>,
}

/// The values of a packed frame.
#[derive(Clone, Debug)]
pub struct FrameState<'a> {
    /// Up to the last that is alive: the method's other locals are dead.
    pub locals: Values<'a>,
    /// Bottom first.
    pub stack: Values<'a>,
    has_monitors: bool,
    /// Just after the stack.
    reader: Reader<'a>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn at(pool: Stream<'a>, offset: u32) -> Self {
        let mut reader = pool.reader_at(offset);
        let (flags, bci) = intact(reader.read_pair(FLAG_BITS));
        let (method, caller_distance) =
            if flags & INLINED == 0 { (0, 0) } else { intact(reader.read_pair(METHOD_BITS)) };
        Self { method, bci, flags, offset, caller_distance, pool, reader }
    }

    /// The frame that this one was inlined into.
    #[inline]
    pub fn caller(&self) -> Option<Self> {
        (self.caller_distance != 0).then(|| Self::at(self.pool, self.offset - self.caller_distance))
    }

    /// Whether the interpreter resumes at this bytecode, not after it.
    pub fn reexecute(&self) -> bool {
        self.flags & REEXECUTE != 0
    }

    pub fn state(&self) -> FrameState<'a> {
        let mut reader = self.reader.clone();
        let (depth, locals) = if self.flags & STATELESS == 0 { intact(reader.read_pair(DEPTH_BITS)) } else { (0, 0) };
        reader.begin_sparse();
        let locals = match locals % 2 {
            0 => Values::take_from(&mut reader, locals / 2),
            _ => Self::at(self.pool, self.offset - locals / 2).state().locals,
        };
        let stack = Values::take_from(&mut reader, depth);
        FrameState { locals, stack, has_monitors: self.flags & HAS_MONITORS != 0, reader }
    }

    pub(super) fn removed_objects(&self) -> impl Iterator<Item = (u32, Values<'a>)> + use<'a> {
        let FrameState { has_monitors, mut reader, .. } = self.state();
        for _ in 0..read_count(&mut reader, has_monitors) {
            read_monitor(&mut reader);
        }
        (0..read_count(&mut reader, self.flags & HAS_OBJECTS != 0)).map(move |_| {
            let (fields, class) = intact(reader.read_pair(FIELD_COUNT_BITS));
            (class, Values::take_from(&mut reader, fields))
        })
    }

    pub(super) fn unpack(&self) -> FrameInfo {
        let state = self.state();
        FrameInfo {
            method: self.method,
            bci: self.bci,
            reexecute: self.reexecute(),
            monitors: state.monitors().collect(),
            locals: state.locals.collect(),
            stack: state.stack.collect(),
        }
    }
}

impl<'a> FrameState<'a> {
    /// In the order of locking.
    pub fn monitors(&self) -> impl ExactSizeIterator<Item = Monitor> + use<'a> {
        let mut reader = self.reader.clone();
        (0..read_count(&mut reader, self.has_monitors)).map(move |_| read_monitor(&mut reader))
    }
}

fn read_count(reader: &mut Reader<'_>, present: bool) -> u32 {
    if present { intact(reader.read()) } else { 0 }
}

fn read_monitor(reader: &mut Reader<'_>) -> Monitor {
    let elided = intact(reader.read()) != 0;
    Monitor { object: Value::read(reader), elided }
}
