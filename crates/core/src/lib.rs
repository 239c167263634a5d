//! Everything numerical in Noggin.
