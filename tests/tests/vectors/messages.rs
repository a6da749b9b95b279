//! Every message of the three schemas, as our type and as prost's.

use crate::json::{Fields, FromJson, Json, Outcome, alike, bytes, key, same};
use crate::{Et, encodes, survives};
use framewire::{Decode, Encode, FromFrame, Message, Reader, ToFrame, Writer, proto};
use framewire_protos as protos;
use std::fmt::Debug;

trait FromFields: Sized {
    fn from_fields(fields: &'static Json) -> Outcome<Self>;
}

/// A sub-message, whose fields must encode to its `value`.
fn nested<M: FromFields + Encode>(value: &'static Json) -> Outcome<M> {
    let (message, mut body) = (M::from_fields(key(value, "fields")?)?, Vec::new());
    message.encode_into(&mut body)?;
    same("the encoded sub-message", &body[..], bytes(value, "value")?)?;
    Ok(message)
}

/// The frame decodes to the message that its fields spell, and both encode to the frame. `Any` routes it.
fn check<M, Any>(vector: &Et) -> Outcome
where
    M: FromFields + Message + Decode<'static> + Debug,
    Any: FromFrame<'static> + ToFrame,
{
    let Et { layout, bytes, frame, fields, decode_only } = vector;
    let (decoded, expected) = (frame.decode::<M>()?, M::from_fields(fields)?);
    alike("the decoded message", &decoded, &expected)?;
    same("the routed id", frame.decode::<Any>()?.header().id, M::ID)?;
    if *decode_only {
        return Ok(());
    }
    encodes(layout, &expected.with_header(frame.header), bytes)?;
    encodes(layout, &decoded.with_header(frame.header), bytes)?;
    // An ET4 peer may set its flag otherwise than the message's kind suggests.
    let is_usual = layout.field(framewire::layout::Part::Reply).is_none() || expected.header() == frame.header;
    if is_usual { survives::<Any>(layout, bytes) } else { Ok(()) }
}

fn is_named(rust_name: &str, proto_name: &str) -> bool {
    rust_name.eq_ignore_ascii_case(&proto_name.replace('_', ""))
}

/// A function for each version, which checks a vector of the message that it is given by name. The compiler refuses a
/// row that leaves a field out.
macro_rules! et {
    ($($version:ident [$($own:tt)*]),*; $shared:tt) => { $(et!(@ $version $shared $($own)*);)* };
    (@ $version:ident [$($shared:tt)*] $($own:tt)*) => { et!(@ $version: $($own)* $($shared)*); };
    (@ $version:ident: $($name:ident $(<$life:lifetime>)? { $($field:ident),* })*) => {
        $(
            from_fields!(protos::$version::$name$(<$life>)?, $($field)*);
            from_fields!(protos::prost::$version::$name, $($field)*);
        )*

        pub fn $version(message: &str, vector: &Et) -> Outcome {
            use protos::{$version as ours, prost::$version as theirs};
            $(if is_named(stringify!($name), message) {
                check::<ours::$name, ours::AnyMessage>(vector)?;
                return Ok(check::<theirs::$name, theirs::AnyMessage>(vector).map_err(|e| format!("with prost, {e}"))?);
            })*
            Err(format!("{} has no message {message:?}", stringify!($version)).into())
        }
    };
}

macro_rules! from_fields {
    ($ty:ty, $($field:ident)*) => {
        impl FromJson for $ty {
            fn from_json(value: &'static Json) -> Outcome<Self> {
                nested(value)
            }
        }

        impl FromFields for $ty {
            fn from_fields(fields: &'static Json) -> Outcome<Self> {
                let fields = &mut Fields::new(fields)?;
                let message = Self { $($field: fields.take(stringify!($field))?),* };
                fields.finish().map(|()| message)
            }
        }
    };
}

et! { et4 [ActorTest<'static> { info, rpc_id, actor_id }], et5 []; [
    C2rLogin<'static> { account, password, rpc_id }
    R2cLogin<'static> { address, key, rpc_id, error, message }
    C2gLoginGate { key, rpc_id }
    G2cLoginGate<'static> { player_id, rpc_id, error, message }
    G2cTestHotfixMessage<'static> { info }
    C2mTestActorRequest<'static> { info, rpc_id, actor_id }
    M2cTestActorResponse<'static> { info, rpc_id, error, message }
    PlayerInfo { rpc_id }
    C2gPlayerInfo { rpc_id }
    G2cPlayerInfo<'static> { player_info, player_infos, test_repeated_string, test_repeated_int32, test_repeated_int64, rpc_id, error, message }
    C2mTestRequest<'static> { request, rpc_id, actor_id }
    M2cTestResponse<'static> { response, rpc_id, error, message }
    ActorTransferRequest { map_index, rpc_id, actor_id }
    ActorTransferResponse<'static> { rpc_id, error, message }
    C2gEnterMap { rpc_id }
    G2cEnterMap<'static> { unit_id, units, rpc_id, error, message }
    UnitInfo { unit_id, x, y, z }
    M2cCreateUnits<'static> { units, rpc_id, actor_id }
    FrameClickMap { x, y, z, rpc_id, actor_id, id }
    M2cPathfindingResult<'static> { id, x, y, z, xs, ys, zs, actor_id }
    C2rPing { rpc_id }
    R2cPing<'static> { rpc_id, error, message }
    G2cTest {}
    C2mReload<'static> { account, password, rpc_id }
    M2cReload<'static> { rpc_id, error, message }
]}

et! { et6 []; [
    C2mTestRequest<'static> { request, rpc_id }
    M2cTestResponse<'static> { response, rpc_id, error, message }
    ActorTransferRequest { map_index, rpc_id }
    ActorTransferResponse<'static> { rpc_id, error, message }
    C2gEnterMap { rpc_id }
    G2cEnterMap<'static> { rpc_id, error, message, my_id }
    MoveInfo<'static> { x, y, z, a, b, c, w, turn_speed }
    UnitInfo<'static> { unit_id, config_id, r#type, x, y, z, forward_x, forward_y, forward_z, ks, vs, move_info }
    M2cCreateUnits<'static> { units }
    M2cCreateMyUnit<'static> { unit }
    M2cStartSceneChange<'static> { scene_instance_id, scene_name }
    M2cRemoveUnits<'static> { units }
    C2mPathfindingResult { x, y, z, rpc_id }
    C2mStop { rpc_id }
    M2cPathfindingResult<'static> { id, x, y, z, xs, ys, zs }
    M2cStop { error, id, x, y, z, a, b, c, w }
    C2gPing { rpc_id }
    G2cPing<'static> { time, rpc_id, error, message }
    G2cTest {}
    C2mReload<'static> { account, password, rpc_id }
    M2cReload<'static> { rpc_id, error, message }
    C2rLogin<'static> { account, password, rpc_id }
    R2cLogin<'static> { address, key, gate_id, rpc_id, error, message }
    C2gLoginGate { key, gate_id, rpc_id }
    G2cLoginGate<'static> { player_id, rpc_id, error, message }
    G2cTestHotfixMessage<'static> { info }
    C2mTestRobotCase { n, rpc_id }
    M2cTestRobotCase<'static> { n, rpc_id, error, message }
    C2mTransferMap { rpc_id }
    M2cTransferMap<'static> { rpc_id, error, message }
]}

/// Reads one SimpleRPC argument as the message `name`, which must be `payload`, and writes that.
pub fn argument(name: &str, payload: &'static [u8], r: &mut Reader<'static>, w: &mut Writer) -> Outcome {
    fn both<M, P>(payload: &'static [u8], r: &mut Reader<'static>, w: &mut Writer) -> Outcome
    where
        M: proto::Body<'static> + Decode<'static> + Debug,
        P: for<'a> proto::Body<'a> + prost::Message + Debug,
    {
        let (start, mut written) = (*r, vec![0; payload.len() + 5]);
        let ours = crate::argument(r, w, M::from_body(payload)?)?;
        let theirs = crate::argument(&mut { start }, &mut Writer::new(&mut written), P::decode(payload)?)?;
        same("prost's argument", Some(&written[..]), start.rest().get(..written.len()))?;
        alike("our message beside prost's", &ours, &theirs)
    }
    macro_rules! by_name {
        ($($name:ident)*) => {
            match name {
                $(stringify!($name) => both::<protos::simple_rpc::$name, protos::prost::simple_rpc::$name>(payload, r, w),)*
                _ => Err(format!("simplerpc.proto has no message {name:?}").into()),
            }
        };
    }
    by_name!(Move Attack Size MyColor Item ItemBind ItemList)
}
