//! What a compiled method assumes, sorted by class: `(pair(kind, class step), member)*`, a record each.

use unsigned5::{PairBits, Transforms, Writer};

use super::{Encoded, Stream};
use crate::intact;

pub(super) const USEFUL: Transforms = Transforms::PAIRS;
const KIND_BITS: PairBits = PairBits::new(2);

/// An assumption about a class, or about one of its members. The VM gives the numbers their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub class: u32,
    /// Kinds 0 to 2 are the cheapest.
    pub kind: u32,
    pub member: u32,
}

pub(super) fn encode(sorted: &[Dependency], transforms: Transforms) -> Encoded {
    let mut writer = Writer::new(transforms);
    let mut class = 0;
    for dependency in sorted {
        writer.begin_record();
        writer.begin_sparse();
        writer.push_pair(KIND_BITS, dependency.kind, dependency.class - class);
        writer.push(dependency.member);
        class = dependency.class;
    }
    writer.into()
}

pub(super) fn read(stream: Stream<'_>) -> impl Iterator<Item = Dependency> {
    let mut reader = stream.reader_at(0);
    let mut class = 0;
    std::iter::from_fn(move || {
        if reader.rest().is_empty() {
            return None;
        }
        reader.begin_record();
        reader.begin_sparse();
        let (kind, class_step) = intact(reader.read_pair(KIND_BITS));
        class += class_step;
        Some(Dependency { class, kind, member: intact(reader.read()) })
    })
}
