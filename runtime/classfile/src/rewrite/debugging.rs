//! The attributes that a parsed class does not keep, read from the bytes of a class file that has passed its checks.

use crate::parse::reader::{Reader, Truncated};
use crate::{ConstantPool, Name};

/// The body of the `SourceDebugExtension` attribute.
pub fn source_debug_extension(class_file: &[u8]) -> Option<Vec<u8>> {
    let read = || -> Result<_, Truncated> {
        let (pool, mut reader) = open_at_methods(class_file)?;
        (0..reader.u16()?).try_for_each(|_| member(&pool, &mut reader, "").map(drop))?;
        Ok(attributes(&pool, &mut reader, "SourceDebugExtension")?.first().map(|body| body.to_vec()))
    };
    read().ok()?
}

/// The start, the slot and the generic signature of each of a method's variables that has one.
pub fn generic_variables(class_file: &[u8], name: &Name, descriptor: &Name) -> Vec<(u16, u16, Vec<u8>)> {
    let read = || -> Result<_, Truncated> {
        let ((pool, mut reader), mut variables) = (open_at_methods(class_file)?, Vec::new());
        for _ in 0..reader.u16()? {
            let (names, code) = member(&pool, &mut reader, "Code")?;
            let Some(code) = code.filter(|_| names.map(|index| pool.utf8(index)) == [name, descriptor]) else {
                continue;
            };
            let mut code = Reader::new(code);
            let (_sizes, length) = (code.u32()?, code.u32()?);
            let (_bytecode, _handlers) = (code.bytes(length as usize)?, code.table::<4>()?);
            for table in attributes(&pool, &mut code, "LocalVariableTypeTable")? {
                let variable = |[start, _, _, text, slot]: [u16; 5]| Some((start, slot, pool.try_utf8(text)?.to_vec()));
                variables.extend(Reader::new(table).table()?.filter_map(variable));
            }
        }
        Ok(variables)
    };
    read().unwrap_or_default()
}

fn open_at_methods(class_file: &[u8]) -> Result<(ConstantPool, Reader<'_>), Truncated> {
    let (pool, end) = ConstantPool::index(class_file, |end| class_file[..end].to_vec().into())?;
    let mut reader = Reader::new(&class_file[end..]);
    let (_flags_and_names, _interfaces) = (reader.bytes(6)?, reader.table::<1>()?);
    (0..reader.u16()?).try_for_each(|_| member(&pool, &mut reader, "").map(drop))?;
    Ok((pool, reader))
}

/// A field's or a method's name and descriptor, and the body of its attribute `wanted`.
fn member<'a>(
    pool: &ConstantPool,
    reader: &mut Reader<'a>,
    wanted: &str,
) -> Result<([u16; 2], Option<&'a [u8]>), Truncated> {
    let (_flags, name, descriptor) = (reader.u16()?, reader.u16()?, reader.u16()?);
    Ok(([name, descriptor], attributes(pool, reader, wanted)?.pop()))
}

/// Reads a list of attributes, and gives the bodies of those that are named `wanted`.
fn attributes<'a>(pool: &ConstantPool, reader: &mut Reader<'a>, wanted: &str) -> Result<Vec<&'a [u8]>, Truncated> {
    let mut bodies = Vec::new();
    for _ in 0..reader.u16()? {
        let (name, length) = (reader.u16()?, reader.u32()?);
        let body = reader.bytes(length as usize)?;
        bodies.extend((pool.utf8(name) == wanted).then_some(body));
    }
    Ok(bodies)
}
