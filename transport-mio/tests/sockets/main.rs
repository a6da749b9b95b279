//! The loop on real loopback sockets. The unit tests check each deadline on a simulated clock, so these wait for
//! conditions and assert no timings.

mod calls;
mod closing;
mod dialling;
mod flow;
mod limits;
#[cfg(feature = "log")]
mod logging;
#[cfg(target_os = "linux")]
mod process;
mod rig;
mod serving;
