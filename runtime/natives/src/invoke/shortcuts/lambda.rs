//! `LambdaMetafactory`: a hidden nestmate that holds the captured values and forwards one method.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use classfile::{Constant, ConstantPool, descriptor, reference_kind};
use vm::resolve::{self, Accessor, InvokeKind};
use vm::{
    Class, Hints, KnownMethod, Linked, Method, Name, Result, Thread, Thrown, Type, access, allocate, classes, error, vm,
};

use super::assembler::*;
use super::conversion::Conversion;
use super::{ADAPTER, Nestmate, Site};
use crate::invoke::linking::accessible_type;
use crate::library::differences;

/// Far fewer than make the library's own method types too wide.
const MAX_PARAMETERS: usize = 64;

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

impl Signature {
    fn of(thread: &Thread, caller: &Class, method: &Name) -> Result<Signature> {
        let parameters = descriptor::parameters(method).map(|parameter| accessible_type(thread, caller, parameter));
        let parameters = parameters.collect::<Result<_>>()?;
        Ok(Signature { parameters, result: accessible_type(thread, caller, descriptor::result(method))? })
    }
}

/// What `altMetafactory` may add.
#[derive(Default)]
struct Extras {
    is_serializable: bool,
    /// `Class` entries.
    markers: Vec<u16>,
    /// More descriptors for the interface's method.
    bridges: Vec<&'static Name>,
}

impl Extras {
    fn parse(pool: &'static ConstantPool, arguments: &[u16]) -> Option<Extras> {
        const SERIALIZABLE: i32 = 1;
        const MARKERS: i32 = 2;
        const BRIDGES: i32 = 4;
        let integer = |&index| if let Constant::Integer(integer) = pool.get(index) { Some(integer) } else { None };
        let (flags, mut rest) = arguments.split_first()?;
        let flags = integer(flags)?;
        let mut list = |flag| match flags & flag {
            0 => Some(&[][..]),
            _ => rest.split_off_first().and_then(integer).and_then(|count| rest.split_off(..count as usize)),
        };
        let marker = |&index| matches!(pool.get(index), Constant::Class { .. }).then_some(index);
        let markers = list(MARKERS)?.iter().map(marker).collect::<Option<_>>()?;
        let bridges = list(BRIDGES)?.iter().map(|&index| method_type(pool, index)).collect::<Option<_>>()?;
        rest.is_empty().then_some(Extras { is_serializable: flags & SERIALIZABLE != 0, markers, bridges })
    }
}

fn method_type(pool: &ConstantPool, index: u16) -> Option<&Name> {
    if let Constant::MethodType { descriptor } = pool.get(index) { Some(pool.utf8(descriptor)) } else { None }
}

/// `metafactory`.
pub(super) fn link(site: Site) -> Result<Option<Linked>> {
    link_with(site, Extras::default())
}

/// `altMetafactory`.
pub(super) fn link_alternative(site: Site) -> Result<Option<Linked>> {
    let Some((arguments, rest)) = site.arguments.split_at_checked(3) else { return Ok(None) };
    Extras::parse(site.caller.pool(), rest).map_or(Ok(None), |extras| link_with(Site { arguments, ..site }, extras))
}

fn link_with(site @ Site { thread, caller, .. }: Site, extras: Extras) -> Result<Option<Linked>> {
    let (pool, &[erased, handle, checked]) = (caller.pool(), site.arguments) else { return Ok(None) };
    let (Some(erased), Constant::MethodHandle { kind, reference }, Some(checked)) =
        (method_type(pool, erased), pool.get(handle), method_type(pool, checked))
    else {
        return Ok(None);
    };
    // Classes are loaded in the order of the static arguments, so the same error comes first.
    let factory = Signature::of(thread, &caller, site.descriptor)?;
    Signature::of(thread, &caller, erased)?;
    let Some(target) = Target::resolve(thread, caller, kind, reference)? else { return Ok(None) };
    let checked_signature = Signature::of(thread, &caller, checked)?;
    let Some(interfaces) = interfaces(site, factory.result, &extras)? else { return Ok(None) };

    let mut class = Nestmate::new(site, &class_suffix());
    let captures = add_captures(&mut class.code, site.descriptor);
    let descriptors = [&[erased][..], &extras.bridges].concat();
    for (index, &descriptor) in descriptors.iter().enumerate() {
        let conversions =
            conversions(&factory, &Signature::of(thread, &caller, descriptor)?, &checked_signature, &target);
        let Some(conversions) = conversions.filter(|_| !descriptors[..index].contains(&descriptor)) else {
            return Ok(None);
        };
        add_forwarder(&mut class.code, &captures, descriptor, &conversions, &target);
        let is_bridge = index > 0 && differences::marks_lambda_bridges();
        class.code.method(access::PUBLIC | if is_bridge { access::BRIDGE } else { 0 }, site.name, descriptor);
    }
    if extras.is_serializable {
        // The library would declare the method twice, or describe the target in other terms than the reference does.
        if site.name == "writeReplace"
            || target.method.class() != target.class
            || target.method.is_private() && matches!(target.opcode, INVOKE_VIRTUAL | INVOKE_INTERFACE)
        {
            return Ok(None);
        }
        add_write_replace(&mut class.code, site, kind, &target, [erased, checked], &captures);
    }
    let interfaces: Vec<_> = interfaces.iter().map(|interface| &**interface.name()).collect();
    let Some(adapter) = class.define(&interfaces).map_err(|_| wrap_failure(thread))? else { return Ok(None) };
    let instance = captures.is_empty().then(|| allocate::instance(thread, adapter.class())).transpose()?;
    Ok(Some(Linked { adapter, appendix: instance.map(|it| vm().heap.new_group_handle(caller.root_group(), Some(it))) }))
}

/// The library wraps whatever defining and initializing the class throws. The wrapper is no `LinkageError`, so the
/// site is linked afresh each time, and next meets the `NoClassDefFoundError` of an interface that failed.
#[cold]
fn wrap_failure(thread: &Thread) -> Thrown {
    static WRAP: KnownMethod = KnownMethod::new(error::INTERNAL, "<init>", "(Ljava/lang/Throwable;)V");
    let cause = vm::word(thread.take_exception());
    WRAP.construct(thread, &[cause]).map_or(Thrown, |wrapper| thread.throw_object(wrapper))
}

/// What the library would add to the caller's name.
fn class_suffix() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    match differences::numbers_lambda_classes() {
        true => format!("$$Lambda${}", COUNT.fetch_add(1, Relaxed)),
        false => "$$Lambda".to_owned(),
    }
}

/// `None` if one is a class or sealed, or if the lambda would be serializable by accident.
fn interfaces(
    Site { thread, caller, .. }: Site,
    functional: &'static Class,
    extras: &Extras,
) -> Result<Option<Classes>> {
    let (serializable, mut all) = (classes::SERIALIZABLE.load(thread)?, vec![functional]);
    for &marker in &extras.markers {
        let marker = resolve::class(thread, caller, marker)?;
        all.extend((!all.contains(&marker)).then_some(marker));
    }
    let is_sealed = |class: &Class| class.file().is_some_and(|file| file.attributes.permitted_subclasses.is_some());
    let is_open = |class: &&Class| class.is_interface() && !is_sealed(class);
    let inherits_it = all.iter().any(|interface| interface.is_subtype_of(serializable));
    all.extend((extras.is_serializable && !inherits_it).then_some(serializable));
    Ok((all.iter().all(is_open) && (extras.is_serializable || !inherits_it)).then_some(all))
}

impl Target {
    /// `None` for a method that the lambda's class could not simply call, or that cannot be resolved.
    fn resolve(thread: &Thread, caller: vm::Version, kind: u8, reference: u16) -> Result<Option<Target>> {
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
        let mut signature = Signature::of(thread, &caller, member.descriptor)?;
        let accessor = Accessor::of(caller.class);
        let Ok(call) = resolve::link_method(thread, accessor, invoke, class, member.name, member.descriptor) else {
            return Ok(thread.take_exception().and(None));
        };
        let method = call.method;
        let is_unusual = class.is_array()
            || class.is_interface() != member.is_interface
            || kind == reference_kind::INVOKE_SPECIAL && !(method.is_private() && method.class() == caller.class)
            || method.access() & access::PROTECTED != 0 && !method.class().is_in_package_of(&caller)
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
        all.push([Conversion::cast(erased, checked), Conversion::between(checked, wanted)?]);
    }
    let (given, wanted) = (target.signature.result, checked.result);
    all.push(match (given.is_primitive(), wanted.value_type()) {
        (_, Type::Void) => [Conversion::None; 2],
        (false, Type::Reference) => [Conversion::cast(given, erased.result), Conversion::None],
        _ => [Conversion::between(given, wanted)?, Conversion::None],
    });
    Some(all)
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

/// The method that puts a `SerializedLambda` in the stream instead.
fn add_write_replace(
    class: &mut Assembler,
    site: Site,
    kind: u8,
    target: &Target,
    [erased, checked]: [&Name; 2],
    captures: &[u16],
) {
    const SERIALIZED: &[u8] = b"java/lang/invoke/SerializedLambda";
    let interface = descriptor::class_name(descriptor::result(site.descriptor)).expect("it is an interface");
    class.op_on_class(NEW, SERIALIZED);
    class.op(DUP);
    class.push_class(site.caller.name());
    [interface, site.name, erased].into_iter().for_each(|text| class.push_string(text));
    class.push_int(kind.into());
    [target.class.name(), target.method.name(), target.method.descriptor(), checked]
        .into_iter()
        .for_each(|text| class.push_string(text));
    class.push_int(captures.len());
    class.op_on_class(NEW_ARRAY, b"java/lang/Object");
    for (index, (captured, &field)) in descriptor::parameters(site.descriptor).zip(captures).enumerate() {
        class.op(DUP);
        class.push_int(index);
        class.load(Type::Reference, 0);
        class.op_with(GET_FIELD, field);
        if Type::of(captured) != Type::Reference {
            Conversion::Box(Type::of(captured)).write(class);
        }
        class.op(ARRAY_STORE);
    }
    let strings = |count| "Ljava/lang/String;".repeat(count);
    let constructor = format!("(Ljava/lang/Class;{}I{}[Ljava/lang/Object;)V", strings(3), strings(4));
    class.call(INVOKE_SPECIAL, SERIALIZED, b"<init>", constructor.as_bytes());
    class.method(access::PRIVATE | access::FINAL, b"writeReplace", b"()Ljava/lang/Object;");
}
