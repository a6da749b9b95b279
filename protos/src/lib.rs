//! The messages of the SimpleRPC, QFramework and ET demos, for framewire.
