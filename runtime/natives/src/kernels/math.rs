//! The functions for which `Math`, unlike `StrictMath`, may use the platform's own.
//!
//! Each result is within an ulp of the truth. Both tiers call these and the compiler folds none, so all agree.

use vm::Effect;

use super::{Kernels, kernels};

pub(super) const KERNELS: &[Kernels] = kernels! {
    "java/lang/Math" {
        "sin(D)D": Effect::None => sin(x),
        "cos(D)D": Effect::None => cos(x),
        "tan(D)D": Effect::None => tan(x),
        "exp(D)D": Effect::None => exp(x),
        "log(D)D": Effect::None => log(x),
        "sqrt(D)D": Effect::None => sqrt(x),
        "floor(D)D": Effect::None => floor(x),
        "ceil(D)D": Effect::None => ceil(x),
        "pow(DD)D": Effect::None => pow(x y),
    }
};

macro_rules! as_in_rust {
    ($($java:ident: $rust:ident),*) => {$(
        fn $java(x: f64) -> f64 {
            x.$rust()
        }
    )*};
}
as_in_rust!(exp: exp, log: ln, sqrt: sqrt, floor: floor, ceil: ceil);

/// The C library is the quicker up to here. Beyond, it keeps too few bits of an angle near a multiple of pi/2.
const LARGE_ANGLE: f64 = (1 << 26) as f64;

macro_rules! of_angles {
    ($($name:ident: $correctly_rounded:path),*) => {$(
        fn $name(angle: f64) -> f64 {
            if angle.abs() < LARGE_ANGLE { angle.$name() } else { $correctly_rounded(angle) }
        }
    )*};
}
of_angles!(sin: pxfm::f_sin, cos: pxfm::f_cos, tan: pxfm::f_tan);

fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        // C gives NaN for a signalling NaN.
        0.0 => 1.0,
        0.5 if base > 0.0 => base.sqrt(),
        // C gives 1 for these.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}
