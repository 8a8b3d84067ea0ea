//! Making, copying and indexing arrays.

use heap::ARRAY_DATA_OFFSET;
use vm::{Class, ObjRef, Thread};

use super::{Builder, Expansion, Site, storage_of, unless_ended};
use crate::builder::paths::{Arm, Arms};
use crate::ir::{Access, BinaryOp, Condition, Leaf, Location, Node, Op, Reason, Reference, Storage, Type, Value};
use crate::simplify::Test;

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

    /// Compares the bytes of short strings inline, and leaves the others to the kernel.
    pub(super) fn equal_bytes(&mut self, site: Site) -> Expansion {
        const WORD: i32 = 8;
        let (Some(kernel), &[a, b]) = (site.method.kernel().filter(|_| self.request.use_profile), site.arguments)
        else {
            return Ok(None);
        };
        self.check_not_null(a)?;
        self.check_not_null(b)?;
        let (length, other_length, no) = (self.array_length(a), self.array_length(b), self.ssa.int(0));
        let [same, different] = self.fork(Test::new(Condition::Eq, length, other_length), 0.6);
        let mut arms: Arms = different.map(|arm| Arm { value: Some(no), ..arm }).into_iter().collect();
        let Some(same) = same else { return Ok(Some(arms)) };
        self.resume(same);
        let is_short = Test::new(Condition::Le, length, self.ssa.int(2 * WORD));
        let [short, long] = self.fork(is_short, 0.9);
        if let Some(short) = short {
            self.resume(short);
            // Two words that end within the bytes cover them. They may start in the length, which is the same in both.
            let first_end = self.ssa.binary_with(BinaryOp::Min, length, WORD.into());
            let offset = ARRAY_DATA_OFFSET as i32 - WORD;
            let word = Access { storage: Storage::I64, location: Location::Any, offset, shift: 0, ordered: false };
            let [first, last] = [first_end, length].map(|end| {
                let [a, b] = [a, b].map(|array| self.op(Op::Load(word), Type::I64, &[array, end]));
                self.ssa.binary(BinaryOp::Xor, a, b)
            });
            let difference = [self.ssa.binary(BinaryOp::Or, first, last), self.ssa.long(0)];
            let is_equal = self.op(Op::Compare(Condition::Eq), Type::I32, &difference);
            arms.push(self.arm_with(is_equal));
        }
        if let Some(long) = long {
            self.resume(long);
            arms.extend(unless_ended(self.call_kernel(site, kernel))?.flatten().into_iter().flatten());
        }
        Ok(Some(arms))
    }

    /// The type of the elements, if the value is known to be an array or null.
    pub(super) fn element_of(&self, value: Value) -> Option<vm::Type> {
        self.ssa.reference(value).class?.element_type()
    }

    pub(super) fn new_array_by_mirror(&mut self, site: Site, mirror: Value, length: Value) -> Expansion {
        /// The id of the class of arrays of a class or interface, or zero if that is not made yet.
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
                let leaf = Leaf { name: "reference_array_id", address, reads: true, writes: None };
                let id = self.op(Op::CallLeaf(leaf), Type::I32, &[mirror, length]);
                (id, Storage::Ref, self.is_not_zero(id))
            }
        };
        self.provided(site, test, |builder| {
            let array = builder.allocate(Node::new(Op::NewArray(storage), Type::Ref, &[class, length]));
            builder.gives(array)
        })
    }

    pub(super) fn clone_array(&mut self, site: Site) -> Expansion {
        let original = site.arguments[0];
        let Some(element) = self.element_of(original) else { return Ok(None) };
        let (class, length) = (self.op(Op::ClassOf, Type::I32, &[original]), self.array_length(original));
        let copy = self.allocate(Node::new(Op::NewArray(storage_of(element)), Type::Ref, &[class, length]));
        let Reference { class, exact, .. } = self.ssa.reference(original);
        self.ssa.refine_reference(copy, Reference { non_null: true, class, exact });
        let zero = self.ssa.int(0);
        self.try_to_copy(Some(element), &[original, zero, copy, zero, length]);
        self.gives(copy)
    }

    pub(super) fn array_copy(&mut self, site @ Site { arguments, .. }: Site) -> Expansion {
        let element = self.element_of(arguments[2]).or(self.element_of(arguments[0]));
        let copied = self.try_to_copy(element, arguments);
        let test = self.is_not_zero(copied);
        self.provided(site, test, |builder| builder.gives_nothing())
    }

    /// Takes what `System.arraycopy` does, and gives zero where that would throw.
    fn try_to_copy(&mut self, element: Option<vm::Type>, arguments: &[Value]) -> Value {
        let function = match element {
            None | Some(vm::Type::Reference) => copy_any,
            Some(primitive) => match primitive.bytes() {
                1 => copy_primitives::<1>,
                2 => copy_primitives::<2>,
                4 => copy_primitives::<4>,
                _ => copy_primitives::<8>,
            },
        };
        let writes = Some(element.map_or(Location::Any, |element| Location::Element(storage_of(element))));
        let leaf = Leaf { name: "array_copy", address: function as *const () as usize, reads: true, writes };
        let inputs = [arguments, &[self.op(Op::CurrentThread, Type::I64, &[])]].concat();
        self.op(Op::CallLeaf(leaf), Type::I32, &inputs)
    }
}

type Operand = Option<ObjRef>;

/// A negative number is out of range as an unsigned one.
#[inline(always)]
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
    if from.class_id() != to.class_id() || !is_within(from, start, count) || !is_within(to, at, count) {
        return 0;
    }
    let offset = |index: u32| ARRAY_DATA_OFFSET + index as usize * BYTES;
    // SAFETY: both ranges are within their arrays.
    unsafe { move_bytes(from.field(offset(start)), to.field(offset(at)), count as usize * BYTES) };
    1
}

/// `memmove`, without the call for the few bytes that strings mostly have.
///
/// # Safety
/// Both ranges are valid.
#[inline(always)]
unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    /// The first and the last `T` cover the range, and both are read before either is written.
    macro_rules! both_ends {
        ($type:ty) => {{
            let last = bytes - size_of::<$type>();
            let ends = (from.cast::<$type>().read_unaligned(), from.add(last).cast::<$type>().read_unaligned());
            to.cast::<$type>().write_unaligned(ends.0);
            to.add(last).cast::<$type>().write_unaligned(ends.1);
        }};
    }
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            33.. => to.copy_from(from, bytes),
            16.. => both_ends!(std::arch::x86_64::__m128i),
            8.. => both_ends!(u64),
            4.. => both_ends!(u32),
            2.. => both_ends!(u16),
            1 => to.write(from.read()),
            0 => {}
        }
    }
}

/// If an element does not fit, copying those before it again does no harm: the arrays are not the same.
extern "C" fn copy_any(from: Operand, start: u32, to: Operand, at: u32, count: u32, thread: &Thread) -> u32 {
    let (Some(source), Some(target)) = (from, to) else { return 0 };
    let (from_class, to_class) = (Class::of(source), Class::of(target));
    let Some(wanted) = to_class.element.filter(|_| from_class.element_type() == to_class.element_type()) else {
        return 0;
    };
    if wanted.is_primitive() {
        let by_size = [copy_primitives::<1>, copy_primitives::<2>, copy_primitives::<4>, copy_primitives::<8>];
        return by_size[usize::from(to_class.element_shift)](from, start, to, at, count, thread);
    }
    if !is_within(source, start, count) || !is_within(target, at, count) {
        return 0;
    }
    let (start, at, count) = (start as usize, at as usize, count as usize);
    if from_class == to_class || from_class.is_subtype_of(to_class) {
        let offset = |index| vm::Offset::<Operand>::element(index).bytes();
        // SAFETY: both ranges are within their arrays, and every element fits.
        unsafe { thread.mutator.copy_refs(source, offset(start), target, offset(at), count) };
        return 1;
    }
    let (source, target) = (vm::ReferenceArray::of(source), vm::ReferenceArray::of(target));
    let copy_if_it_fits = |step| {
        let value = source.get(start + step);
        value.is_none_or(|value| wanted.is_instance(value)).then(|| target.set(thread, at + step, value)).is_some()
    };
    (0..count).all(copy_if_it_fits).into()
}
