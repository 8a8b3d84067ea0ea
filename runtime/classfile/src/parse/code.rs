//! Reading the `Code` attribute (JVMS 4.7.3). The instructions themselves are left to the verifier.

use rustc_hash::FxHashSet;

use super::attributes::{Attribute, Common, Known};
use super::reader::Reader;
use super::{Parser, Result, version};
use crate::class::LocalVariable;
use crate::pool::Tag;
use crate::{Code, Handler, Type};

impl Parser<'_> {
    /// Adds each line table entry to `lines`, as a bci and a line.
    pub(super) fn code(&self, body: &[u8], argument_slots: usize, lines: &mut Vec<(u16, u16)>) -> Result<Code> {
        let mut reader = Reader::new(body);
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()? as usize);
        check!(self, argument_slots <= usize::from(max_locals), "Arguments can't fit into locals");
        check!(self, (1..=usize::from(u16::MAX)).contains(&length), "Invalid method Code length {length}");
        let bytecode = reader.bytes(length)?.into();
        let handlers =
            reader.table()?.map(|[start, end, handler, catch_type]| Handler { start, end, handler, catch_type });
        let mut code = Code { max_stack, max_locals, bytecode, handlers: handlers.collect(), ..Code::default() };
        code.handlers.iter().try_for_each(|handler| self.check_handler(handler, length))?;

        let mut common = Common::default();
        let (mut variables, mut generic_variables) = (Vec::new(), Vec::new());
        self.for_each_attribute(&mut reader, |attribute| {
            match attribute.kind {
                Known::LineNumberTable => {
                    lines.extend(self.read_exactly(attribute, Reader::table)?.map(|[bci, line]| (bci, line)));
                }
                Known::LocalVariableTable => self.local_variables(attribute, &code, &mut variables)?,
                Known::LocalVariableTypeTable if self.checked => {
                    self.local_variables(attribute, &code, &mut generic_variables)?;
                }
                Known::StackMapTable if self.checked => {
                    self.only_once(attribute, &mut common)?;
                    code.stack_map = Some(attribute.body.into());
                }
                _ => {}
            }
            Ok(())
        })?;
        check!(self, reader.is_empty(), "Code segment has wrong length");
        if self.checked {
            check!(self, lines.iter().all(|&(bci, _)| usize::from(bci) < length), "Invalid pc in LineNumberTable");
            self.check_variables_agree(&variables, &generic_variables)?;
        }
        code.local_variables = variables.into();
        Ok(code)
    }

    fn check_handler(&self, entry: &Handler, code_length: usize) -> Result<()> {
        check!(self, entry.start < entry.end && usize::from(entry.end) <= code_length, "Illegal exception table range");
        check!(self, usize::from(entry.handler) < code_length, "Illegal exception table handler");
        let is_class = entry.catch_type == 0 || self.pool.tag(entry.catch_type) == Tag::Class;
        check!(self, is_class, "Catch type in exception table has bad constant type");
        Ok(())
    }

    fn local_variables(&self, attribute: Attribute, code: &Code, variables: &mut Vec<LocalVariable>) -> Result<()> {
        let (table, code_length) = (attribute.kind, code.bytecode.len());
        let rows = self.read_exactly(attribute, Reader::table)?;
        variables.reserve_exact(rows.len());
        for [start, length, name, descriptor, slot] in rows {
            variables.push(LocalVariable { start, length, name, descriptor, slot });
            if !self.checked {
                continue;
            }
            check!(self, usize::from(start) < code_length, "Invalid start_pc {start} in {table:?}");
            check!(
                self,
                usize::from(start) + usize::from(length) <= code_length,
                "Invalid length {length} in {table:?}"
            );
            let name = self.utf8_at(name, "local variable name")?;
            let descriptor = self.utf8_at(descriptor, "local variable signature")?;
            let slots = if table == Known::LocalVariableTable {
                self.check_field(name, descriptor)?;
                Type::of(descriptor).slots()
            } else {
                self.check_field_name(name)?;
                1
            };
            check!(
                self,
                usize::from(slot) + slots <= usize::from(code.max_locals),
                "Invalid index {slot} in {table:?}"
            );
        }
        Ok(())
    }

    /// No variable is listed twice, and each generic one is also listed plainly.
    fn check_variables_agree(&self, variables: &[LocalVariable], generic: &[LocalVariable]) -> Result<()> {
        if variables.is_empty() || self.major < version::JAVA_5 {
            return Ok(());
        }
        let name = |variable: &LocalVariable| self.pool.utf8(variable.name);
        let place = |variable: &LocalVariable| LocalVariable { descriptor: 0, ..*variable };
        let mut plain = FxHashSet::with_capacity_and_hasher(variables.len(), Default::default());
        for variable in variables {
            check!(
                self,
                plain.insert(place(variable)),
                "Duplicated LocalVariableTable attribute entry '{}'",
                name(variable)
            );
        }
        for variable in generic {
            check!(
                self,
                plain.remove(&place(variable)),
                "LVTT entry for '{}' does not match any LVT entry",
                name(variable)
            );
        }
        Ok(())
    }
}
