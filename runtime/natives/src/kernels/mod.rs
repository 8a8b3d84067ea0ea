//! The library's inner loops, written in Rust: see [`Kernel`].
//!
//! A kernel is a safe function with a parameter for each Java argument. It declines by returning `None`, and a null
//! for a parameter that is not an `Option` declines too. Work that grows with the arguments is wrapped in `bulk!` or
//! `search!`, which see to it that no pause waits long.

mod aes;
mod arrays;
mod base64;
mod big_integers;
mod chacha;
mod checksums;
mod digests;
mod math;
mod strings;
mod units;

use std::ops::Range;

pub(crate) use checksums::NATIVES;
use vm::{Kernel, Name, ObjRef};

/// The kernels of one class, each named by its method's name and descriptor.
type Kernels = (&'static str, &'static [Kernel]);

static TABLES: [&[Kernels]; 9] = [
    digests::KERNELS,
    checksums::KERNELS,
    strings::KERNELS,
    arrays::KERNELS,
    math::KERNELS,
    big_integers::KERNELS,
    aes::KERNELS,
    base64::KERNELS,
    chacha::KERNELS,
];

pub(crate) fn of_class(name: &Name) -> &'static [Kernel] {
    TABLES.iter().copied().flatten().find(|(class, _)| name == class).map_or(&[], |(_, kernels)| kernels)
}

/// Builds a list of [`Kernels`]. Each line names the function's parameters, to give their number.
macro_rules! kernels {
    ($($class:literal { $($name:literal: $effect:expr => $function:ident$(::<$($type:ty),*>)?($($word:ident)*),)* })*) => {
        &[$(($class, &[$({
            extern "C" fn leaf($($word: u64),*) -> u64 {
                $(
                    // SAFETY: the function's parameters have the types of its descriptor.
                    let $word = || unsafe { $crate::table::FromWord::from_word($word) };
                )*
                let run = || Some($function$(::<$($type),*>)?($($word()?),*));
                $crate::kernels::Outcome::word(run())
            }

            unsafe fn run(words: *const u64) -> u64 {
                // SAFETY: the caller passes a word for each argument.
                let [$($word),*] = unsafe { words.cast::<[u64; [$(stringify!($word)),*].len()]>().read() };
                leaf($($word),*)
            }

            vm::Kernel { name: $name, run, leaf: leaf as *const (), effect: $effect }
        }),*])),*]
    };
}
use kernels;

/// Does `$work` on so many bytes, or declines. See [`Kernel::at_length`] for what it may touch.
macro_rules! bulk {
    ($bytes:expr, $work:expr) => {
        if $bytes <= vm::MOST_BYTES_AT_ONCE { $work } else { vm::Kernel::at_length(move || $work)? }
    };
}
use bulk;

/// Gives what `$found` finds in the first `$end` of `$length` units, or declines. A search through a long text mostly
/// ends early, so it is long work only after it has failed in the first piece.
macro_rules! search {
    ($length:expr, |$end:ident| $found:expr) => {{
        let length: usize = $length;
        let $end = length.min(vm::MOST_BYTES_AT_ONCE);
        match $found {
            None if $end < length => {
                let $end = length;
                vm::Kernel::at_length(move || $found)?
            }
            found => found,
        }
    }};
}
use search;

/// Each kernel's class, and its method's name and descriptor.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLES
        .iter()
        .copied()
        .flatten()
        .flat_map(|&(class, kernels)| kernels.iter().map(move |kernel| (class, kernel.name)))
}

/// What a kernel may return.
trait Outcome: Sized {
    const DECLINED: u64 = Kernel::DECLINED;

    fn into_word(self) -> u64;

    #[inline(always)]
    fn word(outcome: Option<Self>) -> u64 {
        outcome.map_or(Self::DECLINED, Self::into_word)
    }
}

macro_rules! outcomes {
    ($($type:ty: $into:expr;)*) => {$(
        impl Outcome for $type {
            #[inline(always)]
            fn into_word(self) -> u64 {
                ($into)(self)
            }
        }
    )*};
}

outcomes! {
    (): |()| 0;
    bool: u64::from;
    i32: |value| value as u64;
    f64: f64::to_bits;
}

impl Outcome for ObjRef {
    const DECLINED: u64 = 0;

    fn into_word(self) -> u64 {
        self.word()
    }
}

impl<T: Outcome> Outcome for Option<T> {
    const DECLINED: u64 = T::DECLINED;

    #[inline(always)]
    fn into_word(self) -> u64 {
        T::word(self)
    }
}

/// The indices of `length` elements from `start`. No slice has them if either is negative.
#[inline(always)]
fn span(start: i32, length: i32) -> Range<usize> {
    start as u32 as usize..start as u32 as usize + length as u32 as usize
}

/// As [`span`], up to `end`.
#[inline(always)]
fn between(start: i32, end: i32) -> Range<usize> {
    start as u32 as usize..end as u32 as usize
}

/// Where the first unit is that does not pass. Testing a whole row at a time lets the compiler use vectors.
#[inline(always)]
fn first_failing<T: Copy>(text: &[T], passes: impl Fn(T) -> bool) -> Option<usize> {
    const ROW: usize = 16;
    let row_passes = |row: &&[T; ROW]| row.iter().fold(true, |all, &unit| all & passes(unit));
    let passed = ROW * text.as_chunks::<ROW>().0.iter().take_while(row_passes).count();
    text[passed..].iter().position(|&unit| !passes(unit)).map(|at| passed + at)
}
