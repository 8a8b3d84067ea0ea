//! What the VM knows about a compiled method, besides its code.
//!
//! The compiler describes each safepoint to a [`MetadataBuilder`]. The resulting [`Metadata`] is one allocation that
//! holds four streams: the pc table, the reference maps and the dependencies, each after its length, and the scopes.
//! [`Metadata::find`] gives the [`Safepoint`] at a return address, from which
//!
//! - a stack trace walks [`Safepoint::scopes`], reading only each record's head;
//! - the collector reads [`Safepoint::reference_slots`];
//! - deoptimization also reads each [`Scope::state`], and [`Safepoint::removed_objects`].
//!
//! Methods, classes and constant objects are indices into tables that the compiled method keeps. Slots count the
//! frame's 8-byte words, from whichever end the compiler likes; small numbers are cheapest.

mod bases;
mod dependencies;
mod pc_table;
mod reference_maps;
mod scopes;
mod values;

use std::ops::AddAssign;

use unsigned5::{TokenCounts, Transforms, Writer};

pub use dependencies::Dependency;
pub use scopes::{FrameInfo, FrameState, RemovedObject, Scope};
pub use values::{Monitor, Value, Values};

use crate::{StreamSizes, intact};

/// What happens at a safepoint, in numbers that the VM gives meaning to: where an exception goes, or which guess has
/// failed. Trailing zeros take no room.
pub type Notes = [u32; 2];

/// One safepoint, as the compiler describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SafepointInfo {
    /// The return address, as an offset from the start of the code.
    pub pc: u32,
    pub notes: Notes,
    /// The slots that hold references, in any order.
    pub reference_slots: Vec<u32>,
    /// The compiled method's own frame first, the innermost inlined one last. At least one.
    pub frames: Vec<FrameInfo>,
    /// What [`Value::Removed`] indexes, in the frames and in these objects' own fields.
    pub removed_objects: Vec<RemovedObject>,
}

/// Collects safepoints and dependencies, in any order.
#[derive(Debug)]
pub struct MetadataBuilder {
    permitted: Transforms,
    safepoints: Vec<SafepointInfo>,
    dependencies: Vec<Dependency>,
}

impl MetadataBuilder {
    pub fn new(permitted: Transforms) -> Self {
        Self { permitted, safepoints: Vec::new(), dependencies: Vec::new() }
    }

    /// No two safepoints may have the same pc.
    pub fn push_safepoint(&mut self, safepoint: SafepointInfo) {
        self.safepoints.push(safepoint);
    }

    /// Repeats are dropped.
    pub fn push_dependency(&mut self, dependency: Dependency) {
        self.dependencies.push(dependency);
    }

    pub fn finish(mut self) -> Metadata {
        self.safepoints.sort_unstable_by_key(|safepoint| safepoint.pc);
        assert!(self.safepoints.is_sorted_by(|a, b| a.pc < b.pc), "two safepoints share a pc");
        self.dependencies.sort_unstable();
        self.dependencies.dedup();
        let streams = encode(&self.safepoints, &self.dependencies, USEFUL.map(|useful| useful.and(self.permitted)));
        Metadata { bytes: join(streams.each_ref().map(|it| &it.bytes[..])), permitted: self.permitted }
    }
}

// The streams, in the order in which they are stored.
const PC_TABLE: usize = 0;
const REFERENCE_MAPS: usize = 1;
const DEPENDENCIES: usize = 2;
const SCOPES: usize = 3;
const USEFUL: [Transforms; 4] = [pc_table::USEFUL, reference_maps::USEFUL, dependencies::USEFUL, scopes::USEFUL];

/// A stream just written.
struct Encoded {
    bytes: Vec<u8>,
    counts: TokenCounts,
}

impl From<Writer> for Encoded {
    fn from(writer: Writer) -> Self {
        Self { counts: writer.counts(), bytes: writer.finish() }
    }
}

/// A stored stream.
#[derive(Clone, Copy, Debug)]
struct Stream<'a> {
    bytes: &'a [u8],
    transforms: Transforms,
}

impl<'a> Stream<'a> {
    #[inline]
    fn reader_at(self, offset: u32) -> unsigned5::Reader<'a> {
        unsigned5::Reader::new(self.bytes, offset as usize, self.transforms)
    }
}

fn stored_len(stream: usize, bytes: &[u8]) -> usize {
    bytes.len() + if stream == SCOPES { 0 } else { unsigned5::encoded_len(bytes.len() as u32) }
}

fn join(streams: [&[u8]; 4]) -> Box<[u8]> {
    let mut bytes = Vec::with_capacity((0..streams.len()).map(|it| stored_len(it, streams[it])).sum());
    for (number, stream) in streams.into_iter().enumerate() {
        if number != SCOPES {
            unsigned5::encode(stream.len() as u32, &mut bytes);
        }
        bytes.extend(stream);
    }
    bytes.into()
}

#[inline]
fn split(mut rest: &[u8]) -> [&[u8]; 4] {
    std::array::from_fn(|stream| {
        let len = if stream == SCOPES { rest.len() } else { intact(unsigned5::decode(&mut rest)) as usize };
        let bytes;
        (bytes, rest) = rest.split_at(len);
        bytes
    })
}

fn replace_dependencies(joined: &[u8], dependencies: &[u8]) -> Box<[u8]> {
    let mut streams = split(joined);
    streams[DEPENDENCIES] = dependencies;
    join(streams)
}

fn encode(safepoints: &[SafepointInfo], dependencies: &[Dependency], transforms: [Transforms; 4]) -> [Encoded; 4] {
    let mut scopes = scopes::Pool::new(transforms[SCOPES]);
    let mut maps = reference_maps::Pool::new(transforms[REFERENCE_MAPS]);
    let entries = safepoints.iter().map(|safepoint| pc_table::Entry {
        pc: safepoint.pc,
        notes: safepoint.notes,
        scope: scopes.add(&safepoint.frames, &safepoint.removed_objects),
        map: maps.add(&safepoint.reference_slots),
    });
    let pc_table = pc_table::encode(entries, transforms[PC_TABLE]);
    [pc_table, maps.finish(), dependencies::encode(dependencies, transforms[DEPENDENCIES]), scopes.finish()]
}

/// The packed metadata of one compiled method.
#[derive(Clone, Debug)]
pub struct Metadata {
    bytes: Box<[u8]>,
    permitted: Transforms,
}

impl Metadata {
    /// The safepoint whose return address is `pc` bytes into the code, in time logarithmic in their number.
    #[inline]
    pub fn find(&self, pc: u32) -> Option<Safepoint<'_>> {
        let streams = self.streams();
        pc_table::find(streams[PC_TABLE], pc).map(|entry| Safepoint::new(entry, &streams))
    }

    /// Every safepoint, by rising pc.
    pub fn safepoints(&self) -> impl ExactSizeIterator<Item = Safepoint<'_>> {
        let streams = self.streams();
        pc_table::entries(streams[PC_TABLE]).map(move |entry| Safepoint::new(entry, &streams))
    }

    /// Sorted, and without repeats.
    pub fn dependencies(&self) -> impl Iterator<Item = Dependency> {
        dependencies::read(self.streams()[DEPENDENCIES])
    }

    /// All but the dependencies, which alone name classes by their ids.
    pub fn safepoint_bytes(&self) -> Box<[u8]> {
        replace_dependencies(&self.bytes, &[])
    }

    /// From what [`Metadata::safepoint_bytes`] gave under the same transforms. Using any other bytes may panic.
    pub fn with_dependencies(safepoint_bytes: &[u8], mut dependencies: Vec<Dependency>, permitted: Transforms) -> Self {
        dependencies.sort_unstable();
        dependencies.dedup();
        let stream = dependencies::encode(&dependencies, USEFUL[DEPENDENCIES].and(permitted)).bytes;
        Metadata { bytes: replace_dependencies(safepoint_bytes, &stream), permitted }
    }

    /// The bytes that the four streams take together.
    pub fn packed_len(&self) -> usize {
        self.bytes.len()
    }

    /// Unpacks everything and packs it again under each choice of transforms: for reports only.
    pub fn sizes(&self) -> MetadataSizes {
        let safepoints: Vec<_> = self.safepoints().map(|safepoint| safepoint.unpack()).collect();
        let dependencies: Vec<_> = self.dependencies().collect();
        let encodings = [Transforms::NONE, Transforms::ZEROS, Transforms::PAIRS, Transforms::BOTH]
            .map(|transforms| (transforms, encode(&safepoints, &dependencies, [transforms; 4])));
        let sizes = |stream: usize| {
            StreamSizes::measure(stored_len(stream, self.streams()[stream].bytes), |wanted| {
                let (_, encoded) = encodings.iter().find(|(used, _)| *used == wanted).expect("all four were encoded");
                (stored_len(stream, &encoded[stream].bytes), encoded[stream].counts)
            })
        };
        MetadataSizes {
            safepoints: safepoints.len(),
            scopes: sizes(SCOPES),
            pc_table: sizes(PC_TABLE),
            reference_maps: sizes(REFERENCE_MAPS),
            dependencies: sizes(DEPENDENCIES),
        }
    }

    #[inline]
    fn streams(&self) -> [Stream<'_>; 4] {
        let streams = split(&self.bytes);
        std::array::from_fn(|it| Stream { bytes: streams[it], transforms: USEFUL[it].and(self.permitted) })
    }
}

/// A view of one packed safepoint.
#[derive(Clone, Copy, Debug)]
pub struct Safepoint<'a> {
    entry: pc_table::Entry,
    scopes: Stream<'a>,
    maps: Stream<'a>,
}

impl<'a> Safepoint<'a> {
    #[inline]
    fn new(entry: pc_table::Entry, streams: &[Stream<'a>; 4]) -> Self {
        Self { entry, scopes: streams[SCOPES], maps: streams[REFERENCE_MAPS] }
    }

    pub fn pc(&self) -> u32 {
        self.entry.pc
    }

    #[inline]
    pub fn notes(&self) -> Notes {
        self.entry.notes
    }

    /// The slots that hold references, rising.
    #[inline]
    pub fn reference_slots(&self) -> impl Iterator<Item = u32> + use<'a> {
        reference_maps::read(self.maps, self.entry.map)
    }

    /// The Java frames that this one machine frame stands for, **innermost first**.
    #[inline]
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'a>> + use<'a> {
        std::iter::successors(Some(Scope::at(self.scopes, self.entry.scope)), Scope::caller)
    }

    /// The class index and field values of each removed object, in the order that [`Value::Removed`] indexes.
    pub fn removed_objects(&self) -> impl Iterator<Item = (u32, Values<'a>)> + use<'a> {
        Scope::at(self.scopes, self.entry.scope).removed_objects()
    }

    /// What the builder was given, except that the slots are sorted and no locals end in [`Value::Dead`].
    pub fn unpack(&self) -> SafepointInfo {
        let mut frames: Vec<_> = self.scopes().map(|scope| scope.unpack()).collect();
        frames.reverse();
        let objects = self.removed_objects().map(|(class, fields)| RemovedObject { class, fields: fields.collect() });
        SafepointInfo {
            pc: self.pc(),
            notes: self.notes(),
            reference_slots: self.reference_slots().collect(),
            frames,
            removed_objects: objects.collect(),
        }
    }
}

/// The sizes of one compiled method's streams, or the sums over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MetadataSizes {
    pub safepoints: usize,
    pub scopes: StreamSizes,
    pub pc_table: StreamSizes,
    pub reference_maps: StreamSizes,
    pub dependencies: StreamSizes,
}

impl AddAssign for MetadataSizes {
    fn add_assign(&mut self, other: Self) {
        self.safepoints += other.safepoints;
        self.scopes += other.scopes;
        self.pc_table += other.pc_table;
        self.reference_maps += other.reference_maps;
        self.dependencies += other.dependencies;
    }
}
