//! `StackWalker`. The library asks for frames in batches, from inside a call that the walk itself makes.

use vm::{Hints, JavaFrame, KnownField, KnownMethod, Method, ObjRef, Result, Thread, error, string};

use crate::jdk::differences::{self, WalkBuffer};
use crate::table::{Table, natives, nothing};
use crate::{stack, threads};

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
        "setContinuation" => nothing,
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => expand,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => init_element,
    }
};

/// The frames that a walk has yet to show, oldest first. They are all below the walk, so their classes stay alive.
pub(crate) type Walk = Vec<JavaFrame>;

fn walk(thread: &Thread, _: &'static Method, words: &[u64]) -> Result<u64> {
    let (walker, mode, skipped) = (vm::reference(words[0]), words[1], words[2] as u32);
    if mode & LIVE_FRAMES != 0 {
        return Err(thread.throw(error::UNSUPPORTED_OPERATION, "minijvm does not show frames' locals and operands"));
    }
    let buffer = WalkBuffer::from_arguments(thread, words)?;
    let is_machinery = |frame: &JavaFrame| {
        let class = frame.method.class();
        class.loader().is_boot()
            && (class.name() == "java/lang/StackWalker" || class.ancestors().take(2).any(|it| it.name() == WALKER))
    };
    let shows_hidden = mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0;
    let frames = thread.frames().skip_while(is_machinery).skip(skipped as usize);
    let mut frames: Walk = frames.filter(|frame| shows_hidden || !frame.method.is_hidden()).collect();
    if let Some(first) = frames.first().filter(|_| mode & FOR_CALLER_CLASS != 0)
        && first.method.hints().contains(Hints::CALLER_SENSITIVE)
    {
        let method = first.method.external_name();
        let message = format_args!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
        return Err(thread.throw(error::UNSUPPORTED_OPERATION, message));
    }
    frames.reverse();

    let walks = &threads::state(thread).walks;
    walks.borrow_mut().push(frames);
    let anchor = walks.borrow().len();
    let result = fill(thread, mode, anchor, &buffer).and_then(|count| {
        let (start, end) = (buffer.start as u64, (buffer.start + count) as u64);
        CONSUME.call(thread, &[vm::word(walker), anchor as u64, skipped.into(), count as u64, start, end])
    });
    walks.borrow_mut().pop();
    result
}

fn fetch(thread: &Thread, _: &'static Method, words: &[u64]) -> Result<u64> {
    let buffer = WalkBuffer::from_arguments(thread, words)?;
    fill(thread, words[1], words[2] as usize, &buffer).map(|count| buffer.fetched(count))
}

fn fill(thread: &Thread, mode: u64, anchor: usize, buffer: &WalkBuffer) -> Result<usize> {
    let next = || threads::state(thread).walks.borrow_mut().get_mut(anchor.wrapping_sub(1))?.pop();
    let only_class = mode & ONLY_CLASSES != 0;
    let mut count = 0;
    for (index, frame) in (buffer.start..buffer.end).zip(std::iter::from_fn(next)) {
        differences::describe_frame(thread, buffer.frames, index, frame.method, only_class)?;
        if let Some(info) = buffer.frames.get(index).filter(|_| !only_class) {
            BCI.set(thread, info, frame.bci as i32);
        }
        count += 1;
    }
    Ok(count)
}

fn method_of(thread: &Thread, info: ObjRef) -> Result<&'static Method> {
    differences::method_of_frame(info).ok_or_else(|| thread.throw(error::INTERNAL, "the frame has not been filled in"))
}

fn expand(thread: &Thread, info: ObjRef) -> Result<()> {
    static NAME: KnownField<Option<ObjRef>> = KnownField::new(FRAME_INFO, "name");
    static TYPE: KnownField<Option<ObjRef>> = KnownField::new(FRAME_INFO, "type");
    let method = method_of(thread, info)?;
    for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor())] {
        if field.get(info).is_none() {
            field.set(thread, info, Some(string::intern_mutf8(thread, text)?));
        }
    }
    Ok(())
}

fn init_element(thread: &Thread, element: ObjRef, info: ObjRef) -> Result<()> {
    stack::fill_element(thread, element, JavaFrame { method: method_of(thread, info)?, bci: BCI.get(info) as u32 })
}
