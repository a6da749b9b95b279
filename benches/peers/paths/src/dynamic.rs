//! Arguments without a schema, against MessagePack's borrowed values.

use framewire::tagged::{self, Value};
use framewire_benches::data::{Call, VARIED, call_sum, leak};
use framewire_benches::encode;
use harness::{Bench, OURS};
use rmpv::ValueRef;
use rmpv::decode::read_value_ref;
use rmpv::encode::write_value_ref;
use std::hint::black_box;

pub fn add(bench: &mut Bench) {
    let mut rows = bench.rows("dynamic", "Call", VARIED.calls().map(call_sum));

    // `black_box` hides the number of arguments, which a dynamic caller does not know either.
    let values = leak(VARIED.calls().map(|c| [c.0.into(), c.1.into(), c.2.into(), c.3.into(), c.4.into(), c.5.into()]));
    rows.encode(OURS, values, |values: &[Value; 6], buffer| encode(black_box(&values[..]), buffer));
    rows.decode(OURS, |body| {
        let mut call = Call::default();
        for value in tagged::values(body) {
            match value.unwrap() {
                Value::I32(id) => call.0 = id,
                Value::String(name) => call.1 = name,
                Value::F32(x) => call.2 = x,
                Value::U64(time) => call.3 = time,
                Value::F64(y) => call.4 = y,
                Value::Bool(flag) => call.5 = flag,
                _ => {}
            }
        }
        call_sum(call)
    });

    rows.new_format();
    let of = |c: Call<'static>| [c.0.into(), c.1.into(), c.2.into(), c.3.into(), c.4.into(), ValueRef::Boolean(c.5)];
    rows.encode_to_vec("rmpv", leak(VARIED.calls().map(of)), |values, buffer| {
        black_box(&values[..]).iter().for_each(|value| write_value_ref(buffer, value).unwrap());
    });
    rows.decode("rmpv", |mut body| {
        let mut call = Call::default();
        while !body.is_empty() {
            match read_value_ref(&mut body).unwrap() {
                // MessagePack has one type for all integers.
                ValueRef::Integer(id) if call.0 == 0 => call.0 = id.as_i64().unwrap() as i32,
                ValueRef::Integer(time) => call.3 = time.as_u64().unwrap(),
                ValueRef::String(name) => call.1 = name.into_str().unwrap(),
                ValueRef::F32(x) => call.2 = x,
                ValueRef::F64(y) => call.4 = y,
                ValueRef::Boolean(flag) => call.5 = flag,
                _ => {}
            }
        }
        call_sum(call)
    });
}
