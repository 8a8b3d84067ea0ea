//! Verification by type inference (JVMS 4.10.2), for class files that have no stack maps.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::flow::try_each_target;
use super::frame::{Frame, FrameView};
use super::structure::Structure;
use super::types::Value;
use super::{Checked, Hierarchy, Method, Rejection, Verified, Verifier};
use crate::{Code, bytecode, subroutines};

/// The frame at the start of each block reached so far.
struct Inferred<'a> {
    code: &'a Code,
    frames: FxHashMap<usize, Frame>,
    /// The blocks whose frame changed since they were last walked.
    pending: BTreeSet<usize>,
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn infer_method(&mut self, method: &Method<'a, '_>) -> Verified<H> {
        let structure = self.check_structure(method.code)?;
        let Some(inlined) = self.inline(method.code)? else { return self.infer_frames(method, &structure) };
        let outcome = self
            .check_structure(&inlined.code)
            .and_then(|structure| self.infer_frames(&Method { code: &inlined.code, ..*method }, &structure));
        self.bci = inlined.original_bci.get(self.bci).map_or(0, |&bci| bci.into());
        outcome
    }

    /// The code without its subroutines and dead handlers, if it has any. Its structure has been checked.
    pub(super) fn inline(&mut self, code: &Code) -> Checked<Option<subroutines::Inlined>> {
        // For the search for dead handlers, in which each block looks at each of them.
        self.charge(code.bytecode.len() * code.handlers.len() / 4)?;
        let mut work = 0;
        let inlined = subroutines::inline(code, self.pool, &mut work).map_err(|error| {
            self.bci = error.bci;
            Rejection::new(error.problem)
        })?;
        self.charge(work)?;
        Ok(inlined)
    }

    fn infer_frames(&mut self, method: &Method<'a, '_>, structure: &Structure) -> Verified<H> {
        let code = method.code;
        let mut inferred = Inferred { code, frames: FxHashMap::default(), pending: BTreeSet::new() };
        let mut frame = self.entry_frame(method);
        self.merge(&mut inferred, frame.view(), 0)?;
        while let Some(start) = inferred.pending.pop_first() {
            frame.become_copy_of(inferred.frames[&start].view());
            let mut merge =
                |verifier: &mut Self, frame: FrameView, target| verifier.merge(&mut inferred, frame, target);
            let mut locals_changed = true;
            self.bci = start;
            loop {
                let (instruction, next) = bytecode::decode(&code.bytecode, self.bci);
                if locals_changed {
                    self.for_each_handler(code, structure, frame.view(), &mut merge)?;
                }
                locals_changed = self.step(instruction, method, structure, &mut frame, &mut merge)?;
                try_each_target(instruction, |target| merge(self, frame.view(), target))?;
                if !instruction.falls_through() {
                    break;
                }
                ensure!(next < code.bytecode.len(), "Falling off the end of the code");
                if structure.starts_block(next) {
                    merge(self, frame.view(), next)?;
                    break;
                }
                self.bci = next;
            }
        }
        Ok(())
    }

    /// Widens the frame at `target` until it also describes `incoming`.
    fn merge(&mut self, inferred: &mut Inferred, incoming: FrameView, target: usize) -> Verified<H> {
        let known = match inferred.frames.entry(target) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                self.charge_for_keeping(incoming.slots())?;
                entry.insert(Frame::new(inferred.code)).become_copy_of(incoming);
                inferred.pending.insert(target);
                return Ok(());
            }
        };
        self.charge(8 + known.view().slots())?;
        let (height, other_height) = (known.stack.len(), incoming.stack.len());
        ensure!(height == other_height, "Inconsistent stack height {other_height} != {height}");

        let mut changed = incoming.this_is_uninitialized && !known.this_is_uninitialized;
        known.this_is_uninitialized |= incoming.this_is_uninitialized;
        for (slot, &value) in known.stack.iter_mut().zip(incoming.stack) {
            let merged = self.common_supertype(*slot, value)?;
            ensure!(merged != Value::Top, "Mismatched stack types");
            changed |= std::mem::replace(slot, merged) != merged;
        }
        for (index, slot) in known.locals.iter_mut().enumerate() {
            let merged = self.common_supertype(*slot, incoming.local(index))?;
            changed |= std::mem::replace(slot, merged) != merged;
        }
        if changed {
            inferred.pending.insert(target);
        }
        Ok(())
    }
}
