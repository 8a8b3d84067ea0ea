//! The VM's metadata formats, as UNSIGNED5 streams.
