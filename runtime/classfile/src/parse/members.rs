//! Reading fields (JVMS 4.5) and methods (JVMS 4.6).

use noak::reader::{Class, Field, Method};
use rustc_hash::FxHashSet;
use streams::{LineTables, LineTablesBuilder, Transforms};

use super::attributes::{Attribute, Common, Known};
use super::reader::Reader;
use super::{Parser, Result};
use crate::pool::Tag;
use crate::{Annotations, FieldInfo, MethodExtras, MethodInfo, Name, Type, access, descriptor};

const MAX_ARGUMENT_SLOTS: usize = 255;

/// The length of one of `noak`'s lists, which gives it only as an upper bound.
fn length(list: &impl Iterator) -> usize {
    list.size_hint().1.unwrap_or(0)
}

impl Parser<'_> {
    pub(super) fn fields(&self, class: &Class) -> Result<Vec<FieldInfo>> {
        let list = class.fields().iter();
        let mut fields = Vec::with_capacity(length(&list));
        for raw in list {
            fields.push(self.field(&raw?)?);
        }
        self.check_distinct("field", fields.iter().map(|field| (field.name, field.descriptor)))?;
        Ok(fields)
    }

    pub(super) fn methods(&self, class: &Class, transforms: Transforms) -> Result<(Vec<MethodInfo>, LineTables)> {
        let list = class.methods().iter();
        let mut methods = Vec::with_capacity(length(&list));
        let mut tables = LineTablesBuilder::new(transforms);
        let mut lines = Vec::with_capacity(64);
        for raw in list {
            lines.clear();
            methods.push(self.method(&raw?, &mut lines)?);
            tables.push_method(&lines);
        }
        self.check_distinct("method", methods.iter().map(|method| (method.name, method.descriptor)))?;
        Ok((methods, tables.finish()))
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

    fn field(&self, raw: &Field) -> Result<FieldInfo> {
        let access = self.field_flags(raw.access_flags().bits())?;
        let (name, descriptor) = (raw.name().as_u16(), raw.descriptor().as_u16());
        if self.checked {
            self.check_field(self.utf8_at(name, "field name")?, self.utf8_at(descriptor, "field signature")?)?;
        }
        let mut common = Common::default();
        let mut constant_value = 0;
        self.for_each_attribute(raw.attributes(), |attribute| match attribute.kind {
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
    fn method(&self, raw: &Method, lines: &mut Vec<(u16, u16)>) -> Result<MethodInfo> {
        let (name, descriptor) = (raw.name().as_u16(), raw.descriptor().as_u16());
        let name_text = self.utf8_at(name, "method name")?;
        let access = self.method_flags(raw.access_flags().bits(), name_text)?;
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
        self.for_each_attribute(raw.attributes(), |attribute| {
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
        Ok(MethodInfo { access: access | flags, name, descriptor, signature, hints, code, extras })
    }
}
