//! The pool of scopes: one record for each distinct Java frame, which points back to its caller's.
//!
//! ```text
//! scope:    pair(flags, bci), [place], [state]
//! place:    pair(1 + method, distance to the caller) | pair(0, distance to a scope that has them)
//! state:    shape, value*, [monitors], [objects]
//! shape:    pair(2 * stack depth, 2 * locals + has base), [distance to the base]
//!         | pair(2 * stack depth + 1, distance to a base with as many locals)
//! monitors: count, (elided, value)*
//! objects:  count, (pair(field count, class), value*)*
//! ```
//!
//! The values are the locals and then the stack. Neighbouring safepoints mostly agree on them, so a scope may have a
//! base, an earlier scope, and write 0 for each value that is the same there. Only such a scope suppresses zeros, and
//! only from its values on, so that a stack trace reads no commands.

use rustc_hash::FxHashMap;
use unsigned5::{CommonPairs, PairBits, Reader, Transforms, Writer};

use super::bases::Bases;
use super::values::{Monitor, Value, Values, against};
use super::{Encoded, Stream};
use crate::intact;

pub(super) const USEFUL: Transforms = Transforms::BOTH;
static HEADS: CommonPairs = CommonPairs::new(4, &[1..46, 1..25, 0..51, 0..40, 1..10, 1..20]);
static CALLERS: CommonPairs =
    CommonPairs::new(6, &[2..70, 4..10, 1..15, 1..13, 1..12, 1..14, 2..12, 2..12, 2..16, 1..13, 2..12, 2..13]);
static SHAPES: CommonPairs = CommonPairs::new(
    5,
    &[0..32, 4..31, 0..20, 4..21, 0..18, 4..21, 0..11, 4..21, 0..3, 5..21, 0..1, 7..8, 0..1, 5..15],
);
/// The distance to a scope with the same place, up to which naming that takes one byte.
const NEAR_SIBLING: u32 = 70;
const FIELD_COUNT_BITS: PairBits = PairBits::new(3);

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
    /// The latest scope that spells out each method and caller.
    places: FxHashMap<(u32, Option<u32>), u32>,
    bases: Bases<'a>,
}

impl<'a> Pool<'a> {
    pub fn new(transforms: Transforms) -> Self {
        Self {
            writer: Writer::new(transforms),
            offsets: FxHashMap::default(),
            places: FxHashMap::default(),
            bases: Bases::default(),
        }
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
        self.writer.push_common(&HEADS, flags, record.bci);
        if flags & INLINED != 0 {
            let (place, distance) = ((record.method, record.caller), record.caller.map_or(0, |caller| offset - caller));
            match self.places.get(&place).map(|earlier| offset - earlier).filter(|&it| it < NEAR_SIBLING) {
                Some(sibling) => self.writer.push_common(&CALLERS, 0, sibling),
                None => {
                    self.writer.push_common(&CALLERS, 1 + record.method, distance);
                    self.places.insert(place, offset);
                }
            }
        }
        if flags & STATELESS == 0 {
            self.write_state(record, offset);
        }
        offset
    }

    fn write_state(&mut self, record: Record<'a>, offset: u32) {
        let base = self.bases.choose(offset, record.locals, record.stack);
        let writer = &mut self.writer;
        let (depth, locals) = (2 * record.stack.len() as u32, 2 * record.locals.len() as u32);
        match base {
            None => writer.push_common(&SHAPES, depth, locals),
            Some(base) if base.is_alike(offset, record.locals) => {
                writer.push_common(&SHAPES, depth + 1, offset - base.offset);
            }
            Some(base) => {
                writer.push_common(&SHAPES, depth, locals + 1);
                writer.push(offset - base.offset);
            }
        }
        if base.is_some() {
            writer.begin_sparse();
        }
        let (base_locals, base_stack) = base.map(|base| (base.locals, base.stack)).unwrap_or_default();
        let values = against(record.locals, base_locals).chain(against(record.stack, base_stack));
        values.for_each(|(value, other)| value.write(writer, other));
        if !record.monitors.is_empty() {
            writer.push(record.monitors.len() as u32);
            for monitor in record.monitors {
                writer.push(monitor.elided.into());
                monitor.object.write(writer, Value::Dead);
            }
        }
        if !record.objects.is_empty() {
            writer.push(record.objects.len() as u32);
            for object in record.objects {
                writer.push_pair(FIELD_COUNT_BITS, object.fields.len() as u32, object.class);
                object.fields.iter().for_each(|value| value.write(writer, Value::Dead));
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

struct Shape {
    depth: u32,
    locals: u32,
    /// Its offset.
    base: Option<u32>,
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
        let (flags, bci) = intact(reader.read_common(&HEADS));
        let (method, caller_distance) = match (flags & INLINED != 0).then(|| intact(reader.read_common(&CALLERS))) {
            None => (0, 0),
            Some((0, sibling)) => {
                let Self { method, caller_distance, .. } = Self::at(pool, offset - sibling);
                (method, if caller_distance == 0 { 0 } else { caller_distance + sibling })
            }
            Some((method, distance)) => (method - 1, distance),
        };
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
        let (mut locals, mut stack) = (Values::default(), Values::default());
        let (reader, mut base) = self.add_values(&mut locals, &mut stack);
        while let Some(offset) = base {
            base = Self::at(self.pool, offset).add_values(&mut locals, &mut stack).1;
        }
        FrameState { locals, stack, has_monitors: self.flags & HAS_MONITORS != 0, reader }
    }

    /// Adds this record's own values as layers. Returns a reader just after them, and the offset of its base.
    fn add_values(&self, locals: &mut Values<'a>, stack: &mut Values<'a>) -> (Reader<'a>, Option<u32>) {
        let (mut reader, shape) = self.shape();
        locals.add_layer(&mut reader, shape.locals);
        stack.add_layer(&mut reader, shape.depth);
        (reader, shape.base)
    }

    /// The shape, and a reader of the values after it.
    fn shape(&self) -> (Reader<'a>, Shape) {
        let mut reader = self.reader.clone();
        let (short, long) = if self.flags & STATELESS == 0 { intact(reader.read_common(&SHAPES)) } else { (0, 0) };
        let (locals, distance) = match (short % 2, long % 2) {
            (1, _) => (Self::at(self.pool, self.offset - long).shape().1.locals, Some(long)),
            (_, 1) => (long / 2, Some(intact(reader.read()))),
            _ => (long / 2, None),
        };
        if distance.is_some() {
            reader.begin_sparse();
        }
        let base = distance.filter(|&distance| distance != 0).map(|distance| self.offset - distance);
        (reader, Shape { depth: short / 2, locals, base })
    }

    pub(super) fn removed_objects(&self) -> impl Iterator<Item = (u32, Values<'a>)> + use<'a> {
        let FrameState { has_monitors, mut reader, .. } = self.state();
        for _ in 0..read_count(&mut reader, has_monitors) {
            read_monitor(&mut reader);
        }
        (0..read_count(&mut reader, self.flags & HAS_OBJECTS != 0)).map(move |_| {
            let (fields, class) = intact(reader.read_pair(FIELD_COUNT_BITS));
            let mut values = Values::default();
            values.add_layer(&mut reader, fields);
            (class, values)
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
    Monitor { object: Value::read(reader).unwrap_or(Value::Dead), elided }
}
