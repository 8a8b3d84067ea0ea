//! Stack traces, and ending frames.

use natives::jni::JObject;
use vm::{JavaFrame, Thread, stop_the_world};

use super::entry::{Call, Target, ThreadObject};
use super::threads::{live_threads, state_of};
use crate::c::{Error, List, Out, Result, array, local};
use crate::events;
use crate::state::MethodId;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FrameInfo {
    method: MethodId,
    location: i64,
}

fn describe(JavaFrame { method, bci }: JavaFrame) -> FrameInfo {
    FrameInfo { method: MethodId::running(method), location: if method.is_native() { -1 } else { bci.into() } }
}

pub fn unsigned(number: i32) -> Result<usize> {
    usize::try_from(number).map_err(|_| Error::IllegalArgument)
}

pub fn frame_at(thread: &Thread, depth: i32) -> Result<JavaFrame> {
    thread.frames().nth(unsigned(depth)?).ok_or(Error::NoMoreFrames)
}

pub fn count(Call { thread, .. }: Call, target: Target, out: Out<i32>) -> Result<()> {
    out.set(target.inspect(thread, |target| Ok(target.frames().count() as i32))?)
}

pub fn location(
    Call { thread, .. }: Call,
    target: Target,
    depth: i32,
    method: Out<MethodId>,
    location: Out<i64>,
) -> Result<()> {
    let frame = target.inspect(thread, |target| frame_at(target, depth).map(describe))?;
    method.set(frame.method).and(location.set(frame.location))
}

/// A negative `start` counts from the oldest frame.
pub fn trace(call: Call, target: Target, start: i32, most: i32, buffer: Out<FrameInfo>, count: Out<i32>) -> Result<()> {
    let frames = target.inspect(call.thread, |target| {
        let skipped = match start {
            0 => Some(0),
            1.. => target.frames().nth(start as usize).map(|_| start as usize),
            _ => target.frames().count().checked_sub(start.unsigned_abs() as usize),
        };
        let frames = target.frames().skip(skipped.ok_or(Error::IllegalArgument)?).take(unsigned(most)?);
        Ok(Vec::from_iter(frames.map(describe)))
    })?;
    count.set(frames.len() as i32)?;
    // SAFETY: the buffer has room for `most`.
    unsafe { buffer.fill(frames) };
    Ok(())
}

#[repr(C)]
pub struct StackInfo {
    thread: JObject,
    state: i32,
    frames: *mut FrameInfo,
    frame_count: i32,
}

/// The traces of all these threads at one moment, in one block.
fn take_traces(caller: &Thread, threads: &[JObject], most: i32) -> Result<*mut StackInfo> {
    let most = unsigned(most)?;
    let traces: Vec<(i32, Vec<FrameInfo>)> = stop_the_world("StackTraces", |stopped| {
        let trace = |thread: &JObject| {
            let object = thread.get(caller).expect("the threads have been checked");
            let context = ThreadObject(object).alive().ok().and_then(|target| stopped.context_of(&target.0));
            (state_of(object), context.into_iter().flat_map(Thread::frames).take(most).map(describe).collect())
        };
        threads.iter().map(trace).collect()
    });
    let frame_count: usize = traces.iter().map(|trace| trace.1.len()).sum();
    let block = array(vec![0u8; threads.len() * size_of::<StackInfo>() + frame_count * size_of::<FrameInfo>()])
        .cast::<StackInfo>();
    let mut frames = block.wrapping_add(threads.len()).cast::<FrameInfo>();
    for (index, (&thread, (state, trace))) in threads.iter().zip(traces).enumerate() {
        // SAFETY: the block has room for each record, and after those for all the frames.
        unsafe {
            block.add(index).write(StackInfo { thread, state, frames, frame_count: trace.len() as i32 });
            frames.copy_from_nonoverlapping(trace.as_ptr(), trace.len());
            frames = frames.add(trace.len());
        }
    }
    Ok(block)
}

pub fn all_traces(Call { thread, .. }: Call, most: i32, out: Out<*mut StackInfo>, count: Out<i32>) -> Result<()> {
    let threads: Vec<_> = live_threads(false).map(|object| local(thread, object)).collect();
    out.set(take_traces(thread, &threads, most)?).and(count.set(threads.len() as i32))
}

pub fn traces(
    Call { thread, .. }: Call,
    count: i32,
    threads: List<JObject>,
    most: i32,
    out: Out<*mut StackInfo>,
) -> Result<()> {
    let threads = threads.read(count)?.into_iter().map(|it| Ok(local(thread, ThreadObject::of(it)?.0)));
    out.set(take_traces(thread, &threads.collect::<Result<Vec<_>>>()?, most)?)
}

pub fn notify_pop(Call { env, thread }: Call, target: Target, depth: i32) -> Result<()> {
    target.check_still(thread)?;
    target.stopped("WatchThreads", |stopped, target| {
        if frame_at(target, depth)?.method.is_native() {
            return Err(Error::OpaqueFrame);
        }
        let height = target.frames().count() - depth as usize;
        env.with_thread(target.shared.id, |own| own.frame_pops.insert(height));
        events::watch_threads(stopped);
        Ok(())
    })
}

pub fn clear_pops(Call { env, thread }: Call, target: Target) -> Result<()> {
    target.check_still(thread)?;
    env.with_thread(target.0.id, |own| own.frame_pops.clear());
    stop_the_world("WatchThreads", events::watch_threads);
    Ok(())
}

pub fn pop(Call { thread, .. }: Call, target: Target) -> Result<()> {
    target.check_still(thread)?;
    target.stopped("PopFrame", |stopped, target| {
        frame_at(target, 1)?;
        if !target.pop_frame(stopped) {
            return Err(Error::OpaqueFrame);
        }
        let height = target.frames().count();
        for env in crate::state::state().environments() {
            env.with_thread(target.shared.id, |own| own.frame_pops.remove(&height));
        }
        Ok(())
    })
}
