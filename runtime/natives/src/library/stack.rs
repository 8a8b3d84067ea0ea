//! What the class library wants to know about stacks: callers, and the elements of traces.

use classfile::mutf8;
use vm::{Class, Hints, JavaFrame, KnownClass, KnownField, Method, ObjRef, ReferenceArray, Result, Thread};
use vm::{allocate, fields, string};

use super::objects::{ReferenceField, class_name};

/// The most frames that a trace keeps.
pub fn max_depth() -> usize {
    vm::vm().options.max_trace_depth
}

/// Whether a trace shows the frames of a method.
#[inline]
pub fn is_shown(method: &Method) -> bool {
    !method.is_hidden() || (vm::vm().options.show_hidden_frames && method.linker().is_none())
}

const ELEMENT: &str = "java/lang/StackTraceElement";
const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

pub static ELEMENT_CLASS: KnownClass = KnownClass::new(ELEMENT);
static DECLARING_CLASS_OBJECT: ReferenceField = KnownField::new(ELEMENT, "declaringClassObject");
static LOADER_NAME: ReferenceField = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: ReferenceField = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: ReferenceField = KnownField::new(ELEMENT, "moduleVersion");
static DECLARING_CLASS: ReferenceField = KnownField::new(ELEMENT, "declaringClass");
static METHOD_NAME: ReferenceField = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: ReferenceField = KnownField::new(ELEMENT, "fileName");
static LINE_NUMBER: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static NAME_OF_LOADER: ReferenceField = KnownField::new("java/lang/ClassLoader", "name");

/// Whether a method only carries out a call for reflection or a method handle, and so is nobody's caller.
pub fn is_reflection_frame(method: &Method) -> bool {
    let class = method.class();
    let is_accessor =
        |class: &Class| class.loader().is_boot() && class.name() == "jdk/internal/reflect/MethodAccessorImpl";
    method.hints().contains(Hints::LAMBDA_FORM_COMPILED)
        || method.linker().is_some()
        || (class.loader().is_boot() && class.name() == "java/lang/reflect/Method" && method.name() == "invoke")
        || class.ancestors().any(is_accessor)
}

/// For a native method: the class that called its caller.
pub fn caller_class(thread: &Thread) -> Option<&'static Class> {
    thread.frames().skip(2).find(|frame| !is_reflection_frame(frame.method)).map(|frame| frame.method.class())
}

pub fn line_number(frame: JavaFrame) -> i32 {
    match frame.method.is_native() {
        true => NATIVE_LINE,
        false => frame.method.line_number(frame.bci).map_or(UNKNOWN_LINE, |line| line as i32),
    }
}

/// It is good until the next poll.
pub fn source_file(method: &Method) -> Option<&vm::Name> {
    let file = method.described_by().file();
    file.pool.try_utf8(file.attributes.source_file)
}

/// Makes a `StackTraceElement` describe a frame.
pub fn fill_element(thread: &Thread, element: ObjRef, frame: JavaFrame) -> Result<()> {
    let intern = |text: Option<&[u8]>| text.map(|text| string::intern_mutf8(thread, text)).transpose();
    let (class, module) = (frame.method.class(), frame.method.class().module());
    let (mirror, _method) = (class.object(), vm::Retained::new(thread, frame.method));
    DECLARING_CLASS_OBJECT.set(thread, element, Some(mirror));
    DECLARING_CLASS.set(thread, element, Some(class_name(thread, class)?));
    LOADER_NAME.set(thread, element, fields::CLASS_LOADER.get(mirror).and_then(|loader| NAME_OF_LOADER.get(loader)));
    MODULE_NAME.set(thread, element, intern(module.name().map(AsRef::as_ref))?);
    MODULE_VERSION.set(thread, element, intern(module.version().map(AsRef::as_ref))?);
    METHOD_NAME.set(thread, element, intern(Some(frame.method.name()))?);
    let _described = frame.method.described_by().retain(thread);
    FILE_NAME.set(thread, element, intern(source_file(frame.method).map(AsRef::as_ref))?);
    LINE_NUMBER.set(thread, element, line_number(frame));
    Ok(())
}

/// A `StackTraceElement[]` for frames whose classes the caller keeps alive.
pub fn elements(thread: &Thread, frames: &[JavaFrame]) -> Result<ReferenceArray> {
    let class = ELEMENT_CLASS.initialized(thread)?;
    ReferenceArray::collect(thread, class, frames, |&frame| {
        let element = allocate::instance(thread, class)?;
        fill_element(thread, element, frame)?;
        Ok(Some(element))
    })
}

/// Copies frames of a thread that is stopped. Their classes stay alive as long as the local handles that this gives
/// `keeper`.
pub fn snapshot(keeper: &Thread, frames: impl Iterator<Item = JavaFrame>) -> Vec<JavaFrame> {
    let frames: Vec<_> = frames.collect();
    for frame in frames.iter().filter(|frame| frame.method.version().root_group() != vm::GroupId::PERMANENT) {
        keeper.locals.push(Some(frame.method.version().keeper()));
    }
    frames
}

/// A frame as a thread dump prints it, without running Java code.
pub fn describe(frame: JavaFrame) -> String {
    let (class, module) = (frame.method.class(), frame.method.class().module());
    let module = match (module.name(), module.version()) {
        (Some(name), Some(version)) => format!("{name}@{version}/"),
        (Some(name), None) => format!("{name}/"),
        (None, _) => String::new(),
    };
    let place = match (source_file(frame.method).map(|file| mutf8::to_string(file)), line_number(frame)) {
        (_, NATIVE_LINE) => "Native Method".into(),
        (None, _) => "Unknown Source".into(),
        (Some(file), UNKNOWN_LINE) => file,
        (Some(file), line) => format!("{file}:{line}"),
    };
    format!("{class}.{}({module}{place})", mutf8::to_string(frame.method.name()))
}
