//! Pointers from C, checked for null.

use crate::status::{Failed, Result, fail, fw_status::*};
use core::ffi::{CStr, c_char};
use core::ptr::NonNull;
use framewire::Reader;

/// Borrowed bytes. A string among them is UTF-8 and has no zero at its end.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fw_bytes {
    /// The first byte. It may be null if `len` is 0.
    pub data: *const u8,
    /// The number of bytes.
    pub len: usize,
}

impl From<&[u8]> for fw_bytes {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr(), len: bytes.len() }
    }
}

impl fw_bytes {
    /// # Safety
    /// `data` is null, or points to `len` bytes that do not change during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn get<'a>(self, name: &str) -> Result<&'a [u8]> {
        let start = start_of(self.data.cast_mut(), self.len, name)?;
        // SAFETY: `start` is not null, and the caller vouches for the bytes.
        Ok(unsafe { core::slice::from_raw_parts(start.as_ptr(), self.len) })
    }
}

/// A pointer that can start a slice of `len` bytes.
#[inline(always)]
pub(crate) fn start_of(data: *mut u8, len: usize, name: &str) -> Result<NonNull<u8>> {
    match NonNull::new(data) {
        // Most likely the -1 of a failed `recv`.
        _ if len > isize::MAX as usize => Err(negative(name)),
        Some(start) => Ok(start),
        None if len == 0 => Ok(NonNull::dangling()),
        None => Err(null(name)),
    }
}

/// The argument `name`, unless it is null.
#[inline(always)]
pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

/// # Safety
/// `text` is null, or a C string that does not change during `'a`.
pub(crate) unsafe fn c_str<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    let text = given(NonNull::new(text.cast_mut()), name)?;
    // SAFETY: it is not null, and the caller vouches for the rest.
    utf8(unsafe { CStr::from_ptr(text.as_ptr()) }.to_bytes())
}

pub(crate) fn utf8(bytes: &[u8]) -> Result<&str> {
    Ok(Reader::new(bytes).str(bytes.len())?)
}

#[cold]
#[inline(never)]
fn null(name: &str) -> Failed {
    fail(FW_ERROR_NULL, format_args!("`{name}` is null"))
}

#[cold]
#[inline(never)]
fn negative(name: &str) -> Failed {
    fail(FW_ERROR_ARGUMENT, format_args!("the length of `{name}` is negative"))
}
