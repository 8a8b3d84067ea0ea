//! Compiled code in a form that another run can use: with no address or id in it, and with all that it relies on.

use streams::compiled::Metadata;

use super::facts::{self, Fact};
use super::{Assumption, Block, Code, Constants, Provenance, Stub, Task, tables_are_full};
use crate::{Class, GroupId, Method, Retained, Thread, vm};

/// A number in the code that differs from run to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// Shifted left by so many bits.
    ClassId(&'static Class, u8),
    /// The address of the handle of the code's object with this index.
    Slot(u32),
    CardTable,
    /// This and the rest are addresses of 64 bits.
    Class(&'static Class),
    Method(&'static Method),
    Stub(Stub),
    /// A function or a static of the VM's own.
    Own(usize),
    /// The 32-bit displacement that ends a call of the stub.
    Call(Stub),
}

impl Symbol {
    pub fn is_wide(self) -> bool {
        matches!(self, Symbol::Class(_) | Symbol::Method(_) | Symbol::Stub(_) | Symbol::Own(_))
    }

    /// Its value in this run. That of a call is the stub's address.
    pub fn value(self, objects: &Constants) -> usize {
        match self {
            Symbol::ClassId(class, shift) => (class.id.0 << shift) as usize,
            Symbol::Slot(index) => objects.handle(index).slot_address(),
            Symbol::CardTable => vm().heap.barrier_parameters().card_table_base,
            Symbol::Class(class) => std::ptr::from_ref(class).addr(),
            Symbol::Method(method) => std::ptr::from_ref(method).addr(),
            Symbol::Stub(stub) | Symbol::Call(stub) => stub.address(),
            Symbol::Own(address) => address,
        }
    }

    /// Whether its value has room in the code. A narrow address may be extended by its sign or by zeros.
    pub fn fits(self, objects: &Constants) -> bool {
        !matches!(self, Symbol::Slot(_) | Symbol::CardTable) || i32::try_from(self.value(objects)).is_ok()
    }

    /// Writes it at `offset` in code that is to lie at `address`.
    pub fn patch(self, bytes: &mut [u8], offset: u32, address: usize, objects: &Constants) {
        let (offset, width) = (offset as usize, if self.is_wide() { 8 } else { 4 });
        let origin = if let Symbol::Call(_) = self { address + offset + width } else { 0 };
        bytes[offset..][..width].copy_from_slice(&self.value(objects).wrapping_sub(origin).to_le_bytes()[..width]);
    }
}

/// The fields that [`Code`] has too mean the same.
pub struct Image {
    pub task: Task,
    /// Zero where a symbol goes.
    pub bytes: Vec<u8>,
    /// Each after its offset, in order.
    pub symbols: Vec<(u32, Symbol)>,
    pub body: u32,
    pub detours: u32,
    pub frame_bytes: u32,
    pub bytecode_bytes: u32,
    pub catches: bool,
    pub trusts_tables: bool,
    /// The streams of [`Metadata::safepoint_bytes`].
    pub safepoints: Vec<u8>,
    /// Those about call sites are among the facts.
    pub assumptions: Vec<Assumption>,
    pub methods: Vec<&'static Method>,
    pub classes: Vec<&'static Class>,
    /// Each one's number in the facts, and a class of the group that keeps it.
    pub objects: Vec<(u32, &'static Class)>,
    pub facts: Vec<Fact>,
}

/// Why an image gives no code in this run, or not yet.
#[derive(Debug)]
pub enum Misfit {
    Fact(Fact),
    Assumption(Assumption),
    /// The method tables, the addresses or the room in the code cache.
    Machine,
}

impl Image {
    /// Makes code, to be installed before the next poll. It does not poll. `named` has each class that the image names.
    ///
    /// # Safety
    /// This build's compiler made the image, for this processor and these options. Each class in it has the fingerprint
    /// of the one that stood there then.
    pub unsafe fn link(
        mut self,
        thread: &Thread,
        named: &[&'static Class],
        is_provisional: bool,
    ) -> Result<Code, Misfit> {
        let mut groups: Vec<_> = named.iter().map(|class| class.group).filter(|&it| it != GroupId::PERMANENT).collect();
        groups.sort_unstable_by_key(|group| group.0);
        groups.dedup();
        // What the facts read from a dying class must not be missed by a marking that is under way.
        let _retained: Vec<_> = named.iter().map(|&class| Retained::new(thread, class)).collect();
        if let Some(&broken) = self.assumptions.iter().find(|assumption| !assumption.holds()) {
            return Err(Misfit::Assumption(broken));
        }
        // SAFETY: the caller's promise.
        let found = unsafe { facts::replay(&self.facts, &mut self.assumptions) }.map_err(Misfit::Fact)?;
        let block = Block::new(self.bytes.len()).filter(|_| !self.trusts_tables || tables_are_full());
        let block = block.ok_or(Misfit::Machine)?;
        let mut objects = Constants::new(self.task.method.class().group, self.objects.len());
        self.objects.iter().for_each(|&(number, keeper)| objects.push(Some(found[number as usize]), keeper.group));
        if !self.symbols.iter().all(|it| it.1.fits(&objects)) {
            objects.free();
            return Err(Misfit::Machine);
        }
        // SAFETY: the block is this large, and nothing else refers to it yet.
        let placed = unsafe { std::slice::from_raw_parts_mut(block.address() as *mut u8, self.bytes.len()) };
        placed.copy_from_slice(&self.bytes);
        self.symbols.iter().for_each(|&(offset, symbol)| symbol.patch(placed, offset, block.address(), &objects));
        let dependencies = self.assumptions.iter().map(|assumption| assumption.encode()).collect();
        Ok(Code {
            method: self.task.method,
            osr_bci: self.task.osr_bci,
            number: 0,
            block,
            code_bytes: self.bytes.len() as u32,
            body: self.body,
            detours: self.detours,
            frame_bytes: self.frame_bytes,
            bytecode_bytes: self.bytecode_bytes,
            catches: self.catches,
            trusts_tables: self.trusts_tables,
            lists_all_methods: false,
            provenance: Provenance { is_recalled: true, is_provisional },
            metadata: Metadata::with_dependencies(&self.safepoints, dependencies, vm().options.transforms),
            methods: self.methods.into(),
            classes: self.classes.into(),
            objects,
            groups: groups.into(),
            failures: Default::default(),
            state: Default::default(),
            keeper: Default::default(),
        })
    }
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Misfit::Fact(fact) => write!(out, "needs a fact that does not hold, or not yet: {fact:?}"),
            Misfit::Assumption(assumption) => write!(out, "assumes what a class has proved wrong: {assumption:?}"),
            Misfit::Machine => out.write_str("does not fit the code cache or the VM's tables"),
        }
    }
}
