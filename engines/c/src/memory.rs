//! Reads and writes the caller's memory. `name` is always the argument's, for the error.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::status::{Failure, TickwireStatus};

fn null(name: &str) -> Failure {
    TickwireStatus::NullPointer.because(format!("`{name}` is null"))
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, Failure> {
    pointer.ok_or_else(|| null(name))
}

/// # Safety
/// `pointer` is null, or points to bytes that end in a zero and last for `'a`.
pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Result<Option<&'a str>, Failure> {
    if pointer.is_null() {
        return Ok(None);
    }
    // SAFETY: as the caller promises.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map(Some).map_err(|error| TickwireStatus::BadText.because(format!("`{name}` is not UTF-8: {error}")))
}

/// # Safety
/// As for [`optional_text`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: as the caller promises.
    required(unsafe { optional_text(pointer, name) }?, name)
}

/// # Safety
/// `pointer` is null, or points to `count` values that last for `'a`.
pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    match (count, pointer.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(null(name)),
        // SAFETY: as the caller promises.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

/// Where a function writes its text.
pub(crate) struct TextBuffer<'a> {
    bytes: &'a mut [MaybeUninit<u8>],
    length: Option<&'a mut MaybeUninit<usize>>,
}

impl<'a> TextBuffer<'a> {
    /// # Safety
    /// `buffer` is null, or points to `capacity` bytes that nothing else uses for `'a`.
    pub unsafe fn new(
        buffer: *mut c_char,
        capacity: usize,
        length: Option<&'a mut MaybeUninit<usize>>,
    ) -> Result<Self, Failure> {
        let bytes = match (capacity, buffer.is_null()) {
            (0, _) => &mut [],
            (_, true) => return Err(null("buffer")),
            // SAFETY: as the caller promises.
            _ => unsafe { std::slice::from_raw_parts_mut(buffer.cast(), capacity) },
        };
        Ok(Self { bytes, length })
    }

    pub fn write(self, text: &str) -> Result<(), Failure> {
        if let Some(length) = self.length {
            length.write(text.len());
        }
        let capacity = self.bytes.len();
        if text.len() >= capacity {
            let needed = text.len() + 1;
            let why = format!("the text needs {needed} bytes with its zero, and the buffer has {capacity}");
            return Err(TickwireStatus::ShortBuffer.because(why));
        }
        self.bytes[..text.len()].write_copy_of_slice(text.as_bytes());
        self.bytes[text.len()].write(0);
        Ok(())
    }
}
