//! What the VM tells agents. Until one is loaded there is no [`Agent`], and only slow paths look for it.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::compiled::Code;
use crate::{Class, Definition, GroupId, JavaFrame, Loader, ObjRef, Result, Stopped, Thread, Vm};

/// Defines the class, from other bytes if it is given some. There is no class if the loader has one of that name.
pub type Define<'a> = &'a mut dyn FnMut(Option<&[u8]>) -> Result<Option<&'static Class>>;

#[derive(Clone, Copy)]
pub enum MonitorEvent {
    Contending,
    Entered,
    Waiting(Option<Duration>),
    Waited { timed_out: bool },
}

/// The functions that take a thread run on it, hold no lock of the VM's, and may run Java code. They leave its pending
/// exception as it is.
pub trait Agent: Sync {
    /// Calls `define` once.
    fn define(&self, thread: &Thread, loader: &'static Loader, definition: &Definition, define: Define) -> Result<()>;

    fn linked(&self, thread: &Thread, class: &'static Class);

    /// The classes of these groups are about to be freed.
    fn unload(&self, stopped: &Stopped, dead: &[GroupId]);

    /// Runs a pause of the collector.
    fn collect(&self, stopped: &Stopped, pause: &mut dyn FnMut());

    /// Code has been installed, or is about to be freed. The code cache is locked.
    fn code(&self, code: &Code, is_installed: bool);

    fn monitor(&self, thread: &Thread, object: ObjRef, event: MonitorEvent);

    /// This and the rest are about the thread's youngest frame, as [`watch`](crate::watch) has asked.
    fn stepped(&self, thread: &Thread, frame: JavaFrame);

    fn reached_mark(&self, thread: &Thread, frame: JavaFrame);

    fn entered(&self, thread: &Thread, frame: JavaFrame);

    /// The frame is about to return this word, or with none to end by an exception.
    fn leaving(&self, thread: &Thread, frame: JavaFrame, result: Option<u64>);

    fn threw(&self, thread: &Thread, frame: JavaFrame, exception: ObjRef);

    fn caught(&self, thread: &Thread, frame: JavaFrame, exception: ObjRef);
}

impl Vm {
    /// The first call decides.
    pub fn set_agent(&self, agent: &'static dyn Agent) {
        self.agent.get_or_init(|| agent);
    }

    #[inline]
    pub(crate) fn agent(&self) -> Option<&'static dyn Agent> {
        self.agent.get().copied()
    }

    /// Makes both tiers keep what [`watch`](crate::watch) needs. No method has run yet.
    pub fn allow_debugging(&self) {
        self.is_debuggable.store(true, Relaxed);
    }

    #[inline]
    pub fn is_debuggable(&self) -> bool {
        self.is_debuggable.load(Relaxed)
    }
}
