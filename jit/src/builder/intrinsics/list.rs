//! Every method of the library that may be an intrinsic. A test checks the list against each JDK.

use vm::Method;

/// Which part of the builder expands a method.
#[derive(Clone, Copy)]
pub(super) enum Family {
    Math,
    Bits,
    Objects,
    Classes,
    Arrays,
    EqualBytes,
    Memory,
    Concatenation,
    Handles,
    Vectors,
}

const MATH: &str = "abs sqrt floor ceil rint min max multiplyHigh unsignedMultiplyHigh fma pow signum";
const INTEGERS: &str = "numberOfLeadingZeros numberOfTrailingZeros bitCount reverseBytes rotateLeft rotateRight \
    divideUnsigned remainderUnsigned";
const CLASS: &str =
    "cast isInstance isAssignableFrom isInterface isArray isPrimitive isHidden getModifiers getSuperclass";
const THREAD: &str =
    "onSpinWait currentThread currentCarrierThread setCurrentThread scopedValueCache setScopedValueCache";
const VECTORS: &str = "fromBitsCoerced load store extract unaryOp binaryOp ternaryOp broadcastInt compare blend convert \
    reductionCoerced test maskReductionCoerced maybeRebox";
const UNSAFE: &str = "jdk/internal/misc/Unsafe";

/// A class, and the names of its methods with spaces between. An expansion sees every overload.
static LIST: &[(&str, &str, Family)] = &[
    ("java/lang/Math", MATH, Family::Math),
    ("java/lang/StrictMath", MATH, Family::Math),
    ("java/lang/Integer", INTEGERS, Family::Bits),
    ("java/lang/Long", INTEGERS, Family::Bits),
    ("java/lang/Float", "floatToRawIntBits floatToIntBits intBitsToFloat", Family::Bits),
    ("java/lang/Double", "doubleToRawLongBits doubleToLongBits longBitsToDouble", Family::Bits),
    ("java/lang/Object", "<init> getClass hashCode clone", Family::Objects),
    ("java/lang/System", "identityHashCode arraycopy", Family::Objects),
    ("java/lang/Thread", THREAD, Family::Objects),
    ("java/lang/VirtualThread", "notifyJvmtiMount notifyJvmtiUnmount notifyJvmtiDisableSuspend", Family::Objects),
    ("java/lang/ref/Reference", "reachabilityFence refersTo0", Family::Objects),
    ("java/lang/ref/PhantomReference", "refersTo0", Family::Objects),
    ("java/lang/Class", CLASS, Family::Classes),
    ("jdk/internal/reflect/Reflection", "getCallerClass getClassAccessFlags", Family::Classes),
    ("java/lang/reflect/Array", "newArray getLength", Family::Arrays),
    ("java/lang/StringUTF16", "getChar putChar", Family::Arrays),
    ("jdk/internal/util/Preconditions", "checkIndex", Family::Arrays),
    ("java/lang/StringLatin1", "equals", Family::EqualBytes),
    (
        UNSAFE,
        "loadFence storeFence storeStoreFence fullFence allocateUninitializedArray0 allocateInstance",
        Family::Memory,
    ),
    ("java/lang/invoke/MethodHandleImpl", "isCompileConstant profileBoolean", Family::Handles),
    ("java/lang/invoke/MutableCallSite", "getTarget", Family::Handles),
    ("java/lang/invoke/VolatileCallSite", "getTarget", Family::Handles),
    (super::vectors::SUPPORT, VECTORS, Family::Vectors),
];

/// Each intrinsic's class and name.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    LIST.iter().flat_map(|&(class, names, _)| names.split(' ').map(move |name| (class, name)))
}

pub(super) fn family_of(method: &Method) -> Option<Family> {
    let (class, name) = (method.class().name(), method.name());
    // These have no bytecode, or none that says what they must do.
    let is_needed = || method.is_native() || method.is_object_constructor() || name == "reachabilityFence";
    if !method.class().loader().is_boot() || !(vm::vm().options.use_stand_ins || is_needed()) {
        return None;
    }
    match () {
        // The VM makes these two kinds, and the accesses of `Unsafe` are known by the parts of their names.
        _ if method.linker().is_some() => Some(Family::Handles),
        _ if method.is_native() && class.starts_with(b"java/lang/String$$Concat") => Some(Family::Concatenation),
        _ if class == UNSAFE => Some(Family::Memory),
        _ => LIST.iter().find(|it| class == it.0 && it.1.split(' ').any(|listed| name == listed)).map(|it| it.2),
    }
}
