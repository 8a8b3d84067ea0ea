//! One compiled method, and what the numbers in its metadata mean.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

use streams::compiled::{Metadata, Notes, Safepoint};
use unsigned5::{unzigzag, zigzag};

use super::{Block, Constants};
use crate::{Class, Field, GroupId, Method};

/// ```text
/// | stack check | body | detours |
/// ```
pub struct Code {
    pub method: &'static Method,
    /// The loop header at which an on-stack replacement enters.
    pub osr_bci: Option<u32>,
    /// The compiler's number for it, which no other code has.
    pub number: u32,
    pub block: Block,
    pub code_bytes: u32,
    /// The offset at which the stack check is over.
    pub body: u32,
    /// Calls from this offset on are to stubs that save every register.
    pub detours: u32,
    /// From the stack pointer up to the frame pointer.
    pub frame_bytes: u32,
    /// How much bytecode was compiled, inlined methods included.
    pub bytecode_bytes: u32,
    /// Whether any call has more to do for an exception than [`OnThrow::Unwind`].
    pub catches: bool,
    /// Whether its virtual calls rely on [`tables_are_full`](super::tables_are_full).
    pub trusts_tables: bool,
    /// Whether `methods` has all that it inlines or stands in for. Only code that is installed under an agent does.
    pub lists_all_methods: bool,
    pub provenance: Provenance,
    pub metadata: Metadata,
    /// What scopes index. The first is `method`.
    pub methods: Box<[&'static Method]>,
    /// What removed objects index.
    pub classes: Box<[&'static Class]>,
    pub objects: Constants,
    /// The groups that can be unloaded, and whose classes the code names.
    pub groups: Box<[GroupId]>,
    /// How many of its frames have deoptimized for a failed guess. The compiler counts them.
    pub failures: AtomicU32,
    /// Zero at first; the registry's to change.
    pub state: AtomicU8,
    /// Zero at first; then the weak handle of the object through which continuations keep it.
    pub keeper: AtomicUsize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Provenance {
    /// An earlier run compiled it.
    pub is_recalled: bool,
    /// It rests on another program's profile, or on a thin one, and so is replaced if the run lasts.
    pub is_provisional: bool,
}

/// Where a value lies at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A general register, by its number in instructions.
    Integer(u8),
    Float(u8),
    /// A word of the frame, counting down from the frame pointer.
    Frame(u32),
}

/// All but `rsp`, `rbp` and `r15`.
pub(super) const SAVED_INTEGERS: u32 = 13;

impl Place {
    pub fn below_frame_pointer(bytes: u32) -> Place {
        Place::Frame(bytes / 8 - 1)
    }

    /// From the frame pointer to a word of the frame.
    pub fn frame_offset(word: u32) -> i32 {
        -8 * (word as i32 + 1)
    }

    /// Its number in the metadata. The general registers come first, and the rarely used float registers last.
    /// Calls, which have no values in registers, number alike, so that their scopes can be written against others.
    pub fn slot(self, frame_bytes: u32) -> u32 {
        match self {
            Place::Integer(number @ ..4) => number.into(),
            Place::Integer(number) => u32::from(number) - 2,
            Place::Frame(word) => SAVED_INTEGERS + word,
            Place::Float(number) => SAVED_INTEGERS + frame_bytes / 8 + u32::from(number),
        }
    }
}

/// Something that compiled code took for granted at a bytecode. The reasons are the compiler's to number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guess {
    pub method: &'static Method,
    pub bci: u32,
    pub reason: u8,
}

const REASON_BITS: u32 = 5;

impl Guess {
    /// The one reason that the VM checks by itself: a call through [`Stub::Call`](super::Stub::Call) is seldom made.
    pub const RARE_CALL: u8 = (1 << REASON_BITS) - 1;

    /// The notes of a guard, which say how its guess differs from its innermost scope. Each place is a method's
    /// index and a bci.
    pub fn notes(reason: u8, (method, bci): (u32, u32), (scope_method, scope_bci): (u32, u32)) -> Notes {
        debug_assert!(reason >> REASON_BITS == 0);
        let (place, method) =
            if method == scope_method { (zigzag(bci.wrapping_sub(scope_bci) as i32), 0) } else { (bci, method + 1) };
        [place << REASON_BITS | u32::from(reason), method]
    }
}

/// What an exception from a call does to the calling frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnThrow {
    Unwind,
    /// The guess that nothing is thrown has failed.
    Deoptimize {
        reason: u8,
    },
    /// Jumps this far from the return address.
    Catch(i32),
}

impl OnThrow {
    pub fn notes(self) -> Notes {
        match self {
            OnThrow::Unwind => [0, 0],
            OnThrow::Deoptimize { reason } => [2 * u32::from(reason) + 1, 0],
            OnThrow::Catch(distance) => [2 * zigzag(distance) + 2, 0],
        }
    }

    pub(super) fn of(call: &Safepoint) -> OnThrow {
        match call.notes()[0] {
            0 => OnThrow::Unwind,
            note if note % 2 == 1 => OnThrow::Deoptimize { reason: (note / 2) as u8 },
            note => OnThrow::Catch(unzigzag(note / 2 - 1)),
        }
    }
}

/// The fields of an instance, in the order in which a removed object lists their values.
pub fn instance_fields(class: &'static Class) -> impl Iterator<Item = Field> {
    class.ancestors().flat_map(Class::fields).filter(|field| !field.is_static())
}

impl Code {
    #[inline]
    pub fn entry(&self) -> usize {
        self.block.address()
    }

    /// The bytes of the tables that the metadata indexes.
    pub fn table_bytes(&self) -> usize {
        size_of_val(&*self.methods) + size_of_val(&*self.classes) + self.objects.bytes()
    }

    /// The guess that a site's notes name; or, given a reason, the one made at its innermost scope.
    pub(super) fn guess_at(&self, site: &Safepoint, reason: Option<u8>) -> Guess {
        let scope = site.scopes().next().expect("a site has a scope");
        let [first, method] = reason.map_or(site.notes(), |reason| [reason.into(), 0]);
        let place = first >> REASON_BITS;
        Guess {
            method: self.methods[method.checked_sub(1).unwrap_or(scope.method) as usize],
            bci: if method == 0 { scope.bci.wrapping_add_signed(unzigzag(place)) } else { place },
            reason: (first % (1 << REASON_BITS)) as u8,
        }
    }
}
