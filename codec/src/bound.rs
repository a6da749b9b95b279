//! Arithmetic on largest encoded sizes, at compile time. `None` is "unbounded".

/// The sum of all `sizes`.
pub const fn sum(mut sizes: &[Option<usize>]) -> Option<usize> {
    let mut total = 0usize;
    while let [size, rest @ ..] = sizes {
        let Some(size) = *size else { return None };
        (total, sizes) = (total.saturating_add(size), rest);
    }
    Some(total)
}

/// The largest of `sizes`.
pub const fn max(mut sizes: &[Option<usize>]) -> Option<usize> {
    let mut largest = 0;
    while let [size, rest @ ..] = sizes {
        let Some(size) = *size else { return None };
        (largest, sizes) = (if size > largest { size } else { largest }, rest);
    }
    Some(largest)
}

/// `count` times `size`.
pub(crate) const fn times(count: usize, size: Option<usize>) -> Option<usize> {
    match size {
        Some(size) => Some(count.saturating_mul(size)),
        None => None,
    }
}

/// `size` with a varint length before it.
pub(crate) const fn delimited(size: Option<usize>) -> Option<usize> {
    match size {
        Some(size) => Some(size.saturating_add(crate::varint::len(size as u64))),
        None => None,
    }
}
