use framewire::Wire;

#[derive(Wire)]
#[wire(bigendian)]
struct UnknownWord;

#[derive(Wire)]
#[wire(big_endian, little_endian)]
struct TwoFormats;

#[derive(Wire)]
struct Generic<T>(T);

#[derive(Wire)]
union Union {
    a: u8,
}

#[derive(Wire)]
struct ForgotProto {
    #[wire(1)]
    key: i64,
}

#[derive(Wire)]
#[wire(reply = Union)]
struct RequestWithoutId;

#[derive(Wire)]
#[wire(tagged)]
struct NoDirection(i32);

#[derive(Wire)]
#[wire(tagged, to_client)]
struct PrefixOnArgument(#[wire(prefix = u8)] String);

#[derive(Wire)]
#[wire(big_endian)]
enum VariantWithoutId {
    Stop,
}

#[derive(Wire)]
enum ForgotFormat {
    Move(i32, i32),
}

#[derive(Wire)]
#[wire(proto)]
struct NoNumber {
    #[wire(1)]
    name: String,
    key: i64,
}

#[derive(Wire)]
#[wire(proto)]
struct SameNumber {
    #[wire(1)]
    name: String,
    #[wire(1)]
    key: i64,
}

#[derive(Wire)]
#[wire(proto)]
struct NumberZero(#[wire(0)] i64);

#[derive(Wire)]
#[wire(proto)]
struct HalfAMap(#[wire(1, map(sint))] Vec<(i32, i32)>);

#[derive(Wire)]
#[wire(proto)]
struct UnknownEncoding(#[wire(1, map(zigzag, natural))] Vec<(i32, i32)>);

#[derive(Wire)]
#[wire(proto, id = 1, call_id = 1)]
struct ZigzagCallId(#[wire(1, sint)] i32);

#[derive(Wire)]
#[wire(proto)]
struct OneofWithoutNumbers {
    #[wire(oneof)]
    kind: Option<i32>,
}

#[derive(Wire)]
#[wire(oneof)]
struct OneofStruct;

#[derive(Wire)]
#[wire(oneof)]
enum EmptyMember {
    #[wire(1)]
    Nothing,
}

#[derive(Wire)]
#[wire(proto)]
enum ProtoEnum {}

#[derive(Wire)]
#[wire(open_enum)]
struct TwoNumbers(i32, i32);

fn main() {}
