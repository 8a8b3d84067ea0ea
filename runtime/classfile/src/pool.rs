//! The constant pool, at five bytes an entry plus its text.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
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
}

/// The accessors that return names panic when the index is of another kind, which no checked class file causes.
#[derive(Clone, Debug)]
pub struct ConstantPool {
    tags: Vec<Tag>,
    /// A value, two indices, or an offset into `text`. A long or double continues in the next word.
    words: Vec<u32>,
    /// Each string follows its length, which takes two bytes.
    text: Vec<u8>,
}

impl ConstantPool {
    /// One more than the highest index.
    #[expect(clippy::len_without_is_empty, reason = "index 0 always counts")]
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant {
        let Some(&word) = self.words.get(usize::from(index)) else { return Constant::Unusable };
        let (first, second) = (word as u16, (word >> 16) as u16);
        let wide = || u64::from(word) | u64::from(self.words[usize::from(index) + 1]) << 32;
        match self.tag(index) {
            Tag::Unusable => Constant::Unusable,
            Tag::Utf8 => Constant::Utf8,
            Tag::Integer => Constant::Integer(word as i32),
            Tag::Float => Constant::Float(f32::from_bits(word)),
            Tag::Long => Constant::Long(wide() as i64),
            Tag::Double => Constant::Double(f64::from_bits(wide())),
            Tag::Class => Constant::Class { name: first },
            Tag::String => Constant::String { utf8: first },
            Tag::Field => Constant::Field { class: first, name_and_type: second },
            Tag::Method => Constant::Method { class: first, name_and_type: second },
            Tag::InterfaceMethod => Constant::InterfaceMethod { class: first, name_and_type: second },
            Tag::NameAndType => Constant::NameAndType { name: first, descriptor: second },
            Tag::MethodHandle => Constant::MethodHandle { kind: first as u8, reference: second },
            Tag::MethodType => Constant::MethodType { descriptor: first },
            Tag::Dynamic => Constant::Dynamic { bootstrap: first, name_and_type: second },
            Tag::InvokeDynamic => Constant::InvokeDynamic { bootstrap: first, name_and_type: second },
        }
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> &Name {
        self.try_utf8(index).unwrap_or_else(|| wrong_kind(index))
    }

    /// For an index that may be 0, or that nothing has checked.
    #[inline]
    pub fn try_utf8(&self, index: u16) -> Option<&Name> {
        if self.tag(index) != Tag::Utf8 {
            return None;
        }
        let (length, text) = self.text[self.words[usize::from(index)] as usize..].split_first_chunk()?;
        Some(Name::new(&text[..usize::from(u16::from_ne_bytes(*length))]))
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> &Name {
        let Constant::Class { name } = self.get(index) else { wrong_kind(index) };
        self.utf8(name)
    }

    /// The name and descriptor of a `NameAndType` entry, or of a member or dynamic entry that refers to one.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> (&Name, &Name) {
        let entry = match self.get(index) {
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => self.get(name_and_type),
            entry => entry,
        };
        let Constant::NameAndType { name, descriptor } = entry else { wrong_kind(index) };
        (self.utf8(name), self.utf8(descriptor))
    }

    pub fn member(&self, index: u16) -> MemberRef<'_> {
        let (Constant::Field { class, name_and_type }
        | Constant::Method { class, name_and_type }
        | Constant::InterfaceMethod { class, name_and_type }) = self.get(index)
        else {
            wrong_kind(index)
        };
        let (name, descriptor) = self.name_and_type(name_and_type);
        let is_interface = self.tag(index) == Tag::InterfaceMethod;
        MemberRef { class_index: class, class_name: self.class_name(class), name, descriptor, is_interface }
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

    /// Gives one `Class` entry a new name, in a `Utf8` entry added at the end. A class file leaves index 65,535 free,
    /// so one call always succeeds. A name is cut at 65,535 bytes.
    pub fn rename_class(&mut self, index: u16, name: &[u8]) {
        assert_eq!(self.tag(index), Tag::Class);
        let added = u16::try_from(self.len()).expect("a full constant pool is renamed only once");
        self.push_utf8(&name[..name.len().min(usize::from(u16::MAX))]);
        self.words[usize::from(index)] = u32::from(added);
    }

    #[inline]
    pub(crate) fn tag(&self, index: u16) -> Tag {
        self.tags.get(usize::from(index)).copied().unwrap_or(Tag::Unusable)
    }

    /// A pool of only index 0, with room for `entries` and for `strings` strings of `text_bytes` in all.
    pub(crate) fn with_capacity(entries: usize, strings: usize, text_bytes: usize) -> ConstantPool {
        let mut pool = ConstantPool {
            tags: Vec::with_capacity(entries),
            words: Vec::with_capacity(entries),
            text: Vec::with_capacity(2 * strings + text_bytes),
        };
        pool.push(Tag::Unusable, 0);
        pool
    }

    #[inline]
    pub(crate) fn push(&mut self, tag: Tag, word: u32) {
        self.tags.push(tag);
        self.words.push(word);
    }

    #[inline]
    pub(crate) fn push_pair(&mut self, tag: Tag, first: u16, second: u16) {
        self.push(tag, u32::from(first) | u32::from(second) << 16);
    }

    pub(crate) fn push_wide(&mut self, tag: Tag, bits: u64) {
        self.push(tag, bits as u32);
        self.push(Tag::Unusable, (bits >> 32) as u32);
    }

    #[inline]
    pub(crate) fn push_utf8(&mut self, text: &[u8]) {
        self.push(Tag::Utf8, self.text.len() as u32);
        self.text.extend_from_slice(&(text.len() as u16).to_ne_bytes());
        self.text.extend_from_slice(text);
    }
}

#[cold]
fn wrong_kind(index: u16) -> ! {
    panic!("constant pool entry {index} is not of the kind asked for")
}
