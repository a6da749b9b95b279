//! A call as SimpleRPC's tagged arguments.

use crate::{Sample, data};
use framewire::Wire;

/// The arguments of [`data::Call`].
#[derive(Wire)]
#[wire(tagged, to_client)]
pub struct Call<'a>(i32, &'a str, f32, u64, f64, bool);

impl Sample for Call<'static> {
    type Source = data::Call<'static>;

    fn of(&(id, name, x, time, y, flag): &'static Self::Source) -> Self {
        Self(id, name, x, time, y, flag)
    }

    #[inline]
    fn sum(&self) -> framewire::Result<u64> {
        Ok(data::call_sum((self.0, self.1, self.2, self.3, self.4, self.5)))
    }
}
