//! Routing by id at run time.

use crate::error::{Error, Result};
use crate::frame::Message;
use crate::simple_rpc;
use core::fmt;

/// What a handler is registered under: an id (`7.into()`), a SimpleRPC method (`"ReqMove".into()`), or a
/// [message](Self::of).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Route {
    id: u32,
    name: Name,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Name {
    None,
    Method(&'static str),
    Type(&'static str),
}

impl Route {
    /// The route of a message type.
    pub fn of<M: Message>() -> Self {
        Self { id: M::ID, name: Name::Type(core::any::type_name::<M>()) }
    }
}

impl From<u32> for Route {
    fn from(id: u32) -> Self {
        Self { id, name: Name::None }
    }
}

impl From<&'static str> for Route {
    fn from(method: &'static str) -> Self {
        Self { id: simple_rpc::hash(method), name: Name::Method(method) }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Name::Method(name) | Name::Type(name) => write!(f, "`{name}` (id {})", self.id.cast_signed()),
            Name::None => write!(f, "id {}", self.id.cast_signed()),
        }
    }
}

/// Why a handler was not registered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RouteError {
    /// The id is taken: the route is a duplicate, or two names have one hash.
    Taken {
        /// The route that has the id, and keeps it.
        by: Route,
        /// The route that was refused.
        refused: Route,
    },
    /// The table holds this many routes already.
    Full(usize),
}

impl fmt::Display for RouteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Taken { by, refused } => write!(f, "cannot register {refused}: {by} has that id"),
            Self::Full(capacity) => write!(f, "the table is full with {capacity} routes"),
        }
    }
}

impl core::error::Error for RouteError {}

/// Up to `N` handlers of any type `H`, found by id in constant time. `N` is below 65,535.
///
/// Where the messages are known at compile time, an enum that derives `Wire` is simpler.
///
/// ```
/// use framewire::{Frame, Table, simple_rpc::hash};
///
/// let mut table = Table::<fn(&mut u32, Frame), 8>::new();
/// table.register("Tick", |ticks, _| *ticks += 1)?;
///
/// let (mut ticks, frame) = (0, Frame::new(hash("Tick"), b""));
/// table.get(frame.header.id)?(&mut ticks, frame);
/// assert_eq!(ticks, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Table<H, const N: usize> {
    entries: heapless::Vec<Entry<H>, N>,
    /// The first entry of each hash. With eight places for each entry, a look-up seldom has a second one to try.
    first: [[u16; 8]; N],
}

struct Entry<H> {
    route: Route,
    /// The next entry with the same hash.
    next: u16,
    handler: H,
}

/// An index that no entry has.
const NONE: u16 = u16::MAX;

impl<H, const N: usize> Table<H, N> {
    /// An empty table.
    pub const fn new() -> Self {
        const { assert!(N < NONE as usize, "a table has fewer than 65,535 routes") };
        Self { entries: heapless::Vec::new(), first: [[NONE; 8]; N] }
    }

    /// Adds a handler.
    ///
    /// # Errors
    /// The id is taken, or the table is full. It is then as it was.
    pub fn register(&mut self, route: impl Into<Route>, handler: H) -> Result<(), RouteError> {
        let route = route.into();
        if let Some((_, entry)) = self.find(route.id) {
            return Err(RouteError::Taken { by: entry.route, refused: route });
        }
        self.entries.push(Entry { route, next: NONE, handler }).map_err(|_| RouteError::Full(N))?;
        self.link(self.entries.len() - 1);
        Ok(())
    }

    /// Removes a handler and returns it. A method's name never removes the handler of another with the same hash.
    pub fn unregister(&mut self, route: impl Into<Route>) -> Option<H> {
        let route = route.into();
        let (index, entry) = self.find(route.id)?;
        if let (Name::Method(held), Name::Method(asked)) = (entry.route.name, route.name)
            && held != asked
        {
            return None;
        }
        let last = self.entries.pop()?;
        let removed = match self.entries.get_mut(index) {
            Some(entry) => core::mem::replace(entry, last),
            None => last,
        };
        self.first.as_flattened_mut().fill(NONE);
        (0..self.entries.len()).for_each(|index| self.link(index));
        Some(removed.handler)
    }

    /// The handler of `id`.
    ///
    /// # Errors
    /// [`Error::UnknownId`].
    #[inline]
    pub fn get(&self, id: u32) -> Result<&H> {
        self.find(id).map(|(_, entry)| &entry.handler).ok_or(Error::UnknownId(id))
    }

    /// As [`get`](Self::get), for a handler with state.
    ///
    /// # Errors
    /// [`Error::UnknownId`].
    #[inline]
    pub fn get_mut(&mut self, id: u32) -> Result<&mut H> {
        let index = self.find(id).map(|(index, _)| index);
        index.and_then(|index| self.entries.get_mut(index)).map(|entry| &mut entry.handler).ok_or(Error::UnknownId(id))
    }

    /// Fibonacci hashing, which keeps consecutive ids apart. A peer cannot add ids, so it cannot cause collisions.
    #[inline]
    fn hash(id: u32) -> usize {
        ((u64::from(id.wrapping_mul(0x9e37_79b9)) * (8 * N as u64)) >> 32) as usize
    }

    #[inline]
    fn find(&self, id: u32) -> Option<(usize, &Entry<H>)> {
        let mut index = *self.first.as_flattened().get(Self::hash(id))?;
        loop {
            let entry = self.entries.get(usize::from(index))?;
            if entry.route.id == id {
                return Some((index.into(), entry));
            }
            index = entry.next;
        }
    }

    fn link(&mut self, index: usize) {
        if let Some(entry) = self.entries.get_mut(index)
            && let Some(first) = self.first.as_flattened_mut().get_mut(Self::hash(entry.route.id))
        {
            entry.next = core::mem::replace(first, index as u16);
        }
    }
}

impl<H, const N: usize> Default for Table<H, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H, const N: usize> fmt::Debug for Table<H, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|entry| entry.route)).finish()
    }
}
