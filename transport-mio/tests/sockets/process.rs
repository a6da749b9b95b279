//! What concerns a whole process: descriptors and signals. Each test runs in a child of its own.
#![allow(unsafe_code)]

use crate::rig::*;
use framewire::Frame;
use socket2::SockRef;
use std::fs::{self, File};
use std::os::fd::{BorrowedFd, RawFd};
use std::process::Command;
use std::time::Duration;

/// Runs `test`, which is the body of the test called `name`, in a process with 64 descriptors.
fn alone(name: &str, test: impl FnOnce()) {
    if std::env::var_os("FRAMEWIRE_ALONE").is_some() {
        return test();
    }
    let child = Command::new("sh")
        .args(["-c", r#"ulimit -n 64 && exec "$0" --exact "process::$1""#])
        .args([std::env::current_exe().unwrap(), name.into()])
        .env("FRAMEWIRE_ALONE", "1")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(child.status.success() && report.contains(" 1 passed"), "{}: {report}", child.status);
}

fn sockets() -> Vec<RawFd> {
    let entries = fs::read_dir("/proc/self/fd").unwrap().map(Result::unwrap);
    let sockets =
        entries.filter(|fd| fs::read_link(fd.path()).is_ok_and(|to| to.to_string_lossy().starts_with("socket")));
    sockets.map(|fd| fd.file_name().to_str().unwrap().parse().unwrap()).collect()
}

/// The connection stays queued after a failed accept, and no event tells when descriptors are free.
#[test]
fn running_out_of_descriptors_is_reported_calmly_and_passes() {
    alone("running_out_of_descriptors_is_reported_calmly_and_passes", || {
        let mut rig = Rig::new(patient());
        rig.on(echo);
        rig.join();
        rig.join();
        (0..2).for_each(|_| rig.knock());
        let _hogs = Vec::from_iter(std::iter::from_fn(|| File::open("/dev/null").ok()));
        rig.until(|rig| rig.story.len() > 2);
        assert!(rig.story[2].1.starts_with("cannot accept: Too many open files"), "{:?}", rig.story);
        assert!(rig.polls_while_waiting(10 * SOON) < 20);
        assert!(rig.story.iter().filter(|line| line.1.starts_with("cannot")).count() < 3);
        rig.assert_echoes(0);

        rig.fars[1].hang_up();
        rig.assert_echoes(2);
        rig.assert_echoes(3);
    });
}

#[test]
fn every_way_of_ending_frees_the_descriptor() {
    alone("every_way_of_ending_frees_the_descriptor", || {
        let (mut rig, (_port, refusing)) = (Rig::new(patient()), closed_port());
        let before = sockets();
        let peers = [(); 5].map(|()| rig.join());
        rig.fars[0].shut_write();
        rig.fars[1].reset();
        rig.fars[2].send(&[0xff; HEADER]);
        rig.net.to(peers[3]).abort();
        rig.net.to(peers[4]).close();
        rig.fars[4].shut_write();
        rig.net.connect(refusing, patient());
        rig.until_closes(6);
        rig.fars.clear();
        assert_eq!(sockets(), before);
    });
}

/// The allocator must not keep what the loop has freed, as glibc's does from the second large block on.
#[cfg(target_env = "gnu")]
#[test]
fn resident_memory_goes_back_after_each_burst() {
    let resident = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
    };
    alone("resident_memory_goes_back_after_each_burst", || {
        let (mut rig, body) = (Rig::new(patient()), pattern(50_000));
        let peers = [(); 2].map(|()| rig.join());
        rig.fars.iter_mut().for_each(|far| far.read_step = 0);
        let before = resident();
        for peer in peers {
            while rig.net.counters().queued_bytes < 6 * MIB {
                rig.net.to(peer).send(&Frame::new(1, &body)).unwrap();
            }
            assert!(resident() > before + 6 * MIB);
            rig.net.to(peer).abort();
            rig.until(|rig| rig.net.counters().buffer_bytes < MIB);
            assert!(resident() < before + 3 * MIB, "{} bytes, from {before}", resident());
        }
    });
}

#[test]
fn both_ends_have_nagle_off_and_keepalive_on() {
    alone("both_ends_have_nagle_off_and_keepalive_on", || {
        let mut rig = Rig::new(patient());
        let before = sockets();
        rig.net.connect(rig.addr, patient());
        rig.until(|rig| rig.story.len() == 2);
        let ends = Vec::from_iter(sockets().into_iter().filter(|fd| !before.contains(fd)));
        assert_eq!(ends.len(), 2);
        for fd in ends {
            // SAFETY: the loop holds it open, and no other test runs in this process.
            let fd = unsafe { BorrowedFd::borrow_raw(fd) };
            let socket = SockRef::from(&fd);
            assert!(socket.tcp_nodelay().unwrap() && socket.keepalive().unwrap());
            let times = [socket.tcp_keepalive_time().unwrap(), socket.tcp_keepalive_interval().unwrap()];
            assert_eq!(times, [60, 15].map(Duration::from_secs));
        }
    });
}

/// Rust's `main` ignores the signal, but a C host's does not.
#[test]
fn writing_to_a_peer_that_has_gone_raises_no_sigpipe() {
    unsafe extern "C" {
        fn signal(number: i32, handler: usize) -> usize;
    }
    const SIGPIPE: i32 = 13;
    const SIG_DFL: usize = 0;
    alone("writing_to_a_peer_that_has_gone_raises_no_sigpipe", || {
        // SAFETY: this installs no handler.
        unsafe { signal(SIGPIPE, SIG_DFL) };
        let mut rig = Rig::new(framewire_mio::Config { close_timeout: SOON, ..patient() });
        let peer = rig.join();
        // Paused, so that a write finds out and not a read.
        rig.net.to(peer).pause();
        rig.fars[0].hang_up();
        rig.until(|rig| rig.net.to(peer).send(&Frame::new(1, b"")).is_ok() && !rig.closes.is_empty());
        assert!(rig.closes[0].to_string().starts_with("Broken pipe"), "{:?}", rig.closes);
    });
}
