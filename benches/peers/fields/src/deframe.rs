//! Splitting a stream that arrives in TCP segments. Each contender copies each segment once, as `read` would.

use bytes::{Buf, BytesMut};
use framewire::layout::{Counts, Field, Layout, Order, Width};
use harness::{Bench, OURS, Work};
use std::hint::black_box;
use tokio_util::codec::{Decoder, LengthDelimitedCodec};

const SEGMENT: usize = 1460;
const BUFFER: usize = 128 << 10;
/// The stream is short enough to stay in the cache, as a socket's buffer does, so a pass reads it several times.
const REPEATS: usize = 8;

const PRESET: Layout = Layout::new(Order::Big, Counts::Rest, &[Field::length(Width::U32)]).with_max_body(65_536);

pub fn add(bench: &mut Bench) {
    let described: Layout = black_box("be len:u32 max=65536").parse().unwrap();
    let varint: Layout = black_box("be len:var5 max=65536").parse().unwrap();
    for (name, size) in [("32B", 32), ("1KiB", 1024)] {
        let stream = Stream::new(size, |len| (len as u32).to_be_bytes().into());
        let workload = format!("deframe/{name}");
        bench.time(&workload, OURS, stream.work, stream.split_by(|bytes| split(&PRESET, bytes)));
        bench.time(&workload, "tokio-util", stream.work, stream.decoded_by_tokio());

        let workload = format!("layout/run-time/{name}");
        bench.time(&workload, OURS, stream.work, stream.split_by(move |bytes| split(&described, bytes)));
        bench.time(&workload, "tokio-util", stream.work, stream.decoded_by_tokio());

        let stream = Stream::new(size, varint_header);
        let workload = format!("layout/varint/{name}");
        bench.time(&workload, OURS, stream.work, stream.split_by(move |bytes| split(&varint, bytes)));
        bench.time(&workload, "tokio-util + prost", stream.work, stream.decoded_by(decode_varint_frame));
    }
}

#[inline]
fn split<'a>(layout: &Layout, bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    layout.split(bytes).unwrap().map(|(frame, rest)| (frame.body, rest))
}

fn varint_header(len: usize) -> Vec<u8> {
    let mut header = Vec::new();
    prost::encode_length_delimiter(len, &mut header).unwrap();
    header
}

/// tokio-util has no varint header, so its users write a `Decoder` like this.
fn decode_varint_frame(buffer: &mut BytesMut) -> Option<BytesMut> {
    let mut rest = &buffer[..];
    let len = prost::decode_length_delimiter(&mut rest).ok().filter(|&len| len <= rest.len())?;
    buffer.advance(buffer.len() - rest.len());
    Some(buffer.split_to(len))
}

#[derive(Clone, Copy)]
struct Stream {
    bytes: &'static [u8],
    work: Work,
}

impl Stream {
    fn new(size: usize, header: fn(usize) -> Vec<u8>) -> Self {
        let bodies = Vec::from_iter((0..(512 << 10) / size).map(|index| vec![index as u8; size]));
        let bytes = Vec::from_iter(bodies.iter().flat_map(|body| [header(body.len()), body.clone()].concat())).leak();
        let sum: u64 = bodies.iter().map(|body| checksum(body)).sum();
        Self { bytes, work: Work { messages: bodies.len() * REPEATS, sum: sum * REPEATS as u64 } }
    }

    fn segments(self) -> impl Iterator<Item = &'static [u8]> {
        (0..REPEATS).flat_map(move |_| self.bytes.chunks(black_box(SEGMENT)))
    }

    fn split_by(self, split: impl Fn(&[u8]) -> Option<(&[u8], &[u8])>) -> impl FnMut() -> u64 {
        let mut buffer = vec![0; BUFFER];
        move || {
            let (mut sum, mut kept) = (0, 0);
            for segment in self.segments() {
                let end = kept + segment.len();
                buffer[kept..end].copy_from_slice(segment);
                let mut unread = &buffer[..end];
                while let Some((body, rest)) = split(unread) {
                    sum += checksum(body);
                    unread = rest;
                }
                kept = unread.len();
                buffer.copy_within(end - kept..end, 0);
            }
            sum
        }
    }

    fn decoded_by_tokio(self) -> impl FnMut() -> u64 {
        let mut codec = LengthDelimitedCodec::new();
        self.decoded_by(move |buffer| codec.decode(buffer).unwrap())
    }

    fn decoded_by(self, mut decode: impl FnMut(&mut BytesMut) -> Option<BytesMut>) -> impl FnMut() -> u64 {
        let mut buffer = BytesMut::with_capacity(BUFFER);
        move || {
            let mut sum = 0;
            for segment in self.segments() {
                buffer.extend_from_slice(segment);
                while let Some(body) = decode(&mut buffer) {
                    sum += checksum(&body);
                }
            }
            sum
        }
    }
}

fn checksum(body: &[u8]) -> u64 {
    body.len() as u64 + body.last().map_or(0, |&byte| byte.into())
}
