//! The monitors that agents use among themselves. Any thread may use one, in any phase and in a pause.
//!
//! A suspended thread does not take one: the debugger that suspended it may need it next.

use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use vm::{Name, Thread};

use super::entry::Argument;
use crate::c::{Error, Out, Result};
use crate::state::Environment;

type Env = &'static Environment;

#[derive(Default)]
pub struct RawMonitor {
    holder: Mutex<Holder>,
    is_free: Condvar,
    notified: Condvar,
}

#[derive(Default)]
struct Holder {
    /// Meaningless while `entries` is zero.
    thread: libc::pthread_t,
    entries: u32,
}

impl Argument for &'static RawMonitor {
    type Raw = Option<&'static RawMonitor>;

    unsafe fn from_c(raw: Self::Raw) -> Result<Self> {
        raw.ok_or(Error::InvalidMonitor)
    }
}

fn caller() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

impl RawMonitor {
    fn owned(&self) -> Result<MutexGuard<'_, Holder>> {
        Some(self.holder.lock()).filter(|it| it.entries > 0 && it.thread == caller()).ok_or(Error::NotMonitorOwner)
    }

    fn take(&self, mut holder: MutexGuard<Holder>, entries: u32) {
        loop {
            self.is_free.wait_while(&mut holder, |holder| holder.entries > 0);
            let Some(held) = Thread::current().filter(|thread| thread.is_held()) else { break };
            self.is_free.notify_one();
            // SAFETY: C code holds objects only through handles.
            let held = unsafe { held.exact() };
            MutexGuard::unlocked(&mut holder, || {
                held.leave_safe();
                held.enter_safe();
            });
        }
        *holder = Holder { thread: caller(), entries };
    }
}

pub fn create(_: Env, _name: &'static Name, out: Out<Box<RawMonitor>>) -> Result<()> {
    out.set(Box::default())
}

pub fn destroy(_: Env, monitor: &'static RawMonitor) -> Result<()> {
    let is_free = monitor.holder.lock().entries == 0;
    if !is_free {
        drop(monitor.owned()?);
    }
    // SAFETY: `create` made the box, and the agent is done with it.
    drop(unsafe { Box::from_raw(std::ptr::from_ref(monitor).cast_mut()) });
    Ok(())
}

pub fn enter(_: Env, monitor: &'static RawMonitor) -> Result<()> {
    match monitor.owned() {
        Ok(mut holder) => holder.entries += 1,
        Err(_) => monitor.take(monitor.holder.lock(), 1),
    }
    Ok(())
}

pub fn exit(_: Env, monitor: &'static RawMonitor) -> Result<()> {
    let mut holder = monitor.owned()?;
    holder.entries -= 1;
    if holder.entries == 0 {
        monitor.is_free.notify_one();
    }
    Ok(())
}

pub fn wait(_: Env, monitor: &'static RawMonitor, millis: i64) -> Result<()> {
    let mut holder = monitor.owned()?;
    let entries = std::mem::take(&mut holder.entries);
    monitor.is_free.notify_one();
    match millis {
        ..=0 => monitor.notified.wait(&mut holder),
        _ => _ = monitor.notified.wait_for(&mut holder, Duration::from_millis(millis as u64)),
    }
    monitor.take(holder, entries);
    Ok(())
}

pub fn notify<const ALL: bool>(_: Env, monitor: &'static RawMonitor) -> Result<()> {
    let _holder = monitor.owned()?;
    let _woken = if ALL { monitor.notified.notify_all() } else { monitor.notified.notify_one().into() };
    Ok(())
}
