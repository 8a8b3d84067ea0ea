//! The parts of a record: the fingerprints of the classes that it names, UNSIGNED5 tokens, and bytes as they are.
//!
//! ```text
//! | classes | token bytes | a fingerprint for each class | tokens | bytes |
//! ```
//!
//! Reading gives `None` for whatever makes no sense, though a record that has passed its checksum always does.

use rustc_hash::FxHashMap;
use vm::{Class, Method, Name};

use crate::fingerprints::{self, Classes};

#[derive(Default)]
pub struct Writer {
    fingerprints: Vec<u64>,
    numbers: FxHashMap<u64, u32>,
    tokens: Vec<u8>,
    token_count: usize,
    bytes: Vec<u8>,
}

impl Writer {
    pub fn token(&mut self, token: impl Into<u32>) {
        unsigned5::encode(token.into(), &mut self.tokens);
        self.token_count += 1;
    }

    pub fn word(&mut self, word: u64) {
        self.token(word as u32);
        self.token((word >> u32::BITS) as u32);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.token(bytes.len() as u32);
        self.bytes.extend(bytes);
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Writer, &T) -> Option<()>) -> Option<()> {
        self.token(items.len() as u32);
        items.iter().try_for_each(|item| write(self, item))
    }

    /// `None` if the class has no fingerprint.
    pub fn class(&mut self, class: &Class) -> Option<()> {
        let number = *self.numbers.entry(fingerprints::of(class)?).or_insert_with_key(|&fingerprint| {
            self.fingerprints.push(fingerprint);
            self.fingerprints.len() as u32 - 1
        });
        self.token(number);
        Some(())
    }

    /// A linker is one of the forms of a declared method, so it needs its descriptor too.
    pub fn method(&mut self, method: &Method) -> Option<()> {
        self.class(method.class())?;
        self.token(u32::from(method.index()) << 1 | u32::from(method.linker().is_some()));
        method.linker().inspect(|_| self.bytes(method.descriptor()));
        Some(())
    }

    /// How much longer the record would be with four bytes for each token.
    pub fn saving(&self) -> usize {
        (self.token_count * size_of::<u32>()).saturating_sub(self.tokens.len())
    }

    pub fn finish(self) -> Vec<u8> {
        let mut record =
            Vec::with_capacity(10 + size_of_val(&*self.fingerprints) + self.tokens.len() + self.bytes.len());
        [self.fingerprints.len(), self.tokens.len()]
            .into_iter()
            .for_each(|it| unsigned5::encode(it as u32, &mut record));
        record.extend(self.fingerprints.iter().flat_map(|fingerprint| fingerprint.to_le_bytes()));
        record.extend(self.tokens);
        record.extend(self.bytes);
        record
    }
}

pub struct Reader<'a> {
    fingerprints: &'a [[u8; 8]],
    /// By number, those that [`Reader::find_classes`] has found.
    pub classes: Vec<Option<&'static Class>>,
    tokens: &'a [u8],
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(mut record: &'a [u8]) -> Option<Reader<'a>> {
        let [classes, tokens] = [(); 2].map(|()| unsigned5::decode(&mut record).ok().map(|it| it as usize));
        let fingerprints = record.split_off(..classes? * size_of::<u64>())?.as_chunks().0;
        Some(Reader { fingerprints, classes: Vec::new(), tokens: record.split_off(..tokens?)?, bytes: record })
    }

    /// Returns the fingerprint of the last class that is not loaded, which is likely to come last.
    pub fn find_classes(&mut self, loaded: &Classes) -> Option<u64> {
        self.classes = self.fingerprints.iter().map(|&it| loaded.get(&u64::from_le_bytes(it)).copied()).collect();
        self.classes.iter().rposition(Option::is_none).map(|number| u64::from_le_bytes(self.fingerprints[number]))
    }

    pub fn token<T: TryFrom<u32>>(&mut self) -> Option<T> {
        unsigned5::decode(&mut self.tokens).ok()?.try_into().ok()
    }

    pub fn flag(&mut self) -> Option<bool> {
        self.token().map(|token: u32| token != 0)
    }

    pub fn word(&mut self) -> Option<u64> {
        Some(self.token::<u64>()? | self.token::<u64>()? << u32::BITS)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length: usize = self.token()?;
        self.bytes.split_off(..length)
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length = self.token().filter(|&length: &usize| length <= self.tokens.len())?;
        let mut items = Vec::with_capacity(length);
        for _ in 0..length {
            items.push(read(self)?);
        }
        Some(items)
    }

    /// What [`Writer::class`] wrote, whether or not the class is loaded.
    pub fn fingerprint(&mut self) -> Option<u64> {
        self.fingerprints.get(self.token::<usize>()?).copied().map(u64::from_le_bytes)
    }

    pub fn class(&mut self) -> Option<&'static Class> {
        let number: usize = self.token()?;
        *self.classes.get(number)?
    }

    pub fn method(&mut self) -> Option<&'static Method> {
        let (class, token) = (self.class()?, self.token::<usize>()?);
        let method = class.methods().get(token >> 1)?;
        if token & 1 == 0 { Some(method) } else { method.as_linker(Name::new(self.bytes()?)) }
    }
}
