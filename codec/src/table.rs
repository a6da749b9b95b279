//! Routing by id at run time.

use crate::error::{Error, Result};
use crate::frame::Message;
use crate::simple_rpc;
use core::fmt;
use core::hash::{BuildHasherDefault, Hasher};
use heapless::IndexMap;

/// What a handler is registered under: an id (`7.into()`), a SimpleRPC method (`"ReqMove".into()`), or a
/// [message](Self::of).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Route {
    id: u32,
    name: Option<&'static str>,
}

impl Route {
    /// The route of a message type.
    pub fn of<M: Message>() -> Self {
        Self { id: M::ID, name: Some(core::any::type_name::<M>()) }
    }
}

impl From<u32> for Route {
    fn from(id: u32) -> Self {
        Self { id, name: None }
    }
}

impl From<&'static str> for Route {
    fn from(method: &'static str) -> Self {
        Self { id: simple_rpc::hash(method), name: Some(method) }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "`{name}` (id {})", self.id.cast_signed()),
            None => write!(f, "id {}", self.id.cast_signed()),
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

/// Up to `N` handlers of any type `H`, found by id in constant time. `N` is a power of two above 1.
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
pub struct Table<H, const N: usize>(IndexMap<u32, (Route, H), BuildHasherDefault<Spread>, N>);

impl<H, const N: usize> Table<H, N> {
    /// An empty table.
    pub fn new() -> Self {
        Self(IndexMap::default())
    }

    /// Adds a handler.
    ///
    /// # Errors
    /// The id is taken, or the table is full. It is then as it was.
    pub fn register(&mut self, route: impl Into<Route>, handler: H) -> Result<(), RouteError> {
        let route = route.into();
        if let Some(&(by, _)) = self.0.get(&route.id) {
            return Err(RouteError::Taken { by, refused: route });
        }
        self.0.insert(route.id, (route, handler)).map(drop).map_err(|_| RouteError::Full(N))
    }

    /// Removes a handler and returns it. A name never removes the handler of another name with the same hash.
    pub fn unregister(&mut self, route: impl Into<Route>) -> Option<H> {
        let route = route.into();
        let (held, _) = self.0.get(&route.id)?;
        if held.name.zip(route.name).is_some_and(|(held, asked)| held != asked) {
            return None;
        }
        self.0.swap_remove(&route.id).map(|(_, handler)| handler)
    }

    /// The handler of `id`.
    ///
    /// # Errors
    /// [`Error::UnknownId`].
    #[inline]
    pub fn get(&self, id: u32) -> Result<&H> {
        self.0.get(&id).map(|(_, handler)| handler).ok_or(Error::UnknownId(id))
    }

    /// As [`get`](Self::get), for a handler with state.
    ///
    /// # Errors
    /// [`Error::UnknownId`].
    #[inline]
    pub fn get_mut(&mut self, id: u32) -> Result<&mut H> {
        self.0.get_mut(&id).map(|(_, handler)| handler).ok_or(Error::UnknownId(id))
    }
}

impl<H, const N: usize> Default for Table<H, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H, const N: usize> fmt::Debug for Table<H, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.values().map(|(route, _)| route)).finish()
    }
}

/// Hashes an id so that consecutive ids get consecutive places, which keeps even a full table quick. A peer only looks
/// ids up and cannot add any, so it cannot cause collisions.
#[derive(Default)]
struct Spread(u32);

impl Hasher for Spread {
    #[inline]
    fn write_u32(&mut self, id: u32) {
        self.0 = id.wrapping_add((id >> 8).wrapping_mul(0x9e37_79b9) >> 16);
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u32(self.0 << 8 | u32::from(byte)));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.into()
    }
}
