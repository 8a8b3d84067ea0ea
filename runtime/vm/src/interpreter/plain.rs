//! The translation that a debugger sees, and how a method's frames move over to it.
//!
//! A *plain* body has a hook before each bytecode (`ops/hooks.rs`), where every operand is in its home. Its frames have
//! the same layout as those of the method's other bodies. Once there is one, each instruction of those others gets the
//! handler [`MOVE_OVER`], which puts the operands in place and goes on at the hook of the same bytecode. So frames move
//! over when they next run, wherever they are, and no stack is rewritten.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Handler, Next, handler};
use super::program::{Body, Program, Resumed, Role, code_of};
use super::translate::{self, Entry, Restart};
use super::unit::{Pc, WIDE};
use crate::{Method, Result};

pub(super) struct Plain {
    pub body: Body,
    /// By the address of an instruction of another body.
    restarts: FxHashMap<usize, Restart>,
}

const MOVE_OVER: Handler = handler(|at| at.slow(move_over));

fn move_over(Cursor { pc, frame, .. }: Cursor) -> Result<Next> {
    let program = frame.method().interpreted.program.get().expect("the frame is running it");
    let plain = program.plain().expect("it is made before any handler is changed");
    let restart = &plain.restarts[&pc.as_ptr().addr()];
    for (entry, home) in restart.stack.iter().zip(program.slots.stack..) {
        match *entry {
            Entry::Copy(slot) => frame.set(home, frame.get(slot)),
            Entry::Constant(word) => frame.set(home, word),
            Entry::InPlace | Entry::Padding => {}
        }
    }
    Ok(Next { pc: plain.hook(restart.bci).expect("both bodies have the bytecodes that can be reached"), frame })
}

impl Plain {
    /// It reaches no safepoint. Other threads may be running the method, and see each handler change when they may.
    pub(super) fn of(method: &'static Method, program: &'static Program) -> &'static Plain {
        program.plain().unwrap_or_else(|| {
            let others = program.other_bodies();
            let fragments = others.fragments.lock();
            let plain = others.plain.get_or_init(|| {
                let mut restarts = FxHashMap::default();
                for (from, body) in fragments.iter().map(|it| (Some(it.0), &*it.1)).chain([(None, &program.main)]) {
                    let of_body = translate::restarts(method, program, from).into_iter();
                    restarts.extend(of_body.map(|restart| (body.start().plus(restart.unit).as_ptr().addr(), restart)));
                }
                Plain { body: translate::plain(method, program), restarts }
            });
            // SAFETY: each key is the address of an instruction.
            plain.restarts.keys().for_each(|&unit| unsafe { Pc::from_ptr(unit as *mut _) }.set_handler(MOVE_OVER));
            plain
        })
    }

    fn unit(&self, bci: u32, role: Role) -> Option<Pc> {
        self.body.units_at(bci).find(|(_, site)| site.role == role).map(|(pc, _)| pc)
    }

    /// None if no bytecode that can be reached starts there.
    pub(super) fn hook(&self, bci: u32) -> Option<Pc> {
        self.unit(bci, Role::Hook)
    }

    /// Where a deoptimized frame goes on, unless it only throws.
    pub(super) fn resume(&self, from: Resumed) -> Option<Pc> {
        self.unit(from.bci.into(), if from.in_call { Role::CallTail } else { Role::Hook })
    }
}

fn plain_of(method: &'static Method) -> Option<&'static Plain> {
    method.code().and_then(|_| Some(Plain::of(method, Program::of(method)?)))
}

/// Makes the interpreter run a method of a linked class with hooks from now on.
pub(crate) fn add_hooks(method: &'static Method) {
    if method.class().has_reached(crate::ClassState::Linked) {
        plain_of(method);
    }
}

pub(crate) fn set_marks(method: &'static Method, bcis: &[u32]) {
    let Some(plain) = plain_of(method) else { return };
    for bci in 0..code_of(method).bytecode.len() as u32 {
        plain.hook(bci).inspect(|hook| hook.counter(WIDE).store(bcis.contains(&bci).into(), Relaxed));
    }
}

/// Whether a local holds a reference before the bytecode at `bci`. None if the method has no such local.
pub(crate) fn holds_reference(method: &'static Method, bci: u32, local: u16) -> Option<bool> {
    let program = Program::of(method).filter(|_| local < code_of(method).max_locals)?;
    Some(program.shape(method, bci).local_is_reference(local.into()))
}
