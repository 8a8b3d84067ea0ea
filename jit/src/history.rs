//! What earlier compilations teach: the guesses that have failed, of which none is made again, and sizes of code.

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::Method;
use vm::compiled::{Code, Guess};

use crate::ir;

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
    pub fn record(&self, code: &Code, guess: Guess) {
        let mut failures = self.0.lock();
        failures.guesses.insert(guess);
        *failures.counts.entry(code.method).or_default() += u32::from(code.is_in_use());
    }

    pub fn has_failed(&self, ir::Guess { method, bci, reason }: ir::Guess) -> bool {
        self.0.lock().guesses.contains(&Guess { method: method.0, bci, reason: reason as u8 })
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
