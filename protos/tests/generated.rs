//! `src/generated` is what the schemas in `proto` give. To write it again:
//! `FRAMEWIRE_UPDATE=1 cargo test -p framewire-protos --test generated`.

use std::{env, error::Error, fs};

use framewire_build::{Builder, Schema};

#[test]
fn checked_in_code_is_not_stale() -> Result<(), Box<dyn Error>> {
    let et = Builder::new().id_bits(16);
    for (name, builder) in [
        ("simple_rpc", Builder::new().input("proto/simple_rpc.proto")),
        ("et4", et.clone().input("proto/et.proto").ids_from_file("proto/et4.ids")),
        ("et5", et.clone().input("proto/et.proto").ids_from_file("proto/et5.ids")),
        ("et6", et.input("proto/et6.proto").ids_by_order("et6.proto", 10001)),
    ] {
        let output = builder.generate()?;
        assert_eq!(output.schema.warnings(), [""; 0]);
        for (suffix, code) in [("", &output.code), ("_prost", &prost_code(&output.schema)?)] {
            let path = format!("src/generated/{name}{suffix}.rs");
            if env::var_os("FRAMEWIRE_UPDATE").is_some() {
                fs::write(&path, code)?;
            }
            assert!(fs::read_to_string(&path)? == *code, "{path} is stale: run this test with FRAMEWIRE_UPDATE=1");
        }
    }
    Ok(())
}

fn prost_code(schema: &Schema) -> Result<String, Box<dyn Error>> {
    let mut config = prost_build::Config::new();
    config.disable_comments(["."]);
    for (path, attribute) in schema.prost_attributes() {
        config.message_attribute(path, attribute);
    }
    let files = schema.pool().file_descriptor_protos();
    let files = files.map(|file| (prost_build::Module::from_protobuf_package_name(file.package()), file.clone()));
    let mut code: String = config.generate(files.collect())?.into_values().collect();

    let names = schema.messages().iter().filter(|message| message.id.is_some());
    let names = names.map(|message| heck::AsUpperCamelCase(message.descriptor.name()));
    let variants: String = names.map(|name| format!("    {name}({name}),\n")).collect();
    if !variants.is_empty() {
        code +=
            &format!("#[derive(Debug, Clone, PartialEq, ::framewire::Wire)]\npub enum AnyMessage {{\n{variants}}}\n");
    }
    Ok(code)
}
