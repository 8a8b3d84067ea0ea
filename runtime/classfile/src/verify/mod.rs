//! The bytecode verifier (JVMS 4.9 and 4.10).
//!
//! Each method goes through these steps:
//!
//! 1. [`structure`] finds the instructions and the basic blocks. It also has the checks of each instruction's operands.
//! 2. From version 50, [`check`] makes one pass, comparing the frames with the method's stack map.
//! 3. Before version 50, and for a version 50 class that failed step 2, [`infer`] finds the frames by data flow.
//!    Subroutines are inlined first, so what is verified is the very code that will run.
//!
//! Both use [`execute`] for what an instruction does to a frame. Types are compared by name, which is sound because
//! every name is the current loader's, and a class is loaded only when names cannot settle a question. All work is
//! charged to a budget, which also covers the later analyses.

/// Rejects the method unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verify::Rejection::new(format_args!($($problem)+)).into());
        }
    };
}

mod check;
mod execute;
mod flow;
mod frame;
mod infer;
mod old_code;
mod relations;
mod stack_map;
mod structure;
mod types;

use std::fmt;

use crate::parse::version;
use crate::{ClassFile, Code, ConstantPool, MemberRef, MethodInfo, Name, access};
use frame::Frame;
use types::{Names, Signature, Value};

/// The steps that verifying a class may take: this many, and [`WORK_PER_CODE_BYTE`] for each byte of its code.
/// A step is about one comparison of two types.
const WORK_PER_CLASS: usize = 200_000_000;
const WORK_PER_CODE_BYTE: usize = 64;

/// What the verifier asks of the VM, on behalf of the class being verified.
pub trait Hierarchy {
    type Class: Copy + Eq;
    type Error;

    /// The class being verified.
    fn current(&self) -> Self::Class;

    /// Loads a class, never an array class, through the current class's loader.
    fn load(&mut self, name: &Name) -> Result<Self::Class, Self::Error>;

    fn name(&self, class: Self::Class) -> &Name;

    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;

    fn is_interface(&self, class: Self::Class) -> bool;

    /// Whether the current class itself declares this field.
    fn declares_field(&self, name: &Name, descriptor: &Name) -> bool;

    /// Whether looking up `member` from `superclass` finds a protected one that is declared outside the current
    /// class's run-time package. The descriptor tells a method from a field.
    fn is_protected_elsewhere(&self, superclass: Self::Class, member: &MemberRef) -> bool;
}

#[derive(Debug, PartialEq, Eq)]
pub enum VerifyFailure<E> {
    /// The message of a `VerifyError`.
    Verify(String),
    /// The message of a `ClassFormatError`: a table does not fit the code.
    ClassFormat(String),
    /// A class could not be loaded.
    Hierarchy(E),
}

/// Verifies every method of a class that was parsed as untrusted. Its `fields` are not read.
pub fn verify<H: Hierarchy>(class: &ClassFile, hierarchy: &mut H) -> Result<(), VerifyFailure<H::Error>> {
    let algorithm = if class.major >= version::JAVA_6 { Algorithm::StackMaps } else { Algorithm::Inference };
    Verifier::new(class, hierarchy, algorithm).verify_methods()
}

#[derive(Clone, Copy, PartialEq)]
enum Algorithm {
    StackMaps,
    Inference,
}

/// What is wrong with a method, before its place is added.
#[derive(Debug)]
struct Rejection {
    fault: Fault,
    problem: String,
    reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Code,
    /// A table does not fit the code.
    Table,
    UnreadableStackMap,
}

impl Rejection {
    #[cold]
    fn new(problem: impl fmt::Display) -> Box<Rejection> {
        Rejection::of(Fault::Code, problem)
    }

    #[cold]
    fn format_error(problem: impl fmt::Display) -> Box<Rejection> {
        Rejection::of(Fault::Table, problem)
    }

    #[cold]
    fn of(fault: Fault, problem: impl fmt::Display) -> Box<Rejection> {
        Box::new(Rejection { fault, problem: problem.to_string(), reason: None })
    }

    #[cold]
    fn because(problem: impl fmt::Display, reason: String) -> Box<Rejection> {
        Box::new(Rejection { fault: Fault::Code, problem: problem.to_string(), reason: Some(reason) })
    }
}

enum Failure<E> {
    Rejected(Box<Rejection>),
    Hierarchy(E),
}

impl<E> From<Box<Rejection>> for Failure<E> {
    fn from(rejection: Box<Rejection>) -> Failure<E> {
        Failure::Rejected(rejection)
    }
}

/// The result of a check that loads no class.
type Checked<T = ()> = Result<T, Box<Rejection>>;
type Verified<H, T = ()> = Result<T, Failure<<H as Hierarchy>::Error>>;

struct Verifier<'a, H: Hierarchy> {
    class: &'a ClassFile,
    pool: &'a ConstantPool,
    hierarchy: &'a mut H,
    algorithm: Algorithm,
    names: Names<'a, H::Class>,
    /// The type of `this`, once initialized.
    this: Value,
    /// The instruction being looked at, for messages.
    bci: usize,
    work_left: usize,
}

/// The method being verified.
struct Method<'a, 'c> {
    code: &'c Code,
    name: &'a Name,
    descriptor: &'a Name,
    is_static: bool,
    signature: Signature,
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    fn new(class: &'a ClassFile, hierarchy: &'a mut H, algorithm: Algorithm) -> Self {
        let mut names = Names::new(&class.pool);
        let this = names.class(class.name());
        names.remember(this, hierarchy.current());
        let code_bytes: usize = class.methods_with_code().map(|(_, code)| code.bytecode.len()).sum();
        let work_left = WORK_PER_CLASS + WORK_PER_CODE_BYTE * code_bytes;
        Verifier { class, pool: &class.pool, hierarchy, algorithm, names, this, bci: 0, work_left }
    }

    fn verify_methods(mut self) -> Result<(), VerifyFailure<H::Error>> {
        for (info, code) in self.class.methods_with_code() {
            let method = self.method(info, code);
            let outcome = match self.algorithm {
                Algorithm::StackMaps => self.check_method(&method),
                Algorithm::Inference => self.infer_method(&method),
            };
            if let Err(Failure::Rejected(rejection)) = &outcome
                && (self.class.major, self.algorithm) == (version::JAVA_6, Algorithm::StackMaps)
                && rejection.fault != Fault::UnreadableStackMap
            {
                return Verifier::new(self.class, self.hierarchy, Algorithm::Inference).verify_methods();
            }
            outcome.map_err(|failure| self.report(failure, &method))?;
        }
        Ok(())
    }

    fn method(&mut self, info: &MethodInfo, code: &'a Code) -> Method<'a, 'a> {
        let descriptor = self.pool.utf8(info.descriptor);
        let signature = self.names.signature(info.descriptor);
        Method {
            code,
            name: self.pool.utf8(info.name),
            descriptor,
            is_static: info.access & access::STATIC != 0,
            signature,
        }
    }

    fn entry_frame(&mut self, method: &Method<'a, '_>) -> Frame {
        let mut frame = Frame::new(method.code);
        if !method.is_static {
            frame.this_is_uninitialized = method.name == "<init>" && self.this != Value::OBJECT;
            frame.locals.push(if frame.this_is_uninitialized { Value::UninitializedThis } else { self.this });
        }
        for place in method.signature.parameters() {
            frame.append_local(self.names.parameter(place));
        }
        frame
    }

    #[inline]
    fn charge(&mut self, steps: usize) -> Checked {
        ensure!(steps <= self.work_left, "Class is too complex: verifying it is past the limit on work");
        self.work_left -= steps;
        Ok(())
    }

    /// Charges for keeping `slots` values, by the byte, so that the budget also bounds memory.
    fn charge_for_keeping(&mut self, slots: usize) -> Checked {
        self.charge(slots * size_of::<Value>())
    }

    fn report(&self, failure: Failure<H::Error>, method: &Method) -> VerifyFailure<H::Error> {
        let Rejection { fault, problem, reason } = match failure {
            Failure::Rejected(rejection) => *rejection,
            Failure::Hierarchy(error) => return VerifyFailure::Hierarchy(error),
        };
        let (class, bci, Method { name, descriptor, .. }) = (self.class.name(), self.bci, method);
        if fault != Fault::Code {
            return VerifyFailure::ClassFormat(format!("{problem} in method {class}.{name}{descriptor}"));
        }
        VerifyFailure::Verify(match self.algorithm {
            Algorithm::StackMaps => {
                let reason = reason.map_or(String::new(), |reason| format!("  Reason:\n    {reason}\n"));
                format!("{problem}\nException Details:\n  Location:\n    {class}.{name}{descriptor} @{bci}\n{reason}")
            }
            Algorithm::Inference => {
                let reason = reason.map_or(String::new(), |reason| format!(": {reason}"));
                format!("(class: {class}, method: {name} signature: {descriptor}) {problem} at {bci}{reason}")
            }
        })
    }
}
