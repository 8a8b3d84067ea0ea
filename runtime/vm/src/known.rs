//! Classes, fields and methods of the JDK that Rust code names, each looked up once, on first use.

use std::sync::OnceLock;

use crate::{Class, ClassId, FieldValue, Method, ObjRef, Offset, Result, Thread, access, error, vm};

/// A class of the boot loader.
pub struct KnownClass {
    name: &'static str,
    class: OnceLock<&'static Class>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass { name, class: OnceLock::new() }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    #[inline]
    pub fn load(&self, thread: &Thread) -> Result<&'static Class> {
        if let Some(class) = self.class.get() {
            return Ok(class);
        }
        let class = vm().boot_loader.load(thread, self.name.into())?;
        Ok(self.class.get_or_init(|| class))
    }

    pub fn initialized(&self, thread: &Thread) -> Result<&'static Class> {
        let class = self.load(thread)?;
        class.initialize(thread)?;
        Ok(class)
    }

    /// The class, if something has loaded it.
    #[inline]
    pub fn peek(&self) -> Option<&'static Class> {
        if let Some(class) = self.class.get() {
            return Some(class);
        }
        let class = vm().boot_loader.find(self.name.into())?;
        Some(self.class.get_or_init(|| class))
    }

    /// The class, which the caller knows to be loaded.
    #[inline]
    pub fn loaded(&self) -> &'static Class {
        self.peek().unwrap_or_else(|| panic!("{} is not loaded yet", self.name))
    }

    #[inline]
    pub fn is(&self, class: &Class) -> bool {
        self.peek().is_some_and(|known| known == class)
    }

    pub fn is_instance(&self, object: ObjRef) -> bool {
        self.peek().is_some_and(|known| Class::of(object).is_subtype_of(known))
    }
}

/// A field that a class of the boot loader declares. For a static one, the object is the class's mirror.
pub struct KnownField<T> {
    class: &'static str,
    name: &'static str,
    /// None if this JDK has no such field.
    place: OnceLock<Option<Place<T>>>,
}

#[derive(Clone, Copy)]
struct Place<T> {
    offset: Offset<T>,
    holder: &'static Class,
    /// The holder's id, unless the field is static.
    instance_of: Option<ClassId>,
}

impl<T: FieldValue> KnownField<T> {
    pub const fn new(class: &'static str, name: &'static str) -> KnownField<T> {
        KnownField { class, name, place: OnceLock::new() }
    }

    /// Whether this JDK has the field. Its class must be loaded, as it is whenever there is an object to use it on.
    #[inline]
    pub fn exists(&self) -> bool {
        self.place.get_or_init(|| self.look_up()).is_some()
    }

    #[inline]
    fn place(&self) -> &Place<T> {
        let place = self.place.get_or_init(|| self.look_up()).as_ref();
        place.unwrap_or_else(|| self.fail("is not in this JDK"))
    }

    #[inline]
    pub fn offset(&self) -> Offset<T> {
        self.place().offset
    }

    #[cold]
    fn look_up(&self) -> Option<Place<T>> {
        let holder = vm().boot_loader.find(self.class.into()).unwrap_or_else(|| self.fail("is not loaded yet"));
        let field = holder.field_named(self.name)?;
        if !T::suits(field.value_type()) {
            self.fail("has another type");
        }
        let instance_of = (!field.is_static()).then_some(field.class.id);
        Some(Place { offset: Offset::new(field.offset()), holder: field.class, instance_of })
    }

    #[cold]
    fn fail(&self, problem: &str) -> ! {
        panic!("the field {}.{} {problem}", self.class, self.name)
    }

    #[inline]
    fn offset_in(&self, object: ObjRef) -> Offset<T> {
        let place = self.place();
        if place.instance_of != Some(object.class_id()) {
            self.check_holder(place, object);
        }
        place.offset
    }

    #[inline(never)]
    fn check_holder(&self, place: &Place<T>, object: ObjRef) {
        let is_there = match place.instance_of {
            Some(_) => place.holder.is_instance(object),
            None => place.holder.mirror.get() == Some(object),
        };
        if !is_there {
            self.fail(&format!("is not in a {}", Class::of(object)));
        }
    }

    #[inline]
    pub fn get(&self, object: ObjRef) -> T {
        // SAFETY: the object and the type have been checked.
        unsafe { self.offset_in(object).get(object) }
    }

    #[inline]
    pub fn set(&self, thread: &Thread, object: ObjRef, value: T) {
        // SAFETY: as above.
        unsafe { self.offset_in(object).set(thread, object, value) }
    }
}

/// A method that a class of the boot loader declares.
pub struct KnownMethod {
    class: KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<&'static Method>,
}

impl KnownMethod {
    pub const fn new(class: &'static str, name: &'static str, descriptor: &'static str) -> KnownMethod {
        KnownMethod { class: KnownClass::new(class), name, descriptor, method: OnceLock::new() }
    }

    /// The method, with its class initialized.
    pub fn get(&self, thread: &Thread) -> Result<&'static Method> {
        let class = self.class.initialized(thread)?;
        if let Some(method) = self.method.get() {
            return Ok(method);
        }
        let Some(method) = class.find_method(self.name.into(), self.descriptor.into()) else {
            let message = format_args!("{}.{}{}", self.class.name, self.name, self.descriptor);
            return Err(thread.throw(error::NO_SUCH_METHOD, message));
        };
        Ok(self.method.get_or_init(|| method))
    }

    /// Calls the method as Java would: one that can be overridden is selected by the receiver, which is not null.
    pub fn call(&self, thread: &Thread, arguments: &[u64]) -> Result<u64> {
        let mut method = self.get(thread)?;
        if method.access() & access::STATIC == 0 {
            // SAFETY: the first word is the receiver.
            let receiver = unsafe { ObjRef::from_word(arguments[0]) }.expect("a receiver is not null");
            method = Class::of(receiver).select(thread, method)?;
        }
        crate::call(thread, method, arguments)
    }

    /// As `call`, of a method that returns a reference.
    pub fn call_for_object(&self, thread: &Thread, arguments: &[u64]) -> Result<Option<ObjRef>> {
        crate::interpreter::returned_object(self.get(thread)?, || self.call(thread, arguments))
    }

    /// Makes an object with this constructor. `arguments` leaves out the receiver.
    pub fn construct(&self, thread: &Thread, arguments: &[u64]) -> Result<ObjRef> {
        let constructor = self.get(thread)?;
        let object = crate::allocate::instance(thread, constructor.class())?;
        let mut words = smallvec::SmallVec::<[u64; 16]>::from_slice(&[object.word()]);
        words.extend_from_slice(arguments);
        crate::call(thread, constructor, &words)?;
        Ok(object)
    }
}

/// The classes that several parts of the VM name.
pub mod classes {
    use super::KnownClass;

    pub static OBJECT: KnownClass = KnownClass::new("java/lang/Object");
    pub static CLASS: KnownClass = KnownClass::new("java/lang/Class");
    pub static STRING: KnownClass = KnownClass::new("java/lang/String");
    pub static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");
    pub static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");
    pub static CLASS_LOADER: KnownClass = KnownClass::new("java/lang/ClassLoader");
    pub static THREAD: KnownClass = KnownClass::new("java/lang/Thread");
    pub static THROWABLE: KnownClass = KnownClass::new("java/lang/Throwable");
    pub static ERROR: KnownClass = KnownClass::new("java/lang/Error");
    pub static LINKAGE_ERROR: KnownClass = KnownClass::new("java/lang/LinkageError");
    pub static CLASS_NOT_FOUND: KnownClass = KnownClass::new("java/lang/ClassNotFoundException");
    pub static REFERENCE: KnownClass = KnownClass::new("java/lang/ref/Reference");
    pub static METHOD_HANDLE: KnownClass = KnownClass::new("java/lang/invoke/MethodHandle");
    pub static LAMBDA_FORM: KnownClass = KnownClass::new("java/lang/invoke/LambdaForm");
    pub static MEMBER_NAME: KnownClass = KnownClass::new("java/lang/invoke/MemberName");
    pub static VAR_HANDLE: KnownClass = KnownClass::new("java/lang/invoke/VarHandle");
}

/// The fields that several parts of the VM name.
pub mod fields {
    use super::KnownField;
    use crate::ObjRef;

    type Reference = KnownField<Option<ObjRef>>;

    /// Injected: the `&Class` that a mirror stands for.
    pub static CLASS_RECORD: KnownField<u64> = KnownField::new("java/lang/Class", "vmclass");
    pub static CLASS_LOADER: Reference = KnownField::new("java/lang/Class", "classLoader");
    pub static CLASS_MODULE: Reference = KnownField::new("java/lang/Class", "module");
    pub static CLASS_COMPONENT_TYPE: Reference = KnownField::new("java/lang/Class", "componentType");
    pub static CLASS_DATA: Reference = KnownField::new("java/lang/Class", "classData");
    /// Injected, in the JDKs that do not declare it.
    pub static CLASS_PROTECTION_DOMAIN: Reference = KnownField::new("java/lang/Class", "protectionDomain");
    /// Injected, in the JDKs that do not declare it.
    pub static CLASS_SIGNERS: Reference = KnownField::new("java/lang/Class", "signers");
    pub static STRING_VALUE: Reference = KnownField::new("java/lang/String", "value");
    pub static STRING_CODER: KnownField<u8> = KnownField::new("java/lang/String", "coder");
    pub static THROWABLE_MESSAGE: Reference = KnownField::new("java/lang/Throwable", "detailMessage");
    pub static THROWABLE_CAUSE: Reference = KnownField::new("java/lang/Throwable", "cause");
    pub static THREAD_INTERRUPTED: KnownField<bool> = KnownField::new("java/lang/Thread", "interrupted");
    pub static REFERENT: Reference = KnownField::new("java/lang/ref/Reference", "referent");
    pub static METHOD_HANDLE_FORM: Reference = KnownField::new("java/lang/invoke/MethodHandle", "form");
    pub static LAMBDA_FORM_ENTRY: Reference = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
    /// Injected: the `&Method` that a resolved `MemberName` names.
    pub static MEMBER_TARGET: KnownField<u64> = KnownField::new("java/lang/invoke/MemberName", "vmtarget");
    /// Injected: the offset of the field that a resolved `MemberName` names.
    pub static MEMBER_INDEX: KnownField<u64> = KnownField::new("java/lang/invoke/MemberName", "vmindex");
}
