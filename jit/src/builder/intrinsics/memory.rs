//! `Unsafe`, and through it the atomics and `VarHandle`s.

use vm::{Field, fields};

use super::super::fields::field_access;
use super::{Builder, Expansion, Site, storage_of};
use crate::ir::{Access, AtomicOp, Condition, Fence, Identity, Inputs, Location, Node, Op, Storage, Type, Value};

/// What the name of a method that takes a base and an offset says: `getAndAdd`, `Int`, `Release`.
struct Mode {
    action: Action,
    value_type: vm::Type,
    order: Order,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Get,
    Put,
    CompareAndSet,
    Update(AtomicOp),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Plain,
    /// Opaque, acquire or release, which cost nothing on this processor.
    Partial,
    Volatile,
}

impl Mode {
    fn parse(name: &[u8]) -> Option<Mode> {
        fn take<T: Copy>(rest: &mut &[u8], choices: &[(&str, T)]) -> Option<T> {
            let (word, meaning) = choices.iter().find(|(word, _)| rest.starts_with(word.as_bytes()))?;
            *rest = &rest[word.len()..];
            Some(*meaning)
        }
        use vm::Type::*;
        let actions = [
            ("compareAndSet", Action::CompareAndSet),
            ("weakCompareAndSet", Action::CompareAndSet),
            ("compareAndExchange", Action::Update(AtomicOp::CompareExchange)),
            ("getAndAdd", Action::Update(AtomicOp::Add)),
            ("getAndSet", Action::Update(AtomicOp::Exchange)),
            ("get", Action::Get),
            ("put", Action::Put),
        ];
        let small = [("Boolean", Boolean), ("Byte", Byte), ("Char", Char), ("Short", Short)];
        let (floating, atomic) =
            ([("Float", Float), ("Double", Double)], [("Int", Int), ("Long", Long), ("Reference", Reference)]);
        let rest = &mut &*name;
        let action = take(rest, &actions)?;
        // The library builds the other types' atomics from these.
        let value_type = match action {
            Action::Get | Action::Put => {
                take(rest, &atomic).or_else(|| take(rest, &small)).or_else(|| take(rest, &floating))?
            }
            _ => take(rest, &atomic)?,
        };
        let order = match *rest {
            b"" | b"Plain" | b"Unaligned" => Order::Plain,
            b"Opaque" | b"Acquire" | b"Release" => Order::Partial,
            b"Volatile" => Order::Volatile,
            _ => return None,
        };
        Some(Mode { action, value_type, order })
    }

    fn operand_count(&self) -> usize {
        match self.action {
            Action::Get => 0,
            Action::CompareAndSet | Action::Update(AtomicOp::CompareExchange) => 2,
            Action::Put | Action::Update(_) => 1,
        }
    }
}

impl Builder<'_> {
    pub(super) fn unsafe_access(&mut self, site @ Site { method, name, arguments }: Site) -> Expansion {
        if let [_, base, offset, ref operands @ ..] = *arguments
            && method.descriptor().starts_with(b"(Ljava/lang/Object;J")
            && let Some(mode) = Mode::parse(name).filter(|mode| mode.operand_count() == operands.len())
        {
            return self.access(mode, base, offset, operands);
        }
        let class = arguments
            .get(1)
            .and_then(|&mirror| self.as_mirror(mirror))
            .filter(|class| self.request.facts.is_initialized(class));
        match (name, class) {
            (b"loadFence" | b"storeFence" | b"storeStoreFence", _) => {
                self.op(Op::Fence(Fence::Compiler), Type::Void, &[])
            }
            (b"fullFence", _) => self.op(Op::Fence(Fence::Full), Type::Void, &[]),
            (b"allocateUninitializedArray0", _) if self.as_mirror(arguments[1]).is_some() => {
                return self.new_array_by_mirror(site, arguments[1], arguments[2]);
            }
            (b"allocateInstance", Some(class))
                if class.file().is_some() && class.is_concrete() && !vm::classes::CLASS.is(class) =>
            {
                let object = self.allocate(Node::new(Op::New(Identity(class)), Type::Ref, &[]));
                return self.gives(object);
            }
            _ => return Ok(None),
        };
        self.gives_nothing()
    }

    /// The field of this type that a base and an offset are known to name.
    fn field_at(&self, base: Value, offset: Value, value_type: vm::Type) -> Option<Field> {
        let (offset, known) = (self.ssa.graph.as_integer(offset)?, self.ssa.reference(base));
        let statics = self.as_mirror(base).into_iter().flat_map(|class| class.fields().filter(Field::is_static));
        let ancestors = known.class.filter(|_| known.non_null)?.0.ancestors();
        let mut fields = statics.chain(ancestors.flat_map(|class| class.fields().filter(|field| !field.is_static())));
        fields.find(|field| i64::from(field.offset()) == offset).filter(|field| field.value_type() == value_type)
    }

    fn access(&mut self, mode: Mode, base: Value, offset: Value, operands: &[Value]) -> Expansion {
        let field = self.field_at(base, offset, mode.value_type);
        if let Some(field) =
            field.filter(|it| mode.action == Action::Get && mode.order == Order::Plain && !it.is_volatile())
        {
            let value = self.load_field(base, &field);
            return self.gives(value);
        }
        let (storage, ordered) = (storage_of(mode.value_type), mode.order != Order::Plain);
        let (access, address) = match field {
            Some(field) => (field_access(&field), Inputs::from_slice(&[base])),
            None => {
                let location =
                    if mode.action == Action::Put { self.written_through(base, storage) } else { Location::Any };
                let access = Access { storage, location, offset: 0, shift: 0, ordered };
                (access, Inputs::from_slice(&[base, offset]))
            }
        };
        // The library does write some of its final fields this way.
        let location =
            if let Location::Final(class) = access.location { Location::Field(class) } else { access.location };
        let access = Access { location, ordered, ..access };
        let op = match mode.action {
            Action::Get => Op::Load(access),
            Action::Put => {
                self.store(access, &address, operands[0]);
                if mode.order == Order::Volatile {
                    self.op(Op::Fence(Fence::Full), Type::Void, &[base]);
                }
                return self.gives_nothing();
            }
            Action::CompareAndSet => Op::Atomic(Access { ordered: true, ..access }, AtomicOp::CompareExchange),
            Action::Update(op) => Op::Atomic(Access { ordered: true, ..access }, op),
        };
        let found = self.op(op, storage.ty(), &[&address, operands].concat());
        if mode.action == Action::Get && storage == Storage::Ref && self.may_be_referent(base, offset) {
            self.op(Op::LogReferent, Type::Void, &[found]);
        }
        let result = match mode.action {
            Action::CompareAndSet => self.op(Op::Compare(Condition::Eq), Type::I32, &[found, operands[0]]),
            _ if mode.value_type == vm::Type::Boolean => self.as_boolean(found),
            _ => found,
        };
        self.gives(result)
    }

    /// What a store through this base may change.
    fn written_through(&self, base: Value, storage: Storage) -> Location {
        match self.element_of(base).map(storage_of) {
            _ if self.ssa.is_null(base) => Location::Native,
            // A store of an element's own size would pass for an indexed one.
            Some(element) if element.shift() != storage.shift() => Location::Element(element),
            _ => Location::Any,
        }
    }

    fn may_be_referent(&self, base: Value, offset: Value) -> bool {
        let is_referents = |offset| offset == fields::REFERENT.offset().bytes() as i64;
        self.element_of(base).is_none() && self.ssa.graph.as_integer(offset).is_none_or(is_referents)
    }
}
