//! A header's values as the peer's own code sees them: signed where a field is, and with the flag byte whole.

use anyhow::{Context, Result, ensure};
use framewire::{
    Header, Layout, Reader,
    layout::{Field, Part, Width},
};

/// The values that a layout has fields for.
#[derive(Default)]
pub struct Values {
    pub id: Option<i128>,
    pub flag: Option<u32>,
    pub seq: Option<i128>,
    pub extra: [Option<i128>; 2],
}

impl Values {
    pub fn of(layout: &Layout, header: &Header) -> Self {
        let (mut values, mut extras) = (Self::default(), 0);
        for &field in layout.fields() {
            match field.part() {
                Part::Id => values.id = Some(shown(field, header.id.into())),
                Part::Seq => values.seq = Some(shown(field, header.seq.into())),
                Part::Extra => (values.extra[extras], extras) = (Some(shown(field, header.extra[extras])), extras + 1),
                _ => {}
            }
            if has_flags(field) {
                values.flag = Some(header.flags | if header.reply { reply_bit(layout) } else { 0 });
            }
        }
        values
    }

    /// The header with these values. Those that do not fit are left for [`Layout::encode`] to refuse.
    pub fn header(&self, layout: &Layout) -> Result<Header> {
        let mut extras = layout.fields().iter().copied().filter(|field| field.part() == Part::Extra);
        let (flag, reply) = (self.flag.unwrap_or(0), reply_bit(layout));
        Ok(Header {
            id: held(layout.field(Part::Id), self.id).context("`id`")?,
            seq: held(layout.field(Part::Seq), self.seq).context("`seq`")?,
            flags: flag & !reply,
            reply: flag & reply != 0,
            extra: [
                held(extras.next(), self.extra[0]).context("`extra`")?,
                held(extras.next(), self.extra[1]).context("`extra`")?,
            ],
        })
    }
}

/// Whether some of the field's bits are flags.
pub fn has_flags(field: Field) -> bool {
    matches!(field.part(), Part::Flags | Part::Reply) || field.mask() != Field::id(field.width()).mask()
}

/// The fields of a whole header, each with its bytes.
pub fn spans<'a>(layout: &'a Layout, mut header: &'a [u8]) -> impl Iterator<Item = (Field, &'a [u8])> {
    layout.fields().iter().map_while(move |&field| {
        let mut r = Reader::new(header);
        match field.width() {
            Width::Varint(_) => r.varint().map(drop),
            width => r.bytes(width.max_len()).map(drop),
        }
        .ok()?;
        Some((field, header.split_off(..header.len() - r.rest().len())?))
    })
}

fn reply_bit(layout: &Layout) -> u32 {
    layout.field(Part::Reply).map_or(0, |field| 1 << field.mask().trailing_zeros())
}

/// How many values a signed field has, or 0 for an unsigned one.
fn signed_range(field: Field) -> i128 {
    if field.width().is_signed() && !has_flags(field) { i128::from(field.mask()) + 1 } else { 0 }
}

fn shown(field: Field, bits: u64) -> i128 {
    let (value, range) = (i128::from(bits), signed_range(field));
    if value >= range / 2 { value - range } else { value }
}

fn held<T: TryFrom<i128>>(field: Option<Field>, value: Option<i128>) -> Result<T> {
    let (value, range) = (value.unwrap_or(0), field.map_or(0, signed_range));
    ensure!(value >= -range / 2, "{value} is below {}, the least that its field holds", -range / 2);
    T::try_from(if value < 0 { value + range } else { value }).ok().with_context(|| format!("{value} is too large"))
}
