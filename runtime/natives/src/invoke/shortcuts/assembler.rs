//! Writing a class file that will not be verified.

use classfile::{Kind, Tag, descriptor};
use vm::{Name, Type, access};

pub(super) const MINUS_ONE: u8 = 0x02;
const PUSH_SHORT: u8 = 0x11;
const LOAD_CONSTANT: u8 = 0x13;
pub(super) const ARRAY_STORE: u8 = 0x53;
pub(super) const POP: u8 = 0x57;
pub(super) const DUP: u8 = 0x59;
pub(super) const ADD: u8 = 0x60;
pub(super) const MULTIPLY: u8 = 0x68;
pub(super) const COMPARE_LONGS: u8 = 0x94;
pub(super) const IF_ZERO: u8 = 0x99;
pub(super) const IF_NOT_ZERO: u8 = 0x9A;
pub(super) const IF_UNEQUAL: u8 = 0xA0;
pub(super) const IF_GREATER: u8 = 0xA3;
pub(super) const IF_SAME: u8 = 0xA5;
pub(super) const IF_NOT_SAME: u8 = 0xA6;
pub(super) const INT_RETURN: u8 = 0xAC;
pub(super) const GET_FIELD: u8 = 0xB4;
pub(super) const PUT_FIELD: u8 = 0xB5;
pub(super) const INVOKE_VIRTUAL: u8 = 0xB6;
pub(super) const INVOKE_SPECIAL: u8 = 0xB7;
pub(super) const INVOKE_STATIC: u8 = 0xB8;
pub(super) const INVOKE_INTERFACE: u8 = 0xB9;
pub(super) const NEW: u8 = 0xBB;
pub(super) const CHECK_CAST: u8 = 0xC0;
pub(super) const NEW_ARRAY: u8 = 0xBD;
pub(super) const INSTANCE_OF: u8 = 0xC1;
pub(super) const IF_NULL: u8 = 0xC6;
pub(super) const IF_NOT_NULL: u8 = 0xC7;
const INT_LOAD: u8 = 0x15;
const INT_LOAD_0: u8 = 0x1A;
const RETURN: u8 = 0xB1;

const VERSION: u16 = 61;
const MAX_CONSTANTS: u16 = 60_000;
/// A hidden class's name has yet to grow.
const MAX_TEXT_BYTES: usize = 60_000;
/// The bytes of a `Code` attribute beside its instructions, if it has no handlers and no attributes.
const CODE_OVERHEAD: u16 = 12;
/// Enough for a new object and its copy, and for preparing one argument.
const STACK_BEYOND_ARGUMENTS: u16 = 8;

/// A class that extends `Object`.
#[derive(Default)]
pub(super) struct Assembler {
    pool: Table,
    fields: Table,
    methods: Table,
    /// The code of the method that is being written.
    code: Vec<u8>,
    /// The most slots that one of its calls takes.
    widest_call: u16,
    /// Something is too long for a class file.
    has_overflowed: bool,
}

/// Where a branch is that has no target yet.
#[must_use]
pub(super) struct Branch(usize);

#[derive(Default)]
struct Table {
    count: u16,
    bytes: Vec<u8>,
}

fn write(bytes: &mut Vec<u8>, shorts: &[u16]) {
    bytes.extend(shorts.iter().flat_map(|short| short.to_be_bytes()));
}

impl Assembler {
    /// The entry that names the class itself.
    pub(super) const THIS: u16 = 2;

    pub(super) fn new(name: &[u8]) -> Assembler {
        let mut assembler = Assembler::default();
        assembler.class(name);
        assembler
    }

    fn constant(&mut self, tag: Tag, shorts: &[u16]) -> u16 {
        self.pool.bytes.push(tag as u8);
        write(&mut self.pool.bytes, shorts);
        self.has_overflowed |= self.pool.count == MAX_CONSTANTS;
        self.pool.count = (self.pool.count + 1).min(MAX_CONSTANTS);
        self.pool.count
    }

    fn utf8(&mut self, text: &[u8]) -> u16 {
        self.has_overflowed |= text.len() > MAX_TEXT_BYTES;
        let index = self.constant(Tag::Utf8, &[text.len() as u16]);
        self.pool.bytes.extend(text);
        index
    }

    pub(super) fn class(&mut self, name: &[u8]) -> u16 {
        let name = self.utf8(name);
        self.constant(Tag::Class, &[name])
    }

    fn member(&mut self, tag: Tag, class: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        let parts = [self.utf8(name), self.utf8(descriptor)];
        let name_and_type = self.constant(Tag::NameAndType, &parts);
        self.constant(tag, &[class, name_and_type])
    }

    /// Declares a field, and returns the entry that refers to it.
    pub(super) fn field(&mut self, name: &[u8], descriptor: &[u8]) -> u16 {
        let info = [access::PRIVATE | access::FINAL, self.utf8(name), self.utf8(descriptor), 0];
        write(&mut self.fields.bytes, &info);
        self.fields.count += 1;
        self.field_of(Assembler::THIS, name, descriptor)
    }

    pub(super) fn field_of(&mut self, class: u16, name: &[u8], descriptor: &[u8]) -> u16 {
        self.member(Tag::Field, class, name, descriptor)
    }

    pub(super) fn op(&mut self, opcode: u8) {
        self.code.push(opcode);
    }

    pub(super) fn op_with(&mut self, opcode: u8, index: u16) {
        self.code.push(opcode);
        write(&mut self.code, &[index]);
    }

    pub(super) fn op_on_class(&mut self, opcode: u8, class: &[u8]) {
        let class = self.class(class);
        self.op_with(opcode, class);
    }

    pub(super) fn push_int(&mut self, small: usize) {
        self.op_with(PUSH_SHORT, small as u16);
    }

    pub(super) fn push_class(&mut self, name: &[u8]) {
        self.op_on_class(LOAD_CONSTANT, name);
    }

    pub(super) fn push_string(&mut self, text: &[u8]) {
        let text = self.utf8(text);
        let string = self.constant(Tag::String, &[text]);
        self.op_with(LOAD_CONSTANT, string);
    }

    /// A branch forwards, to where it is given to [`Assembler::land`].
    pub(super) fn branch(&mut self, opcode: u8) -> Branch {
        let branch = Branch(self.code.len());
        self.op_with(opcode, 0);
        branch
    }

    pub(super) fn land(&mut self, branches: impl IntoIterator<Item = Branch>) {
        for Branch(from) in branches {
            let distance = (self.code.len() - from) as u16;
            self.code[from + 1..from + 3].copy_from_slice(&distance.to_be_bytes());
        }
    }

    /// Pushes the local at `slot`, and returns the next slot.
    pub(super) fn load(&mut self, value_type: Type, slot: u8) -> u8 {
        let kind = value_type.kind().unwrap_or(Kind::Int);
        // As the library writes it, so that a debugger sees the same places.
        match slot {
            0..4 => self.code.push(INT_LOAD_0 + 4 * kind as u8 + slot),
            _ => self.code.extend([INT_LOAD + kind as u8, slot]),
        }
        slot.wrapping_add(kind.slots() as u8)
    }

    pub(super) fn invoke(&mut self, opcode: u8, class: u16, is_interface: bool, name: &[u8], descriptor: &[u8]) {
        let method =
            self.member(if is_interface { Tag::InterfaceMethod } else { Tag::Method }, class, name, descriptor);
        let slots = descriptor::parameter_slots(Name::new(descriptor)) as u16 + 1;
        self.widest_call = self.widest_call.max(slots);
        self.op_with(opcode, method);
        if opcode == INVOKE_INTERFACE {
            self.code.extend([slots as u8, 0]);
        }
    }

    /// Calls a method of a class that is not an interface.
    pub(super) fn call(&mut self, opcode: u8, class: &[u8], name: &[u8], descriptor: &[u8]) {
        let class = self.class(class);
        self.invoke(opcode, class, false, name, descriptor);
    }

    /// Declares a method. Unless it is native, its body is the code written since the last, and a return.
    pub(super) fn method(&mut self, flags: u16, name: &[u8], descriptor: &[u8]) {
        let has_code = flags & access::NATIVE == 0;
        let info = [flags, self.utf8(name), self.utf8(descriptor), has_code.into()];
        write(&mut self.methods.bytes, &info);
        self.methods.count = self.methods.count.saturating_add(1);
        if !has_code {
            return;
        }
        let descriptor = Name::new(descriptor);
        self.op(Type::of(descriptor::result(descriptor)).kind().map_or(RETURN, |kind| INT_RETURN + kind as u8));
        let locals = descriptor::parameter_slots(descriptor) as u16 + u16::from(flags & access::STATIC == 0);
        let stack = std::mem::take(&mut self.widest_call) + STACK_BEYOND_ARGUMENTS;
        let (attribute, length) = (self.utf8(b"Code"), self.code.len() as u16);
        write(&mut self.methods.bytes, &[attribute, 0, length + CODE_OVERHEAD, stack, locals, 0, length]);
        self.methods.bytes.append(&mut self.code);
        write(&mut self.methods.bytes, &[0, 0]);
    }

    pub(super) fn finish(mut self, interfaces: &[&[u8]]) -> Option<Vec<u8>> {
        let object = self.class(b"java/lang/Object");
        let interfaces: Vec<_> = interfaces.iter().map(|name| self.class(name)).collect();
        let mut file = Vec::new();
        write(&mut file, &[0xCAFE, 0xBABE, 0, VERSION, self.pool.count + 1]);
        file.extend(self.pool.bytes);
        let flags = access::FINAL | access::SUPER | access::SYNTHETIC;
        write(&mut file, &[flags, Assembler::THIS, object, interfaces.len() as u16]);
        write(&mut file, &interfaces);
        for table in [self.fields, self.methods, Table::default()] {
            write(&mut file, &[table.count]);
            file.extend(table.bytes);
        }
        (!self.has_overflowed).then_some(file)
    }
}
