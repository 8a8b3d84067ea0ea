//! What earlier compilations teach: the guesses that have failed, of which none is made again, and sizes of code.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::Method;
use vm::compiled::{Code, Guess};

use crate::ir::{self, Reason};

/// Deoptimizing once takes about as long as compiling this much code.
const CODE_BYTES_PER_FAILURE: u32 = 12;
const MIN_FAILURES: u32 = 8;
const MAX_FAILURES: u32 = 500;

pub fn reason_of(guess: Guess) -> Reason {
    // SAFETY: the back end wrote the number of a reason.
    unsafe { std::mem::transmute::<u8, Reason>(guess.reason) }
}

#[derive(Default)]
pub struct History(Mutex<Failures>);

#[derive(Default)]
struct Failures {
    guesses: FxHashSet<Guess>,
    /// How often each method's code was discarded for one.
    counts: FxHashMap<&'static Method, u32>,
    code_bytes: FxHashMap<&'static Method, u32>,
}

impl History {
    /// Returns whether the code has failed often enough to be replaced.
    ///
    /// Until then it stays in use, each failure costing some microseconds. A path that runs once in a while then never
    /// costs a compilation, and when one is due it takes in all the paths that were found meanwhile.
    pub fn record_failure(&self, code: &Code, guess: Guess) -> bool {
        if self.0.lock().guesses.insert(guess) {
            vm::vm().archive().inspect(|archive| archive.guess_failed(guess));
        }
        let tolerated = match reason_of(guess) {
            // The interpreter would run the whole loop.
            Reason::LoopPredicate | Reason::LoopRange | Reason::LoopCondition | Reason::ShortLoop => 0,
            // Thousands of calls have shown it.
            Reason::RareCall => 0,
            _ => (code.code_bytes / CODE_BYTES_PER_FAILURE).clamp(MIN_FAILURES, MAX_FAILURES),
        };
        code.failures.fetch_add(1, Relaxed) >= tolerated
    }

    pub fn record_recompilation(&self, method: &'static Method) {
        *self.0.lock().counts.entry(method).or_default() += 1;
    }

    pub fn has_failed(&self, ir::Guess { method, bci, reason }: ir::Guess) -> bool {
        let guess = Guess { method: method.0, bci, reason: reason as u8 };
        let has_failed = self.0.lock().guesses.contains(&guess);
        has_failed || vm::vm().archive().is_some_and(|archive| archive.has_failed(guess))
    }

    pub fn recompilations(&self, method: &'static Method) -> u32 {
        self.0.lock().counts.get(method).copied().unwrap_or(0)
    }

    pub fn record_size(&self, code: &Code) {
        if code.osr_bci.is_none() {
            self.0.lock().code_bytes.insert(code.method, code.code_bytes);
        }
    }

    pub fn code_bytes(&self, method: &'static Method) -> Option<u32> {
        self.0.lock().code_bytes.get(method).copied()
    }

    pub fn forget(&self, is_dead: impl Fn(&Method) -> bool) {
        let mut failures = self.0.lock();
        failures.guesses.retain(|guess| !is_dead(guess.method));
        failures.counts.retain(|method, _| !is_dead(method));
        failures.code_bytes.retain(|method, _| !is_dead(method));
    }
}
