//! Copies finished code into the code cache and resolves its relocations, through `cranelift-jit`.

use std::io;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, LibCall};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Linkage, Module, ModuleReloc, ModuleRelocTarget, ModuleResult, default_libcall_names};
use vm::compiled::{Block, Stub, Symbol};

/// A place in the code that is to refer to something outside it.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    kind: Reloc,
    addend: i64,
    target: Target,
}

#[derive(Clone, Copy)]
enum Target {
    Stub(Stub),
    /// A call of this is rewritten to go through the `entry` of the method that it passes.
    MethodEntry,
    /// What stands in for an instruction that the processor lacks.
    Library(LibCall),
}

impl Relocation {
    /// The displacement at `offset` ends a call or a jump.
    pub fn to_stub(offset: u32, stub: Stub) -> Relocation {
        Relocation { offset, kind: Reloc::X86CallPCRel4, addend: -4, target: Target::Stub(stub) }
    }

    pub fn is_method_entry(&self) -> bool {
        matches!(self.target, Target::MethodEntry)
    }

    /// As an image has it, unless it is of the C library.
    pub fn symbol(&self) -> Option<(u32, Symbol)> {
        match (self.target, self.kind, self.addend) {
            (Target::Stub(stub), Reloc::X86CallPCRel4, -4) => Some((self.offset, Symbol::Call(stub))),
            _ => None,
        }
    }

    pub fn moved_to(self, offset: u32) -> Relocation {
        Relocation { offset, ..self }
    }

    /// One of Cranelift's, whose code starts at offset `body`.
    pub fn in_body(relocation: &FinalizedMachReloc, function: &Function, body: u32) -> Relocation {
        let target = match relocation.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                let stub = Stub::ALL.get(function.params.user_named_funcs()[name].index as usize);
                stub.copied().map_or(Target::MethodEntry, Target::Stub)
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => Target::Library(call),
            _ => unreachable!("lowering names only stubs"),
        };
        Relocation { offset: body + relocation.offset, kind: relocation.kind, addend: relocation.addend, target }
    }
}

/// Gives a module the one block that was set aside for it. The cache is always executable, and does the freeing.
struct BlockProvider(usize);

impl JITMemoryProvider for BlockProvider {
    fn allocate(&mut self, _: usize, _: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        Ok(self.0 as *mut u8)
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}

/// The block has room for the bytes. Under `perf record`, `cranelift-jit` adds `name` to the map of symbols.
#[expect(clippy::disallowed_methods, reason = "an image has symbols for these")]
pub fn link(isa: &OwnedTargetIsa, name: &str, bytes: &[u8], relocations: &[Relocation], block: &Block) {
    let mut builder = JITBuilder::with_isa(isa.clone(), default_libcall_names());
    builder.memory_provider(Box::new(BlockProvider(block.address())));
    builder.symbol_lookup_fn(Box::new(|name| Some(Stub::ALL[name.parse::<usize>().ok()?].address() as *const u8)));
    let mut module = JITModule::new(builder);
    let signature = module.make_signature();
    let mut declared = [None; Stub::ALL.len()];
    let mut declare = |stub: Stub| {
        *declared[stub as usize].get_or_insert_with(|| {
            let name = (stub as usize).to_string();
            module.declare_function(&name, Linkage::Import, &signature).expect("each stub is declared once")
        })
    };
    let relocations = relocations.iter().map(|&Relocation { offset, kind, addend, target }| {
        let name = match target {
            Target::Stub(stub) => declare(stub).into(),
            Target::MethodEntry => unreachable!("such calls were rewritten"),
            Target::Library(call) => ModuleRelocTarget::LibCall(call),
        };
        ModuleReloc { offset, kind, name, addend }
    });
    let relocations: Vec<_> = relocations.collect();
    let function = module.declare_function(name, Linkage::Local, &signature).expect("the stubs' names are numbers");
    module.define_function_bytes(function, 1, bytes, &relocations).expect("the provider cannot fail");
    module.finalize_definitions().expect("the provider cannot fail");
}
