//! Changes in place. Tensors that share the storage keep the old numbers.

use crate::kernels::Buffer;
use crate::limits::MAX_ELEMENTS;
use crate::tensor::layout::Layout;
use crate::tensor::{Dims, Tensor};
use crate::{Result, ensure, with_element};

impl Tensor {
    /// Sets one element to the single value in `value`.
    pub fn set_at(&mut self, indices: &[i64], value: &Self) -> Result<()> {
        self.layout.offset_of(indices)?;
        value.item()?;
        with_element!(self.dtype, T => {
            let value = value.converted(self.dtype)?.storage::<T>()[0];
            self.values_mut::<T>()?;
            let offset = self.layout.offset_of(indices)?;
            self.buffer.slice_mut()[offset] = value;
        });
        Ok(())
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
        let (grown, entry) = (Layout::row_major(&shape)?, entry.converted(self.dtype)?);
        let has_room = self.buffer.is_unique()
            && (self.layout.is_row_major() && self.layout.offset == 0)
            && self.buffer.slice::<u8>().len() >= grown.count() * self.dtype.bytes();
        if !has_room {
            let buffer = Buffer::new((grown.count() * 2).min(MAX_ELEMENTS) * self.dtype.bytes())?;
            let layout = Layout::row_major(own)?;
            let mut roomy =
                Self { buffer, dtype: self.dtype, layout: layout.clone(), origin: None };
            roomy.write_part(&layout, self)?;
            self.buffer = roomy.buffer;
        }
        let last = grown.sliced(0, shape[0] - 1, 1, 1);
        self.layout = grown;
        self.write_part(&last, &entry)
    }
}
