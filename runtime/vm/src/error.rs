//! Java exceptions, as Rust code throws and catches them.

use std::fmt::Display;

use crate::{Class, KnownClass, ObjRef, Thread, allocate, exhaustion, fields, string, vm};

/// Says that an exception is pending in the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thrown;

pub type Result<T> = std::result::Result<T, Thrown>;

pub const ABSTRACT_METHOD: &str = "java/lang/AbstractMethodError";
pub const ARITHMETIC: &str = "java/lang/ArithmeticException";
pub const ARRAY_INDEX: &str = "java/lang/ArrayIndexOutOfBoundsException";
pub const ARRAY_STORE: &str = "java/lang/ArrayStoreException";
pub const CLASS_CAST: &str = "java/lang/ClassCastException";
pub const CLASS_CIRCULARITY: &str = "java/lang/ClassCircularityError";
pub const CLASS_FORMAT: &str = "java/lang/ClassFormatError";
pub const CLASS_NOT_FOUND: &str = "java/lang/ClassNotFoundException";
pub const ILLEGAL_ACCESS: &str = "java/lang/IllegalAccessError";
pub const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
pub const ILLEGAL_MONITOR_STATE: &str = "java/lang/IllegalMonitorStateException";
pub const ILLEGAL_STATE: &str = "java/lang/IllegalStateException";
pub const INCOMPATIBLE_CLASS_CHANGE: &str = "java/lang/IncompatibleClassChangeError";
pub const INDEX_OUT_OF_BOUNDS: &str = "java/lang/IndexOutOfBoundsException";
pub const INITIALIZER: &str = "java/lang/ExceptionInInitializerError";
pub const INSTANTIATION_ERROR: &str = "java/lang/InstantiationError";
pub const INTERNAL: &str = "java/lang/InternalError";
pub const INTERRUPTED: &str = "java/lang/InterruptedException";
pub const LINKAGE: &str = "java/lang/LinkageError";
pub const NEGATIVE_ARRAY_SIZE: &str = "java/lang/NegativeArraySizeException";
pub const NO_CLASS_DEF: &str = "java/lang/NoClassDefFoundError";
pub const NO_SUCH_FIELD: &str = "java/lang/NoSuchFieldError";
pub const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";
pub const NULL_POINTER: &str = "java/lang/NullPointerException";
pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";
pub const SECURITY: &str = "java/lang/SecurityException";
pub const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
pub const UNSATISFIED_LINK: &str = "java/lang/UnsatisfiedLinkError";
pub const UNSUPPORTED_OPERATION: &str = "java/lang/UnsupportedOperationException";
pub const VERIFY: &str = "java/lang/VerifyError";

pub(crate) fn fail_to_start(cause: impl Display) -> ! {
    let _ = std::io::Write::write_fmt(
        &mut heap::Console::Error,
        format_args!("Error occurred during initialization of VM\n{cause}\n"),
    );
    std::process::exit(1)
}

impl Thread {
    /// Throws a new exception of the boot class named `class`. If making it fails, that failure is thrown instead.
    #[cold]
    pub fn throw(&self, class: &str, message: impl Display) -> Thrown {
        self.throw_new(class, Some(&message.to_string()), None)
    }

    #[cold]
    pub fn throw_without_message(&self, class: &str) -> Thrown {
        self.throw_new(class, None, None)
    }

    #[cold]
    pub fn throw_new(&self, class: &str, message: Option<&str>, cause: Option<ObjRef>) -> Thrown {
        if !exhaustion::is_prepared() {
            fail_to_start(format_args!("{class}: {}", message.unwrap_or_default()));
        }
        self.take_exception();
        let made = vm().boot_loader.load(self, class.into()).and_then(|class| self.new_exception(class, message));
        let Ok(exception) = made else { return Thrown };
        if cause.is_some() {
            fields::THROWABLE_CAUSE.set(self, exception, cause);
        }
        self.throw_object(exception)
    }

    /// Constructs an exception, without throwing it.
    pub fn new_exception(&self, class: &'static Class, message: Option<&str>) -> Result<ObjRef> {
        class.initialize(self)?;
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.find_method("<init>".into(), descriptor.into()) else {
            return Err(self.throw(NO_SUCH_METHOD, format_args!("{class}.<init>{descriptor}")));
        };
        let message = message.map(|text| string::new(self, text)).transpose()?;
        let exception = allocate::instance(self, class)?;
        let arguments = [exception.word(), crate::word(message)];
        crate::call(self, constructor, &arguments[..constructor.argument_count()])?;
        Ok(exception)
    }

    #[cold]
    pub fn throw_null_pointer(&self) -> Thrown {
        self.throw_without_message(NULL_POINTER)
    }

    #[cold]
    pub fn throw_division_by_zero(&self) -> Thrown {
        self.throw(ARITHMETIC, "/ by zero")
    }

    #[cold]
    pub fn throw_array_index(&self, index: i32, length: usize) -> Thrown {
        self.throw(ARRAY_INDEX, format_args!("Index {index} out of bounds for length {length}"))
    }

    #[cold]
    pub fn throw_array_store(&self, value: &Class) -> Thrown {
        self.throw(ARRAY_STORE, value)
    }

    #[cold]
    pub fn throw_class_cast(&self, from: &Class, to: &Class) -> Thrown {
        let places = from.describe_places(to);
        self.throw(CLASS_CAST, format_args!("class {from} cannot be cast to class {to} ({places})"))
    }

    #[cold]
    pub fn throw_not_implemented(&self, receiver: &Class, interface: &Class) -> Thrown {
        let message = format_args!("Class {receiver} does not implement the requested interface {interface}");
        self.throw(INCOMPATIBLE_CLASS_CHANGE, message)
    }

    /// Takes the pending exception if it is an instance of `class`.
    pub fn catch(&self, class: &KnownClass) -> Option<ObjRef> {
        self.exception().filter(|&exception| class.is_instance(exception))?;
        self.take_exception()
    }
}

/// The detail message of a throwable, read without running Java code.
pub fn message_of(throwable: ObjRef) -> Option<String> {
    fields::THROWABLE_MESSAGE.get(throwable).map(string::to_rust)
}
