//! The data that `cargo bench` and `benches/compare` share, and framewire's types for it.

pub mod data;
pub mod plain;
pub mod proto;
pub mod tagged;

use framewire::{Decode, Encode, Writer};

/// Encodes `message` at the start of `buffer`, in one pass, and returns its length.
///
/// # Panics
/// It does not fit.
#[inline]
pub fn encode(message: &(impl Encode + ?Sized), buffer: &mut [u8]) -> usize {
    let mut writer = Writer::new(buffer);
    message.write(&mut writer).expect("the message is valid");
    writer.finish().expect("the message fits")
}

/// Decodes `body` and returns its checksum.
///
/// # Panics
/// It is not a `T`.
#[inline]
pub fn decode<T: Sample>(body: &'static [u8]) -> u64 {
    T::from_body(body).expect("the body is valid").sum().expect("the items are valid")
}

/// A borrowed framewire message that stands for one of [`data`]'s.
pub trait Sample: Encode + Decode<'static> + 'static {
    /// The message in [`data`].
    type Source: 'static;

    /// A view of `source`, ready to encode.
    fn of(source: &'static Self::Source) -> Self;

    /// Reads every field, lists included, into the checksum of [`sum!`].
    ///
    /// # Errors
    /// An item of a list does not decode.
    fn sum(&self) -> framewire::Result<u64>;
}

/// Implements [`Sample`] for the `Login`, `Move` and `Inventory` in scope.
macro_rules! samples {
    () => {
        impl Sample for Login<'static> {
            type Source = data::Login;

            fn of(source: &'static data::Login) -> Self {
                $crate::convert!(Login, source, std::convert::identity)
            }

            #[inline]
            fn sum(&self) -> framewire::Result<u64> {
                Ok($crate::sum!(Login, self))
            }
        }

        impl Sample for Move {
            type Source = data::Move;

            fn of(source: &'static data::Move) -> Self {
                $crate::convert!(Move, source, ())
            }

            #[inline]
            fn sum(&self) -> framewire::Result<u64> {
                Ok($crate::sum!(Move, self))
            }
        }

        impl Sample for Inventory<'static> {
            type Source = data::Inventory;

            fn of(source: &'static data::Inventory) -> Self {
                let items = source.items.iter().map(|item| $crate::convert!(Item, item, std::convert::identity));
                Self { items: data::leak(items).into() }
            }

            #[inline]
            fn sum(&self) -> framewire::Result<u64> {
                let mut sum = 0;
                self.items.each(|item| sum += $crate::sum!(Item, item))?;
                Ok(sum)
            }
        }
    };
}
use samples;
