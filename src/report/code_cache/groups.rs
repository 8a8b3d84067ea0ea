//! Totals by package and by class.

use std::collections::HashMap;

use super::{CodeCache, packed_bytes, without_descriptor};

#[derive(Clone, Copy)]
pub enum Level {
    Package,
    Class,
}

#[derive(Default)]
pub struct Group<'a> {
    pub name: &'a str,
    pub methods: usize,
    pub bytecode: usize,
    pub code: usize,
    pub metadata: usize,
}

impl Level {
    pub const ALL: [Level; 2] = [Level::Package, Level::Class];

    pub fn plural(self) -> &'static str {
        ["packages", "classes"][self as usize]
    }

    fn group_of(self, method: &str) -> &str {
        let class = without_descriptor(method).rsplit_once("::").map_or(method, |(class, _)| class);
        match self {
            Level::Class => class,
            Level::Package => class.rsplit_once('.').map_or("(unnamed)", |(package, _)| package),
        }
    }
}

impl CodeCache {
    /// In falling order of code size.
    pub(super) fn groups(&self, level: Level) -> Vec<Group<'_>> {
        let mut groups = HashMap::<_, Group>::new();
        for method in &self.cache.methods {
            let name = level.group_of(&method.name);
            let group = groups.entry(name).or_insert(Group { name, ..Group::default() });
            group.methods += 1;
            group.bytecode += method.bytecode_bytes;
            group.code += method.code_bytes;
            group.metadata += packed_bytes(&method.metadata);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|group| (std::cmp::Reverse(group.code), group.name));
        groups
    }
}
