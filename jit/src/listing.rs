//! Machine code as text, for `-XX:PrintAssembly`.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};
use vm::compiled::{Code, INVALID_OPCODE, Stub};

/// The machine code, with the name of each stub and the scopes of each site.
#[expect(clippy::disallowed_methods, reason = "it reads finished code")]
pub fn listing(code: &Code) -> String {
    // SAFETY: the block holds that many bytes, and nothing changes them before the code is installed.
    let bytes = unsafe { std::slice::from_raw_parts(code.entry() as *const u8, code.code_bytes as usize) };
    let place = code.osr_bci.map_or(String::new(), |bci| format!(" @ {bci}"));
    let mut text = format!("{:?}{place}: {} bytes at {:#x}\n", code.method, bytes.len(), code.entry());
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_branch_leading_zeros(false);
    style.set_space_after_operand_separator(true);
    let (mut offset, mut constants) = (0, bytes.len());
    while offset < constants {
        let instruction = Decoder::with_ip(64, &bytes[offset..], offset as u64, DecoderOptions::NONE).decode();
        let target = code.entry().wrapping_add(instruction.near_branch_target() as usize);
        if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea {
            constants = constants.min(instruction.ip_rel_memory_address() as usize);
        }
        let mut line = String::new();
        match Stub::ALL.iter().find(|stub| stub.address() == target) {
            _ if bytes[offset] == INVALID_OPCODE => line.push_str("(trap)"),
            Some(stub) => {
                formatter.format_mnemonic(&instruction, &mut line);
                _ = write!(line, " {stub:?}");
            }
            None => formatter.format(&instruction, &mut line),
        }
        let length = if instruction.is_invalid() { 1 } else { instruction.len() };
        let site = code.metadata.find((offset + if line.starts_with("call") { length } else { 1 }) as u32);
        let scopes = site.into_iter().flat_map(|site| site.scopes());
        let scopes = scopes.map(|scope| format!("; {} @ {} ", code.methods[scope.method as usize], scope.bci));
        _ = writeln!(text, "{}", format!("{offset:#6x}  {line:44}{}", scopes.collect::<String>()).trim_end());
        offset += length;
    }
    if constants < bytes.len() {
        _ = writeln!(text, "{constants:#6x}  {:02x?}", &bytes[constants..]);
    }
    text
}
