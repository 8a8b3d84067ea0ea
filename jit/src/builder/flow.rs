//! The order in which a method's bytecode is parsed.
//!
//! A loop that is entered other than at its header, by an on-stack replacement or a jump, is copied up to the point
//! where it first gets to the header. So the pieces form a reducible graph, whatever the bytecode does.

use std::sync::Arc;

use classfile::analysis::Liveness;
use classfile::bytecode::{self, Instruction};
use classfile::{Code, Kind};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use vm::{Exact, Method};

use super::debugged;
use super::nesting::{Nesting, catches_all, handlers_at, may_throw};
use crate::optimize::Bailout;

pub const UNBALANCED: Bailout = Bailout("its monitors are not balanced");

type Analysed = Result<Arc<Flow>, Bailout>;

/// The flows of the methods that have been inlined, as they are likely to be again.
#[derive(Default)]
pub struct Flows(Mutex<FxHashMap<&'static Method, Analysed>>);

impl Flows {
    /// The thread is running, and lets pauses happen while it analyses a method for the first time.
    pub(super) fn of(&self, thread: &Exact, method: &'static Method, code: &Code) -> Analysed {
        if let Some(known) = self.0.lock().get(method) {
            return known.clone();
        }
        let analysed = thread.blocking_exact(|| Flow::new(method, code, 0).map(Arc::new));
        self.0.lock().insert(method, analysed.clone());
        analysed
    }

    pub fn forget(&self, is_dead: impl Fn(&Method) -> bool) {
        self.0.lock().retain(|method, _| !is_dead(method));
    }
}

pub struct Flow {
    /// In reverse post-order, the entry first.
    pub pieces: Vec<Piece>,
    pub liveness: Liveness,
    /// How many monitors the bytecode has entered when it gets to the first piece.
    pub monitors_at_entry: usize,
    nesting: Nesting,
}

/// One copy of a span.
pub struct Piece {
    pub start: u32,
    pub end: u32,
    pub is_header: bool,
    pub is_latch: bool,
    span: usize,
    /// The bci and the index of each successor, by bci.
    successors: SmallVec<[(u32, usize); 2]>,
}

/// What the bytecode of a loop does.
pub struct LoopSummary {
    /// By local.
    pub assigned: Vec<bool>,
    pub tests: Vec<LoopTest>,
}

pub struct LoopTest {
    pub bci: u32,
    /// Whether the branch leaves the loop if it is taken, and if it is not.
    pub leaves: [bool; 2],
    pub is_in_inner_loop: bool,
}

impl Piece {
    pub fn successor(&self, bci: u32) -> usize {
        self.successors[self.successors.partition_point(|successor| successor.0 < bci)].1
    }
}

impl Flow {
    pub fn new(method: &'static Method, code: &Code, entry_bci: u32) -> Result<Flow, Bailout> {
        let nesting = Nesting::new(code, method.pool());
        let entry = nesting.entry(entry_bci);
        if nesting.spans.get(entry).is_none_or(|span| span.start != entry_bci) {
            return Err(Bailout("no loop starts there"));
        }
        let monitors_at_entry = monitor_depth(method, code, &nesting, entry)?;
        let pieces = pieces(&nesting, entry)?;
        let kept: Vec<_> = debugged::locals(method, code).into_iter().map(|it| (it.local, it.range)).collect();
        Ok(Flow { pieces, liveness: Liveness::keeping(code, &kept), monitors_at_entry, nesting })
    }

    pub fn summarize_loop(&self, code: &Code, header: &Piece) -> LoopSummary {
        let (nesting, header) = (&self.nesting, header.span);
        let mut summary = LoopSummary { assigned: vec![false; code.max_locals.into()], tests: Vec::new() };
        let (mut pending, mut seen) = (vec![header], rustc_hash::FxHashSet::from_iter([header]));
        while let Some(index) = pending.pop() {
            let span = &nesting.spans[index];
            let inside = || span.successors.iter().copied().filter(|&successor| nesting.is_in(successor, header));
            pending.extend(inside().filter(|&successor| seen.insert(successor)));
            for (bci, instruction) in span.instructions(code) {
                use Instruction::*;
                match instruction {
                    Store(_, local) | Increment(local, _) => summary.assigned[usize::from(local)] = true,
                    IfZero(_, target) | IfInt(_, target) | IfNull(_, target) | IfReference(_, target) => {
                        let leaves =
                            [target, span.end].map(|to| inside().all(|other| nesting.spans[other].start != to));
                        let is_in_inner_loop = nesting.enclosing[index].last() != Some(&header);
                        summary.tests.push(LoopTest { bci, leaves, is_in_inner_loop });
                    }
                    _ => {}
                }
            }
        }
        summary
    }

    /// What a local that is live at the first piece holds, judging by how it is read.
    pub fn kind_at_entry(&self, code: &Code, local: usize) -> Option<Kind> {
        let (mut pending, mut seen) = (vec![0], vec![false; self.pieces.len()]);
        while let Some(index) = pending.pop() {
            let piece = &self.pieces[index];
            if std::mem::replace(&mut seen[index], true) || !self.liveness.is_live(piece.start as usize, local) {
                continue;
            }
            let mut is_overwritten = false;
            for (_, instruction) in self.nesting.spans[piece.span].instructions(code) {
                match instruction {
                    Instruction::Load(kind, read) if usize::from(read) == local && !is_overwritten => {
                        return Some(kind);
                    }
                    Instruction::Increment(read, _) if usize::from(read) == local && !is_overwritten => {
                        return Some(Kind::Int);
                    }
                    Instruction::Store(_, written) => is_overwritten |= usize::from(written) == local,
                    _ => {}
                }
            }
            let is_handler = |bci: u32| code.handlers.iter().any(|handler| u32::from(handler.handler) == bci);
            pending
                .extend(piece.successors.iter().filter(|(bci, _)| !is_overwritten || is_handler(*bci)).map(|it| it.1));
        }
        None
    }
}

fn pieces(nesting: &Nesting, entry: usize) -> Result<Vec<Piece>, Bailout> {
    // A copy is a span with a bit, by depth, for each enclosing loop whose header has not been passed.
    let follow = |from: &[usize], unpassed: u64, to: usize| {
        let loops = nesting.enclosing[to].iter().enumerate().filter(|&(_, &header)| header != to);
        let skipped = loops.filter(|&(depth, header)| from.get(depth) != Some(header) || unpassed >> depth & 1 != 0);
        (to, skipped.fold(0u64, |bits, (depth, _)| bits | 1 << depth))
    };
    if nesting.enclosing.iter().any(|loops| loops.len() > u64::BITS as usize) {
        return Err(Bailout("its loops are nested too deeply"));
    }
    let first = follow(&[], 0, entry);
    let mut finished = FxHashMap::from_iter([(first, 0)]);
    let (mut postorder, mut path) = (Vec::new(), vec![(first, 0)]);
    while let Some(&mut ((span, unpassed), ref mut visited)) = path.last_mut() {
        let Some(&successor) = nesting.spans[span].successors.iter().rev().nth(*visited) else {
            finished.insert((span, unpassed), postorder.len());
            postorder.push((span, unpassed));
            path.pop();
            continue;
        };
        *visited += 1;
        let next = follow(&nesting.enclosing[span], unpassed, successor);
        if let std::collections::hash_map::Entry::Vacant(place) = finished.entry(next) {
            place.insert(0);
            path.push((next, 0));
        }
        if finished.len() > 8 * nesting.spans.len() {
            return Err(Bailout("its loops have too many entries"));
        }
    }
    let pieces = postorder.iter().rev().enumerate().map(|(index, &(span, unpassed))| {
        let own = &nesting.spans[span];
        let index_of = |to| postorder.len() - 1 - finished[&follow(&nesting.enclosing[span], unpassed, to)];
        let mut successors: SmallVec<_> =
            own.successors.iter().map(|&to| (nesting.spans[to].start, index_of(to))).collect();
        successors.sort_unstable();
        let is_latch = successors.iter().any(|&(_, successor)| successor <= index);
        Piece { start: own.start, end: own.end, is_header: nesting.is_in(span, span), is_latch, span, successors }
    });
    Ok(pieces.collect())
}

/// Checks that each instruction runs with one number of monitors, and that the method is left with none. Returns that
/// number for the span `wanted`.
fn monitor_depth(method: &'static Method, code: &Code, nesting: &Nesting, wanted: usize) -> Result<usize, Bailout> {
    let is_locking = |instruction| matches!(instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
    if !bytecode::instructions(&code.bytecode).any(|(_, instruction, _)| is_locking(instruction)) {
        return Ok(0);
    }
    let pool = method.pool();
    let mut depths = FxHashMap::default();
    let mut pending = vec![(0, 0usize)];
    while let Some((start, mut depth)) = pending.pop() {
        match depths.insert(start, depth) {
            Some(known) if known == depth => continue,
            Some(_) => return Err(UNBALANCED),
            None => {}
        }
        let span = &nesting.spans[nesting.entry(start)];
        for (bci, instruction) in span.instructions(code) {
            let mut leaves = matches!(instruction, Instruction::Return(_));
            if may_throw(&instruction) {
                pending.extend(handlers_at(code, pool, bci).map(|handler| (handler.handler.into(), depth)));
                leaves = !handlers_at(code, pool, bci).any(|handler| catches_all(handler, pool));
            }
            match instruction {
                _ if leaves && depth > 0 => return Err(UNBALANCED),
                Instruction::MonitorEnter => depth += 1,
                Instruction::MonitorExit => depth = depth.checked_sub(1).ok_or(UNBALANCED)?,
                _ => instruction.for_each_target(|target| pending.push((target, depth))),
            }
            if bci == span.last && instruction.falls_through() {
                pending.push((span.end, depth));
            }
        }
    }
    depths.get(&nesting.spans[wanted].start).copied().ok_or(UNBALANCED)
}
