//! `BigInteger`'s multiplications, on limbs of 64 bits. The library's numbers have 32, the most significant first.

use smallvec::{SmallVec, smallvec};
use vm::Effect::Writes;
use vm::Type::Int;
use vm::{Array, Class, ObjRef, Thread, allocate};

use super::{Kernels, kernels, span};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/math/BigInteger" {
        "multiplyToLen([II[II[I)[I": Writes(Int) => multiply(a b c d e),
        "implSquareToLen([II[II)[I": Writes(Int) => square(a b c),
        "implMontgomeryMultiply([I[I[IIJ[I)[I": Writes(Int) => montgomery_multiply(a b c d e f),
        "implMontgomerySquare([I[IIJ[I)[I": Writes(Int) => montgomery_square(a b c d e),
    }
};

type Digits = Array<i32>;
/// The least significant first.
type Limbs = SmallVec<[u64; 80]>;

/// The product of two such numbers takes about a millisecond. The library's own loops poll.
const MOST_DIGITS: usize = 2048;

fn limbs(digits: Digits, length: i32) -> Option<Limbs> {
    let digits = digits.as_slice().get(span(0, length)).filter(|digits| (1..=MOST_DIGITS).contains(&digits.len()))?;
    let limb = |pair: &[i32]| pair.iter().fold(0, |limb, &digit| limb << 32 | u64::from(digit as u32));
    Some(digits.rchunks(2).map(limb).collect())
}

fn store(limbs: &[u64], digits: Digits, length: i32) -> Option<ObjRef> {
    // SAFETY: the factors have been copied.
    for (pair, &limb) in unsafe { digits.as_mut_slice() }.get_mut(span(0, length))?.rchunks_mut(2).zip(limbs) {
        pair.iter_mut().rev().zip([limb, limb >> 32]).for_each(|(digit, half)| *digit = half as i32);
    }
    Some(digits.object())
}

/// Adds `factor` times `number` to the start of `sum`, and returns the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], number: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(number).fold(0, |carry, (sum, &limb)| {
        let wide = u128::from(limb) * u128::from(factor) + u128::from(*sum) + u128::from(carry);
        *sum = wide as u64;
        (wide >> 64) as u64
    })
}

fn product(a: &[u64], b: &[u64]) -> Limbs {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut product: Limbs = smallvec![0; a.len() + b.len()];
    for (place, &factor) in short.iter().enumerate() {
        product[place + long.len()] = add_product(&mut product[place..], long, factor);
    }
    product
}

fn multiply(a: Digits, a_length: i32, b: Digits, b_length: i32, into: Option<Digits>) -> Option<ObjRef> {
    let (a, b, length) = (limbs(a, a_length)?, limbs(b, b_length)?, a_length.checked_add(b_length)?);
    let fresh = || allocate::try_array(Thread::current()?, Class::primitive_array(Int), length as usize).map(Array::of);
    let into = into.filter(|into| into.len() >= length as usize).or_else(fresh)?;
    store(&product(&a, &b), into, length)
}

fn square(number: Digits, length: i32, into: Digits) -> Option<ObjRef> {
    let number = limbs(number, length)?;
    store(&product(&number, &number), into, length.checked_mul(2)?)
}

/// `a * b / R` modulo `modulus`, where `R` is 2 to the power of its bits, and `inverse * modulus` is -1 in one limb.
fn montgomery_multiply(
    a: Digits,
    b: Digits,
    modulus: Digits,
    length: i32,
    inverse: u64,
    into: Digits,
) -> Option<ObjRef> {
    let modulus = limbs(modulus, length).filter(|_| length % 2 == 0)?;
    let (mut sum, count) = (product(&limbs(a, length)?, &limbs(b, length)?), modulus.len());
    let mut overflow = false;
    for place in 0..count {
        let factor = sum[place].wrapping_mul(inverse);
        let carry = add_product(&mut sum[place..], &modulus, factor);
        (sum[place + count], overflow) = sum[place + count].carrying_add(carry, overflow);
    }
    let result = &mut sum[count..];
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in result.iter_mut().zip(&modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        overflow &= !borrow;
    }
    store(result, into, length)
}

fn montgomery_square(number: Digits, modulus: Digits, length: i32, inverse: u64, into: Digits) -> Option<ObjRef> {
    montgomery_multiply(number, number, modulus, length, inverse, into)
}
