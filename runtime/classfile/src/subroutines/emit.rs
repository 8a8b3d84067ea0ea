//! Laying the copies of instructions out as bytecode.

use super::{Inlined, Instance};
use crate::bytecode::{self, Instruction, Switch};
use crate::{Code, Handler};

const ACONST_NULL: u8 = 1;
const IFEQ: u8 = 153;
const GOTO: u8 = 167;
const IFNULL: u8 = 198;
const GOTO_W: u8 = 200;

/// `None` if the result does not fit a method.
pub(super) fn emit(code: &Code, copies: &[Instance]) -> Option<Inlined> {
    let mut order: Vec<usize> = (0..copies.len()).collect();
    order.sort_unstable_by_key(|&index| (copies[index].context, copies[index].bci));
    let near = Emitter::lay_out(code, copies, &order, false).filter(|near| near.bytes.len() <= i16::MAX as usize);
    let mut emitter = near.or_else(|| Emitter::lay_out(code, copies, &order, true))?;
    emitter.patch_jumps();

    let handlers = emitter.handlers(code, copies, &order);
    let (max_stack, max_locals) = (code.max_stack, code.max_locals);
    (handlers.len() <= usize::from(u16::MAX)).then(|| Inlined {
        code: Code { max_stack, max_locals, bytecode: emitter.bytes.into(), handlers, ..Code::default() },
        original_bci: emitter.original_bci.into(),
    })
}

/// An offset that is still to be written.
struct Jump {
    instruction: usize,
    operand: usize,
    width: usize,
    target: usize,
}

struct Emitter {
    bytes: Vec<u8>,
    original_bci: Vec<u16>,
    /// Where each copy starts and ends. A `goto` added to reach the next one lies outside.
    extents: Vec<(usize, usize)>,
    jumps: Vec<Jump>,
    /// Whether every branch takes a four-byte offset.
    far: bool,
}

impl Emitter {
    fn lay_out(code: &Code, copies: &[Instance], order: &[usize], far: bool) -> Option<Emitter> {
        let extents = vec![(0, 0); copies.len()];
        let mut emitter = Emitter { bytes: Vec::new(), original_bci: Vec::new(), extents, jumps: Vec::new(), far };
        for (position, &index) in order.iter().enumerate() {
            let copy = &copies[index];
            let start = emitter.bytes.len();
            emitter.instruction(&code.bytecode, copy);
            emitter.extents[index] = (start, emitter.bytes.len());
            if let Some(next) = copy.next.filter(|next| order.get(position + 1) != Some(next)) {
                emitter.goto(next);
            }
            if emitter.bytes.len() > usize::from(u16::MAX) {
                return None;
            }
            emitter.original_bci.resize(emitter.bytes.len(), copy.bci as u16);
        }
        Some(emitter)
    }

    fn instruction(&mut self, code: &[u8], copy: &Instance) {
        let (instruction, next) = bytecode::decode(code, copy.bci);
        let opcode = code[copy.bci];
        match (instruction, &copy.targets[..]) {
            (_, []) => self.bytes.extend_from_slice(&code[copy.bci..next]),
            (Instruction::Switch(switch), targets) => self.switch(opcode, switch, targets),
            (Instruction::Goto(_) | Instruction::Ret(_), &[target, ..]) => self.goto(target),
            (Instruction::Jsr(_), &[target, ..]) => {
                self.bytes.push(ACONST_NULL);
                self.goto(target);
            }
            (_, &[target, ..]) if self.far => {
                // Opposite conditions have neighbouring opcodes. This one skips itself and the `goto_w`.
                let first = if opcode >= IFNULL { IFNULL } else { IFEQ };
                self.bytes.extend([first + ((opcode - first) ^ 1), 0, 3 + 5]);
                self.goto(target);
            }
            (_, &[target, ..]) => self.branch(opcode, 2, target),
        }
    }

    fn goto(&mut self, target: usize) {
        if self.far { self.branch(GOTO_W, 4, target) } else { self.branch(GOTO, 2, target) }
    }

    fn branch(&mut self, opcode: u8, width: usize, target: usize) {
        self.bytes.push(opcode);
        self.offset(self.bytes.len() - 1, width, target);
    }

    fn offset(&mut self, instruction: usize, width: usize, target: usize) {
        self.jumps.push(Jump { instruction, operand: self.bytes.len(), width, target });
        self.bytes.resize(self.bytes.len() + width, 0);
    }

    fn switch(&mut self, opcode: u8, switch: Switch, targets: &[usize]) {
        let start = self.bytes.len();
        self.bytes.push(opcode);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.offset(start, 4, targets[0]);
        let keys = switch.cases().map(|(key, _)| key.to_be_bytes());
        if switch.is_table() {
            self.bytes.extend(keys.clone().next().into_iter().chain(keys.clone().next_back()).flatten());
        } else {
            self.bytes.extend((switch.len() as u32).to_be_bytes());
        }
        for (key, &target) in keys.zip(&targets[1..]) {
            if !switch.is_table() {
                self.bytes.extend(key);
            }
            self.offset(start, 4, target);
        }
    }

    fn patch_jumps(&mut self) {
        for &Jump { instruction, operand, width, target } in &self.jumps {
            let offset = self.extents[target].0 as i32 - instruction as i32;
            self.bytes[operand..operand + width].copy_from_slice(&offset.to_be_bytes()[4 - width..]);
        }
    }

    /// Each entry of the old table becomes one for every run of copies that share a handler, in the old order.
    fn handlers(&self, code: &Code, copies: &[Instance], order: &[usize]) -> Box<[Handler]> {
        let mut runs: Vec<Vec<Handler>> = vec![Vec::new(); code.handlers.len()];
        for &index in order {
            let (start, end) = (self.extents[index].0 as u16, self.extents[index].1 as u16);
            for &(entry, target) in &copies[index].handlers {
                let handler = self.extents[target].0 as u16;
                match runs[entry].last_mut() {
                    Some(run) if run.end == start && run.handler == handler => run.end = end,
                    _ => runs[entry].push(Handler { start, end, handler, ..code.handlers[entry] }),
                }
            }
        }
        runs.into_iter().flatten().collect()
    }
}
