//! Arrays: their elements, and their making.

use vm::Class;

use super::instructions::storage_of;
use super::{Builder, Step, routines};
use crate::ir::{
    Access, BinaryOp, Condition, Identity, Inputs, Location, Node, Op, Reason, Reference, Storage, Test, Type, Value,
};
use crate::simplify::Range;

/// A two-dimensional array with more rows, or a variable number, is made by the runtime.
const MAX_INLINE_ROWS: i64 = 8;

impl Builder<'_> {
    /// The array is not null.
    pub(super) fn array_length(&mut self, array: Value) -> Value {
        match self.as_object(array) {
            Some(constant) => self.ssa.int(self.request.facts.length(constant) as i32),
            None => self.op(Op::ArrayLength, Type::I32, &[array]),
        }
    }

    fn check_index(&mut self, array: Value, index: Value) -> Step {
        self.check_not_null(array)?;
        let length = self.array_length(array);
        let test = Test::new(Condition::Below, index, length);
        self.check(test, Reason::RangeCheck, &routines::THROW_ARRAY_INDEX, &[index, length])
    }

    pub(super) fn load_element(&mut self, element: vm::Type) -> Step<Value> {
        let (index, array, storage) = (self.pop(), self.pop(), storage_of(element));
        self.check_index(array, index)?;
        let folded = self.stable_element(array, index, storage);
        Ok(folded.unwrap_or_else(|| self.op(Op::Load(Access::element(storage)), storage.ty(), &[array, index])))
    }

    fn stable_element(&mut self, array: Value, index: Value, storage: Storage) -> Option<Value> {
        let inner_dimensions = self.stable_dimensions.get(&array)?.checked_sub(1)?;
        let (object, index) = (self.as_object(array)?, self.ssa.graph.as_integer(index)? as usize);
        let word = self.request.facts.element(object, index, true)?;
        let constant = self.word_constant(storage.ty(), word);
        self.stable_dimensions.insert(constant, inner_dimensions);
        Some(constant)
    }

    pub(super) fn store_element(&mut self, element: vm::Type) -> Step {
        let (mut value, index, array) = (self.pop(), self.pop(), self.pop());
        self.check_index(array, index)?;
        match element {
            vm::Type::Reference => self.check_store(array, value)?,
            vm::Type::Byte => value = self.narrow_if_boolean(array, value),
            _ => {}
        }
        self.store(Access::element(storage_of(element)), &[array, index], value);
        Ok(())
    }

    /// `bastore` serves arrays of booleans too, and stores only the lowest bit in those.
    fn narrow_if_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.here.method.class().is_trusted() || self.ssa.range(value).is_within(Range::BOOLEAN) {
            return value;
        }
        let class = self.op(Op::ClassOf, Type::I32, &[array]);
        let booleans = self.class_constant(Class::primitive_array(vm::Type::Boolean));
        let inputs = [class, booleans, self.ssa.int(1), self.ssa.int(-1)];
        let mask = self.op(Op::Select(Condition::Eq), Type::I32, &inputs);
        self.ssa.binary(BinaryOp::And, value, mask)
    }

    /// Checks that the array, which is not null, may hold the value.
    pub(super) fn check_store(&mut self, array: Value, value: Value) -> Step {
        let loaded = &self.ssa.graph[value];
        let is_own_element = matches!(loaded.op, Op::Load(_)) && loaded.inputs[0] == array;
        if is_own_element || self.ssa.is_null(value) {
            return Ok(());
        }
        let mut class = self.op(Op::ClassOf, Type::I32, &[array]);
        // Most arrays are of just the class that they are declared as.
        let declared = self.ssa.reference(array).class.filter(|declared| declared.is_array());
        if let Some(declared) = declared.filter(|_| self.profile().is_some() && self.may_guess(Reason::ProfiledClass)) {
            let declared = self.class_constant(declared.0);
            self.guard(Test::new(Condition::Eq, class, declared), Reason::ProfiledClass)?;
            class = declared;
        }
        let element = match self.ssa.graph.as_class(class).and_then(|class| class.element) {
            Some(element) if self.ssa.is_instance(value, Identity(element)) == Some(true) => return Ok(()),
            Some(element) => self.class_constant(element),
            None => {
                let address = self.op(Op::ClassAddress, Type::I64, &[class]);
                let element = self.load_immutable(Storage::I64, address, std::mem::offset_of!(Class, element));
                self.load_immutable(Storage::I32, element, std::mem::offset_of!(Class, id))
            }
        };
        let is_object = self.is_not_null(value);
        self.when(is_object, 0.9, |builder| {
            let fits = builder.is_instance(value, element);
            let test = builder.is_not_zero(fits);
            builder.check(test, Reason::CastCheck, &routines::THROW_ARRAY_STORE, &[value])
        })
    }

    /// Reads the VM's own data.
    pub(super) fn load_immutable(&mut self, storage: Storage, address: Value, offset: usize) -> Value {
        self.op(Op::Load(Access::plain(storage, Location::Immutable, offset)), storage.ty(), &[address])
    }

    /// `class` is the id of an array class.
    pub(super) fn new_array(&mut self, class: Value, storage: Storage, length: Value) -> Step<Value> {
        let test = Test::new(Condition::Ge, length, self.ssa.int(0));
        self.check(test, Reason::RangeCheck, &routines::THROW_NEGATIVE_SIZE, &[length])?;
        Ok(self.allocate(Node::new(Op::NewArray(storage), Type::Ref, &[class, length])))
    }

    pub(super) fn new_reference_array(&mut self, index: u16) -> Step<Value> {
        let length = self.pop();
        let class = match self
            .request
            .facts
            .class_at(self.here.method.version(), index)
            .and_then(Class::existing_array_class)
        {
            Some(class) => self.class_constant(class),
            None => {
                self.skip_if_never_run()?;
                self.call_routine(&routines::ARRAY_CLASS, Type::I32, &[])?
            }
        };
        self.new_array(class, Storage::Ref, length)
    }

    pub(super) fn new_multi_array(&mut self, index: u16, dimensions: u8) -> Step<Value> {
        let mut lengths: Inputs = (0..dimensions).map(|_| self.pop()).collect();
        lengths.reverse();
        let class = self.request.facts.class_at(self.here.method.version(), index);
        if let (Some(class), &[rows, columns]) = (class, &lengths[..])
            && let Some(count @ 1..=MAX_INLINE_ROWS) = self.ssa.graph.as_integer(rows)
            && self.request.use_profile
        {
            return self.new_matrix(class, count as i32, columns);
        }
        let id = self.class_at(index)?;
        let array = self.call_routine(&routines::NEW_MULTI_ARRAY, Type::Ref, &[&[id], &lengths[..]].concat())?;
        self.ssa.graph.declared[array] = class.map_or(Reference::NON_NULL, |class| Reference::exactly(Identity(class)));
        Ok(array)
    }

    /// The rows come first, so that the stores into the newest array need no barriers.
    fn new_matrix(&mut self, class: &'static Class, count: i32, columns: Value) -> Step<Value> {
        let row_class = class.element.expect("the class has two dimensions");
        let storage = storage_of(row_class.element_type().expect("the class has two dimensions"));
        let (class, row_class, length) =
            (self.class_constant(class), self.class_constant(row_class), self.ssa.int(count));
        let rows = (0..count).map(|_| self.new_array(row_class, storage, columns)).collect::<Step<Inputs>>()?;
        let matrix = self.new_array(class, Storage::Ref, length)?;
        for (row, index) in rows.into_iter().zip(0..) {
            let index = self.ssa.int(index);
            self.store(Access::element(Storage::Ref), &[matrix, index], row);
        }
        Ok(matrix)
    }
}
