pub mod bench;
pub mod demo;
pub mod lint;
pub mod test;
