pub(crate) const CLEAN: u8 = 0;
pub(crate) const DIRTY: u8 = 1;
pub(crate) const YOUNG: u8 = 4;
pub(crate) struct CardIndex(pub u32);
