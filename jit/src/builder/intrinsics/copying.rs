//! `clone` and `arraycopy`, and the leaf functions that do their work.

use heap::ARRAY_DATA_OFFSET;
use vm::compiled::instance_fields;
use vm::{Class, MOST_BYTES_AT_ONCE, MOST_REFERENCES_AT_ONCE, ObjRef, ReferenceArray, Thread, allocate, move_bytes};

use super::{Builder, Expansion, Site, storage_of};
use crate::builder::fields::field_access;
use crate::ir::{Access, Assumption, ClassRef, Condition, Leaf, Location, Node, Op, Reference, Test, Type, Value};

/// An object known to have so few fields or elements, such as the array of an enum's constants, is cloned inline.
const MAX_INLINE_VALUES: usize = 12;

impl Builder<'_> {
    pub(super) fn clone_object(&mut self, site: Site) -> Expansion {
        extern "C" fn try_clone(original: ObjRef, thread: &Thread) -> Option<ObjRef> {
            allocate::try_clone_instance(thread, original)
        }
        let original = site.arguments[0];
        if let Some(element) = self.element_of(original) {
            let most = self.ssa.int(most_at_once(element) as i32);
            let is_short = Test::new(Condition::Le, self.array_length(original), most);
            return self.provided(site, is_short, |builder| builder.clone_array(original, element));
        }
        if let Some(class) = self.class_to_clone(original) {
            return self.clone_instance(original, class);
        }
        let leaf = Leaf {
            name: "clone",
            address: try_clone as *const () as usize,
            reads: true,
            writes: Some(Location::Any),
            is_long: false,
        };
        let thread = self.op(Op::CurrentThread, Type::I64, &[]);
        let copy = self.op(Op::CallLeaf(leaf), Type::Ref, &[original, thread]);
        let (is_made, known) = (self.is_not_null(copy), self.ssa.reference(original));
        self.or_call(site, is_made, |builder| {
            builder.ssa.refine_reference(copy, known);
            builder.gives(copy)
        })
    }

    /// The object's class, if it is known and its instances are quickly copied.
    fn class_to_clone(&mut self, original: Value) -> Option<ClassRef> {
        let Reference { class, exact, .. } = self.ssa.reference(original);
        let class = class.filter(|class| {
            let is_plain = class.is_concrete() && !class.has_finalizer() && self.request.facts.is_initialized(class.0);
            is_plain && allocate::is_cloneable(class) && instance_fields(class.0).count() <= MAX_INLINE_VALUES
        })?;
        if !exact {
            (self.request.use_profile && class.subclasses().is_empty()).then_some(())?;
            self.assume(Assumption::NoSubclass(class));
        }
        Some(class)
    }

    fn clone_instance(&mut self, original: Value, class: ClassRef) -> Expansion {
        let copy = self.allocate(Node::new(Op::New(class), Type::Ref, &[]));
        for field in instance_fields(class.0) {
            let access = Access { ordered: false, ..field_access(&field) };
            let value = self.op(Op::Load(access), access.storage.ty(), &[original]);
            self.store(access, &[copy], value);
        }
        self.gives(copy)
    }

    fn clone_array(&mut self, original: Value, element: vm::Type) -> Expansion {
        let (class, length) = (self.op(Op::ClassOf, Type::I32, &[original]), self.array_length(original));
        let copy = self.allocate(Node::new(Op::NewArray(storage_of(element)), Type::Ref, &[class, length]));
        let Reference { class, exact, .. } = self.ssa.reference(original);
        self.ssa.refine_reference(copy, Reference { non_null: true, class, exact });
        if let Some(count) = self.ssa.graph.as_integer(length).filter(|&count| count as usize <= MAX_INLINE_VALUES) {
            let access = Access::element(storage_of(element));
            for index in 0..count as i32 {
                let index = self.ssa.int(index);
                let value = self.op(Op::Load(access), access.storage.ty(), &[original, index]);
                self.store(access, &[copy, index], value);
            }
        } else {
            let zero = self.ssa.int(0);
            self.try_to_copy(Some(element), &[original, zero, copy, zero, length]);
        }
        self.gives(copy)
    }

    pub(super) fn array_copy(&mut self, site @ Site { arguments, .. }: Site) -> Expansion {
        let element = self.element_of(arguments[2]).or(self.element_of(arguments[0]));
        let copied = self.try_to_copy(element, arguments);
        let test = self.is_not_zero(copied);
        self.provided(site, test, |builder| builder.gives_nothing())
    }

    /// Takes what `System.arraycopy` does, and gives zero where that would throw or take long.
    pub(super) fn try_to_copy(&mut self, element: Option<vm::Type>, arguments: &[Value]) -> Value {
        let function = element.map_or(copy_any as Copier, copier_of);
        let writes = Some(element.map_or(Location::Any, |element| Location::Element(storage_of(element))));
        let leaf =
            Leaf { name: "array_copy", address: function as *const () as usize, reads: true, writes, is_long: true };
        let inputs = [arguments, &[self.op(Op::CurrentThread, Type::I64, &[])]].concat();
        self.op(Op::CallLeaf(leaf), Type::I32, &inputs)
    }
}

type Operand = Option<ObjRef>;
type Copier = extern "C" fn(Operand, u32, Operand, u32, u32, &Thread) -> u32;

/// The most elements that a leaf may copy.
fn most_at_once(element: vm::Type) -> usize {
    match element {
        vm::Type::Reference => MOST_REFERENCES_AT_ONCE,
        _ => MOST_BYTES_AT_ONCE / element.bytes(),
    }
}

/// A negative number is out of range as an unsigned one.
#[inline(always)]
#[expect(clippy::disallowed_methods, reason = "compiled code calls it")]
fn is_within(array: ObjRef, start: u32, count: u32) -> bool {
    start as usize + count as usize <= array.array_length()
}

/// One of the two, unless it is null, is an array of primitives of this size.
extern "C" fn copy_primitives<const BYTES: usize>(
    from: Operand,
    start: u32,
    to: Operand,
    at: u32,
    count: u32,
    _: &Thread,
) -> u32 {
    let (Some(from), Some(to)) = (from, to) else { return 0 };
    let is_long = count as usize > MOST_BYTES_AT_ONCE / BYTES;
    if is_long || from.class_id() != to.class_id() || !is_within(from, start, count) || !is_within(to, at, count) {
        return 0;
    }
    let offset = |index: u32| ARRAY_DATA_OFFSET + index as usize * BYTES;
    // SAFETY: both ranges are within their arrays.
    unsafe { move_bytes(from.field(offset(start)), to.field(offset(at)), count as usize * BYTES) };
    1
}

/// One of the two, unless it is null, is an array of references.
extern "C" fn copy_references(from: Operand, start: u32, to: Operand, at: u32, count: u32, thread: &Thread) -> u32 {
    let (Some(from), Some(to), ..=MOST_REFERENCES_AT_ONCE) = (from, to, count as usize) else { return 0 };
    if from.class_id() != to.class_id() && !(Class::of(to).is_array() && Class::of(to).is_instance(from)) {
        return copy_checking_each(from, start, to, at, count, thread);
    }
    if !is_within(from, start, count) || !is_within(to, at, count) {
        return 0;
    }
    let offset = |index: u32| vm::Offset::<Operand>::element(index as usize).bytes();
    // SAFETY: both ranges are within their arrays, and every element fits.
    unsafe { thread.mutator.copy_refs(from, offset(start), to, offset(at), count as usize) };
    1
}

/// If an element does not fit, copying those before it again does no harm: the arrays are not the same.
#[inline(never)]
#[expect(clippy::disallowed_methods, reason = "compiled code calls it")]
fn copy_checking_each(from: ObjRef, start: u32, to: ObjRef, at: u32, count: u32, thread: &Thread) -> u32 {
    let element_of = |array| Class::of(array).element.filter(|element| !element.is_primitive());
    let (Some(_), Some(wanted)) = (element_of(from), element_of(to)) else { return 0 };
    let (source, target) = (ReferenceArray::of(from), ReferenceArray::of(to));
    let copy_if_it_fits = |step| {
        let value = source.get((start + step) as usize);
        let fits = value.is_none_or(|value| wanted.is_instance(value));
        fits.then(|| target.set(thread, (at + step) as usize, value)).is_some()
    };
    (is_within(from, start, count) && is_within(to, at, count) && (0..count).all(copy_if_it_fits)).into()
}

extern "C" fn copy_any(from: Operand, start: u32, to: Operand, at: u32, count: u32, thread: &Thread) -> u32 {
    let element = to.and_then(|to| Class::of(to).element_type());
    element.map_or(0, |element| copier_of(element)(from, start, to, at, count, thread))
}

fn copier_of(element: vm::Type) -> Copier {
    match (element, element.bytes()) {
        (vm::Type::Reference, _) => copy_references,
        (_, 1) => copy_primitives::<1>,
        (_, 2) => copy_primitives::<2>,
        (_, 4) => copy_primitives::<4>,
        _ => copy_primitives::<8>,
    }
}
