//! Branches, switches and the slow path of loops.
//!
//! A branch is a head and an *edge*, a unit that holds the target and counts how often it is taken. A switch is a head
//! with the number of cases, the default's edge, and an edge with its key for each case. An edge's site is the target's.

use std::sync::atomic::Ordering::Relaxed;

use classfile::bytecode::Condition;

use super::{Immediate, entry, last_input};
use crate::compiled::ITERATIONS_PER_REPORT;
use crate::interpreter::activation;
use crate::interpreter::cursor::{Cursor, Exit, Handler, Next, handler};
use crate::interpreter::program::{Role, code_of};
use crate::interpreter::unit::{A, B, Pc, WIDE, count};
use crate::{Kind, Result, compiled};

/// In a branch's edge.
pub const NOT_TAKEN: usize = 2;
/// In a case's edge.
const KEY: usize = 2;

#[inline(always)]
fn take(at: Cursor, edge: Pc) -> Exit {
    if at.thread.is_due_or_must_stop((count(edge.counter(WIDE)) % ITERATIONS_PER_REPORT) as u8) {
        return Cursor { pc: edge, ..at }.slow(poll_on_edge);
    }
    Cursor { pc: edge.data(), ..at }.run()
}

/// Polls, and moves a hot loop to compiled code if there is some.
fn poll_on_edge(at: Cursor) -> Result<Next> {
    let Cursor { pc: edge, frame, thread } = at;
    let is_due = edge.counter(WIDE).load(Relaxed).is_multiple_of(ITERATIONS_PER_REPORT) || !thread.must_stop();
    thread.poll_exact();
    let method = frame.method();
    if let Some((program, site)) = frame.position().filter(|(_, site)| is_due && site.role == Role::BackEdge) {
        thread.obey()?;
        let back_edges = &method.interpreted.back_edges;
        back_edges.store(back_edges.load(Relaxed).saturating_add(ITERATIONS_PER_REPORT), Relaxed);
        if site.depth == 0
            && !(thread.watch.needs_hooks() && program.plain().is_some())
            && let Some(code) = compiled::on_loop(thread, method, site.bci.into())
        {
            let locals = (0..code_of(method).max_locals).map(|local| frame.get(program.slots.local(local)));
            let locals: smallvec::SmallVec<[u64; 32]> = locals.collect();
            if let Some(next) = activation::hand_over_loop(frame, code, &locals) {
                return Ok(next);
            }
            // The frame holds them, as a continuation that is suspended in the loop does not come back here.
            locals.into_iter().zip(0..).for_each(|(word, slot)| frame.set(slot, word));
            // SAFETY: the code was compiled for this loop, and there has been no safepoint since it was chosen.
            return entry::replace_frame(at, || unsafe { compiled::call_osr(thread, code, frame.slot(0)) });
        }
    }
    Ok(Next { pc: edge.data(), frame })
}

pub const GOTO: Handler = handler(|at| take(at, at.pc.plus(1)));

/// The end of most loops: adds the wide operand to the int in A.
pub const INCREMENT_AND_GOTO: Handler = handler(|at| {
    let next = at.after_result(1, at.get::<i32>(A).wrapping_add(at.pc.wide() as i32));
    take(at, next.pc)
});

fn branch<T: Immediate>(immediate: bool, test: impl Fn(T, T) -> bool + Copy) -> Handler {
    #[inline(always)]
    fn finish(at: Cursor, is_taken: bool) -> Exit {
        let edge = at.pc.plus(1);
        if is_taken {
            return take(at, edge);
        }
        count(edge.counter(NOT_TAKEN));
        at.next(2)
    }
    match immediate {
        true => handler(move |at| finish(at, test(at.get(B), last_input::<T, true>(at)))),
        false => handler(move |at| finish(at, test(at.get(B), last_input::<T, false>(at)))),
    }
}

fn ordered<T: Immediate + PartialOrd>(condition: Condition, immediate: bool) -> Handler {
    match condition {
        Condition::Eq => branch(immediate, |left: T, right| left == right),
        Condition::Ne => branch(immediate, |left: T, right| left != right),
        Condition::Lt => branch(immediate, |left: T, right| left < right),
        Condition::Ge => branch(immediate, |left: T, right| left >= right),
        Condition::Gt => branch(immediate, |left: T, right| left > right),
        Condition::Le => branch(immediate, |left: T, right| left <= right),
    }
}

fn floating<T: Immediate + PartialOrd>(condition: Condition, nan: i8, immediate: bool) -> Handler {
    match (condition, nan > 0) {
        (Condition::Lt, false) => branch(immediate, |left: T, right| !left.ge(&right)),
        (Condition::Le, false) => branch(immediate, |left: T, right| !left.gt(&right)),
        (Condition::Gt, true) => branch(immediate, |left: T, right| !left.le(&right)),
        (Condition::Ge, true) => branch(immediate, |left: T, right| !left.lt(&right)),
        _ => ordered::<T>(condition, immediate),
    }
}

/// Branches if B and the last input meet `condition`. Unordered floats count as greater if `nan` is positive.
pub fn compare_and_branch(kind: Kind, condition: Condition, nan: i8, immediate: bool) -> Handler {
    match kind {
        Kind::Int => ordered::<i32>(condition, immediate),
        Kind::Long | Kind::Reference => ordered::<i64>(condition, immediate),
        Kind::Float => floating::<f32>(condition, nan, immediate),
        Kind::Double => floating::<f64>(condition, nan, immediate),
    }
}

/// The default's edge, and then each case's.
pub fn switch_edges(head: Pc) -> impl Iterator<Item = Pc> {
    (0..=head.wide() as usize).map(move |index| head.plus(1 + index))
}

#[inline(always)]
fn key_of(head: Pc, case: usize) -> i32 {
    head.plus(2 + case).counter(KEY).load(Relaxed) as i32
}

/// For one or more consecutive keys.
pub const TABLE_SWITCH: Handler = handler(|at| {
    let case = at.get::<i32>(B).wrapping_sub(key_of(at.pc, 0)) as u32;
    take(at, at.pc.plus(if case < at.pc.wide() { 2 + case as usize } else { 1 }))
});

pub const LOOKUP_SWITCH: Handler = handler(|at| {
    let key = at.get::<i32>(B);
    let (mut low, mut high) = (0, at.pc.wide() as usize);
    while low < high {
        let middle = (low + high) / 2;
        match key.cmp(&key_of(at.pc, middle)) {
            std::cmp::Ordering::Less => high = middle,
            std::cmp::Ordering::Greater => low = middle + 1,
            std::cmp::Ordering::Equal => return take(at, at.pc.plus(2 + middle)),
        }
    }
    take(at, at.pc.plus(1))
});
