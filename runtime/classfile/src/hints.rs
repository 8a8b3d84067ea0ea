//! The JDK's own annotations that ask something of the VM.

use std::ops::{BitOr, BitOrAssign};

/// A set of such annotations. Any class can carry them: the VM decides whose to believe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints(u16);

impl Hints {
    pub const NONE: Hints = Hints(0);
    pub const HIDDEN: Hints = Hints(1 << 0);
    pub const CALLER_SENSITIVE: Hints = Hints(1 << 1);
    pub const FORCE_INLINE: Hints = Hints(1 << 2);
    pub const DONT_INLINE: Hints = Hints(1 << 3);
    pub const LAMBDA_FORM_COMPILED: Hints = Hints(1 << 4);
    pub const RESERVED_STACK_ACCESS: Hints = Hints(1 << 5);
    pub const STABLE: Hints = Hints(1 << 6);
    pub const CONTENDED: Hints = Hints(1 << 7);
    pub const SCOPED: Hints = Hints(1 << 8);

    pub const fn contains(self, other: Hints) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn of_annotation(descriptor: &[u8]) -> Hints {
        match descriptor {
            b"Ljdk/internal/vm/annotation/Hidden;" => Hints::HIDDEN,
            b"Ljdk/internal/reflect/CallerSensitive;" => Hints::CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/ForceInline;" => Hints::FORCE_INLINE,
            b"Ljdk/internal/vm/annotation/DontInline;" => Hints::DONT_INLINE,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => Hints::LAMBDA_FORM_COMPILED,
            b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => Hints::RESERVED_STACK_ACCESS,
            b"Ljdk/internal/vm/annotation/Stable;" => Hints::STABLE,
            b"Ljdk/internal/vm/annotation/Contended;" => Hints::CONTENDED,
            b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;" => Hints::SCOPED,
            _ => Hints::NONE,
        }
    }
}

impl BitOr for Hints {
    type Output = Hints;

    fn bitor(self, other: Hints) -> Hints {
        Hints(self.0 | other.0)
    }
}

impl BitOrAssign for Hints {
    fn bitor_assign(&mut self, other: Hints) {
        self.0 |= other.0;
    }
}
