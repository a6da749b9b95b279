//! What derived code calls. None of it is stable.

pub use crate::bound::{max, sum};
pub use crate::plain::{check_struct, write_struct};
pub use crate::proto::support::*;
pub use crate::store::Sink;

/// The type of a field that holds a call id or an error code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold a call id or an error code",
    note = "use an integer here, or point `call_id` and `error` at other fields"
)]
pub trait CallNumber {
    /// Naming it checks the type.
    const IS: () = ();

    /// Its varint.
    fn bits(&self) -> u64;
}

macro_rules! call_numbers {
    ($($ty:ty)*) => {$(
        impl CallNumber for $ty {
            #[inline]
            fn bits(&self) -> u64 {
                *self as u64
            }
        }
    )*};
}

call_numbers!(i32 u32 i64 u64);

impl<T: CallNumber> CallNumber for Option<T> {
    #[inline]
    fn bits(&self) -> u64 {
        self.as_ref().map_or(0, T::bits)
    }
}

/// An id as written in an attribute, which may be negative.
pub const fn id(value: i64) -> u32 {
    assert!(i32::MIN as i64 <= value && value <= u32::MAX as i64, "an id has at most 32 bits");
    value as u32
}

/// Fails to compile if two of an enum's variants have one id, and names both.
pub const fn distinct_ids<const N: usize>(variants: [(u32, &str); N]) {
    // A chained hash table, so that a thousand variants take a thousand steps. `N` ends a chain.
    let (mut first, mut next, mut i) = ([N; N], [N; N], 0);
    while i < N {
        let (id, name) = variants[i];
        let chain = id as usize % N;
        let mut other = first[chain];
        while other != N {
            if variants[other].0 == id {
                fail(&[
                    "`",
                    variants[other].1,
                    "` and `",
                    name,
                    "` have the same id: rename one, or give it another id",
                ]);
            }
            other = next[other];
        }
        (next[i], first[chain]) = (first[chain], i);
        i += 1;
    }
}

/// Panics with the joined `parts`, which a `const` cannot format.
const fn fail(mut parts: &[&str]) -> ! {
    let (mut text, mut len) = ([0; 1024], 0);
    while let [part, rest @ ..] = parts {
        text.split_at_mut(len).1.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
        (len, parts) = (len + part.len(), rest);
    }
    match str::from_utf8(text.split_at(len).0) {
        Ok(text) => panic!("{}", text),
        Err(_) => unreachable!(),
    }
}
