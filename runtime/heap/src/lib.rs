//! The region heap, its barriers and its collector.
