//! Questions about types that may need classes loaded: assignability, common supertypes and protected access.

use super::types::{Element, Value};
use super::{Algorithm, Failure, Hierarchy, Rejection, Verified, Verifier};
use crate::MemberRef;

impl<H: Hierarchy> Verifier<'_, H> {
    fn load(&mut self, class: Element) -> Verified<H, H::Class> {
        if let Some(loaded) = self.names.loaded(class) {
            return Ok(loaded);
        }
        let loaded = self.hierarchy.load(self.names.name(class)).map_err(Failure::Hierarchy)?;
        self.names.remember(class.class(), loaded);
        Ok(loaded)
    }

    /// The first of `class` and its superclasses that `wanted` accepts.
    fn find_ancestor(
        &mut self,
        class: H::Class,
        wanted: impl Fn(&H, H::Class) -> bool,
    ) -> Verified<H, Option<H::Class>> {
        let mut next = Some(class);
        while let Some(class) = next.filter(|&class| !wanted(self.hierarchy, class)) {
            self.charge(1)?;
            next = self.hierarchy.superclass(class);
        }
        Ok(next)
    }

    fn extends(&mut self, class: H::Class, ancestor: H::Class) -> Verified<H, bool> {
        Ok(self.find_ancestor(class, |_, class| class == ancestor)?.is_some())
    }

    #[inline]
    pub(super) fn is_assignable(&mut self, from: Value, to: Value) -> Verified<H, bool> {
        if from == to || to == Value::Top { Ok(true) } else { self.is_proper_subtype(from, to) }
    }

    /// Any class passes for an interface: `invokeinterface` checks at run time.
    fn is_proper_subtype(&mut self, mut from: Value, mut to: Value) -> Verified<H, bool> {
        while let (Some(from_component), Some(to_component)) = (from.reference_component(), to.reference_component()) {
            (from, to) = (from_component, to_component);
        }
        Ok(match (from, to) {
            (Value::Null, Value::Object { .. }) | (Value::Object { .. }, Value::OBJECT) => true,
            (Value::Object { dimensions: 1.., .. }, Value::Object { dimensions: 0, element: to })
                if self.algorithm == Algorithm::Inference =>
            {
                self.load(to).map(|to| self.hierarchy.is_interface(to))?
            }
            (Value::Object { dimensions: 1.., .. }, _) => to == Value::CLONEABLE || to == Value::SERIALIZABLE,
            (Value::Object { element: from, .. }, Value::Object { dimensions: 0, element: to }) => {
                let to = self.load(to)?;
                self.hierarchy.is_interface(to) || self.load(from).and_then(|from| self.extends(from, to))?
            }
            _ => false,
        })
    }

    /// Rejects the method with `problem` unless `from` is assignable to `to`.
    #[inline]
    pub(super) fn require_assignable(&mut self, from: Value, to: Value, problem: &str) -> Verified<H> {
        if self.is_assignable(from, to)? { Ok(()) } else { Err(self.mismatch(from, to, problem)) }
    }

    #[cold]
    pub(super) fn mismatch(&self, from: Value, to: Value, problem: &str) -> Failure<H::Error> {
        let reason = format!("Type {} is not assignable to {}", self.names.describe(from), self.names.describe(to));
        Rejection::because(problem, reason).into()
    }

    /// The most specific type that both are assignable to, counting interfaces as `Object`.
    pub(super) fn common_supertype(&mut self, a: Value, b: Value) -> Verified<H, Value> {
        if a == b {
            return Ok(a);
        }
        if let (Some(a), Some(b)) = (a.reference_component(), b.reference_component()) {
            return Ok(self.common_supertype(a, b)?.array());
        }
        Ok(match (a, b) {
            (Value::Null, object @ Value::Object { .. }) | (object @ Value::Object { .. }, Value::Null) => object,
            (Value::Object { dimensions: 0, element: a }, Value::Object { dimensions: 0, element: b }) => {
                self.common_superclass(a, b)?
            }
            (Value::Object { .. }, Value::Object { .. }) => [a, b]
                .into_iter()
                .find(|&one| one == Value::CLONEABLE || one == Value::SERIALIZABLE)
                .unwrap_or(Value::OBJECT),
            _ => Value::Top,
        })
    }

    fn common_superclass(&mut self, a: Element, b: Element) -> Verified<H, Value> {
        if a == Element::OBJECT || b == Element::OBJECT {
            return Ok(Value::OBJECT);
        }
        let first = self.load(a)?;
        if self.hierarchy.is_interface(first) {
            return Ok(Value::OBJECT);
        }
        let second = self.load(b)?;
        let mut candidate = Some(first);
        while let Some(class) = candidate {
            if self.extends(second, class)? {
                if class == first {
                    return Ok(a.class());
                }
                if self.hierarchy.superclass(class).is_none() {
                    break;
                }
                self.charge(self.names.class_count())?;
                return Ok(self.names.of_loaded(class, self.hierarchy.name(class)));
            }
            candidate = self.hierarchy.superclass(class);
        }
        Ok(Value::OBJECT)
    }

    /// A superclass's protected member in another package may be used only on the current class's own instances
    /// (JVMS 4.10.1.8).
    pub(super) fn check_protected(&mut self, member: &MemberRef, object: Value) -> Verified<H> {
        let is_array_clone = object.is_array() && member.name == "clone" && member.class_name == "java/lang/Object";
        if object == self.this || object == Value::Null || is_array_clone {
            return Ok(());
        }
        let Some(superclass) = self.hierarchy.superclass(self.hierarchy.current()) else { return Ok(()) };
        let named = self.find_ancestor(superclass, |hierarchy, class| hierarchy.name(class) == member.class_name)?;
        if !named.is_some_and(|class| self.hierarchy.is_protected_elsewhere(class, member)) {
            return Ok(());
        }
        // `Object` would pass if the current class is an interface.
        if object != Value::OBJECT && self.is_assignable(object, self.this)? {
            return Ok(());
        }
        Err(self.mismatch(object, self.this, "Bad access to protected data"))
    }
}
