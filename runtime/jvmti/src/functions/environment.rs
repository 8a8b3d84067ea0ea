//! An environment's capabilities, events and storage.

use std::sync::atomic::Ordering::Relaxed;

use natives::jni::{JObject, Text};
use vm::{Name, compiled, stop_the_world, vm};

use super::entry::{Call, Context, ThreadObject};
use crate::c::{Callback, Error, List, Out, Result};
use crate::events::{self, marks};
use crate::state::capabilities::{self, COMPILED_METHODS, Capabilities, DEBUGGING};
use crate::state::{Environment, Event, phase, state};

type Env = &'static Environment;
/// A `jvmtiCapabilities`.
type Words = [u32; 4];

fn to_words(capabilities: Capabilities) -> Words {
    [capabilities as u32, (capabilities >> u32::BITS) as u32, 0, 0]
}

fn from_words(words: List<Words>) -> Result<Capabilities> {
    words.read(1).map(|words| u64::from(words[0][1]) << u32::BITS | u64::from(words[0][0]))
}

fn potential() -> Capabilities {
    capabilities::potential(state().is_in(phase::ON_LOAD))
}

pub fn capabilities(env: Env, out: Out<Words>) -> Result<()> {
    out.set(to_words(env.capabilities.load(Relaxed)))
}

pub fn potential_capabilities(_: Env, out: Out<Words>) -> Result<()> {
    out.set(to_words(potential()))
}

pub fn add_capabilities(env: Env, wanted: List<Words>) -> Result<()> {
    let wanted = Some(from_words(wanted)?).filter(|wanted| wanted & !potential() == 0).ok_or(Error::NotAvailable)?;
    if wanted & DEBUGGING != 0 {
        vm().allow_debugging();
    }
    env.capabilities.fetch_or(wanted, Relaxed);
    Ok(())
}

pub fn relinquish_capabilities(env: Env, unwanted: List<Words>) -> Result<()> {
    env.capabilities.fetch_and(!from_words(unwanted)?, Relaxed);
    Ok(())
}

fn watch_threads() {
    if vm().is_debuggable() {
        stop_the_world("WatchThreads", events::watch_threads);
    }
}

pub fn set_notification_mode(env: Env, mode: u32, number: u32, thread: JObject) -> Result<()> {
    let (event, needs) = Event::numbered(number).ok_or(Error::InvalidEventType)?;
    let thread = (thread.word() != 0).then(|| Call::enter(env, |_| ThreadObject::of(thread)?.alive())).transpose()?;
    if mode > 1 || thread.is_some() && event.is_global() {
        return Err(Error::IllegalArgument);
    }
    if mode == 1 && !env.can(needs) {
        return Err(Error::MustPossessCapability);
    }
    let bit = if mode == 1 { event.bit() } else { 0 };
    state().enabled.fetch_or(bit, Relaxed);
    let change = |bits: &mut u64| std::mem::replace(bits, *bits & !event.bit() | bit) != *bits;
    let has_changed = match thread {
        Some(thread) => env.with_thread(thread.0.id, |own| change(&mut own.enabled)),
        None => change(&mut env.listening.lock().everywhere),
    };
    if has_changed && event.is_about_frames() {
        watch_threads();
    }
    Ok(())
}

pub fn set_callbacks(env: Env, callbacks: List<Option<Callback>>, bytes: i32) -> Result<()> {
    let count = (bytes / size_of::<Callback>() as i32).min(Event::COUNT as i32);
    env.listening.lock().callbacks = callbacks.read(if callbacks.0.is_null() { count.min(0) } else { count })?;
    watch_threads();
    Ok(())
}

pub fn generate_events(Call { env, thread }: Call, number: u32) -> Result<()> {
    match Event::numbered(number).map(|(event, _)| event) {
        Some(Event::GENERATED_CODE) => {}
        Some(Event::CODE_LOAD) if !env.can(COMPILED_METHODS) => return Err(Error::MustPossessCapability),
        Some(Event::CODE_LOAD) if compiled::compiler().is_none() => {}
        Some(Event::CODE_LOAD) => {
            compiled::inspect(|code| events::announce_code(env, code));
            events::send_deferred(thread);
        }
        _ => return Err(Error::IllegalArgument),
    }
    Ok(())
}

pub fn no_extensions(_: Env, count: Out<i32>, list: Out<*mut usize>) -> Result<()> {
    list.set_list(count, [])
}

pub fn set_extension_callback(_: Env) -> Result<()> {
    Err(Error::IllegalArgument)
}

pub fn storage(env: Env, out: Out<usize>) -> Result<()> {
    out.set(env.storage.load(Relaxed))
}

pub fn set_storage(env: Env, data: usize) -> Result<()> {
    env.storage.store(data, Relaxed);
    Ok(())
}

pub fn set_native_prefix(env: Env, prefix: Option<&'static Name>) -> Result<()> {
    *env.native_prefixes.lock() = prefix.iter().map(|prefix| prefix.to_vec()).collect();
    Ok(())
}

pub fn set_native_prefixes(env: Env, count: i32, prefixes: List<Text>) -> Result<()> {
    let copy = |prefix: Text| prefix.get().map(|prefix| prefix.to_vec()).ok_or(Error::NullPointer);
    *env.native_prefixes.lock() = prefixes.read(count)?.into_iter().map(copy).collect::<Result<_>>()?;
    Ok(())
}

pub fn dispose(env: Env) -> Result<()> {
    env.is_disposed.store(true, Relaxed);
    stop_the_world("DisposeEnvironment", |stopped| {
        state().environments.lock().retain(|&other| !std::ptr::eq(other, env));
        std::mem::take(&mut *env.tags.lock()).remove(|_| true);
        *env.listening.lock() = Default::default();
        let old = std::mem::take(&mut *env.marks.lock());
        old.breakpoints.iter().for_each(|&(method, _)| marks::mark_method(stopped, method));
        marks::mark_users(stopped, &Vec::from_iter(old.watches));
        events::watch_threads(stopped);
    });
    Ok(())
}
