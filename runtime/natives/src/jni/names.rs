//! The C names of native methods (JNI specification, "Resolving Native Method Names").

use classfile::mutf8;

/// The name without the parameter types, then the name with them. None if the names cannot be told from those of
/// another method once escaped.
pub(crate) fn symbols(class: &[u8], method: &[u8], descriptor: &[u8]) -> Option<[String; 2]> {
    let parameters = &descriptor[1..descriptor.iter().position(|&byte| byte == b')')?];
    let short = format!("Java_{}_{}", escape(class)?, escape(method)?);
    let long = format!("{short}__{}", escape(parameters)?);
    Some([short, long])
}

fn escape(name: &[u8]) -> Option<String> {
    let mut escaped = String::with_capacity(name.len());
    let mut after_underscore = true;
    for unit in mutf8::units(name) {
        match u8::try_from(unit).unwrap_or(0) {
            b'0'..=b'3' if after_underscore => return None,
            b'/' => escaped.push('_'),
            b'_' => escaped.push_str("_1"),
            b';' => escaped.push_str("_2"),
            b'[' => escaped.push_str("_3"),
            byte if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            _ => escaped.push_str(&format!("_0{unit:04x}")),
        }
        after_underscore = unit == u16::from(b'/');
    }
    Some(escaped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped() {
        let [short, long] = symbols(b"p/A$B", "f_é".as_bytes(), b"([ILjava/lang/String;)V").unwrap();
        assert_eq!(short, "Java_p_A_00024B_f_1_000e9");
        assert_eq!(long, "Java_p_A_00024B_f_1_000e9___3ILjava_lang_String_2");
    }

    #[test]
    fn a_name_that_reads_as_an_escape_has_no_symbol() {
        assert_eq!(symbols(b"p/1A", b"f", b"()V"), None);
    }
}
