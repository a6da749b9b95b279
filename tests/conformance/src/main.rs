//! Answers the conformance runner on standard input and output. `STORAGE` picks the types: `owned` or `borrowed`.

use std::io::{self, Read, Write};

use framewire::{Decode, Encode, Error};

use owned::conformance::{
    ConformanceRequest, ConformanceResponse, WireFormat, conformance_request::Payload,
    conformance_response::Result as Answer,
};

mod borrowed {
    include!(concat!(env!("OUT_DIR"), "/borrowed.rs"));
}

mod owned {
    include!(concat!(env!("OUT_DIR"), "/owned.rs"));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let storage = std::env::var("STORAGE")?;
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let mut len = [0; 4];
    while input.read_exact(&mut len).is_ok() {
        let mut request = Vec::new();
        input.by_ref().take(u32::from_le_bytes(len).into()).read_to_end(&mut request)?;
        let result = Some(answer(&ConformanceRequest::from_body(&request)?, &storage));
        let mut response = Vec::new();
        ConformanceResponse { result }.encode_into(&mut response)?;
        output.write_all(&u32::try_from(response.len())?.to_le_bytes())?;
        output.write_all(&response)?;
        output.flush()?;
    }
    Ok(())
}

fn answer(request: &ConformanceRequest, storage: &str) -> Answer {
    use {borrowed::protobuf_test_messages as views, owned::protobuf_test_messages as values};

    let name = request.message_type.rsplit('.').next().unwrap_or_default();
    match (&request.payload, request.requested_output_format) {
        // The runner first asks for failures to expect beyond those in its list.
        _ if name == "FailureSet" => Answer::ProtobufPayload(Vec::new()),
        (Some(Payload::ProtobufPayload(body)), WireFormat::PROTOBUF) => match (storage, name) {
            ("owned", "TestAllTypesProto2") => recode::<values::proto2::TestAllTypesProto2>(body),
            ("owned", "TestAllTypesProto3") => recode::<values::proto3::TestAllTypesProto3>(body),
            ("borrowed", "TestAllTypesProto2") => recode::<views::proto2::TestAllTypesProto2>(body),
            ("borrowed", "TestAllTypesProto3") => recode::<views::proto3::TestAllTypesProto3>(body),
            _ => Answer::RuntimeError(format!("there is no {storage} {name}")),
        },
        _ => Answer::Skipped("JSON and text format are not supported".into()),
    }
}

/// A view decodes its items when they are visited, which encoding does, so either step can find malformed input.
fn recode<'a, T: Decode<'a> + Encode>(body: &'a [u8]) -> Answer {
    let mut bytes = Vec::new();
    match T::from_body(body).and_then(|message| message.encode_into(&mut bytes)) {
        Ok(_) => Answer::ProtobufPayload(bytes),
        // This refuses legal input, so it must not count as having found a fault.
        Err(Error::Pieces) => Answer::RuntimeError("Error::Pieces".into()),
        Err(error) => Answer::ParseError(error.to_string()),
    }
}
