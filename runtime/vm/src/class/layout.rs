//! Where fields go: in instances, and for static ones in the mirror.
//!
//! Fields are placed one after another, each time the largest that is aligned where the last one ended, so a subclass
//! fills the gap that its superclass leaves.

use classfile::FieldInfo;
use heap::{HEADER_BYTES, Layout, OBJECT_ALIGNMENT, REFERENCE_BYTES, ReferenceKind, Shape};
use streams::FieldRecord;

use super::define::Candidate;
use super::{Class, ClassKind, mirror};
use crate::{Hints, Type, access, classes, vm};

/// What keeps fields annotated `@Contended` off their neighbours' cache lines.
const CONTENTION_PADDING: u32 = 64;

/// A field that the VM adds to a class of the JDK, unless the class declares one of that name.
pub(crate) struct InjectedField {
    class: &'static str,
    pub name: &'static str,
    pub descriptor: &'static str,
}

const fn inject(class: &'static str, name: &'static str, descriptor: &'static str) -> InjectedField {
    InjectedField { class, name, descriptor }
}

const INJECTED: &[InjectedField] = &[
    inject("java/lang/Class", "vmclass", "J"),
    inject("java/lang/Class", "vmgroup", "I"),
    inject("java/lang/Class", "protectionDomain", "Ljava/lang/Object;"),
    inject("java/lang/Class", "signers", "Ljava/lang/Object;"),
    inject("java/lang/ClassLoader", "vmloader", "J"),
    inject("java/lang/ClassLoader", "vmgroup", "I"),
    inject("java/lang/Module", "vmmodule", "J"),
    inject("java/lang/invoke/MemberName", "vmtarget", "J"),
    inject("java/lang/invoke/MemberName", "vmindex", "J"),
    inject("java/lang/invoke/ResolvedMethodName", "vmindex", "J"),
    inject("jdk/internal/vm/StackChunk", "vmwords", "Ljava/lang/Object;"),
    inject("jdk/internal/vm/StackChunk", "vmreferences", "Ljava/lang/Object;"),
];

/// The injected field whose record has this `name`.
pub(crate) fn injected_field(name: u16) -> &'static InjectedField {
    &INJECTED[usize::from(name)]
}

/// What a subclass continues from.
#[derive(Clone, Default)]
pub(super) struct InstanceLayout {
    /// The bytes of fields, inherited ones included.
    field_bytes: u32,
    references: Box<[u32]>,
    role: Role,
}

/// What the collector must treat specially.
#[derive(Clone, Copy, Default)]
enum Role {
    #[default]
    Plain,
    Reference(ReferenceKind),
    Loader,
    Mirror,
}

impl InstanceLayout {
    fn end(&self) -> u32 {
        HEADER_BYTES as u32 + self.field_bytes
    }

    pub(super) fn size(&self) -> u32 {
        self.end().next_multiple_of(OBJECT_ALIGNMENT as u32)
    }
}

/// The static fields' part of a mirror. The references come first.
#[derive(Clone, Copy, Default)]
pub(super) struct StaticsLayout {
    pub bytes: u32,
    pub references: u32,
}

pub(super) struct FieldLayout {
    pub records: Vec<FieldRecord>,
    pub instance: InstanceLayout,
    pub statics: StaticsLayout,
}

pub(super) fn lay_out(candidate: &Candidate, parent: Option<&Class>) -> FieldLayout {
    let Candidate { file, traits, .. } = candidate;
    let is_annotated = |hints: Hints, hint| traits.privileged && hints.contains(hint);
    let mut instance = parent.map(|parent| parent.layout.clone()).unwrap_or_default();
    let declared = |field: &FieldInfo| Placed {
        value_type: Type::of(file.pool.utf8(field.descriptor)),
        area: match field.access & access::STATIC != 0 {
            true => Area::Static,
            false if is_annotated(field.hints | file.attributes.hints, Hints::CONTENDED) => Area::Contended,
            false => Area::Instance,
        },
        record: FieldRecord {
            name: field.name,
            descriptor: field.descriptor,
            access: field.access,
            constant_value: field.constant_value,
            signature: field.signature,
            stable: is_annotated(field.hints, Hints::STABLE),
            ..FieldRecord::default()
        },
    };
    let mut fields: Vec<_> = file.fields.iter().map(declared).collect();
    if candidate.loader.is_boot() {
        instance.role = role_of(file.name()).unwrap_or(instance.role);
        let is_declared = |name: &str| file.fields.iter().any(|field| file.pool.utf8(field.name) == name);
        let injected = (0..).zip(INJECTED).filter(|(_, it)| file.name() == it.class && !is_declared(it.name));
        fields.extend(injected.map(|(name, field)| Placed {
            value_type: Type::of(field.descriptor.as_bytes()),
            area: Area::Instance,
            record: FieldRecord { name, access: access::PRIVATE, injected: true, ..FieldRecord::default() },
        }));
    }

    let mut end = place(&mut fields, instance.end(), |field| field.area == Area::Instance);
    if fields.iter().any(|field| field.area == Area::Contended) {
        end = place(&mut fields, end + CONTENTION_PADDING, |it| it.area == Area::Contended) + CONTENTION_PADDING;
    }
    instance.field_bytes = end - HEADER_BYTES as u32;
    let references = fields.iter().filter(|field| field.area != Area::Static && field.is_reference());
    instance.references = instance.references.iter().copied().chain(references.map(|it| it.record.offset)).collect();

    let mut statics = StaticsLayout::default();
    if fields.iter().any(|field| field.area == Area::Static) {
        let start = mirror::statics_start(match instance.role {
            Role::Mirror => instance.size(),
            _ => classes::CLASS.loaded().instance_size,
        });
        let middle = place(&mut fields, start, |field| field.area == Area::Static && field.is_reference());
        let end = place(&mut fields, middle, |field| field.area == Area::Static && !field.is_reference());
        statics = StaticsLayout { bytes: end - start, references: (middle - start) / REFERENCE_BYTES as u32 };
    }
    FieldLayout { records: fields.into_iter().map(|field| field.record).collect(), instance, statics }
}

fn role_of(boot_class: &[u8]) -> Option<Role> {
    Some(match boot_class {
        b"java/lang/Class" => Role::Mirror,
        b"java/lang/ClassLoader" => Role::Loader,
        b"java/lang/ref/SoftReference" => Role::Reference(ReferenceKind::Soft),
        b"java/lang/ref/WeakReference" => Role::Reference(ReferenceKind::Weak),
        b"java/lang/ref/FinalReference" => Role::Reference(ReferenceKind::Final),
        b"java/lang/ref/PhantomReference" => Role::Reference(ReferenceKind::Phantom),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Area {
    Instance,
    Contended,
    Static,
}

struct Placed {
    record: FieldRecord,
    value_type: Type,
    area: Area,
}

impl Placed {
    fn is_reference(&self) -> bool {
        self.value_type == Type::Reference
    }
}

/// Gives the chosen fields offsets from `end` on, and returns the new end.
fn place(fields: &mut [Placed], mut end: u32, is_chosen: impl Fn(&Placed) -> bool) -> u32 {
    const SIZES: [u32; 4] = [8, 4, 2, 1];
    let next = |fields: &[Placed], size: u32, from: usize| {
        (from..fields.len()).find(|&at| fields[at].value_type.bytes() == size as usize && is_chosen(&fields[at]))
    };
    let mut waiting = SIZES.map(|size| (size, next(fields, size, 0)));
    while waiting.iter().any(|(_, index)| index.is_some()) {
        match waiting.iter_mut().find(|(size, index)| index.is_some() && end.is_multiple_of(*size)) {
            Some((size, slot @ Some(_))) => {
                let index = slot.expect("the pattern has matched");
                fields[index].record.offset = end;
                end += *size;
                *slot = next(fields, *size, index + 1);
            }
            _ => end += 1,
        }
    }
    end
}

impl Class {
    /// Tells the collector what the instances look like.
    pub(super) fn describe_to_heap(&'static self) {
        let offset = |name| {
            let field = self.ancestors().filter_map(|class| class.field_named(name)).last();
            field.expect("every JDK has the field").offset()
        };
        let (size, mut references) = (self.instance_size, self.layout.references.to_vec());
        let shape = match (self.kind, self.layout.role) {
            (ClassKind::Array(Type::Reference), _) => Shape::ReferenceArray,
            (ClassKind::Array(_), _) => Shape::PrimitiveArray { element_shift: self.element_shift },
            (_, Role::Plain) => Shape::Instance { size, references },
            (_, Role::Reference(kind)) => {
                let weak = [offset("referent"), offset("discovered")];
                references.retain(|offset| !weak.contains(offset));
                Shape::Reference { size, references, kind }
            }
            (_, Role::Loader) => Shape::Loader { size, references, group_offset: offset("vmgroup") },
            (_, Role::Mirror) => Shape::Mirror { references, group_offset: offset("vmgroup"), statics_offset: size },
        };
        vm().heap.define_layout(self.id, Layout { shape, group: Some(self.group) });
    }
}
