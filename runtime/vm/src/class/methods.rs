//! A class's declared methods, and finding one by its name and descriptor.

use super::Class;
use crate::{Method, Name, vm};

pub(super) struct Methods {
    declared: Box<[Method]>,
    /// A hash table that is at most half full. A method is at its key, or at the next free place after it.
    by_key: Box<[Entry]>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// The part of the key that the place says least about.
    high_half: u16,
    /// One more than the method's index; zero if the place is free.
    number: u16,
}

fn places(key: u32, table_length: usize) -> impl Iterator<Item = usize> {
    (key as usize..).map(move |place| place & (table_length - 1))
}

fn high_half(key: u32) -> u16 {
    (key >> u16::BITS) as u16
}

impl Methods {
    /// `keys` has [`Method::key`] of each of the class's methods.
    pub(super) fn new(class: &'static Class, keys: impl ExactSizeIterator<Item = u32>) -> Methods {
        let kernels =
            if class.loader.is_boot() && vm().options.use_stand_ins { vm().host.kernels(class.name()) } else { &[] };
        let declared = (0..keys.len()).map(|index| Method::new(class.into(), index as u16, kernels)).collect();
        let mut by_key = vec![Entry::default(); (2 * keys.len()).next_power_of_two()].into_boxed_slice();
        for (key, number) in keys.zip(1..=u16::MAX) {
            let free = places(key, by_key.len()).find(|&place| by_key[place].number == 0).expect("half are free");
            by_key[free] = Entry { high_half: high_half(key), number };
        }
        Methods { declared, by_key }
    }
}

impl Class {
    /// The declared methods, in the class file's order.
    #[inline]
    pub fn methods(&self) -> &[Method] {
        self.methods.get().map_or(&[], |methods| &methods.declared)
    }

    /// A declared method.
    pub fn find_method(&self, name: &Name, descriptor: &Name) -> Option<&Method> {
        self.find_method_by_key(Method::key(name, descriptor), name, descriptor)
    }

    #[inline]
    pub(crate) fn find_method_by_key(&self, key: u32, name: &Name, descriptor: &Name) -> Option<&Method> {
        let Methods { declared, by_key } = self.methods.get()?;
        let entries = places(key, by_key.len()).map(|place| by_key[place]).take_while(|entry| entry.number != 0);
        let mut methods =
            entries.filter(|it| it.high_half == high_half(key)).map(|it| &declared[usize::from(it.number) - 1]);
        methods.find(|method| method.name() == name && method.descriptor() == descriptor)
    }
}
