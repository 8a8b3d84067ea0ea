//! The operations, and what each means. Inputs are written `[a, b]`.

use super::{
    Access, AtomicOp, Barriers, ClassRef, Condition, Constant, Fence, Guess, Identity, Location, MethodRef, Storage,
};

/// `[a, b]`, both of the result's type, except that a shift count is an `I32`, taken modulo the width.
/// Integers wrap. On vectors each works lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Java's `/`. An integer divisor is never 0, but MIN / -1 may occur, and gives MIN.
    Div,
    /// Java's `%`, on integers only. The divisor is never 0; MIN % -1 gives 0.
    Rem,
    /// The divisor is never 0.
    UnsignedDiv,
    /// The divisor is never 0.
    UnsignedRem,
    /// The upper half of the signed product.
    MulHigh,
    UnsignedMulHigh,
    And,
    Or,
    Xor,
    Shl,
    /// Java's `>>`.
    Shr,
    /// Java's `>>>`.
    UnsignedShr,
    RotateLeft,
    /// `Math.min`: signed; for floats NaN wins, and -0 is below 0.
    Min,
    Max,
}

/// `[a]`, of the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest integer, ties to even.
    Rint,
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
}

/// `[a]`, to the node's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Java's cast between any two of int, long, float and double: floats saturate, and NaN gives 0.
    Numeric,
    /// `I32` to `I64`, unsigned.
    ZeroExtend,
    /// `I32` to `I32`, sign-extending the low 8 bits.
    ToByte,
    /// `I32` to `I32`, sign-extending the low 16 bits.
    ToShort,
    /// The same bits: between `I32` and `F32`, `I64` and `F64`, or two vectors.
    Bits,
}

/// A *mask* is a vector of integers that are each all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `[a, b]`: the mask of the lanes where the condition holds.
    Compare(Condition),
    /// `[mask, a, b]`: `a` in the mask's lanes, and `b` in the rest.
    Blend,
    /// `[mask]`: an `I32` with a bit for each lane.
    SignBits,
    /// `[mask]`: a byte of 1 or 0 for each lane, as [`super::Lanes::as_booleans`] has them.
    ToBooleans,
    FromBooleans,
}

/// A runtime function that may do anything: allocate, run Java, throw. It gets each input as one
/// word, and runs with no conservative scan of its own: references that it needs after a
/// safepoint are its to pin.
pub struct Routine {
    pub name: &'static str,
    pub function: fn(&vm::Exact, &[u64]) -> vm::Result<u64>,
}

/// An `extern "C"` function that neither stops at a safepoint nor throws. Its parameters are the
/// node's inputs by their types (a `Ref` is a pointer), and its result is of the node's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub name: &'static str,
    pub address: usize,
    /// Whether the result depends on memory.
    pub reads: bool,
    /// What it may write. A leaf that writes nothing is dropped if its result is unused.
    pub writes: Option<Location>,
    /// Its time depends on a length, up to a millisecond or so. Until polls are placed, its node has the state from
    /// which its instruction runs again, for a poll in front of it.
    pub is_long: bool,
}

/// Whom a call reaches. The inputs are the arguments, the receiver first, which is never null.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    /// Exactly this method, whose class needs no initialization. It may be native or a linker.
    Direct(MethodRef),
    /// What the receiver's class selects for this resolved method of a class.
    Virtual(MethodRef),
    /// What the receiver's class selects for this resolved method of an interface. Throws as
    /// `invokeinterface` does if the class does not implement it.
    Interface(MethodRef),
    /// The method that one more input, the last, points to: a `&Method` as an `I64`.
    Indirect,
    Runtime(Identity<Routine>),
    /// The JNI function of this method, whose address is the last input. A static method's first is its mirror.
    Jni(MethodRef),
    /// The C function whose address is the last input. A `Ref` and the `I64` after it add up to one argument.
    Foreign {
        is_critical: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(Constant),
    /// The argument word with this number, or at an on-stack replacement the local with this JVM
    /// index. Only at the start of the entry block.
    Parameter(u16),
    /// At an on-stack replacement, the object of the lock-stack entry this far below the top.
    /// Only at the start of the entry block.
    HeldMonitor(u16),
    Phi,
    /// Stands for an object that was never allocated. Only frame states name it.
    Removed,

    /// `[constant]`: the same value, made once, here.
    Hold,
    Binary(BinaryOp),
    Unary(UnaryOp),
    Convert(Conversion),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// `[a, b]`: 1 if the condition holds, else 0.
    Compare(Condition),
    /// `[a, b]`: -1, 0 or 1 as `a` is less than, equal to or greater than `b`; `unordered` for NaN.
    Order {
        unordered: i8,
    },
    /// `[a, b, x, y]`: `x` if the condition holds of `a` and `b`, else `y`.
    Select(Condition),
    /// `[a]`: a vector with the scalar (its low bits, for narrow lanes) in every lane.
    Splat,
    /// `[vector]`: one lane, sign-extended if it is narrow.
    Lane(u8),
    Vector(VectorOp),

    /// `[object]`, not null: the id of its class.
    ClassOf,
    /// `[array]`, not null.
    ArrayLength,
    /// `[class id]`: the `&Class`, as an `I64`.
    ClassAddress,
    /// `[class id, class id]`: 1 if the first is assignable to the second, else 0. The second is
    /// usually a [`Constant::Class`], of any kind: class, interface or array.
    IsSubtype,
    /// The `&Thread`, as an `I64`. Each use reads it anew, since a virtual thread may change carriers at a safepoint.
    CurrentThread,

    /// `[address..]`.
    Load(Access),
    /// `[address.., value]`.
    Store(Access, Barriers),
    Atomic(Access, AtomicOp),
    /// `[]`, or `[object]` if it completes a volatile store into that.
    Fence(Fence),
    /// `[object]`, maybe null: while marking, log it as the pre-write barrier would. It follows
    /// the load of a `Reference`'s referent.
    LogReferent,
    /// `[object]`: emits nothing, but the object stays reachable until here.
    KeepAlive,

    /// A zeroed instance of an initialized class. Safepoint; may throw.
    ///
    /// Stores into it need no barriers until the next safepoint, even after the slow path.
    New(ClassRef),
    /// `[class id, length]`: a zeroed array of that array class, whose elements lie as given.
    /// Safepoint; may throw, as for a negative length.
    NewArray(Storage),
    /// `[object]`, not null. Safepoint, whose state already holds the monitor; never throws.
    MonitorEnter,
    /// `[object]`, which is the top of the lock stack. No safepoint, and never throws.
    MonitorExit,
    /// Safepoint; may throw. The result is of the node's type.
    Call(Callee),
    CallLeaf(Leaf),
    /// Safepoint, if one is asked for; never throws.
    Poll,
    /// `[a, b]`: unless the condition holds, record the guess as failed and deoptimize to the node's state.
    Guard(Condition, Guess),
    /// Takes the pending exception from the thread. First in the second successor of a [`Op::Catch`].
    TakeException,

    // Terminators.
    Goto,
    /// `[a, b]`: to the first successor if the condition holds, else to the second.
    Branch(Condition),
    /// `[key]`: by the table with this index in [`super::Graph::switches`].
    Switch(u32),
    /// Follows a node marked [`super::OnThrow::Catch`], the last of its block: to the first
    /// successor if it completed, else, with the exception still pending, to the second.
    Catch,
    /// `[]` or `[value]`. No monitor is held.
    Return,
    /// `[exception]`, not null: makes it pending and leaves the frame. No monitor is held.
    Unwind,
    /// Like a guard that always fails.
    Deoptimize(Guess),
    /// Follows a call that always throws.
    Unreachable,
}

impl Op {
    /// Whether the collector may run, and the code be invalidated, during this node. If it has
    /// been when the node completes, the frame deoptimizes to the node's state.
    pub fn is_safepoint(self) -> bool {
        matches!(self, Op::New(_) | Op::NewArray(_) | Op::MonitorEnter | Op::Call(_) | Op::Poll)
    }

    pub fn may_throw(self) -> bool {
        matches!(self, Op::New(_) | Op::NewArray(_) | Op::Call(_))
    }

    pub fn needs_state(self) -> bool {
        self.is_safepoint() || matches!(self, Op::Guard(..) | Op::Deoptimize(_))
    }

    pub fn is_long(self) -> bool {
        matches!(self, Op::CallLeaf(Leaf { is_long: true, .. }))
    }

    /// Whether it may take so much longer than an instruction that a loop with it must poll each time round.
    pub fn is_slow(self) -> bool {
        use Op::*;
        matches!(self, Call(_) | CallLeaf(_) | MonitorEnter | MonitorExit | Atomic(..) | Fence(super::Fence::Full))
    }

    /// Whether the result depends on the inputs alone, so that equal nodes have equal values.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Binary(_) | Op::Unary(_) | Op::Convert(_) | Op::FusedMultiplyAdd => true,
            Op::Compare(_) | Op::Order { .. } | Op::Select(_) | Op::Splat | Op::Lane(_) | Op::Vector(_) => true,
            Op::ClassOf | Op::ArrayLength | Op::ClassAddress | Op::IsSubtype | Op::CurrentThread => true,
            Op::Load(access) => access.location == Location::Immutable,
            Op::CallLeaf(leaf) => !leaf.reads && leaf.writes.is_none(),
            _ => false,
        }
    }

    /// Whether the node may be dropped when nothing uses its value.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Load(access) => !access.ordered,
            Op::CallLeaf(leaf) => leaf.writes.is_none(),
            Op::Phi | Op::Parameter(_) | Op::HeldMonitor(_) => true,
            _ => self.is_pure(),
        }
    }
}
