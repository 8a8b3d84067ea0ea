//! The setting: all that a whole pack depends on. That is this build of the VM, the processor, the JDK and the options.

use std::arch::x86_64::__cpuid_count;
use std::ffi::{c_int, c_void};
use std::ops::Range;

use heap::BarrierParameters;
use vm::vm;
use xxhash_rust::xxh3::xxh3_64;

const BUILD_ID_NOTE: u32 = 3;

/// The executable or the library that has the VM in it.
#[derive(Default)]
pub struct Build {
    /// Where it is loaded in this run.
    pub addresses: Range<usize>,
    /// The linker's hash of it.
    pub id: &'static [u8],
}

/// Each note is three words, a name and a body.
fn build_id(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let [name, body, kind] = notes.split_off(..12)?.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        let name = notes.split_off(..name.next_multiple_of(4) as usize)?;
        let body = notes.split_off(..body.next_multiple_of(4) as usize)?;
        if name == b"GNU\0" && kind == BUILD_ID_NOTE {
            return Some(body);
        }
    }
}

impl Build {
    /// `None` if the linker has given it no id.
    pub fn find() -> Option<Build> {
        unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
            // SAFETY: the loader describes an object, whose notes are mapped; and passes on the pointer that it was given.
            unsafe {
                let segments = std::slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
                let of_kind = |kind| segments.iter().filter(move |segment| segment.p_type == kind);
                let base = (*object).dlpi_addr as usize;
                let end = of_kind(libc::PT_LOAD).map(|it| base + (it.p_vaddr + it.p_memsz) as usize).max().unwrap_or(0);
                if !(base..end).contains(&(visit as *const ()).addr()) {
                    return 0;
                }
                let notes = |it: &libc::Elf64_Phdr| {
                    std::slice::from_raw_parts((base + it.p_vaddr as usize) as *const u8, it.p_memsz as usize)
                };
                let id = of_kind(libc::PT_NOTE).map(notes).find_map(build_id).unwrap_or_default();
                *found.cast::<Build>() = Build { addresses: base..end, id };
                1
            }
        }
        let mut build = Build::default();
        // SAFETY: `visit` expects this pointer.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut build).cast()) };
        (!build.id.is_empty()).then_some(build)
    }
}

/// The model and its instructions, and whether the system lets programs use the wide registers.
pub fn processor() -> impl std::fmt::Debug {
    let [basic, more, extended] = [1, 7, 0x8000_0001].map(|leaf| __cpuid_count(leaf, 0));
    let wide = [is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx512f")];
    ([basic.eax, basic.ecx, basic.edx, more.ebx, more.ecx, extended.ecx], wide)
}

/// `others` tells of the JDK and of the compiler's options.
pub fn setting(build: &Build, others: &str) -> u64 {
    let barriers = BarrierParameters { card_table_base: 0, ..vm().heap.barrier_parameters() };
    let vm::Options { mode, verification, transforms, finalization, use_stand_ins, directives, .. } = &vm().options;
    let options = (mode, verification, transforms, finalization, use_stand_ins, directives);
    xxh3_64(format!("{:?}", (build.id, processor(), barriers, options, others)).as_bytes())
}
