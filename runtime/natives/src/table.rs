//! How a native method written in Rust is declared and found.
//!
//! A native is a plain function: the thread, then one parameter for each Java argument, the receiver first. It returns
//! its result, in a [`Result`] if it can throw. [`natives!`] adapts it to [`NativeFn`] at no cost:
//!
//! ```text
//! pub(crate) static NATIVES: Table = natives! {
//!     "java/lang/Thread" {
//!         "holdsLock" => holds_lock,
//!         "yield" | "yield0" => yield_now,       // renamed between JDK versions
//!         "sleep(J)V" => sleep,                  // a descriptor tells overloads apart
//!         "registerNatives" => nothing,
//!     }
//! };
//! ```
//!
//! A parameter of type `ObjRef`, `Array<T>` or `&'static Class` throws `NullPointerException` for null; wrap it in
//! `Option` to accept null. A native that waits without pinning takes the thread as an [`Exact`].
//! A function may declare fewer parameters than its Java method has. Only classes of the JDK
//! are looked up here, and what is found takes precedence over the JDK's libraries and over `RegisterNatives`.

use std::borrow::Borrow;

use vm::{Arguments, Array, Class, Exact, FieldValue, Method, NativeFn, ObjRef, Result, Thread, Type};

/// The natives of some classes.
pub type Table = &'static [ClassNatives];

/// The natives of one class.
pub struct ClassNatives {
    pub class: &'static str,
    pub methods: &'static [Native],
}

/// One implementation, and the names that it goes by, each with or without a descriptor.
pub struct Native {
    pub names: &'static [&'static str],
    pub function: NativeFn,
    /// Whether each parameter is an object.
    pub parameters: fn() -> &'static [bool],
}

/// Builds a [`Table`].
#[macro_export]
macro_rules! natives {
    ($($class:literal { $($($name:literal)|+ => $function:expr),* $(,)? })*) => {
        &[$($crate::table::ClassNatives {
            class: $class,
            methods: &[$($crate::table::Native {
                names: &[$($name),+],
                function: |thread, method, words| {
                    vm::keep_frame_pointer();
                    $crate::table::Adapt::call($function, thread, method, words)
                },
                parameters: || $crate::table::Adapt::parameters($function),
            }),*],
        }),*]
    };
}
pub use natives;

/// Finds the implementation of a method. One that would take a number for an object is none.
pub(crate) fn find(tables: impl Iterator<Item = Table>, method: &Method) -> Option<NativeFn> {
    let (class, name, descriptor): (&[u8], &[u8], &[u8]) = (method.class().name(), method.name(), method.descriptor());
    let matches = |pattern: &&str| {
        pattern.as_bytes().strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest == descriptor)
    };
    let classes = tables.flatten().filter(|natives| natives.class.as_bytes() == class);
    let native = classes.flat_map(|natives| natives.methods).find(|native| native.names.iter().any(matches))?;
    let mut given = method.argument_types();
    let suits = |&takes_object: &bool| given.next().is_some_and(|it| it == Type::Reference || !takes_object);
    (native.parameters)().iter().all(suits).then_some(native.function)
}

/// The native that has nothing to do.
pub fn nothing(_: &Thread) {}

/// The native that answers `false`, zero or null.
pub fn zero(_: &Thread) -> i64 {
    0
}

/// A type that travels in one argument word.
pub trait FromWord: Sized {
    const IS_OBJECT: bool;

    /// None for a null that the type has no room for.
    ///
    /// # Safety
    /// If the type is an object's, the word is null or such an object.
    unsafe fn from_word(word: u64) -> Option<Self>;
}

/// What a native may return.
pub trait IntoResult {
    fn into_result(self) -> Result<u64>;
}

macro_rules! words {
    ($($type:ty: $from:expr, $into:expr;)*) => {$(
        impl FromWord for $type {
            const IS_OBJECT: bool = false;

            #[inline(always)]
            unsafe fn from_word(word: u64) -> Option<Self> {
                Some(($from)(word))
            }
        }

        impl IntoResult for $type {
            #[inline(always)]
            fn into_result(self) -> Result<u64> {
                Ok(($into)(self))
            }
        }
    )*};
}

words! {
    bool: |word| word as u8 != 0, u64::from;
    i8: |word| word as i8, |value| value as u64;
    i16: |word| word as i16, |value| value as u64;
    u16: |word| word as u16, u64::from;
    i32: |word| word as i32, |value| value as u64;
    i64: |word| word as i64, |value| value as u64;
    u64: |word| word, |value| value;
    f32: |word| f32::from_bits(word as u32), |value: f32| u64::from(value.to_bits());
    f64: f64::from_bits, f64::to_bits;
    (): |_| (), |()| 0;
}

/// A view of an object that is not null.
pub trait Object {
    /// # Safety
    /// The object is of the type.
    unsafe fn view(object: ObjRef) -> Self;
    fn object(self) -> ObjRef;
}

impl Object for ObjRef {
    #[inline(always)]
    unsafe fn view(object: ObjRef) -> Self {
        object
    }

    #[inline(always)]
    fn object(self) -> ObjRef {
        self
    }
}

impl<T: FieldValue> Object for Array<T> {
    #[inline(always)]
    unsafe fn view(object: ObjRef) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Array::of_unchecked(object) }
    }

    #[inline(always)]
    fn object(self) -> ObjRef {
        Array::object(self)
    }
}

impl Object for &'static Class {
    #[inline(always)]
    unsafe fn view(mirror: ObjRef) -> Self {
        Class::of_mirror(mirror)
    }

    #[inline(always)]
    fn object(self) -> ObjRef {
        self.object()
    }
}

impl<T: Object> FromWord for T {
    const IS_OBJECT: bool = true;

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe { ObjRef::from_word(word).map(|object| T::view(object)) }
    }
}

impl<T: Object> FromWord for Option<T> {
    const IS_OBJECT: bool = true;

    #[inline(always)]
    unsafe fn from_word(word: u64) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(unsafe { T::from_word(word) })
    }
}

impl<T: Object> IntoResult for T {
    #[inline(always)]
    fn into_result(self) -> Result<u64> {
        Ok(self.object().word())
    }
}

impl<T: Object> IntoResult for Option<T> {
    #[inline(always)]
    fn into_result(self) -> Result<u64> {
        Ok(vm::word(self.map(T::object)))
    }
}

impl<T: IntoResult> IntoResult for Result<T> {
    #[inline(always)]
    fn into_result(self) -> Result<u64> {
        self?.into_result()
    }
}

/// A function that can serve as a native. `Parameters` only tells the implementations apart.
pub trait Adapt<Parameters>: Sized {
    fn call(self, thread: &Exact, method: &'static Method, words: Arguments) -> Result<u64>;

    /// For [`Native::parameters`].
    fn parameters(self) -> &'static [bool] {
        &[]
    }
}

/// Marks a function that takes what a [`NativeFn`] does.
pub struct Raw;

impl<T, F: FnOnce(&T, &'static Method, Arguments) -> Result<u64>> Adapt<(Raw, T)> for F
where
    Exact: Borrow<T>,
{
    #[inline(always)]
    fn call(self, thread: &Exact, method: &'static Method, words: Arguments) -> Result<u64> {
        self(thread.borrow(), method, words)
    }
}

macro_rules! adapt {
    ($(($($parameter:ident $index:literal)*))*) => {$(
        impl<Function, T, Output, $($parameter: FromWord),*> Adapt<(($($parameter,)*), T)> for Function
        where
            Function: FnOnce(&T, $($parameter),*) -> Output,
            Exact: Borrow<T>,
            Output: IntoResult,
        {
            #[inline(always)]
            fn call(self, thread: &Exact, _: &'static Method, _words: Arguments) -> Result<u64> {
                self(thread.borrow(), $({
                    // SAFETY: `find` has compared the parameters with the method's.
                    let argument = unsafe { $parameter::from_word(_words.word($index)) };
                    argument.ok_or_else(|| thread.throw_null_pointer())?
                }),*).into_result()
            }

            fn parameters(self) -> &'static [bool] {
                const { &[$($parameter::IS_OBJECT),*] }
            }
        }
    )*};
}

adapt! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}
