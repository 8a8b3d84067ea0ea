//! Gives each site that Cranelift has placed its detour, if it has one, and its record.

use streams::compiled::SafepointInfo;
use vm::compiled::OnThrow;

use super::assemble::Assembler;
use super::describe::Describer;
use super::locate::{Locator, Places, Position};
use super::lower::{Lowered, Source};
use super::machine::{Encoded, SiteUse, argument_registers};
use super::sites::{Site, SiteKind};
use super::tables::Tables;
use crate::Failure;
use crate::ir::{self, Op, Reason};

/// A site's record, with offsets from before the code was rewritten.
pub struct Record {
    safepoint: SafepointInfo,
    is_trap: bool,
    pub uses: SiteUse,
}

impl Record {
    pub fn catches(&self) -> bool {
        self.uses.handler.is_some() || (!self.is_trap && self.safepoint.notes != OnThrow::Unwind.notes())
    }

    /// Gives it the final offsets, unless its site is unreachable.
    pub fn settle(self, code: &Encoded) -> Option<SafepointInfo> {
        let (start, end) = code.moved(self.uses.origin)?;
        let pc = if self.is_trap { start + 1 } else { end };
        let distance = |handler| code.moved(handler).expect("handlers are kept").0.wrapping_sub(pc) as i32;
        let notes = self.uses.handler.map_or(self.safepoint.notes, |handler| OnThrow::Catch(distance(handler)).notes());
        Some(SafepointInfo { pc, notes, ..self.safepoint })
    }
}

/// Completes the code and the metadata, site by site.
pub struct Finisher<'a, 't> {
    pub source: Source<'a>,
    pub lowered: &'a Lowered,
    pub locator: &'a Locator<'a>,
    pub tables: &'a mut Tables<'t>,
    pub assembler: Assembler,
    pub records: Vec<Record>,
}

impl Finisher<'_, '_> {
    pub fn site(&mut self, site: &Site, position: &Position) -> Result<(), Failure> {
        let (Source { graph, liveness, .. }, locator) = (self.source, self.locator);
        let (node, held, body) = (&graph[site.node], liveness.held(site.node), self.assembler.body);
        let is_call = matches!(site.kind, SiteKind::Call);
        let instruction = if is_call { position.pc } else { position.instruction }.ok_or(Failure::Lost)?;
        // The site of a trap is one byte into its instruction.
        let pc = match &site.kind {
            SiteKind::Call => body + instruction,
            SiteKind::Guard | SiteKind::Fault => body + position.pc.ok_or(Failure::Lost)? + 1,
            SiteKind::Exit => {
                self.assembler.exit(instruction);
                body + instruction + 1
            }
            SiteKind::Detour(detour) => self.assembler.detour(locator, instruction, detour)?,
        };
        let Some(state) = node.state else { return Ok(()) };

        let values = &self.lowered.values;
        let places = |value| match is_call {
            true => held
                .iter()
                .position(|&it| it == value)
                .and_then(|index| Some(Places::from_slice(position.held.get(index..=index)?)))
                .ok_or(Failure::Lost),
            false => locator.places(values[value].expect("a definition precedes its uses"), instruction),
        };
        let mut describer = Describer {
            graph,
            tables: self.tables,
            state: &graph.states[state],
            places: &places,
            frame_bytes: locator.frame_bytes,
            named: 0,
            references: 0,
        };
        let mut safepoint = describer.describe(pc, held)?;
        if let Op::Guard(_, guess) | Op::Deoptimize(guess) = node.op {
            safepoint.notes = describer.guess_notes(guess);
        } else if matches!(node.op, Op::Call(_)) && node.on_throw == ir::OnThrow::Deoptimize {
            safepoint.notes = OnThrow::Deoptimize { reason: Reason::NoException as u8 }.notes();
        }
        let is_trap = matches!(site.kind, SiteKind::Guard | SiteKind::Fault | SiteKind::Exit);
        let (references, handler) = (describer.references, position.handler.map(|handler| body + handler));
        // The callee's `&Method` comes in front of the node's inputs.
        let passed = if is_call { argument_registers(node.inputs.len() + 1) } else { 0 };
        let uses = SiteUse { origin: pc - 1, named: describer.named | references | passed, references, handler };
        self.records.push(Record { safepoint, is_trap, uses });
        Ok(())
    }
}
