//! The heap itself: classes, roots, and each object that they lead to.

use std::io;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use vm::{Class, Field, ObjRef, Offset, Search, Stopped, Type, classes, fields, vm};

use super::output::{ID_BYTES, MAX_RECORD_BYTES, Output};
use super::preamble::{NO_TRACE, Preamble};

const GLOBAL_ROOT: u8 = 0x01;
const FRAME_ROOT: u8 = 0x03;
const THREAD_STATE_ROOT: u8 = 0x04;
const CLASS_ROOT: u8 = 0x05;
const THREAD_ROOT: u8 = 0x08;
const CLASS: u8 = 0x20;
const INSTANCE: u8 = 0x21;
const REFERENCE_ARRAY: u8 = 0x22;
const PRIMITIVE_ARRAY: u8 = 0x23;

/// A type's number in the format, and the size of its values.
fn describe(of: Type) -> (u8, usize) {
    match of {
        Type::Reference | Type::Void => (2, ID_BYTES),
        Type::Boolean => (4, 1),
        Type::Char => (5, 2),
        Type::Float => (6, 4),
        Type::Double => (7, 8),
        Type::Byte => (8, 1),
        Type::Short => (9, 2),
        Type::Int => (10, 4),
        Type::Long => (11, 8),
    }
}

/// The fields of an instance: its own class's first.
struct Layout {
    fields: Vec<(u32, Type)>,
    bytes: usize,
}

fn instance_fields(class: &'static Class) -> impl Iterator<Item = Field> {
    class.fields().filter(|field| !field.is_static())
}

struct Dumper<'a, 'b> {
    output: &'a mut Output<'b>,
    search: Search,
    layouts: FxHashMap<&'static Class, Rc<Layout>>,
}

pub(super) fn write(stopped: &Stopped, preamble: &Preamble, output: &mut Output) -> io::Result<()> {
    let mut dumper = Dumper { output, search: Search::default(), layouts: FxHashMap::default() };
    preamble.classes.iter().try_for_each(|class| dumper.class(class, preamble))?;
    dumper.roots(stopped, preamble)?;
    dumper.drain()?;
    // Many of these are constants of compiled code. As roots, they would hide the field that holds them.
    for object in vm().heap.global_roots() {
        dumper.search.reach(Some(object));
        if let Some(unseen) = dumper.search.next() {
            dumper.root(GLOBAL_ROOT, unseen)?.u64(unseen.word());
            dumper.object(unseen).and_then(|()| dumper.drain())?;
        }
    }
    // These are the constants of classes that can be unloaded, which are no roots.
    vm().heap.group_members().into_iter().for_each(|object| dumper.search.reach(Some(object)));
    dumper.drain()
}

/// Whether an object is written as a class. The mirror of a primitive type is an ordinary instance.
fn is_class(object: ObjRef) -> bool {
    classes::CLASS.is(Class::of(object))
        && fields::CLASS_RECORD.get(object) != 0
        && !Class::of_mirror(object).is_primitive()
}

impl<'b> Dumper<'_, 'b> {
    /// Starts an entry of a root.
    fn root(&mut self, kind: u8, object: ObjRef) -> io::Result<&mut Output<'b>> {
        self.search.reach(Some(object));
        Ok(self.output.make_room(0)?.u8(kind).u64(object.word()))
    }

    fn roots(&mut self, stopped: &Stopped, preamble: &Preamble) -> io::Result<()> {
        for (serial, &(thread, object)) in (1..).zip(&preamble.threads) {
            self.root(THREAD_ROOT, object)?.u32(serial).u32(NO_TRACE + serial);
            for (held, depth) in
                stopped.references_of(thread).into_iter().filter(|root| root.0 != object || root.1.is_some())
            {
                match depth {
                    Some(depth) => self.root(FRAME_ROOT, held)?.u32(serial).u32(depth as u32),
                    None => self.root(THREAD_STATE_ROOT, held)?.u32(serial),
                };
            }
        }
        let mut classes = vm().heap.global_roots().into_iter().filter(|&object| is_class(object));
        classes.try_for_each(|class| self.root(CLASS_ROOT, class).map(drop))
    }

    fn drain(&mut self) -> io::Result<()> {
        while let Some(object) = self.search.next() {
            self.object(object)?;
        }
        Ok(())
    }

    fn object(&mut self, object: ObjRef) -> io::Result<()> {
        match Class::of(object).element_type() {
            Some(element) => self.array(object, element),
            None if is_class(object) => Ok(()),
            None => self.instance(object),
        }
    }

    /// # Safety
    /// The object has a value of this type at this offset.
    unsafe fn value(&mut self, object: ObjRef, offset: u32, of: Type) {
        // SAFETY: the caller's promise.
        unsafe {
            match (of, describe(of).1) {
                (Type::Reference, _) => self.reference(Offset::<Option<ObjRef>>::new(offset).get(object)),
                (_, 1) => _ = self.output.u8(Offset::new(offset).get(object)),
                (_, 2) => _ = self.output.u16(Offset::new(offset).get(object)),
                (_, 4) => _ = self.output.u32(Offset::<i32>::new(offset).get(object) as u32),
                _ => _ = self.output.u64(Offset::new(offset).get(object)),
            }
        }
    }

    fn reference(&mut self, target: Option<ObjRef>) {
        self.search.reach(target);
        self.output.u64(vm::word(target));
    }

    fn layout(&mut self, class: &'static Class) -> Rc<Layout> {
        let make = || {
            let fields: Vec<_> =
                class.ancestors().flat_map(instance_fields).map(|it| (it.offset(), it.value_type())).collect();
            Rc::new(Layout { bytes: fields.iter().map(|field| describe(field.1).1).sum(), fields })
        };
        self.layouts.entry(class).or_insert_with(make).clone()
    }

    fn class(&mut self, class: &'static Class, preamble: &Preamble) -> io::Result<()> {
        let mirror = class.object();
        self.output.make_room(0)?.u8(CLASS).u64(mirror.word()).u32(NO_TRACE);
        let (signers, domain) = (fields::CLASS_SIGNERS.get(mirror), fields::CLASS_PROTECTION_DOMAIN.get(mirror));
        let (parent, reserved) = (class.super_class.map(Class::object), None);
        [parent, class.loader().object(), signers, domain, reserved, reserved]
            .into_iter()
            .for_each(|it| self.reference(it));
        let (instance_bytes, constants) = (self.layout(class).bytes, 0);
        self.output.u32(instance_bytes as u32).u16(constants);

        let declared = class.fields().filter(Field::is_static).map(|field| (field, preamble.name(field.name())));
        // SAFETY: these are fields of `java.lang.Class` that hold references.
        let is_set = |field: &Field| unsafe { Offset::<Option<ObjRef>>::new(field.offset()).get(mirror).is_some() };
        let of_mirror =
            preamble.mirror_fields.iter().filter(|it| is_set(&it.0)).map(|(it, name)| (*it, preamble.name(name)));
        let statics: Vec<_> = declared.chain(of_mirror).take(u16::MAX.into()).collect();
        self.output.u16(statics.len() as u16);
        for (field, name) in statics {
            self.output.u64(name).u8(describe(field.value_type()).0);
            // SAFETY: a mirror has its class's static fields, and those of `java.lang.Class`.
            unsafe { self.value(mirror, field.offset(), field.value_type()) };
        }
        self.output.u16(instance_fields(class).count() as u16);
        for field in instance_fields(class) {
            self.output.u64(preamble.name(field.name())).u8(describe(field.value_type()).0);
        }
        Ok(())
    }

    fn instance(&mut self, object: ObjRef) -> io::Result<()> {
        let (class, layout) = (Class::of(object), self.layout(Class::of(object)));
        self.output.make_room(0)?.u8(INSTANCE).u64(object.word()).u32(NO_TRACE);
        self.output.u64(class.object().word()).u32(layout.bytes as u32);
        // SAFETY: these are the fields of the object's class.
        layout.fields.iter().for_each(|&(offset, of)| unsafe { self.value(object, offset, of) });
        Ok(())
    }

    /// An array of over 4 GB is cut short, as no record has room for it.
    fn array(&mut self, array: ObjRef, element: Type) -> io::Result<()> {
        let (class, (code, size)) = (Class::of(array), describe(element));
        let (kind, of) = match element {
            Type::Reference => (REFERENCE_ARRAY, class.object().word().to_be_bytes().to_vec()),
            _ => (PRIMITIVE_ARRAY, vec![code]),
        };
        let header = 1 + ID_BYTES + 4 + 4 + of.len();
        let length = array.array_length().min((MAX_RECORD_BYTES - header - heap::ARRAY_DATA_OFFSET) / size);
        self.output
            .make_room(header + length * size)?
            .u8(kind)
            .u64(array.word())
            .u32(NO_TRACE)
            .u32(length as u32)
            .bytes(&of);
        for index in 0..length {
            // SAFETY: the array has this element.
            unsafe { self.value(array, (heap::ARRAY_DATA_OFFSET + (index << class.element_shift)) as u32, element) };
            self.output.spill()?;
        }
        Ok(())
    }
}
