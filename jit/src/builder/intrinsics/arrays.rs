//! Making and indexing arrays.

use vm::{Class, ObjRef};

use super::{Builder, Expansion, Site, storage_of};
use crate::ir::{Access, Condition, Leaf, Location, Node, Op, Reason, Storage, Test, Type, Value};

/// Negative unless it is an array.
#[expect(clippy::disallowed_methods, reason = "compiled code calls it")]
extern "C" fn length_of_any(object: Option<ObjRef>) -> i32 {
    object.filter(|&object| Class::of(object).is_array()).map_or(-1, |array| array.array_length() as i32)
}

impl Builder<'_> {
    /// `reflect.Array`, `StringUTF16` and `Preconditions`.
    pub(super) fn on_arrays(&mut self, site @ Site { name, arguments, .. }: Site) -> Expansion {
        // Two bytes of a `byte[]`, which the library has checked to be there.
        let unit = Access { location: Location::Any, ..Access::element(Storage::U16) };
        let result = match name {
            b"newArray" => return self.new_array_by_mirror(site, arguments[0], arguments[1]),
            b"getLength" if self.element_of(arguments[0]).is_some() => {
                let test = self.is_not_null(arguments[0]);
                return self.provided(site, test, |builder| {
                    let length = builder.array_length(arguments[0]);
                    builder.gives(length)
                });
            }
            b"getLength" => {
                let address = length_of_any as *const () as usize;
                let leaf = Leaf { name: "length_of_any", address, reads: false, writes: None, is_long: false };
                let length = self.op(Op::CallLeaf(leaf), Type::I32, arguments);
                let is_array = Test::new(Condition::Ge, length, self.ssa.int(0));
                return self.provided(site, is_array, |builder| builder.gives(length));
            }
            b"getChar" if !site.method.is_native() => self.op(Op::Load(unit), Type::I32, arguments),
            b"putChar" => {
                self.store(unit, &arguments[..2], arguments[2]);
                return self.gives_nothing();
            }
            b"checkIndex"
                if let [index, length, _] = *arguments
                    && !self.has_thrown()
                    && self.may_guess(Reason::RangeCheck) =>
            {
                let zero = self.ssa.graph.zero(self.ssa.graph[length].ty);
                self.guard(Test::new(Condition::Ge, length, zero), Reason::RangeCheck)?;
                self.guard(Test::new(Condition::Below, index, length), Reason::RangeCheck)?;
                index
            }
            _ => return Ok(None),
        };
        self.gives(result)
    }

    /// The type of the elements, if the value is known to be an array or null.
    pub(super) fn element_of(&self, value: Value) -> Option<vm::Type> {
        self.ssa.reference(value).class?.element_type()
    }

    pub(super) fn new_array_by_mirror(&mut self, site: Site, mirror: Value, length: Value) -> Expansion {
        /// The id of the class of arrays of a class or interface, or zero if that is not made yet.
        #[expect(clippy::disallowed_fields, reason = "compiled code calls it")]
        extern "C" fn reference_array_id(mirror: Option<ObjRef>, length: i32) -> u32 {
            let element = mirror.map(Class::of_mirror).filter(|element| !element.is_primitive() && length >= 0);
            element.and_then(Class::existing_array_class).map_or(0, |array| array.id.0)
        }
        let (class, storage, test) = match self.as_mirror(mirror) {
            Some(element) => {
                let Some(array) = element.existing_array_class() else { return Ok(None) };
                let test = Test::new(Condition::Ge, length, self.ssa.int(0));
                (self.class_constant(array), storage_of(element.value_type()), test)
            }
            None => {
                let address = reference_array_id as *const () as usize;
                let leaf = Leaf { name: "reference_array_id", address, reads: true, writes: None, is_long: false };
                let id = self.op(Op::CallLeaf(leaf), Type::I32, &[mirror, length]);
                (id, Storage::Ref, self.is_not_zero(id))
            }
        };
        self.provided(site, test, |builder| {
            let array = builder.allocate(Node::new(Op::NewArray(storage), Type::Ref, &[class, length]));
            builder.gives(array)
        })
    }
}
