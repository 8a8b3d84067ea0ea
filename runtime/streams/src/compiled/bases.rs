//! Chooses the earlier scope, if any, against whose locals and stack a new scope's are written.
//!
//! The choice does not depend on which transforms are on, so the plain form has the same tokens as the packed one.

use rustc_hash::FxHashMap;
use unsigned5::{MASK_TOKENS, MAX_ZERO_RUN, encoded_len};

use super::values::{MAX_LAYERS, Value, against};

/// How many of the latest scopes are tried, besides the latest with the same locals.
const WINDOW: usize = 8;
/// A base costs a command, so it cannot pay for fewer values.
const FEWEST_VALUES: usize = 2;
/// About the distance that fits in a shape of one byte.
const NEAR: u32 = 20;

/// The values of a scope that has been written.
#[derive(Clone, Copy)]
pub(super) struct Base<'a> {
    pub offset: u32,
    pub locals: &'a [Value],
    pub stack: &'a [Value],
    /// How many scopes a reader of this one goes through.
    layers: usize,
}

impl Base<'_> {
    /// Whether the scope at `offset` can take its number of locals from this one.
    pub fn is_alike(&self, offset: u32, locals: &[Value]) -> bool {
        self.offset != offset && self.locals.len() == locals.len()
    }
}

#[derive(Default)]
pub(super) struct Bases<'a> {
    written: Vec<Base<'a>>,
    by_locals: FxHashMap<&'a [Value], usize>,
}

impl<'a> Bases<'a> {
    /// Also records the scope at `offset`, for later ones to use. A base at that same offset stands for empty lists.
    pub fn choose(&mut self, offset: u32, locals: &'a [Value], stack: &'a [Value]) -> Option<Base<'a>> {
        if locals.len() + stack.len() < FEWEST_VALUES {
            return None;
        }
        let empty = Base { offset, locals: &[], stack: &[], layers: 0 };
        let same_locals = self.by_locals.get(locals).map(|&index| &self.written[index]);
        let candidates = self.written.iter().rev().take(WINDOW).chain(same_locals).chain([&empty]);
        let (mut best, mut best_cost) = (None, locals.iter().chain(stack).map(|value| value.cost()).sum());
        for base in candidates.filter(|base| base.layers < MAX_LAYERS) {
            let distance = offset - base.offset;
            let link = if base.is_alike(offset, locals) { usize::from(distance > NEAR) } else { encoded_len(distance) };
            let cost = link + cost_against(base, locals, stack);
            if cost < best_cost || cost == best_cost && best.is_some_and(|best: Base| base.layers < best.layers) {
                (best, best_cost) = (Some(*base), cost);
            }
        }
        let layers = 1 + best.map_or(0, |base| base.layers);
        // Even a scope too deep to be a base is recorded: it pushes stale ones out, so that a new chain starts.
        self.by_locals.insert(locals, self.written.len());
        self.written.push(Base { offset, locals, stack, layers });
        best
    }
}

/// The bytes of the values that differ, and about those of the commands that suppress the rest.
fn cost_against(base: &Base, locals: &[Value], stack: &[Value]) -> usize {
    // How many tokens the last command covers so far, and whether they are all zeros.
    let (mut bytes, mut covered, mut only_zeros) = (0, MAX_ZERO_RUN, false);
    for (value, other) in against(locals, base.locals).chain(against(stack, base.stack)) {
        only_zeros &= value == other;
        if covered >= if only_zeros { MAX_ZERO_RUN } else { MASK_TOKENS } {
            (bytes, covered, only_zeros) = (bytes + 1, 0, value == other);
        }
        covered += 1;
        bytes += if value == other { 0 } else { value.cost() };
    }
    bytes
}
