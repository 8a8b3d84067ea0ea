//! Sites: the places where the runtime looks into a compiled frame.
//!
//! Lowering emits no code to save values at a site. It labels them, makes sure that they are still alive there, and
//! marks the instruction with the site's number through its source location. After register allocation, `locate` reads
//! where each one ended up.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, SourceLoc, TrapCode, ValueLabel};
use smallvec::SmallVec;
use vm::compiled::{Stub, Symbol};

use super::lower::Lowering;
use super::purposes::Purpose;
use crate::ir::{Constant, Value};

/// Cranelift wants a reason for each trap; the runtime goes by the address alone.
pub const TRAP: TrapCode = TrapCode::unwrap_user(1);

/// Dying values are kept in batches, and a larger batch would crowd the registers.
const MAX_KEPT: usize = 6;

/// What an instruction's source location indexes.
#[derive(Clone, Copy)]
pub struct Mark {
    /// For each entry of the method; zero for cold code.
    pub frequency: f32,
    pub purpose: Purpose,
    pub site: Option<usize>,
}

pub struct Site {
    pub node: Value,
    pub kind: SiteKind,
    pub purpose: Purpose,
}

pub enum SiteKind {
    /// A `try_call`, whose contexts are the values that the node holds.
    Call,
    /// A conditional jump to a `ud2`.
    Guard,
    /// A memory access that faults in place of a guard against null.
    Fault,
    /// A `debugtrap` that stands for an unconditional deoptimization.
    Exit,
    /// A conditional jump that is redirected to a call of a stub, which preserves every register.
    Detour(Detour),
}

pub struct Detour {
    pub stub: Stub,
    /// In the order in which they are pushed.
    pub operands: SmallVec<[Operand; 2]>,
    /// The values that the words which it leaves behind replace.
    pub results: SmallVec<[clif::Value; 2]>,
    /// The jump is a `brif`, not a `trapnz`.
    pub ends_block: bool,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Value(clif::Value),
    Immediate(i32),
}

pub fn label_of(value: clif::Value) -> ValueLabel {
    ValueLabel::from_u32(value.as_u32())
}

impl Lowering<'_, '_> {
    /// Deoptimizes to the node's state unless `holds`.
    pub(super) fn guard(&mut self, node: Value, holds: clif::Value) {
        let trap = self.ins().trapz(holds, TRAP);
        self.deoptimization_site(trap, node, SiteKind::Guard);
    }

    pub(super) fn deoptimization_site(&mut self, instruction: clif::Inst, node: Value, kind: SiteKind) {
        self.add_site(instruction, node, kind);
        let graph = self.graph;
        for value in graph.state_values(graph[node].state.expect("it may deoptimize")) {
            if let Some(lowered) = self.values[value].expand() {
                self.label(lowered);
                if self.careful {
                    self.keep(lowered);
                }
            }
        }
        self.keep_dying(node);
    }

    /// If `needed`, calls a stub that never reaches a safepoint. The caller keeps the operands alive past it.
    pub(super) fn leaf_detour(&mut self, node: Value, needed: clif::Value, stub: Stub, operands: [Operand; 2]) {
        let trap = self.ins().trapnz(needed, TRAP);
        for value in values_of(&operands) {
            self.label(value);
            if self.careful {
                self.keep(value);
            }
        }
        let detour = Detour { stub, operands: operands.into(), results: SmallVec::new(), ends_block: false };
        self.add_site(trap, node, SiteKind::Detour(detour));
    }

    /// If `needed`, calls a stub that may replace `results` and, if the node is a safepoint, move objects.
    ///
    /// Within a block the register allocator drops a move whose target already holds a copy, and such a copy would
    /// be stale after the stub. So the jump ends its block. Its target, which never runs, keeps values alive.
    pub(super) fn detour(
        &mut self,
        node: Value,
        needed: clif::Value,
        stub: Stub,
        operands: &[Operand],
        results: &[clif::Value],
    ) {
        for &value in self.liveness.held(node) {
            let lowered = self.get(value);
            self.label(lowered);
            if self.careful {
                self.keep(lowered);
            }
        }
        self.keep_dying(node);
        for value in values_of(operands).chain(results.iter().copied()) {
            self.label(value);
            if self.careful || !results.contains(&value) {
                self.keep(value);
            }
        }
        let (unused, next) = (self.builder.create_block(), self.new_block());
        let kept = self.pass_kept(unused);
        let branch = self.ins().brif(needed, unused, &kept, next, &[]);
        self.add_site(
            branch,
            node,
            SiteKind::Detour(Detour { stub, operands: operands.into(), results: results.into(), ends_block: true }),
        );
        self.builder.switch_to_block(unused);
        // Room for a jump, in case Cranelift inverts the branch: see `assemble`.
        (0..3).for_each(|_| _ = self.ins().debugtrap());
        self.ins().trap(TRAP);
        self.switch_to(next);
    }

    /// An `I32`, as a stub takes it.
    pub(super) fn operand(&mut self, int: Value) -> Operand {
        match self.graph.as_constant(int) {
            Some(Constant::I32(int)) => Operand::Immediate(int),
            Some(Constant::Class(class)) => Operand::Immediate(self.tables.symbol(Symbol::ClassId(class.0, 0)) as i32),
            _ => Operand::Value(self.get(int)),
        }
    }

    pub(super) fn add_site(&mut self, instruction: clif::Inst, node: Value, kind: SiteKind) {
        self.piece_has_labels |= !matches!(kind, SiteKind::Call);
        let present = self.present_mark();
        self.builder.func.set_srcloc(instruction, SourceLoc::new(self.marks.len() as u32));
        self.marks.push(Mark { site: Some(self.sites.len()), ..present });
        self.sites.push(Site { node, kind, purpose: present.purpose });
    }

    fn label(&mut self, value: clif::Value) {
        if self.labelled.insert(value) {
            let start = clif::ValueLabelStart { from: Default::default(), label: label_of(value) };
            let labels = self.builder.func.dfg.values_labels.get_or_insert_default();
            labels.insert(value, clif::ValueLabelAssignments::Starts(vec![start]));
        }
    }

    /// Keeps `value` alive at least until here, at no cost in instructions: it will be passed to a block that
    /// ignores it.
    pub(super) fn keep(&mut self, value: clif::Value) {
        if !self.kept.contains(&value) {
            self.kept.push(value);
        }
    }

    pub(super) fn keep_dying(&mut self, node: Value) {
        for &value in self.liveness.dying(node) {
            let lowered = self.get(value);
            self.keep(lowered);
        }
    }

    /// Gives `block` a parameter for each kept value, and returns the arguments.
    pub(super) fn pass_kept(&mut self, block: clif::Block) -> SmallVec<[BlockArg; 8]> {
        let dfg = &mut self.builder.func.dfg;
        self.kept.iter().for_each(|&value| _ = dfg.append_block_param(block, dfg.value_type(value)));
        self.kept.drain(..).map(BlockArg::Value).collect()
    }

    /// Lets the kept values die.
    pub(super) fn release_kept(&mut self) {
        if !self.kept.is_empty() {
            self.split();
        }
    }

    pub(super) fn release_kept_if_many(&mut self) {
        if self.kept.len() > MAX_KEPT {
            self.split();
        }
    }

    /// Ends the block where control never arrives. Cranelift takes such a block for cold, and does not say where
    /// values are in cold blocks.
    pub(super) fn end_unreachable(&mut self, last: impl FnOnce(&mut Self)) {
        if self.piece_has_labels || !self.kept.is_empty() {
            self.split();
        }
        last(self);
        self.ins().trap(TRAP);
    }

    fn split(&mut self) {
        let next = self.new_block();
        let kept = self.pass_kept(next);
        self.ins().jump(next, &kept);
        self.switch_to(next);
    }
}

fn values_of(operands: &[Operand]) -> impl Iterator<Item = clif::Value> {
    operands.iter().filter_map(|&operand| match operand {
        Operand::Value(value) => Some(value),
        Operand::Immediate(_) => None,
    })
}
