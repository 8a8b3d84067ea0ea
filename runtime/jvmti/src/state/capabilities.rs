//! The capabilities, each as its bit of a `jvmtiCapabilities`.

use natives::Version;

pub type Capabilities = u64;

macro_rules! capabilities {
    ($($name:ident = $bit:literal,)*) => {
        $(pub const $name: Capabilities = 1 << $bit;)*
        /// Those that are not listed are not built.
        const ALL: Capabilities = $($name)|*;
    };
}

capabilities! {
    TAGS = 0, FIELD_WRITES = 1, FIELD_READS = 2, BYTECODES = 3, SYNTHETIC = 4, OWNED_MONITORS = 5,
    CONTENDED_MONITOR = 6, MONITOR_USAGE = 7, POP_FRAME = 8, REDEFINE = 9, SIGNAL_THREAD = 10, SOURCE_FILE = 11,
    LINES = 12, DEBUG_EXTENSION = 13, LOCALS = 14, METHOD_ORDER = 15, STEPS = 16, EXCEPTIONS = 17, FRAME_POPS = 18,
    BREAKPOINTS = 19, SUSPEND = 20, REDEFINE_ANY = 21, OWN_CPU_TIME = 22, CPU_TIME = 23, METHOD_ENTRIES = 24,
    METHOD_EXITS = 25, ALL_CLASS_HOOKS = 26, COMPILED_METHODS = 27, MONITOR_EVENTS = 28, COLLECTIONS = 31,
    OBJECT_FREES = 32, EARLY_RETURN = 33, MONITOR_DEPTHS = 34, CONSTANT_POOL = 35, NATIVE_PREFIX = 36, RETRANSFORM = 37,
    RETRANSFORM_ANY = 38, NO_MORE_HEAP = 39, NO_MORE_THREADS = 40, VIRTUAL_THREADS = 44,
}

pub const NONE: Capabilities = 0;
/// Stands for any that is not built: no environment has it.
pub const ABSENT: Capabilities = 1 << 63;

/// Those for which the VM must be debuggable from its start.
pub const DEBUGGING: Capabilities = (FIELD_WRITES | FIELD_READS | POP_FRAME | DEBUG_EXTENSION | LOCALS | STEPS)
    | (EXCEPTIONS | FRAME_POPS | BREAKPOINTS | METHOD_ENTRIES | METHOD_EXITS | EARLY_RETURN);

/// Those that an environment could add now.
pub fn potential(is_starting: bool) -> Capabilities {
    let too_late = if is_starting || vm::vm().is_debuggable() { NONE } else { DEBUGGING };
    let too_new = if natives::state::jdk().version == Version::Jdk17 { VIRTUAL_THREADS } else { NONE };
    ALL & !too_late & !too_new
}
