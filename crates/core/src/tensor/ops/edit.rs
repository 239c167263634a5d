//! Changes in place. Tensors that share the storage keep the old numbers.

use crate::limits::MAX_ELEMENTS;
use crate::tensor::layout::Layout;
use crate::tensor::{Dims, Tensor};
use crate::{Result, ensure};

impl Tensor {
    /// Sets one element to the single value in `value`.
    pub fn set_at(&mut self, indices: &[i64], value: &Self) -> Result<()> {
        self.layout.offset_of(indices)?;
        let shape = value.shape();
        ensure!(
            value.count() == 1,
            "the tensor has shape {shape:?}; it must hold exactly one value"
        );
        let value = value.on_host()?.converted(self.dtype)?.reshape(&[])?;
        self.make_writable()?;
        self.write_part(&Layout::new(&[], &[], self.layout.offset_of(indices)?), &value)
    }

    /// Adds one entry along the first axis, in amortized constant time. An empty vector takes
    /// entries of any shape.
    pub fn append(&mut self, entry: &Self) -> Result<()> {
        let (own, given) = (self.shape(), entry.shape());
        ensure!(!own.is_empty(), "a tensor of shape [] has no axis to append along");
        ensure!(
            own == [0] || &own[1..] == given,
            "got shape {given:?} to append to {own:?}; it must have shape {:?}",
            &own[1..]
        );
        let mut shape = Dims::from_slice(given);
        shape.insert(0, own[0] + 1);
        let (grown, entry) =
            (Layout::row_major(&shape)?, entry.converted(self.dtype)?.beside(self)?);
        let has_room = self.is_unique()
            && (self.layout.is_row_major() && self.layout.offset == 0)
            && self.capacity() >= grown.count();
        if !has_room {
            let blank = |count: usize| self.place().blank(&[count], self.dtype);
            let doubled = blank((grown.count() * 2).min(MAX_ELEMENTS));
            let mut roomy = doubled.or_else(|_| blank(grown.count()))?;
            roomy.write_part(&Layout::row_major(own)?, self)?;
            self.memory = roomy.memory;
        }
        let last = grown.sliced(0, shape[0] - 1, 1, 1);
        self.layout = grown;
        self.write_part(&last, &entry)
    }
}
