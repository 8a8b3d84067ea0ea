//! Finding a class's fields. A few are searched in their packed stream; many are decoded once, and indexed.

use std::hash::BuildHasher;

use classfile::Annotations;
use rustc_hash::FxBuildHasher;
use streams::{FieldRecord, FieldTable};

use super::Class;
use crate::{Field, Name};

const MOST_WITHOUT_INDEX: usize = 24;

pub(super) struct FieldIndex {
    records: Box<[FieldRecord]>,
    /// The hash of each field's name, and its index, sorted.
    by_name: Box<[(u32, u16)]>,
}

fn hash(name: &Name) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

impl Class {
    /// The declared fields in the class file's order, then the injected ones.
    pub fn fields(&'static self) -> impl Iterator<Item = Field> {
        self.fields.iter().enumerate().map(move |(index, record)| Field { class: self, index: index as u16, record })
    }

    pub fn field_table(&self) -> &FieldTable {
        &self.fields
    }

    pub fn field_annotations(&self, index: u16) -> Option<&Annotations> {
        let place = self.field_annotations.binary_search_by_key(&index, |entry| entry.0).ok()?;
        Some(&self.field_annotations[place].1)
    }

    /// The field with this [`Field::index`].
    pub fn field_at(&'static self, index: usize) -> Option<Field> {
        match self.field_index() {
            Some(all) => Some(Field { class: self, index: index as u16, record: *all.records.get(index)? }),
            None => self.fields().nth(index),
        }
    }

    /// A declared field.
    pub fn find_field(&'static self, name: &Name, descriptor: &Name) -> Option<Field> {
        self.find_field_named(name, |field| !field.record.injected && field.descriptor() == descriptor)
    }

    /// A declared or injected field, whatever its type.
    pub fn field_named(&'static self, name: &str) -> Option<Field> {
        self.find_field_named(name.into(), |_| true)
    }

    /// The first field of this name that is wanted.
    pub fn find_field_named(&'static self, name: &Name, is_wanted: impl Fn(&Field) -> bool) -> Option<Field> {
        let matches = |field: &Field| field.name() == name && is_wanted(field);
        let Some(FieldIndex { by_name, .. }) = self.field_index() else { return self.fields().find(matches) };
        let key = hash(name);
        let candidates = by_name[by_name.partition_point(|it| it.0 < key)..].iter().take_while(|it| it.0 == key);
        candidates.filter_map(|it| self.field_at(it.1.into())).find(matches)
    }

    fn field_index(&'static self) -> Option<&'static FieldIndex> {
        let build = || {
            let mut by_name: Box<[_]> = self.fields().map(|field| (hash(field.name()), field.index)).collect();
            by_name.sort_unstable();
            FieldIndex { records: self.fields.iter().collect(), by_name }
        };
        (self.fields.len() > MOST_WITHOUT_INDEX).then(|| self.field_index.get_or_init(build))
    }
}
