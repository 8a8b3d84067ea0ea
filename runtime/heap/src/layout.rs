//! Where each class's objects keep their references, and how large they are.

use std::cell::UnsafeCell;
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use crate::GroupId;
use crate::memory::{Address, SideTable, Slot, Zeroable};
use crate::object::*;

/// What the collector knows of a class.
#[derive(Clone, Debug)]
pub struct Layout {
    pub shape: Shape,
    /// The group that each object of the class keeps alive.
    pub group: Option<GroupId>,
}

/// Sizes are in bytes, header included; `references` are field offsets.
#[derive(Clone, Debug)]
pub enum Shape {
    Instance {
        size: u32,
        references: Vec<u32>,
    },
    /// A `java.lang.ref.Reference`; `references` leaves out `referent` and `discovered`.
    Reference {
        size: u32,
        references: Vec<u32>,
        kind: ReferenceKind,
    },
    /// An object that keeps alive the group whose id is the `u32` at `group_offset`.
    Loader {
        size: u32,
        references: Vec<u32>,
        group_offset: u32,
    },
    /// As `Loader`, but of variable size. At `statics_offset` stand a `u32` size of the whole object and a `u32` count
    /// of the references that follow from `statics_offset + 8`; both are written before the first safepoint.
    Mirror {
        references: Vec<u32>,
        group_offset: u32,
        statics_offset: u32,
    },
    ReferenceArray,
    PrimitiveArray {
        element_shift: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// Field offsets in `java.lang.ref.Reference`, and of `SoftReference.timestamp`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceOffsets {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
    pub soft_timestamp: u32,
}

/// Dead space of one word, too small for a length.
const FILLER_WORD: ClassId = ClassId(1);
/// Dead space laid out as an array of words.
pub(crate) const FILLER_ARRAY: ClassId = ClassId(2);
/// Fields below this offset are described by a bit mask.
const MASKED_BYTES: usize = 64 * REFERENCE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Form {
    Undefined = 0,
    /// An instance that its mask describes in full.
    Plain,
    /// An instance with references beyond the mask, or a loader.
    Extended,
    Reference,
    Mirror,
    ReferenceArray,
    PrimitiveArray,
}

/// The parts of a layout that few classes have.
#[derive(Default)]
struct Extension {
    far_references: Vec<u32>,
    reference_kind: Option<ReferenceKind>,
    group_offset: Option<u32>,
    statics_offset: u32,
}

/// A layout in the form that the collector's loops read.
pub(crate) struct Descriptor {
    /// Bit `i` is set if the field at offset `4 * i` is a reference.
    pub mask: u64,
    /// Zero if the size varies.
    fixed_size: u32,
    /// Zero if the class is never unloaded.
    pub group: GroupId,
    pub form: Form,
    element_shift: u8,
    extension: Option<Box<Extension>>,
}

struct Entry(UnsafeCell<Descriptor>);

// SAFETY: zeroes are `Form::Undefined` with no extension.
unsafe impl Zeroable for Entry {}
// SAFETY: an entry is written only while no object has its class id, and read only for an object that has.
unsafe impl Sync for Entry {}

impl Descriptor {
    fn new(layout: Layout) -> Descriptor {
        let plain = Extension::default();
        let (form, size, references, element_shift, mut extension) = match layout.shape {
            Shape::Instance { size, references } => (Form::Plain, size, references, 0, plain),
            Shape::Reference { size, references, kind } => {
                (Form::Reference, size, references, 0, Extension { reference_kind: Some(kind), ..plain })
            }
            Shape::Loader { size, references, group_offset } => {
                (Form::Extended, size, references, 0, Extension { group_offset: Some(group_offset), ..plain })
            }
            Shape::Mirror { references, group_offset, statics_offset } => (
                Form::Mirror,
                0,
                references,
                0,
                Extension { group_offset: Some(group_offset), statics_offset, ..plain },
            ),
            Shape::ReferenceArray => (Form::ReferenceArray, 0, Vec::new(), REFERENCE_BYTES.ilog2() as u8, plain),
            Shape::PrimitiveArray { element_shift } => (Form::PrimitiveArray, 0, Vec::new(), element_shift, plain),
        };
        let mut mask = 0;
        for offset in references {
            if (offset as usize) < MASKED_BYTES {
                mask |= 1 << (offset as usize / REFERENCE_BYTES);
            } else {
                extension.far_references.push(offset);
            }
        }
        let form = if form == Form::Plain && !extension.far_references.is_empty() { Form::Extended } else { form };
        Descriptor {
            mask,
            fixed_size: size.next_multiple_of(OBJECT_ALIGNMENT as u32),
            group: layout.group.filter(|&group| group != GroupId::PERMANENT).unwrap_or(GroupId::NONE),
            form,
            element_shift,
            extension: matches!(form, Form::Extended | Form::Reference | Form::Mirror).then(|| Box::new(extension)),
        }
    }

    /// The size of `object`, whose header may already be overwritten.
    #[inline(always)]
    pub fn size(&self, object: ObjRef) -> usize {
        if self.fixed_size != 0 {
            return self.fixed_size as usize;
        }
        let bytes = match &self.extension {
            None => ARRAY_DATA_OFFSET + (object.array_length() << self.element_shift),
            // SAFETY: only a mirror has both an extension and a variable size, and it holds its size here.
            Some(extension) => unsafe { *object.field::<u32>(extension.statics_offset as usize) as usize },
        };
        (bytes + OBJECT_ALIGNMENT - 1) & !(OBJECT_ALIGNMENT - 1)
    }

    /// Whether objects of this class hold no reference.
    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.form == Form::PrimitiveArray || (self.form == Form::Plain && self.mask == 0)
    }

    pub fn reference_kind(&self) -> Option<ReferenceKind> {
        self.extension.as_ref()?.reference_kind
    }

    /// The group that a loader or a mirror stands for.
    pub fn represented_group(&self, object: ObjRef) -> Option<GroupId> {
        let offset = self.extension.as_ref()?.group_offset?;
        // SAFETY: the layout puts a group id at this offset.
        Some(GroupId(unsafe { object.field::<u32>(offset as usize).read_volatile() }))
    }

    /// The run of adjacent references in an array or a mirror; empty for other objects.
    #[inline(always)]
    pub fn reference_run(&self, object: ObjRef) -> Range<Address> {
        let (offset, count) = match (self.form, &self.extension) {
            (Form::ReferenceArray, _) => (ARRAY_DATA_OFFSET, object.array_length()),
            (Form::Mirror, Some(extension)) => {
                let statics = extension.statics_offset as usize;
                // SAFETY: a mirror holds its count of static references here.
                (statics + 8, unsafe { *object.field::<u32>(statics + 4) } as usize)
            }
            _ => (0, 0),
        };
        let start = Address::of(object) + offset;
        start..start + count * REFERENCE_BYTES
    }
}

/// Visits the slots that a mask names, bit `i` standing for `base + 4 * i`.
///
/// # Safety
/// Each is a reference field.
#[inline(always)]
pub(crate) unsafe fn for_each_masked(base: Address, mut mask: u64, mut visit: impl FnMut(Slot)) {
    while mask != 0 {
        // SAFETY: the caller's promise.
        visit(unsafe { Slot::at(base + mask.trailing_zeros() as usize * REFERENCE_BYTES) });
        mask &= mask - 1;
    }
}

/// Visits adjacent slots.
///
/// # Safety
/// `run` is part of a [`Descriptor::reference_run`].
#[inline(always)]
pub(crate) unsafe fn for_each_in_run(run: Range<Address>, mut visit: impl FnMut(Slot)) {
    let mut address = run.start;
    while address < run.end {
        // SAFETY: the caller's promise.
        visit(unsafe { Slot::at(address) });
        address = address + REFERENCE_BYTES;
    }
}

/// The descriptors, indexed by class id.
pub(crate) struct Layouts {
    table: SideTable<Entry>,
    reference_offsets: OnceLock<ReferenceOffsets>,
}

impl Layouts {
    pub fn new() -> io::Result<Layouts> {
        let layouts = Layouts { table: SideTable::new(MAX_CLASS_ID as usize + 1)?, reference_offsets: OnceLock::new() };
        let word = Shape::Instance { size: HEADER_BYTES as u32, references: Vec::new() };
        layouts.define(FILLER_WORD, Layout { shape: word, group: None });
        layouts.define(FILLER_ARRAY, Layout { shape: Shape::PrimitiveArray { element_shift: 3 }, group: None });
        Ok(layouts)
    }

    pub fn define(&self, class: ClassId, layout: Layout) {
        // SAFETY: no object has this class id yet, so nothing reads the entry.
        unsafe { *self.table[class.0 as usize].0.get() = Descriptor::new(layout) };
    }

    pub fn set_reference_offsets(&self, offsets: ReferenceOffsets) {
        self.reference_offsets.get_or_init(|| offsets);
    }

    pub fn reference_offsets(&self) -> &ReferenceOffsets {
        self.reference_offsets.get().expect("reference offsets are set before any Reference is collected")
    }

    #[inline(always)]
    pub fn of_header(&self, header: u64) -> &Descriptor {
        // SAFETY: the table has an entry for every id that fits a header, and one in use is not written.
        unsafe { &*self.table.get_unchecked(header::class_id(header).0 as usize).0.get() }
    }

    #[inline(always)]
    pub fn of(&self, object: ObjRef) -> &Descriptor {
        self.of_header(object.header().load(std::sync::atomic::Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn size_of(&self, object: ObjRef) -> usize {
        self.of(object).size(object)
    }

    /// Visits the strong references of `object` outside its [`Descriptor::reference_run`].
    #[inline(always)]
    pub fn for_each_field(&self, object: ObjRef, descriptor: &Descriptor, mut visit: impl FnMut(Slot)) {
        // SAFETY: the descriptor is the object's own.
        unsafe { for_each_masked(Address::of(object), descriptor.mask, &mut visit) };
        if let Some(extension) = &descriptor.extension {
            let discovered = extension.reference_kind.map(|_| self.reference_offsets().discovered);
            for offset in extension.far_references.iter().copied().chain(discovered) {
                // SAFETY: the layout puts a reference at this offset.
                visit(unsafe { Slot::at(Address::of(object) + offset as usize) });
            }
        }
    }

    /// Visits every reference of `object` that lies in `window`, a referent included.
    #[inline(always)]
    pub fn for_each_slot_in(&self, object: ObjRef, window: Range<Address>, mut visit: impl FnMut(Slot)) {
        let descriptor = self.of(object);
        let mut visit_inside = |slot: Slot| {
            if window.contains(&slot.address()) {
                visit(slot);
            }
        };
        self.for_each_field(object, descriptor, &mut visit_inside);
        if descriptor.form == Form::Plain {
            return;
        }
        if descriptor.form == Form::Reference {
            // SAFETY: the object is a Reference.
            visit_inside(unsafe { Slot::at(Address::of(object) + self.reference_offsets().referent as usize) });
        }
        let run = descriptor.reference_run(object);
        // SAFETY: this is part of the object's run.
        unsafe { for_each_in_run(run.start.max(window.start)..run.end.min(window.end), visit) };
    }

    /// The reference of `object` at `address`, which is inside it, unless something else is there.
    #[inline(always)]
    pub fn slot_at(&self, object: ObjRef, address: Address) -> Option<Slot> {
        let (descriptor, offset) = (self.of(object), address - Address::of(object));
        let is_reference = match descriptor.form {
            Form::Plain => offset < MASKED_BYTES && descriptor.mask >> (offset / REFERENCE_BYTES) & 1 != 0,
            Form::ReferenceArray => descriptor.reference_run(object).contains(&address),
            _ => self.has_unusual_slot_at(object, address),
        };
        // SAFETY: the layout puts a reference there.
        is_reference.then(|| unsafe { Slot::at(address) })
    }

    #[inline(never)]
    fn has_unusual_slot_at(&self, object: ObjRef, address: Address) -> bool {
        let mut found = false;
        self.for_each_slot_in(object, address..address + REFERENCE_BYTES, |_| found = true);
        found
    }

    /// Visits every reference of `object`, a referent included.
    #[inline(always)]
    pub fn for_each_slot(&self, object: ObjRef, visit: impl FnMut(Slot)) {
        self.for_each_slot_in(object, Address::NULL..Address(usize::MAX), visit);
    }
}

pub(crate) fn is_filler(object: ObjRef) -> bool {
    object.class_id().0 < FIRST_CLASS_ID
}

/// Makes `range` one dead object, so that a walk over its region can step across it.
///
/// # Safety
/// The range is committed heap that holds nothing live and that no other thread uses.
#[inline]
pub(crate) unsafe fn fill(range: Range<Address>) {
    // SAFETY: both writes lie within the range.
    unsafe {
        match range.end - range.start {
            0 => {}
            HEADER_BYTES => range.start.as_ptr::<u64>().write(header::new(FILLER_WORD)),
            bytes => {
                let words = (bytes - ARRAY_DATA_OFFSET) / 8;
                range.start.as_ptr::<[u64; 2]>().write([header::new(FILLER_ARRAY), words as u64]);
            }
        }
    }
}
