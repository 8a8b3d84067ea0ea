//! Recognizing attributes (JVMS 4.7), and reading those that classes, members and record components have in common.

use super::reader::{Reader, Truncated};
use super::{Parser, Result, version};
use crate::pool::Tag;
use crate::{Annotations, Hints};

/// The attributes that mean something to the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Known {
    AnnotationDefault,
    BootstrapMethods,
    Code,
    ConstantValue,
    Deprecated,
    EnclosingMethod,
    Exceptions,
    InnerClasses,
    LineNumberTable,
    LocalVariableTable,
    LocalVariableTypeTable,
    MethodParameters,
    NestHost,
    NestMembers,
    PermittedSubclasses,
    Record,
    RuntimeInvisibleAnnotations,
    RuntimeInvisibleParameterAnnotations,
    RuntimeInvisibleTypeAnnotations,
    RuntimeVisibleAnnotations,
    RuntimeVisibleParameterAnnotations,
    RuntimeVisibleTypeAnnotations,
    Signature,
    SourceDebugExtension,
    SourceFile,
    StackMapTable,
    Synthetic,
}

impl Known {
    /// The attribute of this name, and the first class file version in which it counts.
    fn named(name: &[u8]) -> Option<(Known, u16)> {
        use version::*;
        Some(match name {
            b"AnnotationDefault" => (Known::AnnotationDefault, JAVA_5),
            b"BootstrapMethods" => (Known::BootstrapMethods, JAVA_7),
            b"Code" => (Known::Code, 0),
            b"ConstantValue" => (Known::ConstantValue, 0),
            b"Deprecated" => (Known::Deprecated, 0),
            b"EnclosingMethod" => (Known::EnclosingMethod, JAVA_5),
            b"Exceptions" => (Known::Exceptions, 0),
            b"InnerClasses" => (Known::InnerClasses, 0),
            b"LineNumberTable" => (Known::LineNumberTable, 0),
            b"LocalVariableTable" => (Known::LocalVariableTable, 0),
            b"LocalVariableTypeTable" => (Known::LocalVariableTypeTable, JAVA_5),
            b"MethodParameters" => (Known::MethodParameters, 0),
            b"NestHost" => (Known::NestHost, JAVA_11),
            b"NestMembers" => (Known::NestMembers, JAVA_11),
            b"PermittedSubclasses" => (Known::PermittedSubclasses, JAVA_17),
            b"Record" => (Known::Record, JAVA_16),
            b"RuntimeInvisibleAnnotations" => (Known::RuntimeInvisibleAnnotations, JAVA_5),
            b"RuntimeInvisibleParameterAnnotations" => (Known::RuntimeInvisibleParameterAnnotations, JAVA_5),
            b"RuntimeInvisibleTypeAnnotations" => (Known::RuntimeInvisibleTypeAnnotations, JAVA_5),
            b"RuntimeVisibleAnnotations" => (Known::RuntimeVisibleAnnotations, JAVA_5),
            b"RuntimeVisibleParameterAnnotations" => (Known::RuntimeVisibleParameterAnnotations, JAVA_5),
            b"RuntimeVisibleTypeAnnotations" => (Known::RuntimeVisibleTypeAnnotations, JAVA_5),
            b"Signature" => (Known::Signature, JAVA_5),
            b"SourceDebugExtension" => (Known::SourceDebugExtension, 0),
            b"SourceFile" => (Known::SourceFile, 0),
            b"StackMapTable" => (Known::StackMapTable, JAVA_6),
            b"Synthetic" => (Known::Synthetic, 0),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Attribute<'a> {
    pub kind: Known,
    pub body: &'a [u8],
}

/// What the attributes of one class, member or record component have said so far.
#[derive(Default)]
pub(super) struct Common {
    seen: u32,
    pub signature: u16,
    pub annotations: Annotations,
    pub hints: Hints,
    /// `SYNTHETIC`, if the attribute of that name is there.
    pub flags: u16,
}

impl Common {
    pub fn has_seen(&self, kind: Known) -> bool {
        self.seen & 1 << kind as u32 != 0
    }
}

/// How deeply annotations are followed into one another in search of hints.
const MAX_ANNOTATION_DEPTH: usize = 32;

impl Parser<'_> {
    fn recognize<'b>(&self, name: u16, body: &'b [u8]) -> Result<Option<Attribute<'b>>> {
        let known = Known::named(self.utf8_at(name, "attribute name")?).filter(|&(_, since)| self.major >= since);
        Ok(known.map(|(kind, _)| Attribute { kind, body }))
    }

    /// Visits the known attributes in a list.
    pub(super) fn for_each_attribute<'b>(
        &self,
        reader: &mut Reader<'b>,
        mut visit: impl FnMut(Attribute<'b>) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..reader.u16()? {
            let (name, length) = (reader.u16()?, reader.u32()?);
            self.recognize(name, reader.bytes(length as usize)?)?.map_or(Ok(()), &mut visit)?;
        }
        Ok(())
    }

    /// Refuses a second attribute of this kind.
    pub(super) fn only_once(&self, attribute: Attribute, common: &mut Common) -> Result<()> {
        check!(self, !common.has_seen(attribute.kind), "Multiple {:?} attributes", attribute.kind);
        common.seen |= 1 << attribute.kind as u32;
        Ok(())
    }

    /// Reads a body that `read` must use up exactly.
    pub(super) fn read_exactly<'b, T>(
        &self,
        attribute: Attribute<'b>,
        read: impl FnOnce(&mut Reader<'b>) -> Result<T, Truncated>,
    ) -> Result<T> {
        let mut reader = Reader::new(attribute.body);
        read(&mut reader).ok().filter(|_| reader.is_empty()).ok_or_else(|| {
            self.in_class(format_args!("Wrong {:?} attribute length {}", attribute.kind, attribute.body.len()))
        })
    }

    /// Reads a body that is one index, of a constant of kind `tag`.
    pub(super) fn read_index(&self, attribute: Attribute, tag: Tag) -> Result<u16> {
        let index = self.read_exactly(attribute, Reader::u16)?;
        check!(
            self,
            self.pool.tag(index) == tag,
            "Invalid {:?} attribute at constant pool index {index}",
            attribute.kind
        );
        Ok(index)
    }

    /// Reads a body that is a list of classes.
    pub(super) fn read_classes(&self, attribute: Attribute) -> Result<Box<[u16]>> {
        let classes: Box<[u16]> = self.read_exactly(attribute, Reader::table)?.map(|[class]| class).collect();
        for &class in &classes {
            let is_class = self.pool.tag(class) == Tag::Class;
            check!(self, is_class, "Invalid {:?} attribute at constant pool index {class}", attribute.kind);
        }
        Ok(classes)
    }

    /// Reads an attribute that any declaration may have, and ignores others.
    pub(super) fn read_common(&self, attribute: Attribute, common: &mut Common) -> Result<()> {
        match attribute.kind {
            Known::Deprecated => return self.read_exactly(attribute, |_| Ok(())),
            Known::Synthetic => {
                common.flags |= crate::access::SYNTHETIC;
                return self.read_exactly(attribute, |_| Ok(()));
            }
            Known::Signature => common.signature = self.read_index(attribute, Tag::Utf8)?,
            Known::RuntimeVisibleAnnotations => {
                // Malformed annotations are for reflection to report, so the scan just stops.
                _ = self.scan_hints(&mut Reader::new(attribute.body), &mut common.hints);
                common.annotations.declared = Some(attribute.body.into());
            }
            Known::RuntimeVisibleTypeAnnotations => common.annotations.types = Some(attribute.body.into()),
            Known::RuntimeInvisibleAnnotations | Known::RuntimeInvisibleTypeAnnotations => {}
            _ => return Ok(()),
        }
        self.only_once(attribute, common)
    }

    pub(super) fn scan_hints(&self, reader: &mut Reader, hints: &mut Hints) -> Result<(), Truncated> {
        for _ in 0..reader.u16()? {
            *hints |= self.pool.try_utf8(reader.u16()?).map_or(Hints::NONE, |name| Hints::of_annotation(name));
            skip_element_pairs(reader, MAX_ANNOTATION_DEPTH)?;
        }
        Ok(())
    }
}

fn skip_element_pairs(reader: &mut Reader, depth: usize) -> Result<(), Truncated> {
    (0..reader.u16()?).try_for_each(|_| reader.u16().and_then(|_name| skip_element(reader, depth)))
}

fn skip_element(reader: &mut Reader, depth: usize) -> Result<(), Truncated> {
    let depth = depth.checked_sub(1).ok_or(Truncated)?;
    let (tag, operand) = (reader.u8()?, reader.u16()?);
    match tag {
        b'e' => reader.u16().map(drop),
        b'@' => skip_element_pairs(reader, depth),
        b'[' => (0..operand).try_for_each(|_| skip_element(reader, depth)),
        _ => Ok(()),
    }
}
