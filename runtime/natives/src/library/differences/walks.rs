//! How each JDK's `StackWalker` passes its buffers, and wants its frames described.

use vm::{Arguments, KnownField, Method, ObjRef, Result, Thread, error};

use crate::jdk::Version::{Jdk17, Jdk25};
use crate::library::objects::ReferenceField;
use crate::state::jdk;

/// The arguments of `callStackWalk` and `fetchStackFrames` end with these three in every version.
pub(crate) struct WalkBuffer {
    pub frames: vm::ReferenceArray,
    pub start: usize,
    pub end: usize,
}

impl WalkBuffer {
    pub fn from_arguments(thread: &Thread, words: Arguments) -> Result<WalkBuffer> {
        let [.., size, start, _] = words.slots() else { unreachable!("every version takes these") };
        let frames = vm::ReferenceArray::of(
            words.reference(words.slots().len() - 1).ok_or_else(|| thread.throw_null_pointer())?,
        );
        let (size, start) = (size.get() as u32 as usize, start.get() as u32 as usize);
        // 25 gives the size of the buffer, and the others of the batch.
        let end = if jdk().version >= Jdk25 { size } else { start + size };
        match end <= frames.len() {
            true => Ok(WalkBuffer { frames, start, end }),
            false => Err(thread.throw(error::ILLEGAL_ARGUMENT, "not enough space in buffers")),
        }
    }

    /// What `fetchStackFrames` returns once it has filled in `count` frames.
    pub fn fetched(&self, count: usize) -> u64 {
        (if jdk().version >= Jdk25 { count } else { self.start + count }) as u64
    }
}

/// The suspended continuation that `callStackWalk` is to walk, if any.
pub(crate) fn continuation(words: Arguments) -> Option<ObjRef> {
    (jdk().version > Jdk17).then(|| words.reference(4))?
}

const FRAME_INFO: &str = "java/lang/StackFrameInfo";
const CLASS_FRAME_INFO: &str = "java/lang/ClassFrameInfo";
static FRAME_MEMBER: ReferenceField = KnownField::new(FRAME_INFO, "memberName");
static FRAME_CLASS_OR_MEMBER: ReferenceField = KnownField::new(CLASS_FRAME_INFO, "classOrMemberName");

/// Makes `frames[index]` describe `method`, or only its class. `init_member` fills in a `MemberName`.
pub(crate) fn describe_frame(
    thread: &Thread,
    frames: vm::ReferenceArray,
    index: usize,
    method: &'static Method,
    only_class: bool,
    init_member: impl FnOnce(&Thread, ObjRef, &'static Method),
) -> Result<()> {
    static FLAGS: KnownField<i32> = KnownField::new(CLASS_FRAME_INFO, "flags");
    const CALLER_SENSITIVE: i32 = 1 << 20;
    const HIDDEN: i32 = 1 << 22;
    const MEMBER_FLAGS: i32 = 0xFF_FFFF;

    if jdk().version < Jdk25 && only_class {
        frames.set(thread, index, Some(method.class().object()));
        return Ok(());
    }
    let info = frames.get(index).ok_or_else(|| thread.throw_null_pointer())?;
    if jdk().version < Jdk25 {
        let member = FRAME_MEMBER.get(info).ok_or_else(|| thread.throw_null_pointer())?;
        init_member(thread, member, method);
        return Ok(());
    }
    let flag = |is_set: bool, bit: i32| if is_set { bit } else { 0 };
    let flags = i32::from(method.access())
        | flag(method.hints().contains(vm::Hints::CALLER_SENSITIVE), CALLER_SENSITIVE)
        | flag(method.is_hidden(), HIDDEN);
    FLAGS.set(thread, info, FLAGS.get(info) & !MEMBER_FLAGS | flags);
    let described = if only_class { method.class().object() } else { resolved_method_name(thread, method)? };
    FRAME_CLASS_OR_MEMBER.set(thread, info, Some(described));
    Ok(())
}

const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";
static RESOLVED_HOLDER: ReferenceField = KnownField::new(RESOLVED_METHOD, "vmholder");
/// Injected: the method's place in its class.
static RESOLVED_INDEX: KnownField<u64> = KnownField::new(RESOLVED_METHOD, "vmindex");

fn resolved_method_name(thread: &Thread, method: &'static Method) -> Result<ObjRef> {
    static CLASS: vm::KnownClass = vm::KnownClass::new(RESOLVED_METHOD);
    let name = vm::allocate::instance(thread, CLASS.initialized(thread)?)?;
    RESOLVED_HOLDER.set(thread, name, Some(method.class().object()));
    RESOLVED_INDEX.set(thread, name, method.index().into());
    Ok(name)
}

/// The method that a `StackFrameInfo` describes.
pub(crate) fn method_of_frame(info: ObjRef) -> Option<&'static Method> {
    if jdk().version < Jdk25 {
        return Method::of_member_name(FRAME_MEMBER.get(info)?);
    }
    let name = FRAME_CLASS_OR_MEMBER.get(info)?;
    vm::Class::of_mirror(RESOLVED_HOLDER.get(name)?).methods().get(RESOLVED_INDEX.get(name) as usize)
}
