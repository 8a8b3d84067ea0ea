//! Asynchronous exceptions and suspension: JDK 17's `Thread.stop` and `Thread.suspend`, and faults in mapped files.
//!
//! A thread obeys only where it holds no lock of the VM's and may throw: at the interpreter's polls, and after a sleep or
//! a wait. Compiled code never looks, so whoever needs a prompt answer sends it back to the interpreter.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;

use super::{SharedThread, Stopped, Thread, futex};
use crate::{ObjRef, Result, error};

const THROW: u32 = 1;
const SUSPEND: u32 = 2;
const MEMORY_FAULT: u32 = 4;
/// No order, but the thread's answer to `SUSPEND`.
const SUSPENDED: u32 = 8;

impl SharedThread {
    pub fn set_suspended(&self, is_suspended: bool) {
        if is_suspended {
            self.orders.fetch_or(SUSPEND, SeqCst);
        } else {
            self.orders.fetch_and(!SUSPEND, SeqCst);
            futex::wake_all(&self.orders);
        }
    }

    pub fn is_suspended(&self) -> bool {
        self.orders.load(SeqCst) & SUSPEND != 0
    }
}

impl Thread {
    /// Makes this thread throw `exception`, and ends its sleep or wait.
    pub fn order_to_throw(&self, _: &Stopped, exception: ObjRef) {
        self.ordered_exception.set(Some(exception));
        self.shared.orders.fetch_or(THROW, SeqCst);
        self.shared.interrupt();
    }

    /// Says that the thread has touched a page beyond the end of a mapped file. A signal handler may call this.
    pub fn note_memory_fault(&self) {
        self.shared.orders.fetch_or(MEMORY_FAULT, SeqCst);
    }

    /// Whether the thread has obeyed, or cannot until a native method returns or it gets a monitor.
    pub fn has_obeyed_or_blocked(&self, _: &Stopped) -> bool {
        !self.has_orders()
            || self.shared.orders.load(SeqCst) & (SUSPEND | SUSPENDED) == SUSPEND | SUSPENDED
            || self.shared.blocked_on().is_some()
            || self.frames().next().is_none_or(|frame| frame.method.is_native())
    }

    #[inline]
    fn has_orders(&self) -> bool {
        self.shared.orders.load(Relaxed) != 0
    }

    #[inline]
    pub fn obey(&self) -> Result<()> {
        if self.has_orders() { self.carry_out_orders() } else { Ok(()) }
    }

    /// Throws if an earlier access to memory has faulted.
    #[inline]
    pub fn check_memory_fault(&self) -> Result<()> {
        // The signal handler runs in the middle of the access.
        compiler_fence(SeqCst);
        if self.has_orders() && self.take_order(MEMORY_FAULT) {
            return Err(self.throw(error::INTERNAL, "a fault occurred in an unsafe memory access operation"));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn must_throw(&self) -> bool {
        self.shared.orders.load(SeqCst) & THROW != 0
    }

    fn take_order(&self, order: u32) -> bool {
        self.shared.orders.fetch_and(!order, SeqCst) & order != 0
    }

    #[cold]
    fn carry_out_orders(&self) -> Result<()> {
        while let pending = self.shared.orders.fetch_or(SUSPENDED, SeqCst) | SUSPENDED
            && pending & SUSPEND != 0
        {
            self.blocking(|| futex::wait(&self.shared.orders, pending, None));
        }
        self.take_order(SUSPENDED | THROW);
        match self.ordered_exception.take() {
            Some(exception) => Err(self.throw_object(exception)),
            None => self.check_memory_fault(),
        }
    }
}
