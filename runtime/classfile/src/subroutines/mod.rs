//! Inlining `jsr` and `ret`, so that neither the interpreter nor the compiler sees them.
//!
//! An instruction is copied once for each *context* in which it can run: the return addresses that the frame holds,
//! and where. In a known context, `ret` is a `goto`, and `jsr` a `goto` that pushes null for the address. An address
//! that no `ret` can read any more leaves the context, so code that jumps or throws out of a subroutine rejoins its
//! caller's copy.
//!
//! Only what can be reached is copied, so this also serves to drop a handler that covers nothing but dead code.
//! Inference never looks at such a handler, while the interpreter translates them all.

mod emit;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Liveness, has_dead_handler};
use crate::bytecode::{self, Instruction};
use crate::{Code, ConstantPool, Kind};

/// The copies of instructions, edges and return addresses that one method's inlining may make.
const MAX_WORK: usize = 4_000_000;

pub(crate) struct Inlined {
    /// Has no stack map, and no names of local variables.
    pub code: Code,
    /// For each byte of the new code, the bci of the instruction that it came from.
    pub original_bci: Box<[u16]>,
}

pub(crate) struct SubroutineError {
    pub bci: usize,
    pub problem: &'static str,
}

const TOO_LARGE: &str = "Method is too large once its subroutines are inlined";

/// A quick test that rules out most code for [`inline`]. The code need not be well formed.
pub(crate) fn may_change(code: &Code) -> bool {
    !code.handlers.is_empty() || may_have_subroutines(code)
}

fn may_have_subroutines(code: &Code) -> bool {
    const JSR: u8 = 168;
    const RET: u8 = 169;
    const JSR_W: u8 = 201;
    code.bytecode.iter().any(|&byte| matches!(byte, JSR | RET | JSR_W))
}

/// Equivalent code without `jsr`, `ret` and dead handlers, or `None` if there are none. The code need only meet the
/// static constraints. Adds the steps taken to `work`.
pub(crate) fn inline(code: &Code, pool: &ConstantPool, work: &mut usize) -> Result<Option<Inlined>, SubroutineError> {
    let mut instructions = bytecode::instructions(&code.bytecode);
    let has_subroutines = may_have_subroutines(code)
        && instructions.any(|(_, instruction, _)| matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)));
    if !has_subroutines && (code.handlers.is_empty() || !has_dead_handler(code)) {
        return Ok(None);
    }
    // Each instruction looks at each handler, first for liveness.
    let least_work = code.bytecode.len() * code.handlers.len() / 16;
    if least_work > MAX_WORK {
        return Err(SubroutineError { bci: 0, problem: TOO_LARGE });
    }
    let mut graph = Graph {
        code,
        pool,
        liveness: Liveness::compute(code),
        contexts: Vec::new(),
        context_ids: FxHashMap::default(),
        copies: Vec::new(),
        copy_ids: FxHashMap::default(),
        returns: FxHashMap::default(),
        work: least_work,
    };
    graph.copy_of(0, Context::new());
    let mut explored = 0;
    while let Some(&Instance { bci, .. }) = graph.copies.get(explored) {
        graph.explore(explored).map_err(|problem| SubroutineError { bci, problem })?;
        explored += 1;
    }
    // These steps hash and allocate, so each is worth many of the verifier's.
    *work += 32 * graph.work;
    emit::emit(code, &graph.copies).map(Some).ok_or(SubroutineError { bci: 0, problem: TOO_LARGE })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Local(u16),
    /// Counted from the top.
    Stack(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ReturnAddress {
    subroutine: u32,
    after_call: usize,
    place: Place,
}

/// Outermost call first.
type Context = SmallVec<[ReturnAddress; 2]>;

/// One instruction in one context. Its edges are indices of other copies.
struct Instance {
    bci: usize,
    context: usize,
    next: Option<usize>,
    /// In the order of [`Instruction::for_each_target`]; for `ret`, where it returns to.
    targets: SmallVec<[usize; 1]>,
    /// The index of each exception table entry that covers it, and the handler's copy.
    handlers: Vec<(usize, usize)>,
}

struct Graph<'a> {
    code: &'a Code,
    pool: &'a ConstantPool,
    liveness: Liveness,
    contexts: Vec<Context>,
    context_ids: FxHashMap<Context, usize>,
    copies: Vec<Instance>,
    copy_ids: FxHashMap<(usize, usize), usize>,
    /// The `ret` that leads to the instruction after each `jsr`.
    returns: FxHashMap<usize, usize>,
    work: usize,
}

impl Graph<'_> {
    fn copy_of(&mut self, bci: usize, mut context: Context) -> usize {
        // An outer address looks dead inside an inner subroutine, so it is kept for as long as the inner one is.
        let is_dead = |address: &ReturnAddress| match address.place {
            Place::Local(local) => !self.liveness.is_live(bci, local.into()),
            Place::Stack(_) => false,
        };
        self.work += 1 + context.len();
        while context.last().is_some_and(is_dead) {
            context.pop();
        }
        let context = *self.context_ids.entry(context).or_insert_with_key(|context| {
            self.contexts.push(context.clone());
            self.contexts.len() - 1
        });
        *self.copy_ids.entry((bci, context)).or_insert_with(|| {
            self.copies.push(Instance { bci, context, next: None, targets: SmallVec::new(), handlers: Vec::new() });
            self.copies.len() - 1
        })
    }

    /// Like [`Graph::copy_of`], but checks that the edge leads somewhere and is within the limits.
    fn edge_to(&mut self, bci: usize, context: &Context) -> Result<usize, &'static str> {
        if bci >= self.code.bytecode.len() {
            return Err("Falling off the end of the code");
        }
        if self.work > MAX_WORK || self.copies.len() > usize::from(u16::MAX) {
            return Err(TOO_LARGE);
        }
        Ok(self.copy_of(bci, context.clone()))
    }

    /// Finds the edges out of one copy.
    fn explore(&mut self, index: usize) -> Result<(), &'static str> {
        let Instance { bci, context, .. } = self.copies[index];
        let mut context = self.contexts[context].clone();
        let (instruction, next) = bytecode::decode(&self.code.bytecode, bci);

        let in_locals = context.iter().copied().filter(|address| matches!(address.place, Place::Local(_))).collect();
        self.work += self.code.handlers.len() / 16;
        for (entry, handler) in self.code.handlers.iter().enumerate().filter(|(_, handler)| handler.covers(bci)) {
            let target = self.edge_to(handler.handler.into(), &in_locals)?;
            self.copies[index].handlers.push((entry, target));
        }

        let mut targets = SmallVec::<[usize; 1]>::new();
        instruction.for_each_target(|target| targets.push(target as usize));
        if let Instruction::Ret(local) = instruction {
            let address = context.iter().find(|address| address.place == Place::Local(local));
            let after_call = address.ok_or("Register does not contain return address")?.after_call;
            if *self.returns.entry(after_call).or_insert(bci) != bci {
                return Err("Multiple returns to single jsr");
            }
            context = context.iter().copied().take_while(|address| address.after_call != after_call).collect();
            targets.push(after_call);
        } else if !context.is_empty() {
            context = self.move_addresses(&context, instruction)?;
        }
        if let Instruction::Jsr(subroutine) = instruction {
            if context.iter().any(|address| address.subroutine == subroutine) {
                return Err("Recursive call to jsr entry");
            }
            context.push(ReturnAddress { subroutine, after_call: next, place: Place::Stack(0) });
        }

        for target in &mut targets {
            *target = self.edge_to(*target, &context)?;
        }
        self.copies[index].targets = targets;
        self.copies[index].next = instruction.falls_through().then(|| self.edge_to(next, &context)).transpose()?;
        Ok(())
    }

    /// Where the addresses are after `instruction`. Only `astore` and the stack instructions may touch one.
    fn move_addresses(&self, before: &Context, instruction: Instruction) -> Result<Context, &'static str> {
        let (popped, result) = instruction.stack_effect(self.pool);
        let order = if let Instruction::Stack(op) = instruction { op.shuffle().1 } else { &[] };
        let pushed = order.len() + result.map_or(0, Kind::slots);
        let mut after = Context::new();
        for &address in before {
            let mut keep = |place| after.push(ReturnAddress { place, ..address });
            match (address.place, instruction) {
                (Place::Local(local), Instruction::Load(_, read)) if local == read => {
                    return Err("Cannot load a return address");
                }
                (Place::Local(local), Instruction::Store(kind, first))
                    if local >= first && usize::from(local - first) < kind.slots() => {}
                (Place::Local(_), _) => keep(address.place),
                (Place::Stack(depth), _) if depth >= popped => keep(Place::Stack(depth - popped + pushed)),
                (Place::Stack(_), Instruction::Store(Kind::Reference, local)) => keep(Place::Local(local)),
                (Place::Stack(depth), Instruction::Stack(_)) => {
                    let copies = order.iter().rev().enumerate().filter(|&(_, &source)| source == popped - 1 - depth);
                    copies.for_each(|(depth, _)| keep(Place::Stack(depth)));
                }
                (Place::Stack(_), _) => return Err("Illegal use of a return address"),
            }
        }
        Ok(after)
    }
}
