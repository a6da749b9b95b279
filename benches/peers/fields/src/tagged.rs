//! Self-describing arguments. MessagePack and CBOR, each in its own bytes, are the nearest formats.

use framewire_benches::data::{Call, Set, call_sum, leak};
use framewire_benches::{Sample, decode, encode, tagged};
use harness::{Bench, OURS};

pub fn add(bench: &mut Bench, group: &str, set: &'static Set) {
    let calls = leak(set.calls());
    let mut rows = bench.rows(group, "Call", set.calls().map(call_sum));
    rows.encode(OURS, leak(calls.iter().map(tagged::Call::of)), encode);
    rows.decode(OURS, decode::<tagged::Call>);

    rows.new_format();
    rows.encode("rmp", calls, |call, buffer| write_rmp(call, buffer).unwrap());
    rows.decode("rmp", |body| call_sum(read_rmp(body).unwrap()));

    rows.new_format();
    rows.encode("minicbor", calls, |call, buffer| write_cbor(call, buffer).unwrap());
    rows.decode("minicbor", |body| call_sum(read_cbor(body).unwrap()));
}

/// Writes integers at full width, as the tagged format does. That is twice as fast as rmp's shortest form.
fn write_rmp(&(id, name, x, time, y, flag): &Call, mut buffer: &mut [u8]) -> Option<usize> {
    use rmp::encode::{write_bool, write_f32, write_f64, write_i32, write_str, write_u64};
    let room = buffer.len();
    write_i32(&mut buffer, id).ok()?;
    write_str(&mut buffer, name).ok()?;
    write_f32(&mut buffer, x).ok()?;
    write_u64(&mut buffer, time).ok()?;
    write_f64(&mut buffer, y).ok()?;
    write_bool(&mut buffer, flag).ok()?;
    Some(room - buffer.len())
}

fn read_rmp(mut body: &[u8]) -> Option<Call<'_>> {
    use rmp::decode::{read_bool, read_f32, read_f64, read_i32, read_str_len, read_u64};
    let body = &mut body;
    let id = read_i32(body).ok()?;
    let len = read_str_len(body).ok()?;
    let name = str::from_utf8(body.split_off(..len as usize)?).ok()?;
    Some((id, name, read_f32(body).ok()?, read_u64(body).ok()?, read_f64(body).ok()?, read_bool(body).ok()?))
}

fn write_cbor(&(id, name, x, time, y, flag): &Call, mut buffer: &mut [u8]) -> Option<usize> {
    let room = buffer.len();
    let mut encoder = minicbor::Encoder::new(&mut buffer);
    encoder.i32(id).ok()?.str(name).ok()?.f32(x).ok()?.u64(time).ok()?.f64(y).ok()?.bool(flag).ok()?;
    Some(room - buffer.len())
}

fn read_cbor(body: &[u8]) -> Option<Call<'_>> {
    let mut d = minicbor::Decoder::new(body);
    Some((d.i32().ok()?, d.str().ok()?, d.f32().ok()?, d.u64().ok()?, d.f64().ok()?, d.bool().ok()?))
}
