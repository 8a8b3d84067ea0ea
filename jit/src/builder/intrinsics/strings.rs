//! Comparing and concatenating strings.

use heap::ARRAY_DATA_OFFSET;
use vm::string;
use vm::{Array, Class, ObjRef, classes};

use super::{Builder, DECLINED_SHARE, Expansion, Site, Step, unless_ended};
use crate::builder::Stop;
use crate::builder::fields::field_access;
use crate::builder::paths::{Arm, Arms};
use crate::ir::{Access, BinaryOp, Condition, Identity, Leaf, Location, Node, Op, Storage, Test, Type, Value};

/// A concatenation that runs more rarely, or has more arguments, stays a call.
pub(super) const MIN_FREQUENCY: f32 = 0.1;
pub(super) const MAX_ARGUMENTS: usize = 8;
/// Longer constant text is copied, not stored byte by byte.
const MAX_STORED_BYTES: usize = 3;

/// Something to append, in Latin-1.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Bytes(Value),
    Byte(Value),
    Number(Value),
}

extern "C" fn decimal_length(number: i64) -> u32 {
    string::decimal_length(number) as u32
}

extern "C" fn write_decimal(number: i64, bytes: ObjRef, start: u32, length: u32) {
    // SAFETY: the builder passes the `byte[]` that it has just made.
    let bytes = unsafe { Array::<u8>::of_unchecked(bytes).as_mut_slice() };
    string::write_decimal(number, &mut bytes[start as usize..][..length as usize]);
}

impl Builder<'_> {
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
            let word = Access::plain(Storage::I64, Location::Any, ARRAY_DATA_OFFSET - WORD as usize);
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

    /// The native method that ends the adapter of a concatenation. Its last argument is the site's constant pieces.
    pub(super) fn concatenate(&mut self, site: Site) -> Expansion {
        let (&pieces, arguments) = site.arguments.split_last().expect("the pieces come last");
        let is_worthwhile = self.frequency() >= MIN_FREQUENCY && arguments.len() <= MAX_ARGUMENTS;
        let has_boolean = site.method.argument_types().any(|it| it == vm::Type::Boolean);
        let Some(pieces) = self.as_object(pieces).filter(|_| is_worthwhile && !has_boolean) else { return Ok(None) };
        let (mut unusual, mut arms) = (Arms::new(), Arms::new());
        let joined = self.parts(site, pieces, &mut unusual).and_then(|it| self.join_latin1(it, false, &mut unusual));
        if let Some(joined) = unless_ended(joined)? {
            arms.push(self.arm_with(joined));
        }
        if unless_ended(self.join(&unusual))?.is_some() {
            arms.extend(self.call_after_all(site)?);
        }
        Ok(Some(arms))
    }

    /// Goes on where the test holds, and sets the other path aside.
    fn usually(&mut self, test: Test, unusual: &mut Arms) -> Step {
        let [holds, fails] = self.fork(test, 1.0 - DECLINED_SHARE / 4.0);
        unusual.extend(fails);
        self.resume(holds.ok_or(Stop::Ended)?);
        Ok(())
    }

    fn bytes_of(&mut self, text: Value, unusual: &mut Arms) -> Step<Part> {
        let test = self.is_not_null(text);
        self.usually(test, unusual)?;
        let coder = self.load_field(text, &string_field("coder"));
        let is_latin1 = Test::new(Condition::Eq, coder, self.ssa.int(0));
        self.usually(is_latin1, unusual)?;
        Ok(Part::Bytes(self.load_field(text, &string_field("value"))))
    }

    fn parts(&mut self, site: Site, pieces: ObjRef, unusual: &mut Arms) -> Step<Vec<Part>> {
        let mut parts = Vec::new();
        let (facts, count) = (self.request.facts, self.request.facts.length(pieces));
        let mut arguments = site.arguments.iter().zip(site.method.argument_types()).take(count - 1);
        for index in 0..count {
            // SAFETY: the pieces are references.
            let piece = facts.element(pieces, index, false).and_then(|word| unsafe { ObjRef::from_word(word) });
            piece.map_or(Ok(()), |piece| self.add_constant_parts(piece, &mut parts, unusual))?;
            arguments.next().map_or(Ok(()), |(&argument, ty)| self.add_parts(argument, ty, &mut parts, unusual))?;
        }
        Ok(parts)
    }

    fn add_constant_parts(&mut self, text: ObjRef, parts: &mut Vec<Part>, unusual: &mut Arms) -> Step {
        match self.request.facts.short_text(text, MAX_STORED_BYTES) {
            Some(bytes) => parts.extend(bytes.iter().map(|&byte| Part::Byte(self.ssa.int(byte.into())))),
            None => {
                let text = self.object_constant(Some(text));
                parts.push(self.bytes_of(text, unusual)?);
            }
        }
        Ok(())
    }

    /// A reference is a string.
    pub(super) fn add_parts(&mut self, value: Value, ty: vm::Type, parts: &mut Vec<Part>, unusual: &mut Arms) -> Step {
        let part = match (ty, self.as_object(value)) {
            (_, Some(text)) => return self.add_constant_parts(text, parts, unusual),
            (vm::Type::Reference, _) => self.bytes_of(value, unusual)?,
            (vm::Type::Char, _) => {
                let fits = Test::new(Condition::BelowEq, value, self.ssa.int(u8::MAX.into()));
                self.usually(fits, unusual).map(|()| Part::Byte(value))?
            }
            _ => Part::Number(self.ssa.cast(value, Type::I64)),
        };
        parts.push(part);
        Ok(())
    }

    /// With `shuns_empty`, the library decides whether an empty result is a new string.
    pub(super) fn join_latin1(&mut self, parts: Vec<Part>, shuns_empty: bool, unusual: &mut Arms) -> Step<Value> {
        let measure = Leaf {
            name: "decimal_length",
            address: decimal_length as *const () as usize,
            reads: false,
            writes: None,
            is_long: false,
        };
        let (mut lengths, mut total) = (Vec::new(), self.ssa.long(0));
        for &part in &parts {
            let length = match part {
                Part::Bytes(bytes) => self.array_length(bytes),
                Part::Byte(_) => self.ssa.int(1),
                Part::Number(number) => self.op(Op::CallLeaf(measure), Type::I32, &[number]),
            };
            let wide = self.ssa.cast(length, Type::I64);
            total = self.ssa.binary(BinaryOp::Add, total, wide);
            lengths.push(length);
        }
        let fits = Test::new(Condition::BelowEq, total, self.ssa.long(vm::MOST_BYTES_AT_ONCE as i64));
        self.usually(fits, unusual)?;
        if shuns_empty {
            let has_text = self.is_not_zero(total);
            self.usually(has_text, unusual)?;
        }

        let shape = [self.class_constant(Class::primitive_array(vm::Type::Byte)), self.ssa.cast(total, Type::I32)];
        let joined = self.allocate(Node::new(Op::NewArray(Storage::I8), Type::Ref, &shape));
        let writes = Some(Location::Element(Storage::I8));
        let write = Leaf {
            name: "write_decimal",
            address: write_decimal as *const () as usize,
            reads: true,
            writes,
            is_long: false,
        };
        let zero = self.ssa.int(0);
        let mut at = zero;
        for (part, length) in parts.into_iter().zip(lengths) {
            match part {
                Part::Bytes(bytes) => _ = self.try_to_copy(Some(vm::Type::Byte), &[bytes, zero, joined, at, length]),
                Part::Byte(byte) => self.store(Access::element(Storage::I8), &[joined, at], byte),
                Part::Number(number) => _ = self.op(Op::CallLeaf(write), Type::Void, &[number, joined, at, length]),
            }
            at = self.ssa.binary(BinaryOp::Add, at, length);
        }
        let string = self.allocate(Node::new(Op::New(Identity(classes::STRING.loaded())), Type::Ref, &[]));
        self.store(field_access(&string_field("value")), &[string], joined);
        Ok(string)
    }
}

fn string_field(name: &str) -> vm::Field {
    classes::STRING.loaded().field_named(name).expect("a field of every JDK")
}
