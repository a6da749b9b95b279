//! The containers that a field can be: borrowed, `heapless` or `alloc`. Every body format fills them the same way.

use crate::error::{Error, Result};
use heapless::LenType;

/// Holds a string (`B` is `str`) or bytes (`B` is `[u8]`) that were read from a frame.
pub(crate) trait Stored<'a, B: ?Sized>: Sized {
    /// The most bytes that it holds.
    const CAPACITY: Option<usize> = None;

    fn store(value: &'a B) -> Result<Self>;
}

impl<'a, B: ?Sized> Stored<'a, B> for &'a B {
    #[inline]
    fn store(value: &'a B) -> Result<Self> {
        Ok(value)
    }
}

impl<const N: usize, L: LenType> Stored<'_, str> for heapless::String<N, L> {
    const CAPACITY: Option<usize> = Some(N);

    #[inline]
    fn store(text: &str) -> Result<Self> {
        text.try_into().map_err(|_| Error::Capacity { capacity: N })
    }
}

impl<const N: usize, L: LenType> Stored<'_, [u8]> for heapless::Vec<u8, N, L> {
    const CAPACITY: Option<usize> = Some(N);

    #[inline]
    fn store(bytes: &[u8]) -> Result<Self> {
        Self::from_slice(bytes).map_err(|_| Error::Capacity { capacity: N })
    }
}

/// Takes the items of a list as they are read.
pub trait Sink<T> {
    /// Takes one item.
    fn put(&mut self, item: T) -> Result<()>;

    /// Takes a run of items whose number is known.
    #[inline]
    fn put_all(&mut self, mut items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        items.try_for_each(|item| self.put(item))
    }

    /// Hears that `count` items are announced, which the input may not live up to.
    #[inline]
    fn foresee(&mut self, _count: usize) {}
}

/// A closure as a [`Sink`].
pub(crate) struct Visit<F>(pub F);

impl<T, F: FnMut(T) -> Result<()>> Sink<T> for Visit<F> {
    #[cfg_attr(speed, inline(always))]
    fn put(&mut self, item: T) -> Result<()> {
        self.0(item)
    }
}

impl<T, const N: usize, L: LenType> Sink<T> for heapless::Vec<T, N, L> {
    #[inline]
    fn put(&mut self, item: T) -> Result<()> {
        self.push(item).map_err(|_| Error::Capacity { capacity: N })
    }
}

impl<K: Eq, V, const N: usize> Sink<(K, V)> for heapless::LinearMap<K, V, N> {
    fn put(&mut self, (key, value): (K, V)) -> Result<()> {
        self.insert(key, value).map(drop).map_err(|_| Error::Capacity { capacity: N })
    }
}

#[cfg(feature = "alloc")]
mod heap {
    use super::{Result, Sink, Stored};
    use alloc::{collections::BTreeMap, string::String, vec::Vec};

    impl Stored<'_, str> for String {
        #[inline]
        fn store(text: &str) -> Result<Self> {
            Ok(text.into())
        }
    }

    impl Stored<'_, [u8]> for Vec<u8> {
        #[inline]
        fn store(bytes: &[u8]) -> Result<Self> {
            Ok(bytes.into())
        }
    }

    impl<T> Sink<T> for Vec<T> {
        #[inline]
        fn put(&mut self, item: T) -> Result<()> {
            self.push(item);
            Ok(())
        }

        #[inline]
        fn put_all(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
            self.extend(items);
            Ok(())
        }

        #[inline]
        fn foresee(&mut self, count: usize) {
            // Nested lists could each announce all that is left of the frame, so no count is trusted far.
            self.reserve(count.min(8192 / size_of::<T>().max(1)));
        }
    }

    impl<K: Ord, V> Sink<(K, V)> for BTreeMap<K, V> {
        fn put(&mut self, (key, value): (K, V)) -> Result<()> {
            self.insert(key, value);
            Ok(())
        }
    }
}

/// Calls `$each!([generics] type)` for each string type. A blanket impl would collide with the one for messages.
macro_rules! each_string {
    ($each:ident) => {
        $each!([] &'a str);
        $each!([const N: usize, L: heapless::LenType] heapless::String<N, L>);
        #[cfg(feature = "alloc")]
        $each!([] alloc::string::String);
    };
}

/// Calls `$each!([generics] type, bound)` for each owned list of `T`. Only a list of at most `N` items gets `$bound`:
/// a `Vec` may hold its own parent, whose bound would then depend on itself.
macro_rules! each_list {
    ($each:ident, $bound:expr) => {
        $each!([const N: usize, L: heapless::LenType] heapless::Vec<T, N, L>, $bound);
        #[cfg(feature = "alloc")]
        $each!([] alloc::vec::Vec<T>, None);
    };
}

pub(crate) use {each_list, each_string};
