//! The error codes.

use vm::{KnownClass, Thread, Thrown};

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! errors {
    ($($name:ident = $number:literal,)*) => {
        /// A `jvmtiError` but `JVMTI_ERROR_NONE`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Error {
            $($name = $number,)*
        }

        const ALL: &[Error] = &[$(Error::$name,)*];
    };
}

errors! {
    InvalidThread = 10, InvalidThreadGroup = 11, InvalidPriority = 12, ThreadNotSuspended = 13, ThreadSuspended = 14,
    ThreadNotAlive = 15, InvalidObject = 20, InvalidClass = 21, ClassNotPrepared = 22, InvalidMethodid = 23,
    InvalidLocation = 24, InvalidFieldid = 25, InvalidModule = 26, NoMoreFrames = 31, OpaqueFrame = 32,
    TypeMismatch = 34, InvalidSlot = 35, Duplicate = 40, NotFound = 41, InvalidMonitor = 50, NotMonitorOwner = 51,
    Interrupt = 52, InvalidClassFormat = 60, CircularClassDefinition = 61, FailsVerification = 62,
    UnsupportedRedefinitionMethodAdded = 63, UnsupportedRedefinitionSchemaChanged = 64, InvalidTypestate = 65,
    UnsupportedRedefinitionHierarchyChanged = 66, UnsupportedRedefinitionMethodDeleted = 67, UnsupportedVersion = 68,
    NamesDontMatch = 69, UnsupportedRedefinitionClassModifiersChanged = 70,
    UnsupportedRedefinitionMethodModifiersChanged = 71, UnsupportedRedefinitionClassAttributeChanged = 72,
    UnsupportedOperation = 73, UnmodifiableClass = 79, UnmodifiableModule = 80, NotAvailable = 98,
    MustPossessCapability = 99, NullPointer = 100, AbsentInformation = 101, InvalidEventType = 102,
    IllegalArgument = 103, NativeMethod = 104, ClassLoaderUnsupported = 106, OutOfMemory = 110, AccessDenied = 111,
    WrongPhase = 112, Internal = 113, UnattachedThread = 115, InvalidEnvironment = 116,
}

impl Error {
    /// The code that C gets for an outcome.
    pub fn code(outcome: Result<()>) -> u32 {
        outcome.map_or_else(|error| error as u32, |()| 0)
    }

    /// The name of a code in `jvmti.h`.
    pub fn name(code: u32) -> Option<String> {
        let name = if code == 0 { "None".into() } else { format!("{:?}", ALL.iter().find(|&&it| it as u32 == code)?) };
        let letters = name.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
        Some(format!("JVMTI_ERROR{}", letters.collect::<String>().to_uppercase()))
    }
}

/// The exception is dropped when the function returns.
impl From<Thrown> for Error {
    fn from(_: Thrown) -> Error {
        static OUT_OF_MEMORY: KnownClass = KnownClass::new(vm::error::OUT_OF_MEMORY);
        let exception = Thread::current().and_then(Thread::exception);
        if exception.is_some_and(|it| OUT_OF_MEMORY.is_instance(it)) { Error::OutOfMemory } else { Error::Internal }
    }
}
