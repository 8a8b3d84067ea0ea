//! A parsed class file. A `u16` that names something is an index into the constant pool, and 0 means "absent".

use std::sync::OnceLock;

use streams::{LineTables, LineTablesBuilder, Transforms};

use crate::{ConstantPool, Hints, Name};

pub struct ClassFile {
    pub minor: u16,
    pub major: u16,
    pub pool: ConstantPool,
    pub access: u16,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Box<[u16]>,
    pub fields: Box<[FieldInfo]>,
    pub methods: Box<[MethodInfo]>,
    pub attributes: ClassAttributes,
    pub(crate) line_tables: OnceLock<LineTables>,
    pub(crate) transforms: Transforms,
    /// For each method whose subroutines were removed, in order: its index, and where each byte of its code came from.
    pub(crate) original_bcis: Box<[(usize, Box<[u16]>)]>,
}

impl ClassFile {
    pub fn name(&self) -> &Name {
        self.pool.class_name(self.this_class)
    }

    pub fn super_name(&self) -> Option<&Name> {
        (self.super_class != 0).then(|| self.pool.class_name(self.super_class))
    }

    /// The rest of one of `methods`.
    #[inline]
    pub fn body_of<'a>(&self, method: &'a MethodInfo) -> &'a MethodBody {
        method.body.get_or_init(|| Box::new(self.read_skimmed(method, &mut Vec::new())))
    }

    /// Each method that has code, with it.
    pub fn methods_with_code(&self) -> impl Iterator<Item = (&MethodInfo, &Code)> {
        self.methods.iter().filter_map(|method| Some((method, self.body_of(method).code.as_ref()?)))
    }

    /// One table for each of `methods`, in order.
    pub fn line_tables(&self) -> &LineTables {
        self.line_tables.get_or_init(|| {
            let (mut tables, mut lines) = (LineTablesBuilder::new(self.transforms), Vec::new());
            for method in &self.methods {
                lines.clear();
                self.read_skimmed(method, &mut lines);
                tables.push_method(&lines);
            }
            tables.finish()
        })
    }

    pub fn line_number(&self, method_index: usize, bci: u32) -> Option<u32> {
        let original = match self.original_bcis.binary_search_by_key(&method_index, |entry| entry.0) {
            Ok(place) => (*self.original_bcis[place].1.get(bci as usize)?).into(),
            Err(_) => bci,
        };
        self.line_tables().line(method_index, original)
    }

    /// The `(bci, line)` entries of a method's code as it runs.
    pub fn lines(&self, method_index: usize) -> Vec<(u16, u16)> {
        let is_rewritten = self.original_bcis.iter().any(|entry| entry.0 == method_index);
        let Some(code) = self.body_of(&self.methods[method_index]).code.as_ref().filter(|_| is_rewritten) else {
            return self.line_tables().entries(method_index).unwrap_or_default();
        };
        let line_at =
            |(bci, _, _): (usize, _, _)| Some((bci as u16, self.line_number(method_index, bci as u32)? as u16));
        let mut lines: Vec<_> = crate::bytecode::instructions(&code.bytecode).filter_map(line_at).collect();
        lines.dedup_by_key(|entry| entry.1);
        lines
    }
}

#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub access: u16,
    pub name: u16,
    pub descriptor: u16,
    /// Only a static field has one.
    pub constant_value: u16,
    pub signature: u16,
    pub hints: Hints,
    pub annotations: Option<Box<Annotations>>,
}

#[derive(Clone, Debug)]
pub struct MethodInfo {
    pub access: u16,
    pub name: u16,
    pub descriptor: u16,
    pub hints: Hints,
    /// Where it stands in the class file, if its body is still to be read.
    pub(crate) offset: u32,
    pub(crate) body: OnceLock<Box<MethodBody>>,
}

/// What a method's attributes say: see [`ClassFile::body_of`].
#[derive(Clone, Debug)]
pub struct MethodBody {
    pub signature: u16,
    pub code: Option<Code>,
    pub extras: Option<Box<MethodExtras>>,
}

/// What only reflection asks of a method, and most methods lack.
#[derive(Clone, Debug, Default)]
pub struct MethodExtras {
    pub exceptions: Box<[u16]>,
    /// Name and flags. The names are unchecked: reflection reports a bad one.
    pub parameters: Option<Box<[(u16, u16)]>>,
    pub annotations: Annotations,
}

/// The bodies of the run-time visible annotation attributes, which the class library parses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    pub declared: Option<Box<[u8]>>,
    pub types: Option<Box<[u8]>>,
    pub parameters: Option<Box<[u8]>>,
    pub default: Option<Box<[u8]>>,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: Box<[u8]>,
    pub handlers: Box<[Handler]>,
    /// The body of the `StackMapTable` attribute. A trusted class keeps none.
    pub(crate) stack_map: Option<Box<[u8]>>,
    pub local_variables: Box<[LocalVariable]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    /// 0 catches everything.
    pub catch_type: u16,
}

impl Handler {
    pub fn covers(&self, bci: usize) -> bool {
        (usize::from(self.start)..usize::from(self.end)).contains(&bci)
    }
}

/// The name of a local variable over a range of bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl LocalVariable {
    pub fn covers(&self, bci: usize) -> bool {
        bci.wrapping_sub(self.start.into()) < self.length.into()
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassAttributes {
    pub source_file: u16,
    pub signature: u16,
    pub inner_classes: Box<[InnerClass]>,
    /// The class, and the method's name and type.
    pub enclosing_method: Option<(u16, u16)>,
    pub nest_host: u16,
    pub nest_members: Box<[u16]>,
    pub permitted_subclasses: Option<Box<[u16]>>,
    pub record_components: Option<Box<[RecordComponent]>>,
    pub bootstrap_methods: Box<[BootstrapMethod]>,
    pub annotations: Annotations,
    pub hints: Hints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access: u16,
}

#[derive(Clone, Debug)]
pub struct RecordComponent {
    pub name: u16,
    pub descriptor: u16,
    pub signature: u16,
    pub annotations: Annotations,
}

#[derive(Clone, Debug)]
pub struct BootstrapMethod {
    pub method: u16,
    pub arguments: Box<[u16]>,
}
