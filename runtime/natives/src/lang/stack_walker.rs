//! `StackWalker`. The library asks for frames in batches, from inside a call that the walk itself makes.
//!
//! `walk` fills the first batch and calls back into the library, which calls `fetch` for each further one. The library
//! names a walk by its *anchor*: here, its place among the thread's walks, counted from 1. These two natives take their
//! words raw, as each JDK gives them other parameters.

use vm::{
    Arguments, Class, Hints, JavaFrame, KnownField, KnownMethod, Method, ObjRef, Result, Thread, continuation, error,
};

use crate::invoke::init_method_member;
use crate::library::differences::walks::{self, WalkBuffer};
use crate::library::objects::ReferenceField;
use crate::library::{absent, objects, stack};
use crate::table::{Table, natives};
use crate::threads::{self, Walk};

/// The bits of a walk's mode.
const ONLY_CLASSES: u64 = 0x2;
const FOR_CALLER_CLASS: u64 = 0x4;
const SHOW_HIDDEN: u64 = 0x20;
const LIVE_FRAMES: u64 = 0x100;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME_INFO: &str = "java/lang/StackFrameInfo";

static CONSUME: KnownMethod = KnownMethod::new(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static BCI: KnownField<i32> = KnownField::new(FRAME_INFO, "bci");

pub(super) const NATIVES: Table = natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => |_: &Thread| true,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => walk,
        "fetchStackFrames" => fetch,
        "setContinuation" => set_continuation,
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => expand,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => init_element,
    }
};

/// The frames that a walk shows. `younger_walks` are in progress above it.
fn frames_below(thread: &Thread, mode: u64, younger_walks: usize) -> impl Iterator<Item = JavaFrame> {
    let is_walker = |class: &'static Class| class.loader().is_boot() && class.name() == WALKER;
    let is_machinery = move |frame: &JavaFrame| {
        let class = frame.method.class();
        (class.loader().is_boot() && class.name() == "java/lang/StackWalker")
            || class.ancestors().take(2).any(is_walker)
    };
    let mut frames = thread.frames();
    let starts_walk = |frame: &JavaFrame| frame.method.name() == "callStackWalk" && is_walker(frame.method.class());
    frames.by_ref().filter(starts_walk).nth(younger_walks);
    frames.skip_while(is_machinery).filter(move |frame| is_shown(mode, frame))
}

fn is_shown(mode: u64, frame: &JavaFrame) -> bool {
    mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0 || stack::is_shown(frame.method)
}

/// Those that it shows of a continuation, which the library keeps from running meanwhile.
fn suspended_frames(continuation: ObjRef, mode: u64) -> Vec<JavaFrame> {
    continuation::stack_of(continuation).frames.into_iter().filter(|frame| is_shown(mode, frame)).collect()
}

/// The walk goes on in the continuation that the last one was part of.
fn set_continuation(thread: &Thread, _: ObjRef, anchor: u64, _: Option<ObjRef>, continuation: ObjRef) {
    if let Some(walk) = threads::state(thread).walks.borrow_mut().get_mut((anchor as usize).wrapping_sub(1)) {
        walk.frames = suspended_frames(continuation, walk.mode).into_iter().rev().collect();
    }
}

fn walk(thread: &Thread, _: &'static Method, words: Arguments) -> Result<u64> {
    let (walker, mode) = (words.reference(0), words.word(1));
    if mode & LIVE_FRAMES != 0 {
        return Err(absent::refuse(thread, "showing frames' locals and operands"));
    }
    let buffer = WalkBuffer::from_arguments(thread, words)?;
    let suspended = walks::continuation(words).map(|continuation| suspended_frames(continuation, mode));
    let is_own = suspended.is_none();
    let mut frames =
        suspended.unwrap_or_else(|| frames_below(thread, mode, 0).take(buffer.end - buffer.start).collect());
    if let Some(first) = frames.first().filter(|_| mode & FOR_CALLER_CLASS != 0)
        && first.method.hints().contains(Hints::CALLER_SENSITIVE)
    {
        let method = first.method.external_name();
        let message = format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
        return Err(thread.throw(error::UNSUPPORTED_OPERATION, message));
    }
    frames.reverse();

    let walks = &threads::state(thread).walks;
    walks.borrow_mut().push(Walk { first_batch: is_own.then_some(frames.len()), frames, mode });
    let anchor = walks.borrow().len();
    let result = fill(thread, mode, anchor, &buffer).and_then(|count| {
        let (start, end) = (buffer.start as u64, (buffer.start + count) as u64);
        CONSUME.call(thread, &[vm::word(walker), anchor as u64, 0, count as u64, start, end])
    });
    walks.borrow_mut().pop();
    result
}

fn fetch(thread: &Thread, _: &'static Method, words: Arguments) -> Result<u64> {
    let (mode, anchor, buffer) = (words.word(1), words.word(2) as usize, WalkBuffer::from_arguments(thread, words)?);
    if let Some([walk, younger @ ..]) = threads::state(thread).walks.borrow_mut().get_mut(anchor.wrapping_sub(1)..)
        && let Some(shown) = walk.first_batch.take()
    {
        walk.frames.extend(frames_below(thread, mode, younger.len()).skip(shown));
        walk.frames.reverse();
    }
    fill(thread, mode, anchor, &buffer).map(|count| buffer.fetched(count))
}

fn fill(thread: &Thread, mode: u64, anchor: usize, buffer: &WalkBuffer) -> Result<usize> {
    let next = || threads::state(thread).walks.borrow_mut().get_mut(anchor.wrapping_sub(1))?.frames.pop();
    let only_class = mode & ONLY_CLASSES != 0;
    let mut count = 0;
    for (index, frame) in (buffer.start..buffer.end).zip(std::iter::from_fn(next)) {
        walks::describe_frame(thread, buffer.frames, index, frame.method, only_class, init_method_member)?;
        if let Some(info) = buffer.frames.get(index).filter(|_| !only_class) {
            BCI.set(thread, info, frame.bci as i32);
        }
        count += 1;
    }
    Ok(count)
}

fn method_of(thread: &Thread, info: ObjRef) -> Result<&'static Method> {
    walks::method_of_frame(info).ok_or_else(|| thread.throw(error::INTERNAL, "the frame has not been filled in"))
}

fn expand(thread: &Thread, info: ObjRef) -> Result<()> {
    static NAME: ReferenceField = KnownField::new(FRAME_INFO, "name");
    static TYPE: ReferenceField = KnownField::new(FRAME_INFO, "type");
    objects::fill_name_and_type(thread, info, [&NAME, &TYPE], method_of(thread, info)?)
}

fn init_element(thread: &Thread, element: ObjRef, info: ObjRef) -> Result<()> {
    stack::fill_element(
        thread,
        element,
        JavaFrame { method: method_of(thread, info)?.current(), bci: BCI.get(info) as u32 },
    )
}
