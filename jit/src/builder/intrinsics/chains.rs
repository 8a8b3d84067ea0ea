//! `new StringBuilder().append(a).append(b).toString()`, which is how code for Java 8 concatenates.
//!
//! If the operands take only loads and arithmetic, the whole chain counts as one instruction: every guard in it goes back
//! to the `new`, and nothing has been written that another thread or the interpreter could see. The builder is only ever
//! on the operand stack, so no code can ask for its capacity.

use classfile::bytecode::{self, BinaryOp, Instruction, InvokeKind, StackOp};
use classfile::{Constant, descriptor};
use vm::Method;
use vm::resolve::FieldUse;

use super::strings::{MAX_ARGUMENTS, MIN_FREQUENCY};
use super::{Builder, Step, unless_ended};
use crate::builder::Stop;
use crate::builder::paths::Arms;
use crate::ir::{Identity, Reason};

const BUILDER: &str = "java/lang/StringBuilder";

enum Link {
    Operand(Instruction<'static>),
    Append(vm::Type),
}

struct Chain {
    links: Vec<Link>,
    methods: Vec<&'static Method>,
    end: u32,
}

impl Builder<'_> {
    /// At a `new`, does the work of the chain that it starts, if there is one. It says whether it did.
    pub(in crate::builder) fn builder_chain(&mut self, class: u16) -> Step<bool> {
        let may_guard =
            || [Reason::Intrinsic, Reason::NullCheck, Reason::RangeCheck].iter().all(|&it| self.may_guess(it));
        let is_wanted = self.here.method.pool().class_name(class) == BUILDER
            && vm::vm().options.use_stand_ins
            && !vm::vm().is_debuggable()
            && self.frequency() >= MIN_FREQUENCY
            && self.profile().is_some()
            && !self.has_thrown()
            && may_guard();
        let Some(chain) = is_wanted.then(|| self.find_chain()).flatten() else { return Ok(false) };
        self.log_inlining(chain.methods[0], "intrinsic, with its chain");
        self.ssa.graph.stood_in_for.extend(chain.methods.into_iter().map(Identity));
        let mut unusual = Arms::new();
        let joined = unless_ended(self.join_chain(chain.links, &mut unusual))?.map(|it| self.arm_with(it));
        if unless_ended(self.join(&unusual))?.is_some() {
            self.deoptimize(Reason::Intrinsic);
        }
        self.here.next_bci = chain.end;
        self.proceed(&[joined.ok_or(Stop::Ended)?]).map(|()| true)
    }

    fn join_chain(&mut self, links: Vec<Link>, unusual: &mut Arms) -> Step<crate::ir::Value> {
        let mut parts = Vec::new();
        for link in links {
            match link {
                Link::Operand(instruction) => self.instruction(instruction)?,
                Link::Append(ty) => {
                    let operand = self.pop();
                    self.add_parts(operand, ty, &mut parts, unusual)?;
                }
            }
        }
        self.join_latin1(parts, true, unusual)
    }

    fn find_chain(&self) -> Option<Chain> {
        let (here, facts) = (&self.here, self.request.facts);
        let rest = here.next_bci as usize..here.flow.pieces[here.piece].end as usize;
        let mut instructions = bytecode::instructions_in(&here.code.bytecode, rest);
        (instructions.next()?.1 == Instruction::Stack(StackOp::Dup)).then_some(())?;
        // How many values lie above the builder.
        let (mut links, mut methods, mut depth) = (Vec::new(), Vec::new(), 0usize);
        for (bci, instruction, next) in instructions {
            let Instruction::Invoke(kind @ (InvokeKind::Special | InvokeKind::Virtual), index) = instruction else {
                depth = depth.checked_sub(self.operands_of(instruction)?)? + 1;
                links.push(Link::Operand(instruction));
                continue;
            };
            let method = facts.call_at(here.method, Some(kind), bci as u32, index)?.method;
            let is_plain =
                method.class().name() == BUILDER && method.class().loader().is_boot() && !method.is_diverted();
            (is_plain && method.argument_count() == depth + 1 && methods.len() <= MAX_ARGUMENTS).then_some(())?;
            methods.push(method);
            let parameter = descriptor::parameters(method.descriptor()).next().map(|it| &**it);
            match (&**method.name(), parameter, std::mem::take(&mut depth)) {
                (b"<init>", None, _) => {}
                (b"<init>" | b"append", Some(b"Ljava/lang/String;"), 1) | (b"append", Some(b"C" | b"I" | b"J"), 1) => {
                    links.push(Link::Append(method.argument_types().last()?));
                }
                (b"toString", None, _) => return Some(Chain { links, methods, end: next as u32 }),
                _ => return None,
            }
        }
        None
    }

    /// How many values the instruction takes, if it gives one, and needs nothing of the runtime.
    fn operands_of(&self, instruction: Instruction) -> Option<usize> {
        use Instruction::*;
        let (method, facts) = (self.here.method, self.request.facts);
        match instruction {
            Load(..) | Int(_) | Long(_) => Some(0),
            Ldc(index) if matches!(method.pool().get(index), Constant::Integer(_) | Constant::Long(_)) => Some(0),
            Ldc(index) => facts.constant_at(method.version(), index).map(|_| 0),
            GetStatic(index) => facts
                .field_at(method, index, FieldUse::GetStatic)
                .filter(|it| facts.is_initialized(it.class))
                .map(|_| 0),
            GetField(index) => facts.field_at(method, index, FieldUse::GetField).map(|_| 1),
            ArrayLength | Negate(_) | Convert(..) => Some(1),
            Binary(_, BinaryOp::Div | BinaryOp::Rem) => None,
            ArrayLoad(_) | Binary(..) => Some(2),
            _ => None,
        }
    }
}
