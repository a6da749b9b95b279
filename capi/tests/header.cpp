// The header as C++, with the parts that only it holds: the makers of values and FW_LINK_SIZE. capi/check runs this.
#include <framewire.h>
#include <framewire.h> // A second time does no harm.

#include <cassert>
#include <cstdio>
#include <vector>

int main() {
    // The memory starts at an odd address and ends where AddressSanitizer starts to watch.
    std::vector<uint8_t> memory(1 + FW_LINK_SIZE(128, 128, 3));
    fw_config config = {"simplerpc", 128, 128, 3, false};
    fw_link *link;
    assert(fw_link_init(&config, memory.data() + 1, memory.size() - 2, &link) == FW_ERROR_FULL);
    assert(fw_link_init(&config, memory.data() + 1, memory.size() - 1, &link) == FW_OK);

    const fw_bytes blob = {reinterpret_cast<const uint8_t *>("\x08"), 1};
    const fw_value values[] = {fw_bool(true), fw_char(2), fw_i8(-3),      fw_u8(4),     fw_i16(-5),
                               fw_u16(6),     fw_i32(-7), fw_u32(8),      fw_i64(-9),   fw_u64(10),
                               fw_f32(1),     fw_f64(2),  fw_string("s"), fw_blob(blob)};
    const char wire[] = "\x49\0\0\0\x07\0\0\0"
                        "\x03\x01\x04\x02\0\x05\xfd\x06\x04\x07\xfb\xff\x08\x06\0\x09\xf9\xff\xff\xff\x0a\x08\0\0\0"
                        "\x0b\xf7\xff\xff\xff\xff\xff\xff\xff\x0c\x0a\0\0\0\0\0\0\0\x0d\0\0\x80\x3f"
                        "\x0e\0\0\0\0\0\0\0\x40\x12\x01\0\0\0s\x13\x01\0\0\0\x08";
    uint8_t body[128];
    fw_writer writer = {body, sizeof body, 0, FW_OK};
    for (fw_value value : values) assert(fw_write_tagged(&writer, value) == FW_OK);
    fw_frame frame = {};
    frame.id = 7;
    frame.body = fw_written(writer);
    fw_bytes unsent;
    assert(fw_link_send(link, 0, &frame) == FW_OK && fw_link_unsent(link, &unsent) == FW_OK);
    assert(unsent.len == sizeof wire - 1 && memcmp(unsent.data, wire, unsent.len) == 0);

    writer.len = 0;
    assert(fw_write_plain(&writer, FW_QFRAMEWORK, fw_varint(300)) == FW_OK && memcmp(body, "\xac\x02", 2) == 0);
    assert(fw_write_tagged(&writer, fw_string(nullptr)) == FW_ERROR_NULL);
    std::puts("the header works in C++");
}
