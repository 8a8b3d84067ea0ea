//! Writing a parsed class as a class file again. The constant pool is the same, and the attributes are those that the
//! parser keeps.

use rustc_hash::FxHashMap;

use crate::{Annotations, ClassFile, Code, FieldInfo, MethodInfo, Name};

const MAGIC: [u16; 2] = [0xCAFE, 0xBABE];

fn halves(halves: impl IntoIterator<Item = u16>) -> Vec<u8> {
    halves.into_iter().flat_map(u16::to_be_bytes).collect()
}

/// The number of items, and then what `write` makes of each.
fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> Vec<u8>) -> Vec<u8> {
    let items: Vec<_> = items.into_iter().map(write).collect();
    [halves([items.len() as u16]), items.concat()].concat()
}

fn indices(indices: &[u16]) -> Vec<u8> {
    list(indices, |&index| halves([index]))
}

/// The body of an attribute that is one index, unless that is absent.
fn index(index: u16) -> Option<Vec<u8>> {
    (index != 0).then(|| halves([index]))
}

fn unless_empty<T>(items: &[T], write: impl FnMut(&T) -> Vec<u8>) -> Option<Vec<u8>> {
    (!items.is_empty()).then(|| list(items, write))
}

/// A name, and a body if the attribute is there.
type Attribute = (&'static str, Option<Vec<u8>>);

struct Writer<'a> {
    file: &'a ClassFile,
    texts: FxHashMap<&'a Name, u16>,
}

impl ClassFile {
    /// The class file of this class, with `fields` in place of its own.
    pub fn to_bytes(&self, fields: &[FieldInfo]) -> Vec<u8> {
        let texts = (1..self.pool.len() as u16).filter_map(|index| Some((self.pool.try_utf8(index)?, index)));
        let writer = Writer { file: self, texts: texts.collect() };
        [
            halves(MAGIC.into_iter().chain([self.minor, self.major, self.pool.len() as u16])),
            self.pool.to_bytes(),
            halves([self.access, self.this_class, self.super_class]),
            indices(&self.interfaces),
            list(fields, |field| writer.field(field)),
            list(self.methods.iter().enumerate(), |(index, method)| writer.method(index, method)),
            writer.class_attributes(),
        ]
        .concat()
    }
}

impl Writer<'_> {
    /// The pool has the name of each attribute that was read from the class file.
    fn attributes(&self, attributes: impl IntoIterator<Item = Attribute>) -> Vec<u8> {
        let named = attributes.into_iter().filter_map(|(name, body)| Some((*self.texts.get(Name::new(name))?, body?)));
        list(named, |(name, body)| [&name.to_be_bytes()[..], &(body.len() as u32).to_be_bytes(), &body].concat())
    }

    /// The attributes of a class, a member or a record component.
    fn declaration(&self, signature: u16, annotations: Option<&Annotations>, own: Vec<Attribute>) -> Vec<u8> {
        let Annotations { declared, types, parameters, default } = annotations.cloned().unwrap_or_default();
        self.attributes(own.into_iter().chain([
            ("Signature", index(signature)),
            ("RuntimeVisibleAnnotations", declared.map(Vec::from)),
            ("RuntimeVisibleTypeAnnotations", types.map(Vec::from)),
            ("RuntimeVisibleParameterAnnotations", parameters.map(Vec::from)),
            ("AnnotationDefault", default.map(Vec::from)),
        ]))
    }

    fn field(&self, field: &FieldInfo) -> Vec<u8> {
        let own = vec![("ConstantValue", index(field.constant_value))];
        let attributes = self.declaration(field.signature, field.annotations.as_deref(), own);
        [halves([field.access, field.name, field.descriptor]), attributes].concat()
    }

    fn method(&self, index: usize, method: &MethodInfo) -> Vec<u8> {
        let body = self.file.body_of(method);
        let extras = body.extras.as_deref();
        let parameters = extras.and_then(|it| it.parameters.as_deref()).map(|parameters| {
            [vec![parameters.len() as u8], halves(parameters.iter().flat_map(|&(name, flags)| [name, flags]))].concat()
        });
        let own = vec![
            ("Code", body.code.as_ref().map(|code| self.code(code, &self.file.lines(index)))),
            ("Exceptions", extras.and_then(|it| unless_empty(&it.exceptions, |&class| halves([class])))),
            ("MethodParameters", parameters),
        ];
        let attributes = self.declaration(body.signature, extras.map(|it| &it.annotations), own);
        [halves([method.access, method.name, method.descriptor]), attributes].concat()
    }

    fn code(&self, code: &Code, lines: &[(u16, u16)]) -> Vec<u8> {
        let variables =
            unless_empty(&code.local_variables, |it| halves([it.start, it.length, it.name, it.descriptor, it.slot]));
        [
            halves([code.max_stack, code.max_locals]),
            (code.bytecode.len() as u32).to_be_bytes().into(),
            code.bytecode.to_vec(),
            list(&code.handlers, |it| halves([it.start, it.end, it.handler, it.catch_type])),
            self.attributes([
                ("LineNumberTable", unless_empty(lines, |&(bci, line)| halves([bci, line]))),
                ("LocalVariableTable", variables),
                ("StackMapTable", code.stack_map.clone().map(Vec::from)),
            ]),
        ]
        .concat()
    }

    fn class_attributes(&self) -> Vec<u8> {
        let class = &self.file.attributes;
        let record = class.record_components.as_ref().map(|components| {
            list(components, |it| {
                let attributes = self.declaration(it.signature, Some(&it.annotations), Vec::new());
                [halves([it.name, it.descriptor]), attributes].concat()
            })
        });
        let bootstrap_methods =
            unless_empty(&class.bootstrap_methods, |it| [halves([it.method]), indices(&it.arguments)].concat());
        let own = vec![
            ("SourceFile", index(class.source_file)),
            ("InnerClasses", unless_empty(&class.inner_classes, |it| halves([it.inner, it.outer, it.name, it.access]))),
            ("EnclosingMethod", class.enclosing_method.map(|(class, method)| halves([class, method]))),
            ("NestHost", index(class.nest_host)),
            ("NestMembers", unless_empty(&class.nest_members, |&member| halves([member]))),
            ("PermittedSubclasses", class.permitted_subclasses.as_deref().map(indices)),
            ("Record", record),
            ("BootstrapMethods", bootstrap_methods),
        ];
        self.declaration(class.signature, Some(&class.annotations), own)
    }
}
