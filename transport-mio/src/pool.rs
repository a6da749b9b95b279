//! Buffers, which peers hold only while bytes wait in them.

use framewire::driver::Queue;
use std::mem;

pub type Buffer = Queue<Box<[u8]>>;

const SMALLEST: usize = 256;

/// The most that idle buffers hold.
const MAX_IDLE: usize = 64 << 20;

/// Idle buffers up to this size are not worth a timer.
const ALWAYS_IDLE: usize = 256 << 10;

/// The size from which glibc maps a block on its own.
const MAPPED: usize = 128 << 10;

/// Idle buffers, whose sizes are powers of two.
#[derive(Default)]
pub struct Pool {
    sizes: [Shelf; 32],
    pub lent_bytes: usize,
    pub idle_bytes: usize,
}

#[derive(Default)]
struct Shelf {
    buffers: Vec<Box<[u8]>>,
    /// How many have not been needed since the last trim.
    unneeded: usize,
}

impl Pool {
    /// Gives `buffer` at least `room` spare bytes.
    #[inline]
    pub fn reserve(&mut self, buffer: &mut Buffer, room: usize) {
        if buffer.spare().len() < room {
            self.make_room(buffer, room);
        }
    }

    /// Compacting only when that leaves a quarter free, and otherwise doubling, keeps the cost per byte constant.
    fn make_room(&mut self, buffer: &mut Buffer, room: usize) {
        let needed = buffer.len() + room;
        if needed <= buffer.capacity() / 4 * 3 {
            return buffer.compact();
        }
        let size = needed.max(buffer.capacity() + 1).clamp(SMALLEST, 1 << 31).next_power_of_two();
        let shelf = &mut self.sizes[size.ilog2() as usize];
        let bytes = shelf.buffers.pop().inspect(|_| self.idle_bytes -= size);
        shelf.unneeded = shelf.unneeded.min(shelf.buffers.len());
        self.lent_bytes += size;
        let mut larger = Buffer::new(bytes.unwrap_or_else(|| vec![0; size].into()));
        larger.extend(buffer.filled());
        self.release(buffer);
        *buffer = larger;
    }

    /// Queues `bytes`.
    pub fn append(&mut self, buffer: &mut Buffer, bytes: &[u8]) {
        self.reserve(buffer, bytes.len());
        buffer.extend(bytes);
    }

    /// Takes the storage of `buffer` back, with whatever it holds.
    pub fn release(&mut self, buffer: &mut Buffer) {
        let bytes = mem::take(buffer).into_inner();
        self.lent_bytes -= bytes.len();
        if !bytes.is_empty() && self.idle_bytes + bytes.len() <= MAX_IDLE {
            self.idle_bytes += bytes.len();
            self.sizes[bytes.len().ilog2() as usize].buffers.push(bytes);
        } else if !bytes.is_empty() {
            free(bytes);
        }
    }

    pub fn wants_trim(&self) -> bool {
        self.idle_bytes > ALWAYS_IDLE
    }

    /// Frees the buffers that have not been needed since the last trim.
    pub fn trim(&mut self) {
        for shelf in &mut self.sizes {
            self.idle_bytes -= shelf.buffers.drain(..shelf.unneeded).map(free).sum::<usize>();
            shelf.unneeded = shelf.buffers.len();
        }
    }
}

/// Frees a buffer, and returns its size.
///
/// Once glibc has freed a large mapped block, it takes blocks up to that size from a heap that seldom shrinks, and the
/// next burst stays resident. Shrinking the block first unmaps it without that effect.
#[cold]
fn free(bytes: Box<[u8]>) -> usize {
    let (size, mut bytes) = (bytes.len(), Vec::from(bytes));
    if size >= MAPPED {
        bytes.clear();
        bytes.shrink_to(1);
    }
    drop(std::hint::black_box(bytes));
    size
}
