//! UNSIGNED5 streams with zero suppression and int pairing.
