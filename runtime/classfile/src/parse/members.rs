//! Reading fields (JVMS 4.5) and methods (JVMS 4.6).

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use streams::{LineTables, LineTablesBuilder, Transforms};

use super::attributes::{Attribute, Common, Known};
use super::reader::Reader;
use super::{Parser, Result};
use crate::pool::Tag;
use crate::{Annotations, FieldInfo, Hints, MethodBody, MethodExtras, MethodInfo, Name, Type, access, descriptor};

const MAX_ARGUMENT_SLOTS: usize = 255;

/// A member takes at least this much of a class file, which bounds the room that a damaged count reserves.
const MEMBER_BYTES: usize = 8;

fn read_list<T>(reader: &mut Reader, mut read: impl FnMut(&mut Reader) -> Result<T>) -> Result<Vec<T>> {
    let count = usize::from(reader.u16()?);
    let mut list = Vec::with_capacity(count.min(reader.len() / MEMBER_BYTES));
    for _ in 0..count {
        list.push(read(reader)?);
    }
    Ok(list)
}

impl Parser<'_> {
    pub(super) fn fields(&self, reader: &mut Reader) -> Result<Vec<FieldInfo>> {
        let fields = read_list(reader, |reader| self.field(reader))?;
        self.check_distinct("field", fields.iter().map(|field| (field.name, field.descriptor)))?;
        Ok(fields)
    }

    pub(super) fn methods(&self, reader: &mut Reader, transforms: Transforms) -> Result<(Vec<MethodInfo>, LineTables)> {
        let mut tables = LineTablesBuilder::new(transforms);
        let mut lines = Vec::with_capacity(64);
        let methods = read_list(reader, |reader| {
            lines.clear();
            self.method(reader, &mut lines).inspect(|_| tables.push_method(&lines))
        })?;
        self.check_distinct("method", methods.iter().map(|method| (method.name, method.descriptor)))?;
        Ok((methods, tables.finish()))
    }

    /// Reads no more of trusted methods than defining their class needs.
    pub(super) fn skim_methods(&self, reader: &mut Reader, file_length: usize) -> Result<Vec<MethodInfo>> {
        read_list(reader, |reader| {
            let offset = (file_length - reader.len()) as u32;
            let (flags, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
            let (access, mut hints) = (self.method_flags(flags, self.pool.utf8(name))?, Hints::NONE);
            for _ in 0..reader.u16()? {
                let (attribute, length) = (reader.u16()?, reader.u32()?);
                let body = reader.bytes(length as usize)?;
                if self.pool.utf8(attribute) == "RuntimeVisibleAnnotations" {
                    self.scan_hints(&mut Reader::new(body), &mut hints)?;
                }
            }
            Ok(MethodInfo { access, name, descriptor, hints, offset, body: OnceLock::new() })
        })
    }

    fn check_distinct(&self, what: &str, members: impl ExactSizeIterator<Item = (u16, u16)>) -> Result<()> {
        if self.checked && members.len() > 1 {
            let mut seen = FxHashSet::with_capacity_and_hasher(members.len(), Default::default());
            for (name, descriptor) in members {
                let (name, descriptor) = (self.pool.utf8(name), self.pool.utf8(descriptor));
                let is_first = seen.insert((name, descriptor));
                check!(self, is_first, "Duplicate {what} name \"{name}\" with signature \"{descriptor}\"");
            }
        }
        Ok(())
    }

    fn field(&self, reader: &mut Reader) -> Result<FieldInfo> {
        let access = self.field_flags(reader.u16()?)?;
        let (name, descriptor) = (reader.u16()?, reader.u16()?);
        if self.checked {
            self.check_field(self.utf8_at(name, "field name")?, self.utf8_at(descriptor, "field signature")?)?;
        }
        let mut common = Common::default();
        let mut constant_value = 0;
        self.for_each_attribute(reader, |attribute| match attribute.kind {
            Known::ConstantValue if access & access::STATIC != 0 => {
                constant_value = self.constant_value(attribute, self.pool.utf8(descriptor))?;
                self.only_once(attribute, &mut common)
            }
            _ => self.read_common(attribute, &mut common),
        })?;
        let Common { signature, hints, annotations, flags, .. } = common;
        let annotations = (annotations != Annotations::default()).then(|| Box::new(annotations));
        Ok(FieldInfo { access: access | flags, name, descriptor, constant_value, signature, hints, annotations })
    }

    fn constant_value(&self, attribute: Attribute, descriptor: &Name) -> Result<u16> {
        let index = self.read_exactly(attribute, Reader::u16)?;
        let tag = self.pool.tag(index);
        let fits = match Type::of(descriptor) {
            Type::Long => tag == Tag::Long,
            Type::Float => tag == Tag::Float,
            Type::Double => tag == Tag::Double,
            Type::Reference => tag == Tag::String && descriptor == "Ljava/lang/String;",
            _ => tag == Tag::Integer,
        };
        check!(self, fits, "Inconsistent constant value type");
        Ok(index)
    }

    /// Leaves the method's line table in `lines`.
    pub(super) fn method(&self, reader: &mut Reader, lines: &mut Vec<(u16, u16)>) -> Result<MethodInfo> {
        let (flags, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let name_text = self.utf8_at(name, "method name")?;
        let access = self.method_flags(flags, name_text)?;
        let mut argument_slots = 0;
        if self.checked {
            let descriptor = self.utf8_at(descriptor, "method signature")?;
            self.check_method(name_text, descriptor)?;
            check!(self, !self.is_interface || name_text != "<init>", "Interface cannot have a method named <init>");
            argument_slots = usize::from(access & access::STATIC == 0) + descriptor::parameter_slots(descriptor);
            check!(self, argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        }

        let needs_code = access & (access::NATIVE | access::ABSTRACT) == 0;
        let mut common = Common::default();
        let (mut code, mut exceptions, mut parameters) = (None, Box::default(), None);
        self.for_each_attribute(reader, |attribute| {
            match attribute.kind {
                Known::Code => {
                    check!(self, needs_code, "Code attribute in native or abstract methods");
                    code = Some(self.code(attribute.body, argument_slots, lines)?);
                }
                Known::Exceptions => {
                    exceptions = self.read_classes(attribute)?;
                    return Ok(());
                }
                Known::MethodParameters => {
                    let rows =
                        self.read_exactly(attribute, |body| body.u8().and_then(|count| body.rows(count.into())))?;
                    parameters = Some(rows.map(|[name, flags]| (name, flags)).collect());
                }
                Known::RuntimeVisibleParameterAnnotations => {
                    common.annotations.parameters = Some(attribute.body.into())
                }
                Known::RuntimeInvisibleParameterAnnotations => {}
                Known::AnnotationDefault => common.annotations.default = Some(attribute.body.into()),
                _ => return self.read_common(attribute, &mut common),
            }
            self.only_once(attribute, &mut common)
        })?;
        check!(self, code.is_some() == needs_code, "Absent Code attribute in method that is not native or abstract");

        let Common { signature, hints, annotations, flags, .. } = common;
        let has_extras = !exceptions.is_empty() || parameters.is_some() || annotations != Annotations::default();
        let extras = has_extras.then(|| Box::new(MethodExtras { exceptions, parameters, annotations }));
        let body = Box::new(MethodBody { signature, code, extras }).into();
        Ok(MethodInfo { access: access | flags, name, descriptor, hints, offset: 0, body })
    }
}
