//! Reading a class file, with the format checks of JVMS 4.8.
//!
//! `noak` checks the framing: that the constants, members and attributes are whole, and the text is well encoded. The
//! other checks are made here, on the bytes in place. Messages follow `java`'s, since programs and their tests look
//! at them.

/// Fails with a `ClassFormatError` unless the condition holds. The message gains "in class file NAME".
macro_rules! check {
    ($parser:expr, $condition:expr, $($problem:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($parser.in_class(format_args!($($problem)+)));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod constants;
mod flags;
mod members;
pub(crate) mod names;
pub(crate) mod reader;

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use noak::error::{DecodeError, DecodeErrorKind};
use rustc_hash::FxHashSet;

use crate::pool::Tag;
use crate::{ClassFile, ConstantPool, MethodBody, MethodInfo, Name, access, mutf8};
use reader::{Reader, Truncated};

/// The largest class file that is read. The JDK's largest is under 1 MB.
pub const MAX_CLASS_FILE_BYTES: usize = 256 << 20;

const MAGIC: u32 = 0xCAFE_BABE;
const OLDEST_MAJOR: u16 = 45;
const PREVIEW_MINOR: u16 = u16::MAX;
const OBJECT: &str = "java/lang/Object";

/// The class file versions that changed a rule.
pub mod version {
    pub const JAVA_5: u16 = 49;
    pub const JAVA_6: u16 = 50;
    pub const JAVA_7: u16 = 51;
    pub const JAVA_8: u16 = 52;
    pub const JAVA_9: u16 = 53;
    pub const JAVA_11: u16 = 55;
    pub const JAVA_12: u16 = 56;
    pub const JAVA_16: u16 = 60;
    pub const JAVA_17: u16 = 61;
    pub const JAVA_25: u16 = 69;
}

#[derive(Clone, Copy)]
pub struct ParseOptions {
    /// For the JDK's own classes: skips the costly checks, and keeps no stack maps.
    pub trusted: bool,
    /// The newest class file version that the JDK in use supports.
    pub max_major: u16,
    pub preview: bool,
    pub transforms: streams::Transforms,
}

/// Which error the VM throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatErrorKind {
    ClassFormat,
    UnsupportedVersion,
    NoClassDef,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError {
    pub kind: FormatErrorKind,
    pub message: String,
}

impl FormatErrorKind {
    pub fn class_name(self) -> &'static str {
        match self {
            FormatErrorKind::ClassFormat => "java/lang/ClassFormatError",
            FormatErrorKind::UnsupportedVersion => "java/lang/UnsupportedClassVersionError",
            FormatErrorKind::NoClassDef => "java/lang/NoClassDefFoundError",
        }
    }
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for FormatError {}

impl From<Truncated> for FormatError {
    fn from(_: Truncated) -> FormatError {
        malformed("Truncated class file".to_owned())
    }
}

type Result<T, E = FormatError> = std::result::Result<T, E>;

fn malformed(message: String) -> FormatError {
    FormatError { kind: FormatErrorKind::ClassFormat, message }
}

impl ClassFile {
    pub fn parse(bytes: &[u8], options: ParseOptions) -> Result<ClassFile> {
        ClassFile::parse_named(bytes, None, options)
    }

    /// `requested` is the name that the class is expected to have. It serves only in messages.
    pub fn parse_named(bytes: &[u8], requested: Option<&Name>, options: ParseOptions) -> Result<ClassFile> {
        ClassFile::read(bytes, None, requested, options)
    }

    /// Like [`ClassFile::parse_named`], but a trusted class is not copied, and its methods are read when they are
    /// first used, as most never are.
    pub fn open(bytes: &'static [u8], requested: Option<&Name>, options: ParseOptions) -> Result<ClassFile> {
        ClassFile::read(bytes, options.trusted.then_some(bytes), requested, options)
    }

    fn read(
        bytes: &[u8],
        lasting: Option<&'static [u8]>,
        requested: Option<&Name>,
        options: ParseOptions,
    ) -> Result<ClassFile> {
        let name = requested.unwrap_or(Name::new("<Unknown>"));
        let (minor, major) = check_header(bytes, name, &options)?;
        if !options.trusted {
            noak::reader::Class::new(bytes).map_err(|error| explain(&error, bytes, name))?;
        }
        let keep = |end| lasting.map_or_else(|| bytes[..end].to_vec().into(), Cow::Borrowed);
        let (pool, end) = ConstantPool::index(bytes, keep)?;
        let reader = &mut Reader::new(&bytes[end..]);

        let mut parser = Parser { pool: &pool, name, major, checked: !options.trusted, is_interface: false };
        let mut access = parser.class_flags(reader.u16()?, flags::CLASS)?;
        parser.is_interface = access & access::INTERFACE != 0;
        if parser.checked {
            parser.check_constants()?;
        }

        let (this_class, super_class) = (reader.u16()?, reader.u16()?);
        let own_name = parser.class_at(this_class, "this class")?;
        parser.name = requested.unwrap_or(own_name);
        let interfaces: Box<[u16]> = reader.table()?.map(|[index]| index).collect();
        parser.check_supertypes(own_name, super_class, &interfaces)?;

        let fields = parser.fields(reader)?;
        let (methods, line_tables) = match lasting {
            Some(_) => (parser.skim_methods(reader, bytes.len())?, OnceLock::new()),
            None => parser.methods(reader, options.transforms).map(|(methods, lines)| (methods, lines.into()))?,
        };
        let attributes = parser.class_attributes(reader, &mut access)?;
        if !reader.is_empty() {
            return Err(malformed(format!("Extra bytes at the end of class file {}", parser.name)));
        }
        Ok(ClassFile {
            minor,
            major,
            pool,
            access,
            this_class,
            super_class,
            interfaces,
            fields: fields.into(),
            methods: methods.into(),
            attributes,
            line_tables,
            transforms: options.transforms,
            original_bcis: Box::default(),
        })
    }

    /// Reads what [`ClassFile::open`] left unread of a method, and adds its line table to `lines`.
    pub(crate) fn read_skimmed(&self, method: &MethodInfo, lines: &mut Vec<(u16, u16)>) -> MethodBody {
        let parser =
            Parser { pool: &self.pool, name: self.name(), major: self.major, checked: false, is_interface: false };
        let reader = &mut Reader::new(&self.pool.file()[method.offset as usize..]);
        let method = parser.method(reader, lines).unwrap_or_else(|error| panic!("the JDK is damaged: {error}"));
        *method.body.into_inner().expect("a method that is read has a body")
    }
}

/// Returns the minor and major versions.
fn check_header(bytes: &[u8], name: &Name, options: &ParseOptions) -> Result<(u16, u16)> {
    if bytes.len() > MAX_CLASS_FILE_BYTES {
        return Err(malformed(format!("Class file {name} is over the limit of {MAX_CLASS_FILE_BYTES} bytes")));
    }
    let mut header = Reader::new(bytes);
    let (magic, minor, major) = (header.u32()?, header.u16()?, header.u16()?);
    if magic != MAGIC {
        return Err(malformed(format!("Incompatible magic value {magic} in class file {name}")));
    }
    let newest = options.max_major;
    let version = format_args!("(class file version {major}.{minor})");
    let message = if major < OLDEST_MAJOR {
        format!("{name} {version} was compiled with an invalid major version")
    } else if major > newest {
        format!(
            "{name} has been compiled by a more recent version of the Java Runtime {version}, this version of the \
             Java Runtime only recognizes class file versions up to {newest}.0"
        )
    } else if major < version::JAVA_12 || minor == 0 {
        return Ok((minor, major));
    } else if minor != PREVIEW_MINOR {
        format!("{name} {version} was compiled with an invalid non-zero minor version")
    } else if major != newest {
        format!(
            "{name} {version} was compiled with preview features that are unsupported. This version of the Java \
             Runtime only recognizes preview features for class file version {newest}.{PREVIEW_MINOR}"
        )
    } else if !options.preview {
        format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
    } else {
        return Ok((minor, major));
    };
    Err(FormatError { kind: FormatErrorKind::UnsupportedVersion, message })
}

/// Words one of `noak`'s errors as `java` would.
fn explain(error: &DecodeError, bytes: &[u8], name: &Name) -> FormatError {
    let problem = match error.kind() {
        DecodeErrorKind::UnexpectedEoi => return Truncated.into(),
        DecodeErrorKind::InvalidMutf8 => "Illegal UTF8 string in constant pool".to_owned(),
        DecodeErrorKind::InvalidIndex => "Invalid constant pool index 0".to_owned(),
        DecodeErrorKind::InvalidLength => "Illegal constant pool size 0".to_owned(),
        DecodeErrorKind::InvalidTag => {
            let tag = error.position().and_then(|after| bytes.get(after.checked_sub(1)?));
            format!("Unknown constant tag {}", tag.unwrap_or(&0))
        }
        _ => error.to_string(),
    };
    malformed(format!("{problem} in class file {name}"))
}

/// What the parts of one class file are checked against.
struct Parser<'a> {
    pool: &'a ConstantPool,
    name: &'a Name,
    major: u16,
    /// False for a trusted class.
    checked: bool,
    is_interface: bool,
}

impl<'a> Parser<'a> {
    #[cold]
    fn in_class(&self, problem: fmt::Arguments) -> FormatError {
        malformed(format!("{problem} in class file {}", mutf8::to_string(self.name)))
    }

    /// Returns `index` if it names a constant of kind `tag`. `role` says what it stands for.
    fn expect(&self, index: u16, tag: Tag, role: &str) -> Result<u16> {
        if self.pool.tag(index) != tag {
            return Err(self.in_class(format_args!("Invalid constant pool index {index} for {role}")));
        }
        Ok(index)
    }

    /// Like [`Parser::expect`], but 0 is allowed.
    fn expect_optional(&self, index: u16, tag: Tag, role: &str) -> Result<u16> {
        if index == 0 { Ok(0) } else { self.expect(index, tag, role) }
    }

    fn utf8_at(&self, index: u16, role: &str) -> Result<&'a Name> {
        Ok(self.pool.utf8(self.expect(index, Tag::Utf8, role)?))
    }

    /// The name of a class that is no array.
    fn class_at(&self, index: u16, role: &str) -> Result<&'a Name> {
        let name = self.pool.class_name(self.expect(index, Tag::Class, role)?);
        check!(self, !name.starts_with(b"["), "Bad {role} name");
        Ok(name)
    }

    fn check_supertypes(&self, own_name: &Name, super_class: u16, interfaces: &[u16]) -> Result<()> {
        if super_class == 0 {
            check!(self, own_name == OBJECT, "Invalid superclass index 0");
            check!(self, interfaces.is_empty(), "java.lang.Object cannot implement an interface");
        } else {
            let name = self.class_at(super_class, "superclass")?;
            check!(self, !self.is_interface || name == OBJECT, "Interfaces must have java.lang.Object as superclass");
        }
        if self.checked {
            let mut seen = FxHashSet::default();
            for &index in interfaces {
                let name = self.class_at(index, "interface")?;
                check!(self, seen.insert(name), "Duplicate interface name \"{name}\"");
            }
        }
        Ok(())
    }
}
