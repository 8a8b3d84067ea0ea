//! What a stretch of code may do to memory, by Java's alias rules: a field is written only as that
//! field, and an array element only as an element of its type.

use smallvec::SmallVec;

use crate::ir::{Access, Block, Graph, Location, Op, Value};

#[derive(Clone, Default)]
pub struct Effects {
    /// It calls, synchronizes or writes to an unknown place.
    everything: bool,
    written: SmallVec<[(Location, i32); 4]>,
    /// For whole blocks: the stores to fields, each with its object.
    stores: Vec<(Value, Access)>,
}

impl Effects {
    pub fn everything() -> Effects {
        Effects { everything: true, ..Effects::default() }
    }

    pub fn of_blocks(graph: &Graph, blocks: &[Block]) -> Effects {
        let mut effects = Effects::default();
        for node in blocks.iter().flat_map(|&block| &graph[block].nodes).map(|&value| &graph[value]) {
            effects.add(node.op);
            if let Op::Store(access @ Access { location: Location::Field(_), .. }, _) = node.op {
                effects.stores.push((node.inputs[0], access));
            }
        }
        effects
    }

    pub fn add(&mut self, op: Op) {
        match op {
            Op::Store(access, _) => {
                self.everything |= access.ordered;
                self.write(access.location, access.offset);
            }
            Op::CallLeaf(leaf) => match leaf.writes {
                Some(location @ Location::Element(_)) => self.write(location, 0),
                Some(_) => self.everything = true,
                None => {}
            },
            // Another thread's writes become visible here.
            Op::Load(access) => self.everything |= access.ordered,
            Op::Atomic(access, _) => {
                self.everything = true;
                self.write(access.location, access.offset);
            }
            Op::Call(_) | Op::Fence(_) | Op::MonitorEnter => self.everything = true,
            _ => {}
        }
    }

    fn write(&mut self, location: Location, offset: i32) {
        self.everything |= location == Location::Any;
        let place = place(location, offset);
        if !self.written.contains(&place) {
            self.written.push(place);
        }
    }

    /// Whether a field changes, and only by stores into this object.
    pub fn updates_only(&self, object: Value, access: Access) -> bool {
        let mut stores = self.stores.iter().filter(|store| store.1 == access).peekable();
        !self.everything && stores.peek().is_some() && stores.all(|store| store.0 == object)
    }

    pub fn is_empty(&self) -> bool {
        !self.everything && self.written.is_empty()
    }

    /// Whether a load may give different values before and after.
    pub fn may_change(&self, access: Access) -> bool {
        let is_written = || self.written.contains(&place(access.location, access.offset));
        match access.location {
            Location::Immutable => false,
            Location::Final(_) => is_written(),
            Location::Field(_) | Location::Element(_) => access.ordered || self.everything || is_written(),
            Location::Native | Location::Any => true,
        }
    }
}

/// One name for all that may overlap.
pub fn place(location: Location, offset: i32) -> (Location, i32) {
    match location {
        Location::Field(class) | Location::Final(class) => (Location::Field(class), offset),
        _ => (location, 0),
    }
}
