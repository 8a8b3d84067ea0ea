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
type Limbs = SmallVec<[u64; 128]>;

/// The product of two such numbers takes about a millisecond. The library's own loops poll.
const MOST_DIGITS: usize = 2048;

fn append_limbs(limbs: &mut Limbs, digits: Digits, length: i32) -> Option<()> {
    let digits = digits.as_slice().get(span(0, length)).filter(|digits| (1..=MOST_DIGITS).contains(&digits.len()))?;
    let (odd, pairs) = digits.as_rchunks();
    limbs.extend(pairs.iter().rev().map(|&[high, low]| u64::from(high as u32) << 32 | u64::from(low as u32)));
    limbs.extend(odd.iter().map(|&digit| u64::from(digit as u32)));
    Some(())
}

#[inline(always)]
fn limbs(digits: Digits, length: i32) -> Option<Limbs> {
    let mut limbs = Limbs::new();
    append_limbs(&mut limbs, digits, length).map(|()| limbs)
}

fn store(limbs: &[u64], digits: Digits, length: i32) -> Option<ObjRef> {
    // SAFETY: the factors have been copied.
    let (odd, pairs) = unsafe { digits.as_mut_slice() }.get_mut(span(0, length))?.as_rchunks_mut();
    odd.iter_mut().zip(limbs.iter().skip(pairs.len())).for_each(|(digit, &limb)| *digit = limb as i32);
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as i32, limb as i32]);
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
    let (mut all, count) = (Limbs::new(), usize::try_from(length).ok().filter(|length| length % 2 == 0)? / 2);
    [a, b, modulus].into_iter().try_for_each(|number| append_limbs(&mut all, number, length))?;
    all.resize(4 * count, 0);
    let (given, result) = all.split_at_mut(3 * count);
    let (a, b, modulus) = (&given[..count], &given[count..][..count], &given[2 * count..][..count]);
    let (result, mut overflow) = (&mut result[..count], false);
    // Each row adds a product, and the multiple of the modulus that clears its lowest limb. Their carries run side by side.
    for &factor in a {
        let (lowest, mut carry) = b[0].carrying_mul(factor, result[0]);
        let multiple = lowest.wrapping_mul(inverse);
        let (_, mut other_carry) = modulus[0].carrying_mul(multiple, lowest);
        for place in 1..count {
            let sum;
            (sum, carry) = b[place].carrying_mul_add(factor, result[place], carry);
            (result[place - 1], other_carry) = modulus[place].carrying_mul_add(multiple, sum, other_carry);
        }
        (result[count - 1], overflow) = carry.carrying_add(other_carry, overflow);
    }
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in result.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        overflow &= !borrow;
    }
    store(result, into, length)
}

fn montgomery_square(number: Digits, modulus: Digits, length: i32, inverse: u64, into: Digits) -> Option<ObjRef> {
    montgomery_multiply(number, number, modulus, length, inverse, into)
}
