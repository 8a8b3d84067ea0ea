//! `StringConcatFactory.makeConcatWithConstants`.
//!
//! Sites with the same types of arguments share a class. Its adapter has the library turn objects and floating-point
//! numbers into strings, and hands everything to [`join`], along with the site's constant pieces.

use classfile::{Constant, descriptor, mutf8};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use vm::string::{self, Text};
use vm::{
    Arguments, Definition, Exact, Hidden, Linked, Method, Name, ObjRef, ReferenceArray, Result, Thread, Type, access,
    classes, error, vm,
};

use super::assembler::{Assembler, INVOKE_STATIC};
use super::{ADAPTER, Site};
use crate::invoke::linking::accessible_type;

/// The library refuses more.
const MAX_SLOTS: usize = 200;
/// Text up to this length is put together on the stack.
const SHORT: usize = 128;
/// In a recipe, these stand for the next argument and the next constant.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

/// The compiler knows the class by this name.
const CLASS: &[u8] = b"java/lang/String$$Concat";
const STRING: &[u8] = b"Ljava/lang/String;";
const OBJECT: &[u8] = b"Ljava/lang/Object;";
/// The appendix: what stands before, between and after the arguments, with null for nothing.
const PIECES_AND_RESULT: &[u8] = b"[Ljava/lang/String;)Ljava/lang/String;";

/// By descriptor.
static ADAPTERS: Mutex<FxHashMap<Vec<u8>, &Method>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub(super) fn link(Site { thread, caller, descriptor: site, arguments, .. }: Site) -> Result<Option<Linked>> {
    let parameters = descriptor::parameters(site);
    let is_usual = descriptor::result(site) == STRING && descriptor::parameter_slots(site) <= MAX_SLOTS;
    let Some(pieces) = pieces(caller, arguments).filter(|it| is_usual && it.len() == parameters.clone().count() + 1)
    else {
        return Ok(None);
    };
    if let Some(value_of) = lone_conversion(site, &pieces) {
        return Ok(Some(Linked { adapter: value_of, appendix: None }));
    }
    let mut erased = vec![b'('];
    for parameter in parameters {
        accessible_type(thread, &caller, parameter)?;
        erased.extend(match Type::of(parameter) {
            Type::Reference if parameter != STRING => OBJECT,
            Type::Byte | Type::Short => b"I",
            _ => parameter,
        });
    }
    erased.extend(PIECES_AND_RESULT);
    let adapter = adapter(thread, erased)?;
    let make = |piece: &Vec<u16>| (!piece.is_empty()).then(|| string::from_utf16(thread, piece)).transpose();
    let pieces = ReferenceArray::collect(thread, classes::STRING.loaded(), &pieces, make)?;
    Ok(Some(Linked { adapter, appendix: Some(vm().heap.new_group_handle(caller.root_group(), Some(pieces.object()))) }))
}

/// For a primitive by itself the library calls `String.valueOf`, which for these types may give a shared string.
fn lone_conversion(site: &Name, pieces: &[Vec<u16>]) -> Option<&'static Method> {
    let is_lone = matches!(**site, [b'(', b'Z' | b'F' | b'D', b')', ..]) && pieces.iter().all(Vec::is_empty);
    is_lone.then(|| classes::STRING.loaded().find_method("valueOf".into(), site))?
}

/// The recipe with its constants filled in, split at the arguments.
fn pieces(caller: vm::Version, arguments: &[u16]) -> Option<Vec<Vec<u16>>> {
    let pool = caller.pool();
    let text = |&index| if let Constant::String { utf8 } = pool.get(index) { Some(pool.utf8(utf8)) } else { None };
    let mut constants = arguments.iter().map(text);
    let mut pieces = vec![Vec::new()];
    for unit in mutf8::units(constants.next()??) {
        match unit {
            ARGUMENT => pieces.push(Vec::new()),
            CONSTANT => pieces.last_mut()?.extend(mutf8::units(constants.next()??)),
            _ => pieces.last_mut()?.push(unit),
        }
    }
    constants.next().is_none().then_some(pieces)
}

fn adapter(thread: &Thread, erased: Vec<u8>) -> Result<&'static Method> {
    if let Some(adapter) = ADAPTERS.lock().get(&erased) {
        return Ok(adapter);
    }
    let mut class = Assembler::new(CLASS);
    let (mut joined, mut slot) = (vec![b'('], 0);
    for parameter in descriptor::parameters(Name::new(&erased)) {
        slot = class.load(Type::of(parameter), slot);
        let needs_library = parameter == OBJECT || matches!(Type::of(parameter), Type::Float | Type::Double);
        if needs_library {
            let (holder, name) = match parameter == OBJECT {
                true => ("java/lang/StringConcatHelper", "stringOf"),
                false => ("java/lang/String", "valueOf"),
            };
            class.call(INVOKE_STATIC, holder.as_bytes(), name.as_bytes(), &[b"(", &**parameter, b")", STRING].concat());
        }
        joined.extend(if needs_library { STRING } else { parameter });
    }
    joined.extend([b")", STRING].concat());
    class.invoke(INVOKE_STATIC, Assembler::THIS, false, b"join", &joined);
    class.method(access::STATIC, ADAPTER, &erased);
    class.method(access::STATIC | access::NATIVE, b"join", &joined);
    let bytes = class.finish(&[]).expect("the arguments are few");
    let hidden = Some(Hidden { strong: true, ..Hidden::default() });
    let definition = Definition { source: Some("java.lang.String"), hidden, ..Definition::new(&bytes) };
    let class = thread.locals.scope(|| vm().boot_loader.define(thread, definition))?;
    class.initialize(thread)?;
    let [adapter, native] = class.methods() else { unreachable!("two methods were added") };
    native.bind_native(join);
    Ok(ADAPTERS.lock().entry(erased).or_insert(adapter))
}

/// Something to append.
#[derive(Clone, Copy)]
enum Part<'a> {
    Text(Text<'a>),
    Char(u16),
    Number(i64),
}

impl Part<'_> {
    #[inline(always)]
    fn length(self) -> usize {
        match self {
            Part::Text(text) => text.length(),
            Part::Char(_) => 1,
            Part::Number(number) => string::decimal_length(number),
        }
    }

    fn is_wide(self) -> bool {
        matches!(self, Part::Text(Text::Utf16(_)) | Part::Char(0x100..))
    }

    /// Fills `into`, which has the part's length, and is wide if the part is.
    #[inline(always)]
    fn write<T: Unit>(self, into: &mut [T]) {
        match self {
            Part::Text(Text::Latin1(bytes)) => T::copy_latin1(into, bytes),
            Part::Text(Text::Utf16(units)) => into.iter_mut().zip(units).for_each(|(to, &unit)| *to = T::of(unit)),
            Part::Char(unit) => into[0] = T::of(unit),
            Part::Number(number) => string::write_decimal(number, into),
        }
    }
}

/// A character of a string in one of its two codings.
trait Unit: From<u8> {
    fn of(unit: u16) -> Self;

    fn copy_latin1(into: &mut [Self], bytes: &[u8]);
}

impl Unit for u8 {
    fn of(unit: u16) -> u8 {
        unit as u8
    }

    #[inline(always)]
    fn copy_latin1(into: &mut [u8], bytes: &[u8]) {
        // SAFETY: both slices have this many bytes.
        unsafe { vm::move_bytes(bytes.as_ptr(), into.as_mut_ptr(), bytes.len().min(into.len())) };
    }
}

impl Unit for u16 {
    fn of(unit: u16) -> u16 {
        unit
    }

    fn copy_latin1(into: &mut [u16], bytes: &[u8]) {
        into.iter_mut().zip(bytes).for_each(|(to, &byte)| *to = byte.into());
    }
}

/// Gives `visit` each part in turn. The words are read anew each time, so an allocation may come between two visits.
#[inline(always)]
fn for_each_part(method: &Method, words: Arguments, mut visit: impl FnMut(Part)) {
    // SAFETY: it is used for the pieces, and where the descriptor has a string.
    let object = |word: u64| unsafe { ObjRef::from_word(word) };
    let (pieces, arguments) = words.slots().split_last().expect("the pieces come last");
    let mut pieces = ReferenceArray::of(object(pieces.get()).expect("the appendix is not null")).iter();
    let mut next_piece = || pieces.next().flatten().map(|piece| Part::Text(Text::of(piece)));
    let mut letters = &method.descriptor()[1..];
    for word in arguments.iter().map(std::cell::Cell::get) {
        if let Some(piece) = next_piece() {
            visit(piece);
        }
        visit(match letters[0] {
            b'Z' => Part::Text(Text::Latin1(if word as u8 != 0 { b"true" } else { b"false" })),
            b'C' => Part::Char(word as u16),
            b'I' => Part::Number((word as i32).into()),
            b'J' => Part::Number(word as i64),
            _ if let Some(text) = object(word) => Part::Text(Text::of(text)),
            _ => Part::Text(Text::Latin1(b"null")),
        });
        letters = &letters[if letters[0] == b'L' { STRING.len() } else { 1 }..];
    }
    if let Some(piece) = next_piece() {
        visit(piece);
    }
}

fn join(thread: &Exact, method: &'static Method, words: Arguments) -> Result<u64> {
    if let Some(joined) = join_short(method, words, &mut [0; SHORT]) {
        return string::fill_latin1(thread, joined.len(), |into| u8::copy_latin1(into, joined)).map(ObjRef::word);
    }
    join_any(thread, method, words).map(ObjRef::word)
}

/// Makes short Latin-1 text in one pass.
#[inline(always)]
fn join_short<'a>(method: &Method, words: Arguments, buffer: &'a mut [u8; SHORT]) -> Option<&'a [u8]> {
    let (mut length, mut is_wide) = (0, false);
    for_each_part(
        method,
        words,
        #[inline(always)]
        |part| {
            let start = length;
            (length, is_wide) = (length + part.length(), is_wide | part.is_wide());
            if let Some(into) = buffer.get_mut(start..length).filter(|_| !is_wide) {
                part.write(into);
            }
        },
    );
    buffer.get(..length).filter(|_| !is_wide)
}

#[inline(never)]
fn join_any(thread: &Thread, method: &Method, words: Arguments) -> Result<ObjRef> {
    fn fill<T: Unit>(thread: &Thread, method: &Method, words: Arguments, mut into: &mut [T]) {
        let whole = size_of_val(into);
        for_each_part(method, words, |part| {
            let room = into.split_off_mut(..part.length()).expect("it was measured");
            // The parts together may be long though each is short.
            thread.bulk(whole, || part.write(room));
        });
    }
    let (mut length, mut is_wide) = (0, false);
    for_each_part(method, words, |part| (length, is_wide) = (length + part.length(), is_wide | part.is_wide()));
    if length << usize::from(is_wide) > i32::MAX as usize {
        return Err(thread.throw(error::OUT_OF_MEMORY, "Overflow: String length out of range"));
    }
    match is_wide {
        true => string::fill_utf16(thread, length, |into| fill(thread, method, words, into)),
        false => string::fill_latin1(thread, length, |into| fill(thread, method, words, into)),
    }
}
