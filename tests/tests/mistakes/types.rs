use framewire::{Layout, Wire};

#[derive(Wire)]
struct NotPlain {
    //~ `char` is not a value of the plain format ... use a number, bool, string
    initial: char,
}

#[derive(Wire)]
#[wire(tagged, to_client)]
struct NotTagged {
    //~ SimpleRPC has no tag for `Vec<i32>` ... put lists and bytes in a message
    scores: Vec<i32>,
}

#[derive(Default, Wire)]
#[wire(proto)]
struct NotProto {
    #[wire(1)]
    //~ `u16` is not a protobuf field ... use i32, i64
    level: u16,
}

#[derive(Default, Wire)]
#[wire(proto, id = 1, call_id = 1)]
struct TextAsCallId {
    #[wire(1)]
    //~ cannot hold a call id or an error code ... use an integer here
    name: String,
}

#[derive(Wire)]
struct NoId;

fn main() {
    //~ `NoId` has no id, so it cannot be sent ... add `#[wire(id = ..)]`
    _ = Layout::ET6.encode(&NoId, &mut [0; 8]);
}
