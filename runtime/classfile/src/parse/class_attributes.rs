//! Reading the attributes of the class itself.

use rustc_hash::FxHashSet;

use super::attributes::{Attribute, Common, Known};
use super::reader::Reader;
use super::{Parser, Result, flags, version};
use crate::pool::Tag;
use crate::{BootstrapMethod, ClassAttributes, Constant, InnerClass, RecordComponent, access};

impl Parser<'_> {
    /// Adds to `access` what the attributes say of it.
    pub(super) fn class_attributes(&self, reader: &mut Reader, access: &mut u16) -> Result<ClassAttributes> {
        let mut found = ClassAttributes::default();
        let mut common = Common::default();
        self.for_each_attribute(reader, |attribute| {
            match attribute.kind {
                Known::SourceFile => found.source_file = self.read_index(attribute, Tag::Utf8)?,
                Known::SourceDebugExtension => {}
                Known::InnerClasses => found.inner_classes = self.inner_classes(attribute)?,
                Known::EnclosingMethod => {
                    let (class, method) = self.read_exactly(attribute, |body| Ok((body.u16()?, body.u16()?)))?;
                    self.expect(class, Tag::Class, "enclosing class")?;
                    self.expect_optional(method, Tag::NameAndType, "enclosing method")?;
                    found.enclosing_method = Some((class, method));
                }
                Known::BootstrapMethods => found.bootstrap_methods = self.bootstrap_methods(attribute)?,
                Known::NestHost => found.nest_host = self.read_index(attribute, Tag::Class)?,
                Known::NestMembers => found.nest_members = self.read_classes(attribute)?,
                Known::PermittedSubclasses => {
                    check!(self, *access & access::FINAL == 0, "PermittedSubclasses attribute in final class");
                    found.permitted_subclasses = Some(self.read_classes(attribute)?);
                }
                Known::Record => found.record_components = Some(self.record_components(attribute)?),
                _ => return self.read_common(attribute, &mut common),
            }
            self.only_once(attribute, &mut common)
        })?;
        let is_host_and_member = common.has_seen(Known::NestHost) && common.has_seen(Known::NestMembers);
        check!(self, !is_host_and_member, "Conflicting NestHost and NestMembers attributes");
        if self.checked {
            self.check_bootstrap_indices(found.bootstrap_methods.len())?;
        }
        *access |= common.flags;
        Ok(ClassAttributes {
            signature: common.signature,
            annotations: common.annotations,
            hints: common.hints,
            ..found
        })
    }

    fn inner_classes(&self, attribute: Attribute) -> Result<Box<[InnerClass]>> {
        // Compilers before Java 5 wrote wrong lengths and repeated entries.
        let is_strict = self.checked && self.major >= version::JAVA_5;
        let rows = if is_strict {
            self.read_exactly(attribute, Reader::table)?
        } else {
            Reader::new(attribute.body).table()?
        };
        let mut classes = Vec::with_capacity(rows.len());
        let mut seen = FxHashSet::default();
        for [inner, outer, name, access] in rows {
            self.expect(inner, Tag::Class, "inner class")?;
            if outer != 0 {
                self.class_at(outer, "outer class")?;
            }
            self.expect_optional(name, Tag::Utf8, "inner class name")?;
            check!(self, inner != outer, "Class is both outer and inner class");
            let entry = InnerClass { inner, outer, name, access: self.class_flags(access, flags::INNER_CLASS)? };
            check!(self, !is_strict || seen.insert(entry), "Duplicate entry in InnerClasses attribute");
            classes.push(entry);
        }
        Ok(classes.into())
    }

    fn bootstrap_methods(&self, attribute: Attribute) -> Result<Box<[BootstrapMethod]>> {
        let methods: Box<[BootstrapMethod]> = self.read_exactly(attribute, |body| {
            (0..body.u16()?)
                .map(|_| {
                    Ok(BootstrapMethod { method: body.u16()?, arguments: body.table()?.map(|[index]| index).collect() })
                })
                .collect()
        })?;
        for BootstrapMethod { method, arguments } in &methods {
            self.expect(*method, Tag::MethodHandle, "bootstrap method")?;
            for &argument in arguments {
                check!(
                    self,
                    self.pool.loadable_kind(argument).is_some(),
                    "argument_index {argument} has bad constant type"
                );
            }
        }
        Ok(methods)
    }

    fn check_bootstrap_indices(&self, count: usize) -> Result<()> {
        for index in 1..self.pool.len() as u16 {
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } =
                self.pool.get(index)
            {
                check!(self, count > 0, "Missing BootstrapMethods attribute");
                check!(self, usize::from(bootstrap) < count, "Short length on BootstrapMethods");
            }
        }
        Ok(())
    }

    fn record_components(&self, attribute: Attribute) -> Result<Box<[RecordComponent]>> {
        let mut reader = Reader::new(attribute.body);
        let mut components = Vec::new();
        for _ in 0..reader.u16()? {
            let (name, descriptor) = (reader.u16()?, reader.u16()?);
            self.check_field(
                self.utf8_at(name, "record component name")?,
                self.utf8_at(descriptor, "record component descriptor")?,
            )?;
            let mut common = Common::default();
            self.for_each_attribute(&mut reader, |nested| self.read_common(nested, &mut common))?;
            let Common { signature, annotations, .. } = common;
            components.push(RecordComponent { name, descriptor, signature, annotations });
        }
        check!(self, reader.is_empty(), "Record attribute has wrong length");
        Ok(components.into())
    }
}
