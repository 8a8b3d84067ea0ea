//! `LambdaMetafactory.metafactory`: a hidden nestmate that holds the captured values and forwards one method.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use classfile::{Constant, descriptor, reference_kind};
use vm::resolve::{self, Accessor, InvokeKind};
use vm::{
    Class, Definition, Hidden, Hints, Linked, Method, Name, Result, Thread, Type, access, allocate, classes, fields, vm,
};

use super::ADAPTER;
use super::assembler::*;
use crate::invoke::linking::accessible_type;
use crate::reflect::boxing::box_class;

/// Far fewer than make the library's own method types too wide.
const MAX_PARAMETERS: usize = 64;
/// Up to this class file version, the library numbers its classes.
const LAST_NUMBERED_VERSION: u16 = 64;

type Classes = Vec<&'static Class>;

struct Signature {
    parameters: Classes,
    result: &'static Class,
}

/// The method that a lambda forwards to.
struct Target {
    opcode: u8,
    /// The class that the reference names.
    class: &'static Class,
    method: &'static Method,
    /// With any receiver, and for a constructor with its class as the result.
    signature: Signature,
}

/// One way to make a value of one type serve as another.
#[derive(Clone, Copy)]
enum Conversion {
    None,
    Cast(&'static Class),
    Box(Type),
    Unbox(Type),
    Instruction(u8),
}

impl Signature {
    fn of(thread: &Thread, caller: &Class, method: &Name) -> Result<Signature> {
        let parameters = descriptor::parameters(method).map(|parameter| accessible_type(thread, caller, parameter));
        let parameters = parameters.collect::<Result<_>>()?;
        Ok(Signature { parameters, result: accessible_type(thread, caller, descriptor::result(method))? })
    }
}

pub(super) fn link(
    thread: &Thread,
    caller: &'static Class,
    name: &Name,
    site_descriptor: &Name,
    arguments: &[u16],
) -> Result<Option<Linked>> {
    use Constant::{MethodHandle, MethodType};
    let pool = caller.pool();
    let arguments: Vec<_> = arguments.iter().map(|&index| pool.get(index)).collect();
    let [MethodType { descriptor: erased }, MethodHandle { kind, reference }, MethodType { descriptor: checked }] =
        arguments[..]
    else {
        return Ok(None);
    };
    let erased_descriptor = pool.utf8(erased);
    let site = Signature::of(thread, caller, site_descriptor)?;
    let erased = Signature::of(thread, caller, erased_descriptor)?;
    let Some(target) = Target::resolve(thread, caller, kind, reference)? else { return Ok(None) };
    let checked = Signature::of(thread, caller, pool.utf8(checked))?;
    // The library has a special case for a lambda that becomes serializable by accident.
    let is_plain = site.result.is_interface() && !site.result.is_subtype_of(classes::SERIALIZABLE.load(thread)?);
    let Some(conversions) = conversions(&site, &erased, &checked, &target).filter(|_| is_plain) else {
        return Ok(None);
    };

    let class_name = class_name(caller);
    let mut class = Assembler::new(&class_name);
    let captures = add_captures(&mut class, site_descriptor);
    add_forwarder(&mut class, &captures, erased_descriptor, &conversions, &target);
    class.method(access::PUBLIC, name, erased_descriptor);
    let bytes = class.finish(Some(site.result.name()));
    let class = define(thread, caller, Definition { name: Some(Name::new(&class_name)), ..Definition::new(&bytes) })?;
    let instance = captures.is_empty().then(|| allocate::instance(thread, class)).transpose()?;
    Ok(Some(Linked {
        adapter: class.methods().iter().find(|method| method.name() == ADAPTER).expect("it was just added"),
        appendix: instance.map(|instance| vm().heap.new_group_handle(caller.group, Some(instance))),
    }))
}

fn class_name(caller: &Class) -> Vec<u8> {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let suffix = match vm().host.class_file_version() <= LAST_NUMBERED_VERSION {
        true => format!("$$Lambda${}", COUNT.fetch_add(1, Relaxed)),
        false => "$$Lambda".to_owned(),
    };
    [caller.name(), suffix.as_bytes()].concat()
}

fn define(thread: &Thread, caller: &'static Class, definition: Definition) -> Result<&'static Class> {
    let hidden = Hidden { nest_host: Some(resolve::nest_host(thread, caller)?), strong: true, ..Hidden::default() };
    let source = caller.to_string();
    let definition = Definition {
        source: Some(&source),
        protection_domain: fields::CLASS_PROTECTION_DOMAIN.get(caller.object()),
        trusted: true,
        hidden: Some(hidden),
        ..definition
    };
    let class = thread.locals.scope(|| caller.loader().define(thread, definition))?;
    class.initialize(thread).map(|()| class)
}

impl Target {
    /// `None` for a method that the lambda's class could not simply call, or that cannot be resolved.
    fn resolve(thread: &Thread, caller: &'static Class, kind: u8, reference: u16) -> Result<Option<Target>> {
        let member = caller.pool().member(reference);
        let (invoke, opcode) = match kind {
            reference_kind::INVOKE_STATIC => (InvokeKind::Static, INVOKE_STATIC),
            reference_kind::NEW_INVOKE_SPECIAL => (InvokeKind::Special, NEW),
            reference_kind::INVOKE_VIRTUAL..=reference_kind::INVOKE_INTERFACE => match member.is_interface {
                true => (InvokeKind::Interface, INVOKE_INTERFACE),
                false => (InvokeKind::Virtual, INVOKE_VIRTUAL),
            },
            _ => return Ok(None),
        };
        let class = resolve::class(thread, caller, member.class_index)?;
        let mut signature = Signature::of(thread, caller, member.descriptor)?;
        let accessor = Some(Accessor { class: caller, is_constrained: true });
        let Ok(call) = resolve::link_method(thread, accessor, invoke, class, member.name, member.descriptor) else {
            return Ok(thread.take_exception().and(None));
        };
        let method = call.method;
        let is_unusual = caller.is_hidden()
            || class.is_array()
            || class.is_interface() != member.is_interface
            || kind == reference_kind::INVOKE_SPECIAL && !(method.is_private() && method.class() == caller)
            || method.access() & access::PROTECTED != 0 && !method.class().is_in_package_of(caller)
            || method.hints().contains(Hints::CALLER_SENSITIVE)
            || method.is_signature_polymorphic();
        match opcode {
            NEW => signature.result = class,
            INVOKE_STATIC => {}
            _ => signature.parameters.insert(0, class),
        }
        Ok((!is_unusual).then_some(Target { opcode, class, method, signature }))
    }
}

/// For each parameter of the interface's method, then for the result: a check, and a conversion. `None` unless the
/// types agree in one of the usual ways.
fn conversions(
    site: &Signature,
    erased: &Signature,
    checked: &Signature,
    target: &Target,
) -> Option<Vec<[Conversion; 2]>> {
    let (captured, passed) = target.signature.parameters.split_at_checked(site.parameters.len())?;
    let has_receiver = matches!(target.opcode, INVOKE_VIRTUAL | INVOKE_INTERFACE);
    let is_captured = |(index, (given, wanted)): (usize, (&&Class, &&Class))| {
        given == wanted || index == 0 && has_receiver && given.is_subtype_of(wanted)
    };
    let agree = passed.len() == erased.parameters.len()
        && passed.len() == checked.parameters.len()
        && target.signature.parameters.len() <= MAX_PARAMETERS
        && site.parameters.iter().zip(captured).enumerate().all(is_captured)
        && checked.result.is_subtype_of(erased.result);
    if !agree {
        return None;
    }
    let mut all = Vec::new();
    for (index, ((&erased, &checked), &wanted)) in
        erased.parameters.iter().zip(&checked.parameters).zip(passed).enumerate()
    {
        let is_receiver = has_receiver && captured.is_empty() && index == 0;
        if !checked.is_subtype_of(erased) || is_receiver && checked.is_primitive() {
            return None;
        }
        all.push([cast(erased, checked), Conversion::between(checked, wanted)?]);
    }
    let (given, wanted) = (target.signature.result, checked.result);
    all.push(match (given.is_primitive(), wanted.value_type()) {
        (_, Type::Void) => [Conversion::None; 2],
        (false, Type::Reference) => [cast(given, erased.result), Conversion::None],
        _ => [Conversion::between(given, wanted)?, Conversion::None],
    });
    Some(all)
}

fn cast(from: &Class, to: &'static Class) -> Conversion {
    if from.is_subtype_of(to) { Conversion::None } else { Conversion::Cast(to) }
}

impl Conversion {
    /// A conversion that cannot fail, save by unboxing null.
    fn between(from: &Class, to: &Class) -> Option<Conversion> {
        const INT_TO_LONG: u8 = 0x85;
        const INT_TO_DOUBLE: u8 = 0x87;
        match (from.value_type(), to.value_type()) {
            _ if from.is_subtype_of(to) => Some(Conversion::None),
            (Type::Void, _) | (_, Type::Void) | (Type::Reference, Type::Reference) => None,
            (Type::Reference, primitive) => box_class(primitive).is(from).then_some(Conversion::Unbox(primitive)),
            (primitive, Type::Reference) => {
                let fits = classes::OBJECT.is(to) || box_class(primitive).peek().is_some_and(|it| it.is_subtype_of(to));
                fits.then_some(Conversion::Box(primitive))
            }
            (Type::Byte | Type::Short | Type::Char, Type::Int) => Some(Conversion::None),
            (Type::Int, Type::Long) => Some(Conversion::Instruction(INT_TO_LONG)),
            (Type::Int, Type::Double) => Some(Conversion::Instruction(INT_TO_DOUBLE)),
            _ => None,
        }
    }

    fn write(self, class: &mut Assembler) {
        match self {
            Conversion::None => {}
            Conversion::Instruction(opcode) => class.op(opcode),
            Conversion::Cast(to) => {
                let to = class.class(to.name());
                class.op_with(CHECK_CAST, to);
            }
            Conversion::Box(primitive) => {
                let boxed = box_class(primitive).name().as_bytes();
                class.call(
                    INVOKE_STATIC,
                    boxed,
                    b"valueOf",
                    &[b"(", &[primitive.letter()][..], b")L", boxed, b";"].concat(),
                );
            }
            Conversion::Unbox(primitive) => {
                let (boxed, name) = (box_class(primitive).name().as_bytes(), format!("{}Value", primitive.java_name()));
                class.call(INVOKE_VIRTUAL, boxed, name.as_bytes(), &[b'(', b')', primitive.letter()]);
            }
        }
    }
}

/// Adds a field for each captured value, the constructor and the adapter. Returns the fields' entries.
fn add_captures(class: &mut Assembler, site: &Name) -> Vec<u16> {
    let captured = descriptor::parameters(site);
    let field = |(captured, number): (&Name, u32)| class.field(format!("arg${number}").as_bytes(), captured);
    let fields: Vec<_> = captured.clone().zip(1..).map(field).collect();
    let constructor = [&site[..site.len() - descriptor::result(site).len()], &b"V"[..]].concat();
    let mut slot = class.load(Type::Reference, 0);
    class.call(INVOKE_SPECIAL, b"java/lang/Object", b"<init>", b"()V");
    for (captured, &field) in captured.clone().zip(&fields) {
        class.load(Type::Reference, 0);
        slot = class.load(Type::of(captured), slot);
        class.op_with(PUT_FIELD, field);
    }
    class.method(access::PRIVATE, b"<init>", &constructor);

    if fields.is_empty() {
        // The one instance is the appendix.
        class.load(Type::Reference, 0);
        class.method(access::STATIC, ADAPTER, b"(Ljava/lang/Object;)Ljava/lang/Object;");
    } else {
        class.op_with(NEW, Assembler::THIS);
        class.op(DUP);
        captured.fold(0, |slot, captured| class.load(Type::of(captured), slot));
        class.invoke(INVOKE_SPECIAL, Assembler::THIS, false, b"<init>", &constructor);
        class.method(access::STATIC, ADAPTER, site);
    }
    fields
}

fn add_forwarder(
    class: &mut Assembler,
    captures: &[u16],
    erased: &Name,
    conversions: &[[Conversion; 2]],
    target: &Target,
) {
    let holder = class.class(target.class.name());
    if target.opcode == NEW {
        class.op_with(NEW, holder);
        class.op(DUP);
    }
    for &field in captures {
        class.load(Type::Reference, 0);
        class.op_with(GET_FIELD, field);
    }
    let (result, parameters) = conversions.split_last().expect("the result has a conversion");
    let mut slot = 1;
    for (parameter, steps) in descriptor::parameters(erased).zip(parameters) {
        slot = class.load(Type::of(parameter), slot);
        steps.iter().for_each(|step| step.write(class));
    }
    let opcode = if target.opcode == NEW { INVOKE_SPECIAL } else { target.opcode };
    class.invoke(opcode, holder, target.class.is_interface(), target.method.name(), target.method.descriptor());
    result.iter().for_each(|step| step.write(class));
}
