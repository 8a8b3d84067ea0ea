//! The constant pool, read in place: the class file's own bytes, and where each entry starts.

use std::borrow::Cow;

use crate::parse::reader::Truncated;
use crate::{Kind, Name, Type};

/// The `kind` of a [`Constant::MethodHandle`] (JVMS 5.4.3.5).
pub mod reference_kind {
    pub const GET_FIELD: u8 = 1;
    pub const GET_STATIC: u8 = 2;
    pub const PUT_FIELD: u8 = 3;
    pub const PUT_STATIC: u8 = 4;
    pub const INVOKE_VIRTUAL: u8 = 5;
    pub const INVOKE_STATIC: u8 = 6;
    pub const INVOKE_SPECIAL: u8 = 7;
    pub const NEW_INVOKE_SPECIAL: u8 = 8;
    pub const INVOKE_INTERFACE: u8 = 9;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    /// Index 0, the second half of a long or double, or an index past the end.
    Unusable,
    Utf8,
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        utf8: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: u8,
        reference: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    pub class_index: u16,
    pub class_name: &'a Name,
    pub name: &'a Name,
    pub descriptor: &'a Name,
    pub is_interface: bool,
}

/// The first byte of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Unusable = 0,
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Field = 9,
    Method = 10,
    InterfaceMethod = 11,
    NameAndType = 12,
    MethodHandle = 15,
    MethodType = 16,
    Dynamic = 17,
    InvokeDynamic = 18,
    Module = 19,
    Package = 20,
}

/// By the byte in the class file: the tag, and the size of its entry, text aside.
#[rustfmt::skip]
const ENTRIES: [(Tag, u8); 256] = {
    use Tag::*;
    let mut entries = [(Unusable, 1); 256];
    let known = [
        (Utf8, 3), (Integer, 5), (Float, 5), (Long, 9), (Double, 9), (Class, 3), (String, 3), (Field, 5), (Method, 5),
        (InterfaceMethod, 5), (NameAndType, 5), (MethodHandle, 4), (MethodType, 3), (Dynamic, 5), (InvokeDynamic, 5),
        (Module, 3), (Package, 3),
    ];
    let mut index = 0;
    while index < known.len() {
        entries[known[index].0 as usize] = known[index];
        index += 1;
    }
    entries
};

/// Where the number of entries stands in a class file.
const COUNT_OFFSET: usize = 8;

/// The accessors that return names panic when the index is of another kind, which no checked class file causes.
#[derive(Clone, Debug)]
pub struct ConstantPool {
    /// The class file up to the pool's end, or all of it if it is borrowed.
    bytes: Cow<'static, [u8]>,
    /// Of each entry's tag. An unusable entry has 0, where the magic number starts with a byte that is no tag.
    offsets: Vec<u32>,
}

impl ConstantPool {
    /// Finds the entries of `file`. `keep` gets the offset at which they end, and gives the bytes to hold on to.
    pub(crate) fn index(
        file: &[u8],
        keep: impl FnOnce(usize) -> Cow<'static, [u8]>,
    ) -> Result<(Self, usize), Truncated> {
        let number_at = |at: usize| file.get(at..at + 2).map(|it| usize::from(it[0]) << 8 | usize::from(it[1]));
        let mut offsets = vec![0; number_at(COUNT_OFFSET).ok_or(Truncated)?];
        let (mut index, mut at) = (1, COUNT_OFFSET + 2);
        while let Some(offset) = offsets.get_mut(index) {
            *offset = at as u32;
            let (tag, size) = ENTRIES[usize::from(*file.get(at).ok_or(Truncated)?)];
            // Something always follows the pool, so every entry has two bytes after its tag.
            let text = number_at(at + 1).ok_or(Truncated)? * usize::from(tag == Tag::Utf8);
            at += usize::from(size) + text;
            index += 1 + usize::from(matches!(tag, Tag::Long | Tag::Double));
        }
        if at > file.len() || index != offsets.len() {
            return Err(Truncated);
        }
        Ok((ConstantPool { bytes: keep(at), offsets }, at))
    }

    /// The class file up to the pool's end, or all of it if it is read in place.
    pub fn file(&self) -> &[u8] {
        &self.bytes
    }

    /// One more than the highest index.
    #[expect(clippy::len_without_is_empty, reason = "index 0 always counts")]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The bytes from an entry's tag on.
    #[inline(always)]
    fn entry(&self, index: u16) -> &[u8] {
        &self.bytes[self.offsets.get(usize::from(index)).map_or(0, |&offset| offset as usize)..]
    }

    #[inline(always)]
    pub fn tag(&self, index: u16) -> Tag {
        ENTRIES[usize::from(self.entry(index)[0])].0
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant {
        let entry = self.entry(index);
        let (first, second) = (|| half(entry, 1), || half(entry, 3));
        let word = |at| u32::from(half(entry, at)) << 16 | u32::from(half(entry, at + 2));
        let wide = || u64::from(word(1)) << 32 | u64::from(word(5));
        match ENTRIES[usize::from(entry[0])].0 {
            Tag::Unusable | Tag::Module | Tag::Package => Constant::Unusable,
            Tag::Utf8 => Constant::Utf8,
            Tag::Integer => Constant::Integer(word(1) as i32),
            Tag::Float => Constant::Float(f32::from_bits(word(1))),
            Tag::Long => Constant::Long(wide() as i64),
            Tag::Double => Constant::Double(f64::from_bits(wide())),
            Tag::Class => Constant::Class { name: first() },
            Tag::String => Constant::String { utf8: first() },
            Tag::Field => Constant::Field { class: first(), name_and_type: second() },
            Tag::Method => Constant::Method { class: first(), name_and_type: second() },
            Tag::InterfaceMethod => Constant::InterfaceMethod { class: first(), name_and_type: second() },
            Tag::NameAndType => Constant::NameAndType { name: first(), descriptor: second() },
            Tag::MethodHandle => Constant::MethodHandle { kind: entry[1], reference: half(entry, 2) },
            Tag::MethodType => Constant::MethodType { descriptor: first() },
            Tag::Dynamic => Constant::Dynamic { bootstrap: first(), name_and_type: second() },
            Tag::InvokeDynamic => Constant::InvokeDynamic { bootstrap: first(), name_and_type: second() },
        }
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> &Name {
        self.try_utf8(index).unwrap_or_else(|| wrong_kind(index))
    }

    /// For an index that may be 0, or that nothing has checked.
    #[inline]
    pub fn try_utf8(&self, index: u16) -> Option<&Name> {
        let (&[tag, high, low], text) = self.entry(index).split_first_chunk()?;
        (tag == Tag::Utf8 as u8).then(|| Name::new(&text[..usize::from(u16::from_be_bytes([high, low]))]))
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> &Name {
        match self.entry(index) {
            entry if entry[0] == Tag::Class as u8 => self.utf8(half(entry, 1)),
            _ => wrong_kind(index),
        }
    }

    /// The name and descriptor of a `NameAndType` entry, or of a member or dynamic entry that refers to one.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> (&Name, &Name) {
        let entry = match self.tag(index) {
            Tag::Field | Tag::Method | Tag::InterfaceMethod | Tag::Dynamic | Tag::InvokeDynamic => {
                self.entry(half(self.entry(index), 3))
            }
            Tag::NameAndType => self.entry(index),
            _ => wrong_kind(index),
        };
        (self.utf8(half(entry, 1)), self.utf8(half(entry, 3)))
    }

    /// Where the descriptor of a member or dynamic entry is.
    #[inline]
    pub(crate) fn descriptor_index(&self, index: u16) -> u16 {
        half(self.entry(half(self.entry(index), 3)), 3)
    }

    #[inline]
    pub fn member(&self, index: u16) -> MemberRef<'_> {
        let tag @ (Tag::Field | Tag::Method | Tag::InterfaceMethod) = self.tag(index) else { wrong_kind(index) };
        let (class_index, (name, descriptor)) = (half(self.entry(index), 1), self.name_and_type(index));
        let is_interface = tag == Tag::InterfaceMethod;
        MemberRef { class_index, class_name: self.class_name(class_index), name, descriptor, is_interface }
    }

    /// What `ldc` pushes for this entry; `None` if it is not loadable.
    pub fn loadable_kind(&self, index: u16) -> Option<Kind> {
        match self.tag(index) {
            Tag::Integer => Some(Kind::Int),
            Tag::Float => Some(Kind::Float),
            Tag::Long => Some(Kind::Long),
            Tag::Double => Some(Kind::Double),
            Tag::Class | Tag::String | Tag::MethodHandle | Tag::MethodType => Some(Kind::Reference),
            Tag::Dynamic => Type::of(self.name_and_type(index).1).kind(),
            _ => None,
        }
    }

    /// An entry as the class file has it. An unusable one has no bytes.
    pub(crate) fn raw(&self, index: u16) -> &[u8] {
        let entry = self.entry(index);
        match ENTRIES[usize::from(entry[0])] {
            (Tag::Unusable, _) => &[],
            (Tag::Utf8, size) => &entry[..usize::from(size) + usize::from(half(entry, 1))],
            (_, size) => &entry[..size.into()],
        }
    }

    /// The entries, as a class file has them.
    pub fn to_bytes(&self) -> Vec<u8> {
        (1..self.len()).flat_map(|index| self.raw(index as u16)).copied().collect()
    }

    /// The index here of a text or a number of `other`, which is added if need be. It is 0 for any other kind of
    /// entry, and if the pool is full.
    pub fn adopt(&mut self, other: &ConstantPool, index: u16) -> u16 {
        let width = match other.tag(index) {
            Tag::Utf8 | Tag::Integer | Tag::Float => 1,
            Tag::Long | Tag::Double => 2,
            _ => return 0,
        };
        let (wanted, end) = (other.raw(index), self.len());
        let mut candidates = std::iter::once(index).chain((1..end).rev().map(|index| index as u16));
        candidates.find(|&index| self.raw(index) == wanted).unwrap_or_else(|| {
            if end + width > usize::from(u16::MAX) {
                return 0;
            }
            self.offsets.extend([self.bytes.len() as u32, 0].into_iter().take(width));
            self.bytes.to_mut().extend(wanted);
            end as u16
        })
    }

    /// Gives one `Class` entry a new name, in a `Utf8` entry added at the end. A class file leaves index 65,535 free,
    /// so one call always succeeds. A name is cut at 65,535 bytes.
    pub fn rename_class(&mut self, index: u16, name: &[u8]) {
        assert_eq!(self.tag(index), Tag::Class);
        let added = u16::try_from(self.len()).expect("a full constant pool is renamed only once");
        let name = &name[..name.len().min(usize::from(u16::MAX))];
        let (bytes, operand) = (self.bytes.to_mut(), self.offsets[usize::from(index)] as usize + 1);
        bytes[operand..operand + 2].copy_from_slice(&added.to_be_bytes());
        self.offsets.reserve_exact(1);
        self.offsets.push(bytes.len() as u32);
        bytes.reserve_exact(3 + name.len());
        bytes.push(Tag::Utf8 as u8);
        bytes.extend((name.len() as u16).to_be_bytes().iter().chain(name));
    }
}

#[inline(always)]
fn half(entry: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([entry[at], entry[at + 1]])
}

#[cold]
fn wrong_kind(index: u16) -> ! {
    panic!("constant pool entry {index} is not of the kind asked for")
}
