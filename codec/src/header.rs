//! The values that a frame's header carries, whatever its layout.

use core::fmt;

/// The values in a frame's header, apart from its length.
///
/// A value that the [`Layout`](crate::Layout) has no field for reads as zero, and must be zero to be sent. Only
/// `reply` is exempt, because layouts without that bit tell replies by their id.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Header {
    /// Names the message type: an opcode or a name hash. A signed id is held as the bits of its field, so -1
    /// is `0xffff_ffff` in an `i32` and `0xffff` in an `i16`.
    pub id: u32,
    /// Pairs a reply with its request.
    pub seq: u32,
    /// The flags field, or the bits that a masked field leaves over.
    pub flags: u32,
    /// Whether the frame is marked as a reply, as in ET4.
    pub reply: bool,
    /// Further fields in layout order, such as ET6's actor id or a Modbus unit.
    pub extra: [u64; 2],
}

impl Header {
    /// A header with this id and nothing else set.
    #[inline]
    pub const fn new(id: u32) -> Self {
        Self { id, seq: 0, flags: 0, reply: false, extra: [0; 2] }
    }
}

/// What a header field holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The length prefix.
    Length,
    /// [`Header::id`].
    Id,
    /// [`Header::seq`].
    Seq,
    /// [`Header::flags`].
    Flags,
    /// [`Header::reply`].
    Reply,
    /// One of [`Header::extra`].
    Extra,
    /// A fixed value, checked on reading.
    Constant,
}

impl Part {
    pub(crate) const ALL: [Self; 7] =
        [Self::Length, Self::Id, Self::Seq, Self::Flags, Self::Reply, Self::Extra, Self::Constant];

    /// The word for this part in a layout's description.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Length => "len",
            Self::Id => "id",
            Self::Seq => "seq",
            Self::Flags => "flags",
            Self::Reply => "reply",
            Self::Extra => "extra",
            Self::Constant => "const",
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
