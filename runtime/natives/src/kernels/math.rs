//! The functions for which `Math`, unlike `StrictMath`, may use the platform's own.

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
as_in_rust!(sin: sin, cos: cos, tan: tan, exp: exp, log: ln, sqrt: sqrt, floor: floor, ceil: ceil);

fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        // C gives 1 for these.
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}
