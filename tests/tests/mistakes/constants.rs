use framewire::layout::{Counts, Field, Order, Width};
use framewire::{Layout, Wire};

#[derive(Wire)]
#[wire(tagged, to_server)]
//~ `ReqBossBuffCount` and `OnTitleGuildCount` have the same id: rename one
enum SameHash {
    ReqBossBuffCount,
    OnTitleGuildCount,
}

#[derive(Wire)]
#[wire(id = 7)]
struct Login;

#[derive(Wire)]
#[wire(id = 7)]
struct Logout;

#[derive(Wire)]
//~ `Login` and `Logout` have the same id
enum SameId {
    Login(Login),
    Logout(Logout),
}

#[derive(Wire)]
#[wire(tagged, to_client)]
struct Turn {
    //~ field `angle` of `Turn` is an i8, which stock SimpleRPC cannot read: use an i16, or add `#[wire(nonstandard)]`
    angle: i8,
}

#[derive(Wire)]
#[wire(tagged, to_client)]
struct Equip {
    //~ field `slot` of `Equip` is a u8, which stock SimpleRPC misreads unless it is last: move it
    slot: u8,
    item: i32,
}

#[derive(Wire)]
#[wire(oneof)]
enum Kind {
    #[wire(3)]
    Number(i32),
}

#[derive(Default, Wire)]
#[wire(proto)]
struct WrongMembers {
    #[wire(oneof(3, 4))]
    //~ field `kind` must list exactly the numbers of its oneof's members
    kind: Option<Kind>,
}

#[derive(Wire)]
#[wire(big_endian)]
enum WideId {
    //~ an id has at most 32 bits
    #[wire(id = 1_i64 << 32)]
    Stop,
}

//~ a header has exactly one length
const NO_LENGTH: Layout = Layout::new(Order::Big, Counts::Rest, &[Field::id(Width::U8)]);

fn main() {}
