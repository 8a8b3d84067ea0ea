//! Subtype tests in constant time: a display of ancestors for classes, and a small hash table for interfaces.

use std::mem::offset_of;

use super::Class;
use crate::ObjRef;

pub const DISPLAY_LENGTH: usize = 8;

/// An entry of a class's interface table. An `id` of zero marks an empty one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct InterfaceSlot {
    pub id: u32,
    /// Where the interface's methods start in the class's method table.
    pub first: u32,
}

/// Every superinterface of a class, at `id & mask` or the next free place after it. It is never more than half full.
#[repr(C)]
pub(crate) struct InterfaceTable {
    /// The address of `slots`, for compiled code.
    start: usize,
    mask: u32,
    slots: Box<[InterfaceSlot]>,
}

impl InterfaceTable {
    pub(super) fn new(entries: impl ExactSizeIterator<Item = InterfaceSlot>) -> InterfaceTable {
        let mut slots = vec![InterfaceSlot::default(); (2 * entries.len()).next_power_of_two()].into_boxed_slice();
        let mask = slots.len() as u32 - 1;
        for entry in entries {
            let mut place = entry.id & mask;
            while slots[place as usize].id != 0 {
                place = (place + 1) & mask;
            }
            slots[place as usize] = entry;
        }
        InterfaceTable { start: slots.as_ptr() as usize, mask, slots }
    }

    /// Where the interface's methods start, if it is in the table.
    #[inline(always)]
    pub(crate) fn find(&self, interface_id: u32) -> Option<u32> {
        let mut place = interface_id;
        loop {
            // SAFETY: the mask is the length less one.
            let slot = unsafe { self.slots.get_unchecked((place & self.mask) as usize) };
            match slot.id {
                id if id == interface_id => return Some(slot.first),
                0 => return None,
                _ => place = place.wrapping_add(1),
            }
        }
    }
}

/// The display and display index of a class with this id, whose nearest ancestor in displays is `parent`.
pub(super) fn display_below(parent: Option<&Class>, id: u32, has_place: bool) -> ([u32; DISPLAY_LENGTH], Option<u8>) {
    let mut display = parent.map_or([0; DISPLAY_LENGTH], |parent| parent.display);
    let index = display.iter().position(|&ancestor| ancestor == 0).filter(|_| has_place);
    if let Some(index) = index {
        display[index] = id;
    }
    (display, index.map(|index| index as u8))
}

impl Class {
    /// The offset of the pointer to the class's [`InterfaceSlot`]s.
    pub const INTERFACE_SLOTS_OFFSET: usize = offset_of!(Class, interface_table.start);
    /// The offset of the `u32` that is their number less one.
    pub const INTERFACE_MASK_OFFSET: usize = offset_of!(Class, interface_table.mask);

    /// Whether a value of this class may be assigned to a variable of class `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        self.is_subtype_quickly(other).unwrap_or_else(|| self.is_subtype_slowly(other))
    }

    /// Answers without a call, for all but arrays of interfaces and very deep classes.
    #[inline(always)]
    pub(crate) fn is_subtype_quickly(&self, other: &Class) -> Option<bool> {
        match other.display_index {
            Some(index) => Some(self.display[usize::from(index) % DISPLAY_LENGTH] == other.id.0),
            None if self == other => Some(true),
            None if other.is_interface() => Some(self.interface_table.find(other.id.0).is_some()),
            None => None,
        }
    }

    fn is_subtype_slowly(&self, other: &Class) -> bool {
        match (self.element, other.element) {
            (Some(element), Some(other_element)) => element.is_subtype_of(other_element),
            (None, None) => self.super_class.is_some_and(|parent| parent.ancestors().any(|it| it == other)),
            _ => false,
        }
    }

    #[inline]
    pub fn is_instance(&self, object: ObjRef) -> bool {
        Class::of(object).is_subtype_of(self)
    }
}
