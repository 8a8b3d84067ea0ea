//! The objects that stand for fields, methods, constructors, parameters and record components.
//!
//! A member's `slot` is its place in the class file.

use classfile::{Annotations, descriptor};
use vm::{
    Class, Field, KnownClass, KnownField, KnownMethod, Method, ObjRef, ReferenceArray, Result, Thread, Version, access,
    allocate, error, resolve, string,
};

use super::{FIELD_MODIFIERS, METHOD_MODIFIERS, class_array, optional_bytes, optional_text};
use crate::library::objects::ReferenceField;
use crate::table::{Table, natives};

pub(super) const NATIVES: Table = natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => declared_methods,
        "getDeclaredConstructors0" => declared_constructors,
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => method_type_annotations,
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => field_type_annotations,
    }
};

/// What the classes `Field`, `Method` and `Constructor` each declare.
struct MemberClass {
    class: KnownClass,
    holder: ReferenceField,
    slot: KnownField<i32>,
    modifiers: KnownField<i32>,
    signature: ReferenceField,
    annotations: ReferenceField,
}

/// What `Method` and `Constructor` each declare besides.
struct ExecutableClass {
    member: MemberClass,
    parameter_types: ReferenceField,
    exception_types: ReferenceField,
    parameter_annotations: ReferenceField,
}

const FIELD_CLASS: &str = "java/lang/reflect/Field";
const METHOD_CLASS: &str = "java/lang/reflect/Method";
const COMPONENT_CLASS: &str = "java/lang/reflect/RecordComponent";

static FIELD: MemberClass = MemberClass::new(FIELD_CLASS);
static METHOD: ExecutableClass = ExecutableClass::new(METHOD_CLASS);
static CONSTRUCTOR: ExecutableClass = ExecutableClass::new("java/lang/reflect/Constructor");
static COMPONENT: KnownClass = KnownClass::new(COMPONENT_CLASS);
static NEW_PARAMETER: KnownMethod =
    KnownMethod::new("java/lang/reflect/Parameter", "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");

/// Sets a reference field that only this place names.
macro_rules! set {
    ($thread:expr, $object:expr, $class:expr, $name:literal, $value:expr) => {{
        static FIELD: ReferenceField = KnownField::new($class, $name);
        let value = $value;
        FIELD.set($thread, $object, value);
    }};
}

impl MemberClass {
    const fn new(class: &'static str) -> MemberClass {
        MemberClass {
            class: KnownClass::new(class),
            holder: KnownField::new(class, "clazz"),
            slot: KnownField::new(class, "slot"),
            modifiers: KnownField::new(class, "modifiers"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
        }
    }

    fn make(
        &self,
        thread: &Thread,
        (holder, slot): (Version, u16),
        modifiers: u16,
        signature: u16,
        annotations: Option<&Annotations>,
    ) -> Result<ObjRef> {
        let object = allocate::instance(thread, self.class.initialized(thread)?)?;
        self.holder.set(thread, object, Some(holder.object()));
        self.slot.set(thread, object, slot.into());
        self.modifiers.set(thread, object, modifiers.into());
        self.signature.set(thread, object, optional_text(thread, holder, signature)?);
        self.annotations.set(
            thread,
            object,
            optional_bytes(thread, annotations.and_then(|it| it.declared.as_deref()))?,
        );
        Ok(object)
    }

    fn place(&self, object: ObjRef) -> (&'static Class, usize) {
        (Class::of_mirror(self.holder.get(object).expect("a member has a class")), self.slot.get(object) as usize)
    }
}

impl ExecutableClass {
    const fn new(class: &'static str) -> ExecutableClass {
        ExecutableClass {
            member: MemberClass::new(class),
            parameter_types: KnownField::new(class, "parameterTypes"),
            exception_types: KnownField::new(class, "exceptionTypes"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }

    fn of(object: ObjRef) -> &'static ExecutableClass {
        if METHOD.member.class.is_instance(object) { &METHOD } else { &CONSTRUCTOR }
    }
}

/// The field that a `Field` stands for.
pub(crate) fn field_of(object: ObjRef) -> Field {
    let (class, slot) = FIELD.place(object);
    class.field_at(slot).expect("the slot is one that `field_object` gave")
}

/// The method that a `Method` or `Constructor` stands for.
pub(crate) fn method_of(object: ObjRef) -> &'static Method {
    let (class, slot) = ExecutableClass::of(object).member.place(object);
    &class.methods()[slot]
}

pub(super) fn parameter_types(executable: ObjRef) -> ReferenceArray {
    ReferenceArray::of(ExecutableClass::of(executable).parameter_types.get(executable).expect("it is always set"))
}

/// Whether even reflection may not write the field.
pub(crate) fn is_trusted_final(field: &Field) -> bool {
    field.is_final() && (field.is_static() || field.class.is_hidden() || field.class.is_record())
}

/// A new `Field`.
pub(crate) fn field_object(thread: &Thread, field: Field) -> Result<ObjRef> {
    static TRUSTED_FINAL: KnownField<bool> = KnownField::new(FIELD_CLASS, "trustedFinal");
    let Field { class, index, record } = field;
    let modifiers = record.access & FIELD_MODIFIERS;
    let (latest, _retained) = (class.latest(), class.latest().retain(thread));
    let object =
        FIELD.make(thread, (class.into(), index), modifiers, record.signature, latest.annotations_of(field))?;
    set!(thread, object, FIELD_CLASS, "name", Some(string::intern_mutf8(thread, field.name())?));
    set!(thread, object, FIELD_CLASS, "type", Some(class.loader().load_type(thread, field.descriptor())?.object()));
    TRUSTED_FINAL.set(thread, object, is_trusted_final(&field));
    Ok(object)
}

/// A new `Method` or `Constructor`.
pub(crate) fn method_object(thread: &Thread, method: &'static Method) -> Result<ObjRef> {
    let class = method.class().latest();
    let (info, _retained) = (class.body_of(method), class.retain(thread));
    let kind = if method.is_constructor() { &CONSTRUCTOR } else { &METHOD };
    let annotations = info.extras.as_ref().map(|extras| &extras.annotations);
    let modifiers = method.access() & METHOD_MODIFIERS;
    let object = kind.member.make(thread, (class, method.index()), modifiers, info.signature, annotations)?;
    let types =
        class_array(thread, descriptor::parameters(method.descriptor()), |it| class.loader().load_type(thread, it))?;
    kind.parameter_types.set(thread, object, Some(types.object()));
    let exceptions = info.extras.iter().flat_map(|extras| &extras.exceptions);
    let exceptions = class_array(thread, exceptions, |&index| resolve::class(thread, class, index))?;
    kind.exception_types.set(thread, object, Some(exceptions.object()));
    let of_parameters = optional_bytes(thread, annotations.and_then(|it| it.parameters.as_deref()))?;
    kind.parameter_annotations.set(thread, object, of_parameters);
    if !method.is_constructor() {
        let result = class.loader().load_type(thread, descriptor::result(method.descriptor()))?;
        set!(thread, object, METHOD_CLASS, "returnType", Some(result.object()));
        set!(thread, object, METHOD_CLASS, "name", Some(string::intern_mutf8(thread, method.name())?));
        let default = annotations.and_then(|it| it.default.as_deref());
        set!(thread, object, METHOD_CLASS, "annotationDefault", optional_bytes(thread, default)?);
    }
    Ok(object)
}

fn declared_fields(thread: &Thread, class: &'static Class, only_public: bool) -> Result<ReferenceArray> {
    class.link(thread)?;
    let is_wanted = |field: &Field| !field.record.injected && (!only_public || field.access() & access::PUBLIC != 0);
    let fields: Vec<_> = class.fields().filter(is_wanted).collect();
    ReferenceArray::collect(thread, FIELD.class.load(thread)?, fields, |field| field_object(thread, field).map(Some))
}

fn declared_methods(thread: &Thread, class: &'static Class, only_public: bool) -> Result<ReferenceArray> {
    executables(thread, class, &METHOD, |it| !it.name().starts_with(b"<") && (!only_public || it.is_public()))
}

fn declared_constructors(thread: &Thread, class: &'static Class, only_public: bool) -> Result<ReferenceArray> {
    executables(thread, class, &CONSTRUCTOR, |it| it.is_constructor() && (!only_public || it.is_public()))
}

fn executables(
    thread: &Thread,
    class: &'static Class,
    kind: &ExecutableClass,
    is_wanted: impl Fn(&Method) -> bool,
) -> Result<ReferenceArray> {
    class.link(thread)?;
    let methods: Vec<_> = class.methods().iter().filter(|method| is_wanted(method)).collect();
    ReferenceArray::collect(thread, kind.member.class.load(thread)?, methods, |it| method_object(thread, it).map(Some))
}

fn record_components(thread: &Thread, class: &'static Class) -> Result<Option<ReferenceArray>> {
    let Some(components) = class.file().and_then(|file| file.attributes.record_components.as_deref()) else {
        return Ok(None);
    };
    let component_class = COMPONENT.initialized(thread)?;
    let array = ReferenceArray::collect(thread, component_class, components, |component| {
        let (name, descriptor) = (class.pool().utf8(component.name), class.pool().utf8(component.descriptor));
        let accessor = class.find_method(name, [b"()", &**descriptor].concat().as_slice().into());
        let Annotations { declared, types, .. } = &component.annotations;
        let object = allocate::instance(thread, component_class)?;
        set!(thread, object, COMPONENT_CLASS, "clazz", Some(class.object()));
        set!(thread, object, COMPONENT_CLASS, "name", Some(string::intern_mutf8(thread, name)?));
        set!(thread, object, COMPONENT_CLASS, "type", Some(class.loader().load_type(thread, descriptor)?.object()));
        set!(thread, object, COMPONENT_CLASS, "accessor", accessor.map(|it| method_object(thread, it)).transpose()?);
        set!(thread, object, COMPONENT_CLASS, "signature", optional_text(thread, class.into(), component.signature)?);
        set!(thread, object, COMPONENT_CLASS, "annotations", optional_bytes(thread, declared.as_deref())?);
        set!(thread, object, COMPONENT_CLASS, "typeAnnotations", optional_bytes(thread, types.as_deref())?);
        Ok(Some(object))
    });
    array.map(Some)
}

fn parameters(thread: &Thread, executable: ObjRef) -> Result<Option<ReferenceArray>> {
    let method = method_of(executable);
    let (latest, _retained) = (method.class().latest(), method.class().latest().retain(thread));
    let Some(parameters) = latest.body_of(method).extras.as_ref().and_then(|extras| extras.parameters.as_deref())
    else {
        return Ok(None);
    };
    let class = NEW_PARAMETER.get(thread)?.class();
    let array = ReferenceArray::collect(thread, class, parameters.iter().enumerate(), |(index, &(name, flags))| {
        let text = optional_text(thread, latest, name)?;
        if name != 0 && text.is_none() {
            return Err(thread.throw(error::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"));
        }
        NEW_PARAMETER.construct(thread, &[vm::word(text), flags.into(), executable.word(), index as u64]).map(Some)
    });
    array.map(Some)
}

fn method_type_annotations(thread: &Thread, executable: ObjRef) -> Result<Option<ObjRef>> {
    let method = method_of(executable);
    let (latest, _retained) = (method.class().latest(), method.class().latest().retain(thread));
    let extras = latest.body_of(method).extras.as_ref();
    optional_bytes(thread, extras.and_then(|extras| extras.annotations.types.as_deref()))
}

fn field_type_annotations(thread: &Thread, field: ObjRef) -> Result<Option<ObjRef>> {
    let field = field_of(field);
    let (latest, _retained) = (field.class.latest(), field.class.latest().retain(thread));
    optional_bytes(thread, latest.annotations_of(field).and_then(|it| it.types.as_deref()))
}
