//! Moving a class file's annotations (JVMS 4.7.16 to 4.7.22) to another constant pool.

use crate::{Annotations, ClassFile, ConstantPool};

/// Deeper values are left as they are, as are those after a fault: the library reports these when it parses them.
const MAX_DEPTH: u32 = 256;

impl ClassFile {
    /// Makes the annotations of the class, its fields and its methods name entries of `pool`, which gains those that
    /// it lacks. The class was parsed with all its methods.
    pub fn move_annotations(&mut self, pool: &mut ConstantPool) {
        let of_fields = self.fields.iter_mut().filter_map(|field| field.annotations.as_deref_mut());
        let extras = self.methods.iter_mut().filter_map(|method| method.body.get_mut()?.extras.as_mut());
        let all = of_fields.chain(extras.map(|it| &mut it.annotations)).chain([&mut self.attributes.annotations]);
        for Annotations { declared, types, parameters, default } in all {
            let mut walk = |bytes: &mut Option<Box<[u8]>>, walk: fn(&mut Walker) -> Option<()>| {
                walk(&mut Walker { bytes: bytes.as_deref_mut()?, at: 0, depth: 0, from: &self.pool, to: pool })
            };
            walk(declared, |it| it.list(Walker::annotation));
            walk(types, |it| it.list(Walker::type_annotation));
            walk(parameters, |it| (0..it.number(1)?).try_for_each(|_| it.list(Walker::annotation)));
            walk(default, |it| it.value());
        }
    }
}

struct Walker<'a> {
    bytes: &'a mut [u8],
    at: usize,
    depth: u32,
    from: &'a ConstantPool,
    to: &'a mut ConstantPool,
}

impl Walker<'_> {
    fn number(&mut self, size: usize) -> Option<usize> {
        self.at += size;
        Some(self.bytes.get(self.at - size..self.at)?.iter().fold(0, |high, &low| high << 8 | usize::from(low)))
    }

    fn index(&mut self) -> Option<()> {
        let index = self.number(2)? as u16;
        self.bytes[self.at - 2..self.at].copy_from_slice(&self.to.adopt(self.from, index).to_be_bytes());
        Some(())
    }

    fn list(&mut self, item: fn(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.number(2)?).try_for_each(|_| item(self))
    }

    fn annotation(&mut self) -> Option<()> {
        self.index()?;
        self.list(|it| it.index().and_then(|()| it.value()))
    }

    fn value(&mut self) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        match self.number(1)? as u8 {
            b'e' => self.index().and_then(|()| self.index()),
            b'@' => self.annotation(),
            b'[' => self.list(Self::value),
            _ => self.index(),
        }?;
        self.depth -= 1;
        Some(())
    }

    /// One outside a method's code, which is all that reflection shows.
    fn type_annotation(&mut self) -> Option<()> {
        let target_bytes = match self.number(1)? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => return None,
        };
        self.at += target_bytes;
        let path_steps = self.number(1)?;
        self.at += 2 * path_steps;
        self.annotation()
    }
}
