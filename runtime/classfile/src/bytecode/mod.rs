//! Bytecode, decoded into a normal form: short and wide variants are merged, and branch targets are absolute.

mod decode;

pub use decode::{decode, instructions, instructions_in, try_decode};

use crate::ConstantPool;
use crate::descriptor::{self, Kind, Type};

/// A `u16` operand is an index into the constant pool or the locals, and a `u32` one is a branch target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Type::Byte` also serves arrays of `boolean`.
    ArrayLoad(Type),
    ArrayStore(Type),
    Stack(StackOp),
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert(Kind, Type),
    CompareLong,
    /// `nan` is the result when either operand is NaN.
    CompareFloat {
        kind: Kind,
        nan: i8,
    },
    IfZero(Condition, u32),
    IfInt(Condition, u32),
    /// `Eq` branches on null, and `Ne` on anything else.
    IfNull(Condition, u32),
    IfReference(Condition, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(Type),
    /// The operand names the element class.
    NewReferenceArray(u16),
    /// The array class, and the number of dimensions to allocate.
    NewMultiArray(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StackOp {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

impl StackOp {
    /// How many slots the instruction pops, and which of them it then pushes; 0 is the deepest one popped.
    pub const fn shuffle(self) -> (usize, &'static [usize]) {
        match self {
            StackOp::Pop => (1, &[]),
            StackOp::Pop2 => (2, &[]),
            StackOp::Dup => (1, &[0, 0]),
            StackOp::DupX1 => (2, &[1, 0, 1]),
            StackOp::DupX2 => (3, &[2, 0, 1, 2]),
            StackOp::Dup2 => (2, &[0, 1, 0, 1]),
            StackOp::Dup2X1 => (3, &[1, 2, 0, 1, 2]),
            StackOp::Dup2X2 => (4, &[2, 3, 0, 1, 2, 3]),
            StackOp::Swap => (2, &[1, 0]),
        }
    }
}

impl BinaryOp {
    /// The right operand of a shift is an int, whatever the left one is.
    pub const fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr)
    }
}

/// A `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch<'a> {
    bci: u32,
    default: u32,
    /// The first key of a `tableswitch`.
    low: Option<i32>,
    /// Offsets, each after its key unless this is a `tableswitch`.
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    pub fn default(&self) -> u32 {
        self.default
    }

    /// The number of cases, the default not counted.
    pub fn len(&self) -> usize {
        if self.is_table() { self.words.len() } else { self.words.len() / 2 }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether the keys are consecutive by construction.
    pub fn is_table(&self) -> bool {
        self.low.is_some()
    }

    /// Each key and its target, by ascending key.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + DoubleEndedIterator + Clone + use<'a> {
        let Switch { bci, low, words, .. } = *self;
        let word = move |index: usize| i32::from_be_bytes(words[index]);
        (0..self.len()).map(move |case| match low {
            Some(low) => (low + case as i32, bci.wrapping_add_signed(word(case))),
            None => (word(2 * case), bci.wrapping_add_signed(word(2 * case + 1))),
        })
    }
}

impl Instruction<'_> {
    /// Whether the next instruction can follow this one directly. A `jsr` reaches it only through a `ret`.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    /// Calls `visit` with every branch target, repeats included.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        use Instruction::*;
        match *self {
            IfZero(_, target) | IfInt(_, target) | IfNull(_, target) | IfReference(_, target) => visit(target),
            Goto(target) | Jsr(target) => visit(target),
            Switch(switch) => {
                visit(switch.default());
                switch.cases().for_each(|(_, target)| visit(target));
            }
            _ => {}
        }
    }

    /// The slots that the instruction pops, and the value that it then pushes; a return address counts as an int.
    /// What a `Stack` instruction pushes is told by [`StackOp::shuffle`] instead.
    pub fn stack_effect(&self, pool: &ConstantPool) -> (usize, Option<Kind>) {
        use Instruction::*;
        const INT: Option<Kind> = Some(Kind::Int);
        const REFERENCE: Option<Kind> = Some(Kind::Reference);
        let field = |index| Type::of(pool.name_and_type(index).1);
        let call = |index, receiver: usize| {
            let method = pool.name_and_type(index).1;
            (receiver + descriptor::parameter_slots(method), Type::of(descriptor::result(method)).kind())
        };
        match *self {
            Nop | Increment(..) | Goto(_) | Ret(_) | Return(None) => (0, None),
            Null | New(_) => (0, REFERENCE),
            Int(_) | Jsr(_) => (0, INT),
            Long(_) => (0, Some(Kind::Long)),
            Float(_) => (0, Some(Kind::Float)),
            Double(_) => (0, Some(Kind::Double)),
            Ldc(index) => (0, pool.loadable_kind(index)),
            Load(kind, _) => (0, Some(kind)),
            Store(kind, _) | Return(Some(kind)) => (kind.slots(), None),
            ArrayLoad(element) => (2, element.kind()),
            ArrayStore(element) => (2 + element.slots(), None),
            Stack(op) => (op.shuffle().0, None),
            Binary(kind, op) if op.is_shift() => (kind.slots() + 1, Some(kind)),
            Binary(kind, _) => (2 * kind.slots(), Some(kind)),
            Negate(kind) => (kind.slots(), Some(kind)),
            Convert(from, to) => (from.slots(), to.kind()),
            CompareLong => (4, INT),
            CompareFloat { kind, .. } => (2 * kind.slots(), INT),
            IfZero(..) | IfNull(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, None),
            IfInt(..) | IfReference(..) => (2, None),
            GetStatic(index) => (0, field(index).kind()),
            PutStatic(index) => (field(index).slots(), None),
            GetField(index) => (1, field(index).kind()),
            PutField(index) => (1 + field(index).slots(), None),
            Invoke(InvokeKind::Static, index) | InvokeDynamic(index) => call(index, 0),
            Invoke(_, index) => call(index, 1),
            NewArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, REFERENCE),
            NewMultiArray(_, dimensions) => (usize::from(dimensions), REFERENCE),
            ArrayLength | InstanceOf(_) => (1, INT),
        }
    }
}
