//! Values against literal bytes. The unsafe calls here pass only live buffers and static values.

use crate::*;
use framewire::tagged::{Char, Value};

type Write<'a> = &'a dyn Fn(Option<&mut fw_writer>, fw_value) -> fw_status;

fn tagged(writer: Option<&mut fw_writer>, value: fw_value) -> fw_status {
    // SAFETY: see the module.
    unsafe { fw_write_tagged(writer, value) }
}

fn plain(format: fw_plain) -> impl Fn(Option<&mut fw_writer>, fw_value) -> fw_status {
    // SAFETY: see the module.
    move |writer, value| unsafe { fw_write_plain(writer, format, value) }
}

fn proto(field: u32) -> impl Fn(Option<&mut fw_writer>, fw_value) -> fw_status {
    // SAFETY: see the module.
    move |writer, value| unsafe { fw_write_proto(writer, field, value) }
}

fn written(write: Write, value: fw_value) -> Result<Vec<u8>, fw_status> {
    let mut buffer = [0; 512];
    let mut writer = writer(&mut buffer);
    match write(Some(&mut writer), value) {
        FW_OK => Ok(buffer[..writer.len].into()),
        status => Err(status),
    }
}

/// Checks that `value` is written as `wire`, into just that much room and no less, and that `read` takes it back.
fn check(write: Write, value: fw_value, wire: &[u8], read: impl Fn(&mut fw_bytes) -> Result<fw_value, fw_status>) {
    let mut buffer = vec![0xaa; wire.len()];
    assert_eq!(write(Some(&mut writer(&mut buffer[1..])), value), FW_ERROR_FULL);
    assert_eq!((write(Some(&mut writer(&mut buffer)), value), &buffer[..]), (FW_OK, wire));
    for len in 0..wire.len() {
        let mut rest = fw_bytes::from(&wire[..len]);
        assert_eq!((read(&mut rest).err(), rest.len), (Some(FW_ERROR_SHORT), len));
    }
    let mut rest = fw_bytes::from(wire);
    assert_eq!((written(write, read(&mut rest).unwrap()), rest.len), (Ok(wire.into()), 0));
}

fn varint(u64: u64) -> fw_value {
    fw_value { r#type: FW_VARINT, r#as: fw_contents { u64 } }
}

/// Each value with its tag, its little-endian bytes, and its form as protobuf field 1.
fn values() -> [(fw_value, u8, &'static [u8], &'static [u8]); 14] {
    const MINUS_TWO: &[u8] = b"\x08\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    [
        (value(true), 3, b"\x01", b"\x08\x01"),
        (value(Char(0xd800)), 4, b"\0\xd8", b"\x08\x80\xb0\x03"),
        (value(-2_i8), 5, b"\xfe", MINUS_TWO),
        (value(200_u8), 6, b"\xc8", b"\x08\xc8\x01"),
        (value(-2_i16), 7, b"\xfe\xff", MINUS_TWO),
        (value(0_u16), 8, b"\0\0", b"\x08\0"),
        (value(-2_i32), 9, b"\xfe\xff\xff\xff", MINUS_TWO),
        (value(300_u32), 10, b"\x2c\x01\0\0", b"\x08\xac\x02"),
        (value(-2_i64), 11, b"\xfe\xff\xff\xff\xff\xff\xff\xff", MINUS_TWO),
        (value(1_u64 << 32), 12, b"\0\0\0\0\x01\0\0\0", b"\x08\x80\x80\x80\x80\x10"),
        (value(1_f32), 13, b"\0\0\x80\x3f", b"\x0d\0\0\x80\x3f"),
        (value(-0_f64), 14, b"\0\0\0\0\0\0\0\x80", b"\x09\0\0\0\0\0\0\0\x80"),
        (value("é"), 18, b"\x02\0\0\0\xc3\xa9", b"\x0a\x02\xc3\xa9"),
        (value(Value::Message(b"\xff")), 19, b"\x01\0\0\0\xff", b"\x0a\x01\xff"),
    ]
}

fn read_tagged(rest: &mut fw_bytes, r#type: fw_type) -> Result<fw_value, fw_status> {
    // SAFETY: see the module.
    out(|value| unsafe { fw_read_tagged(Some(rest), r#type, value) })
}

fn read_plain(rest: &mut fw_bytes, format: fw_plain, r#type: fw_type) -> Result<fw_value, fw_status> {
    // SAFETY: see the module.
    out(|value| unsafe { fw_read_plain(Some(rest), format, r#type, value) })
}

fn read_proto(rest: &mut fw_bytes, number: u32) -> Result<fw_value, fw_status> {
    let mut field = MaybeUninit::new(0);
    // SAFETY: see the module. `field` was initialised above.
    unsafe {
        out(|value| fw_read_proto(Some(rest), Some(&mut field), value))
            .inspect(|_| assert_eq!(field.assume_init(), number))
    }
}

#[test]
fn every_type_has_its_bytes_in_every_format() {
    const FORMAT: fw_plain = FW_LITTLE_ENDIAN | FW_I32;
    for (value, tag, bytes, field) in values() {
        assert_eq!(value.r#type, tag.into());
        for r#type in [value.r#type, FW_ANY] {
            check(&tagged, value, &[&[tag], bytes].concat(), |rest| read_tagged(rest, r#type));
        }
        check(&plain(FORMAT), value, bytes, |rest| read_plain(rest, FORMAT, value.r#type));
        check(&proto(1), value, field, |rest| read_proto(rest, 1));
    }
    let longest = b"\xf8\xff\xff\xff\x0f\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
    check(&proto(FW_MAX_FIELD), varint(u64::MAX), longest, |rest| read_proto(rest, FW_MAX_FIELD));
}

#[test]
fn a_plain_format_sets_the_order_and_the_count() {
    for (format, value, wire) in [
        (FW_QFRAMEWORK, value(20_241_116), &b"\x01\x34\xda\xdc"[..]),
        (FW_QFRAMEWORK, value("{}"), b"\0\0\0\x02{}"),
        (FW_QFRAMEWORK, varint(300), b"\xac\x02"),
        (FW_U8, value("a"), b"\x01a"),
        (FW_U16, value("a"), b"\0\x01a"),
        (FW_I16 | FW_LITTLE_ENDIAN, value("a"), b"\x01\0a"),
        (FW_U32, value("a"), b"\0\0\0\x01a"),
        (FW_U64, value("a"), b"\0\0\0\0\0\0\0\x01a"),
        (FW_VARINT | FW_LITTLE_ENDIAN, value("a"), b"\x01a"),
    ] {
        check(&plain(format), value, wire, |rest| read_plain(rest, format, value.r#type));
    }
}

#[test]
fn bad_values_are_not_written() {
    let not_utf8 = fw_value { r#type: FW_STRING, ..value(Value::Message(b"\xff")) };
    for (write, value, status) in [
        (&tagged as Write, not_utf8, FW_ERROR_UTF8),
        (&tagged, varint(1), FW_ERROR_ARGUMENT),
        (&tagged, fw_value { r#type: 15, ..value(1) }, FW_ERROR_ARGUMENT),
        (&plain(FW_F32), value(1), FW_ERROR_ARGUMENT),
        (&plain(FW_U8), value(Value::Message(&[0; 256])), FW_ERROR_LENGTH),
        (&proto(0), value(1), FW_ERROR_ARGUMENT),
        (&proto(FW_MAX_FIELD + 1), value(1), FW_ERROR_ARGUMENT),
    ] {
        assert_eq!(written(write, value), Err(status));
    }
}

#[test]
fn bad_bytes_are_not_read() {
    let bytes = |bytes: &'static [u8]| fw_bytes::from(bytes);
    for (result, status) in [
        (read_tagged(&mut bytes(b"\x03\x01"), FW_I32), FW_ERROR_TYPE),
        (read_tagged(&mut bytes(b"\x03\x01"), 0x103), FW_ERROR_ARGUMENT),
        (read_tagged(&mut bytes(b"\x0f"), FW_ANY), FW_ERROR_MALFORMED),
        (read_tagged(&mut bytes(b"\x12\x01\0\0\0\xff"), FW_ANY), FW_ERROR_UTF8),
        (read_plain(&mut bytes(b"\xff\xff\xff\xff"), FW_QFRAMEWORK, FW_BYTES), FW_ERROR_LENGTH),
        (read_plain(&mut bytes(b"\0"), FW_QFRAMEWORK, FW_ANY), FW_ERROR_ARGUMENT),
        (read_plain(&mut bytes(b"\0"), 0, FW_U8), FW_ERROR_ARGUMENT),
        (read_proto(&mut bytes(b"\x0f"), 1), FW_ERROR_MALFORMED),
    ] {
        assert_eq!(result.err(), Some(status));
    }
}

#[test]
fn a_writer_appends_and_keeps_its_first_error() {
    let mut buffer = [0; 8];
    let mut writer = writer(&mut buffer);
    let statuses = [value(true), value(7_u8), value(1), value(true)].map(|value| tagged(Some(&mut writer), value));
    assert_eq!((statuses, writer.status), ([FW_OK, FW_OK, FW_ERROR_FULL, FW_ERROR_FULL], FW_ERROR_FULL));
    assert_eq!(last_error(), "buffer is full: 5 bytes needed, 4 free");
    assert_eq!(&buffer[..writer.len], b"\x03\x01\x06\x07");
    assert_eq!(tagged(Some(&mut fw_writer { len: 9, status: FW_OK, ..writer }), value(true)), FW_ERROR_ARGUMENT);
}

#[test]
fn names_hash_as_in_simple_rpc() {
    // SAFETY: it is a C string.
    let hash = |name: &CStr| out(|id| unsafe { fw_hash(name.as_ptr(), id) });
    assert_eq!([c"ReqMove", c"", c"\xff"].map(hash), [Ok(1_825_615_859), Ok(0), Err(FW_ERROR_UTF8)]);
}
