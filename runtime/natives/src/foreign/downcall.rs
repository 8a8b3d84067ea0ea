//! Calls from Java to C.

use smallvec::SmallVec;
use vm::{Arguments, DirectDowncall, Exact, KnownField, Method, ObjRef, ReferenceArray, Result, Thread};

use super::places::{self, Place, Registers};

/// What the library takes for the address of a stub.
struct Downcall {
    arguments: Box<[Place]>,
    results: Box<[Place]>,
    stack_words: usize,
    is_critical: bool,
}

impl Downcall {
    /// It lasts as long as the `NativeEntryPoint` does.
    fn of<'a>(entry_point: ObjRef) -> &'a Downcall {
        static STUB: KnownField<u64> =
            KnownField::new("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress");
        // SAFETY: the field has what `make` gave.
        unsafe { &*(STUB.get(entry_point) as *const Downcall) }
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the library's")]
pub(super) fn make(
    _: &Thread,
    _type: ObjRef,
    _abi: ObjRef,
    arguments: ReferenceArray,
    results: ReferenceArray,
    _has_buffer: bool,
    _captured: i32,
    needs_transition: bool,
) -> u64 {
    let (arguments, results) = (Place::all(arguments), Place::all(results));
    let ends = arguments.iter().map(|&place| if let Place::Stack(word) = place { usize::from(word) + 1 } else { 0 });
    let stack_words = ends.max().unwrap_or(0);
    Box::into_raw(Box::new(Downcall { arguments, results, stack_words, is_critical: !needs_transition })) as u64
}

pub(super) fn free(_: &Thread, address: u64) -> bool {
    // SAFETY: the library frees what `make` gave, once its entry point is unreachable.
    drop(unsafe { Box::from_raw(address as *mut Downcall) });
    true
}

pub(crate) fn direct_downcall(entry_point: ObjRef) -> Option<DirectDowncall> {
    /// A variadic function is told there how many vector registers are in use. Compiled code always says all.
    const RAX: Place = Place::Integer(0);
    let Downcall { arguments, is_critical, .. } = Downcall::of(entry_point);
    let passed = arguments.strip_prefix(&[Place::Function])?;
    let passed = passed.strip_suffix(&[RAX]).unwrap_or(passed);
    let is_direct = passed.iter().all(|place| matches!(place, Place::Integer(_) | Place::Float(_) | Place::Offset));
    is_direct.then_some(DirectDowncall { arguments: passed.len(), is_critical: *is_critical })
}

/// `MethodHandle.linkToNative`.
pub(crate) fn downcall(thread: &Exact, _: &'static Method, words: Arguments) -> Result<u64> {
    let (entry_point, words) = words.slots().split_last().expect("the entry point comes last");
    // SAFETY: the library passes one, and the argument keeps it alive.
    let downcall = Downcall::of(unsafe { ObjRef::from_word(entry_point.get()) }.expect("a handle has an entry point"));
    let (mut registers, mut stack) = (Registers::default(), SmallVec::<[u64; 8]>::from_elem(0, downcall.stack_words));
    let (mut function, mut buffer, mut errno) = (0, 0, 0);
    for (index, &place) in downcall.arguments.iter().enumerate() {
        // Only a critical call has objects, and nothing moves those until it is over.
        let has_offset = downcall.arguments.get(index + 1) == Some(&Place::Offset);
        let word = words[index].get().wrapping_add(if has_offset { words[index + 1].get() } else { 0 });
        match place {
            Place::Function => function = word,
            Place::ResultBuffer => buffer = word,
            Place::CapturedState => errno = word,
            Place::Stack(index) => stack[usize::from(index)] = word,
            Place::Offset => {}
            register => *registers.at(register) = word,
        }
    }
    // SAFETY: the program has vouched for the function's signature, and the library has checked the segment.
    let mut call = || unsafe {
        places::call(&mut registers, stack.as_ptr(), stack.len(), function);
        if errno != 0 {
            (errno as *mut i32).write_unaligned(*libc::__errno_location());
        }
    };
    if downcall.is_critical {
        call()
    } else {
        thread.blocking_exact(call)
    }
    if buffer == 0 {
        return Ok(downcall.results.first().map_or(0, |&place| *registers.at(place)));
    }
    for (place, index) in places::in_buffer(&downcall.results) {
        // SAFETY: the library has made the buffer for these registers.
        unsafe { (buffer as *mut u64).add(index).write_unaligned(*registers.at(place)) };
    }
    Ok(0)
}
