//! Methods of the JDK that the compiler knows better than their bytecode says, or that have none.

mod arrays;
mod chains;
mod classes;
mod copying;
mod handles;
pub mod list;
mod memory;
mod numbers;
mod objects;
mod strings;
mod vectors;

use list::Family;
use vm::{Effect, Kernel, Method};

use super::instructions::storage_of;
use super::paths::Arms;
use super::{Builder, Step, unless_ended, value_type};
use crate::ir::{Callee, Condition, Conversion, Identity, Inputs, Leaf, Location, Op, Reason, Test, Type, Value};

/// The share of its calls that an intrinsic is taken to leave to the method itself, once it has left any.
const DECLINED_SHARE: f32 = 0.02;

/// The ways in which a call completes, or `None` if it is no intrinsic after all.
type Expansion = Step<Option<Arms>>;

/// A call that may be an intrinsic.
#[derive(Clone, Copy)]
struct Site<'a> {
    method: &'static Method,
    name: &'static [u8],
    arguments: &'a [Value],
}

impl Builder<'_> {
    /// Does the work of a call of a boot class's `method`, or with `None` leaves it to be inlined or called.
    ///
    /// The arguments are off the stack, a receiver is not null, and a static method's class is initialized. A guard
    /// runs the invoke instruction again, so it must come before any side effect.
    pub(super) fn intrinsic(&mut self, method: &'static Method, arguments: &[Value]) -> Expansion {
        let site = Site { method, name: method.name(), arguments };
        let expansion = match list::family_of(method) {
            Some(Family::Math) => self.math(site),
            Some(Family::Bits) => self.bits(site),
            Some(Family::Objects) => self.on_objects(site),
            Some(Family::Classes) => self.on_classes(site),
            Some(Family::Arrays) => self.on_arrays(site),
            Some(Family::EqualBytes) => self.equal_bytes(site),
            Some(Family::Memory) => self.unsafe_access(site),
            Some(Family::Concatenation) => self.concatenate(site),
            Some(Family::Handles) => self.on_handles(site),
            Some(Family::Vectors) => self.on_vectors(site),
            None => Ok(None),
        };
        match (expansion?, method.kernel()) {
            (None, Some(kernel)) => self.call_kernel(site, kernel),
            (expansion, _) => Ok(expansion),
        }
    }

    fn gives(&self, result: Value) -> Expansion {
        self.only(Some(result)).map(Some)
    }

    fn gives_nothing(&self) -> Expansion {
        self.only(None).map(Some)
    }

    /// Expands the call by `usual` where the test holds, and really makes it elsewhere.
    fn provided(&mut self, site: Site, test: Test, usual: impl FnOnce(&mut Self) -> Expansion) -> Expansion {
        if self.profile().is_some() && !self.has_thrown() && self.may_guess(Reason::Intrinsic) {
            self.guard(test, Reason::Intrinsic)?;
            // A leaf that has not declined has done its work, which a later guard must not have done again.
            self.guard_state = None;
            return usual(self);
        }
        self.or_call(site, test, usual)
    }

    /// As [`Builder::provided`], for a test that is expected to fail now and then.
    fn or_call(&mut self, site: Site, test: Test, usual: impl FnOnce(&mut Self) -> Expansion) -> Expansion {
        let [holds, fails] = self.fork(test, 1.0 - DECLINED_SHARE);
        let mut arms = Arms::new();
        if let Some(holds) = holds {
            self.resume(holds);
            arms.extend(unless_ended(usual(self))?.flatten().into_iter().flatten());
        }
        if let Some(fails) = fails {
            self.resume(fails);
            arms.extend(self.call_after_all(site)?);
        }
        Ok(Some(arms))
    }

    /// Makes the call itself on the present path. There is no arm if it never completes.
    fn call_after_all(&mut self, Site { method, arguments, .. }: Site) -> Step<Arms> {
        Ok(unless_ended(self.call_out(Callee::Direct(Identity(method)), method, arguments))?.unwrap_or_default())
    }

    /// Gives what `of_object` makes of an object, and zero for null.
    fn unless_null(&mut self, object: Value, of_object: impl FnOnce(&mut Self) -> Expansion) -> Expansion {
        let (test, zero) = (self.is_not_null(object), self.ssa.int(0));
        let [some, none] = self.fork(test, 0.9);
        let mut arms: Arms = none.map(|arm| super::Arm { value: Some(zero), ..arm }).into_iter().collect();
        if let Some(some) = some {
            self.resume(some);
            arms.extend(unless_ended(of_object(self))?.flatten().into_iter().flatten());
        }
        Ok(Some(arms))
    }

    /// The same bits as another type.
    fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        self.op(Op::Convert(Conversion::Bits), to, &[value])
    }

    fn call_kernel(&mut self, site: Site, kernel: &'static Kernel) -> Expansion {
        let to_word = |&argument: &Value| match self.ssa.graph[argument].ty {
            Type::F64 => self.reinterpret(argument, Type::I64),
            _ => argument,
        };
        let words: Inputs = site.arguments.iter().map(to_word).collect();
        let writes = match kernel.effect {
            Effect::Writes(element) => Some(Location::Element(storage_of(element))),
            Effect::WritesAnything => Some(Location::Any),
            Effect::None | Effect::Reads => None,
        };
        let leaf = Leaf {
            name: kernel.name,
            address: kernel.leaf as usize,
            reads: kernel.effect != Effect::None,
            writes,
            is_long: kernel.effect != Effect::None,
        };
        let result = value_type(site.method.result());
        let word = self.op(Op::CallLeaf(leaf), if result == Type::Ref { Type::Ref } else { Type::I64 }, &words);
        let finish = |builder: &mut Self| {
            let value = match result {
                Type::Void => return builder.gives_nothing(),
                Type::I32 => builder.ssa.cast(word, Type::I32),
                Type::F64 => builder.reinterpret(word, Type::F64),
                _ => word,
            };
            builder.declare(value, site.method.class(), classfile::descriptor::result(site.method.descriptor()));
            builder.gives(value)
        };
        if kernel.effect == Effect::None {
            return finish(self);
        }
        // A kernel that declines has done nothing that matters, so the call may start again.
        let declined = self.word_constant(self.ssa.graph[word].ty, Kernel::declined(site.method.result()));
        self.provided(site, Test::new(Condition::Ne, word, declined), finish)
    }
}
