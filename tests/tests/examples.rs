//! Runs the programs in `transport-mio/examples`: against each other, the captured conversations, and bad peers.

mod examples {
    mod bad_peers;
    mod captures;
    mod et;
    mod gateway;
    mod pairs;
    mod program;
    mod simple_rpc;
    mod socket;
}
