// Calls ReqAttack on SimpleRPC's demo server, and prints the answer: `simplerpc_call [ADDR]`.
#include "client.h"

enum { MAX_FRAME = 8192, TIMEOUT_MS = 5000 };

static uint8_t memory[FW_LINK_SIZE(MAX_FRAME, MAX_FRAME, 1)];

int main(int argc, char **argv) {
    fw_config config = {.layout = "simplerpc", .input_size = MAX_FRAME, .output_size = MAX_FRAME, .max_calls = 1};
    fw_link *link;
    check(fw_link_init(&config, memory, sizeof memory, &link));
    int fd = dial(argc > 1 ? argv[1] : "127.0.0.1:8888");

    uint8_t message[32], buffer[256];
    fw_writer attack = {.data = message, .size = sizeof message};
    fw_write_proto(&attack, 1, fw_i32(10));
    check(fw_write_proto(&attack, 2, fw_i32(1001))); // A writer keeps its first error, so one check will do.

    fw_writer args = {.data = buffer, .size = sizeof buffer};
    fw_write_tagged(&args, fw_string("player1")); // The role id goes first in each call to the server.
    fw_write_tagged(&args, fw_i32(125));
    fw_write_tagged(&args, fw_string("thunder"));
    fw_write_tagged(&args, fw_f32(5.21f));
    fw_write_tagged(&args, fw_blob(fw_written(attack)));
    check(fw_write_tagged(&args, fw_f64(10.2563)));

    // SimpleRPC has no call ids, so the next RecvAttack is the reply.
    fw_frame request = {.body = fw_written(args)};
    fw_expect expect = {0};
    fw_call call;
    check(fw_hash("ReqAttack", &request.id));
    check(fw_hash("RecvAttack", &expect.reply_id));
    check(fw_link_call(link, now(), &request, &expect, TIMEOUT_MS, &call));

    fw_event event;
    do event = next_event(link, fd);
    while (event.call != call.id);
    if (event.status == FW_ERROR_LOST) event = next_event(link, fd); // This one says why.
    check(event.status);

    fw_value code, same_attack, loot, item;
    check(fw_read_tagged(&event.frame.body, FW_I32, &code));
    check(fw_read_tagged(&event.frame.body, FW_BYTES, &same_attack));
    check(fw_read_tagged(&event.frame.body, FW_BYTES, &loot));
    int items = 0, target = 0;
    for (uint32_t field; same_attack.as.bytes.len > 0;) {
        check(fw_read_proto(&same_attack.as.bytes, &field, &item));
        if (field == 2 && item.type == FW_VARINT) target = (int32_t)item.as.i64;
    }
    for (uint32_t field; loot.as.bytes.len > 0;) {
        check(fw_read_proto(&loot.as.bytes, &field, &item));
        items += field == 1;
    }
    printf("RecvAttack(%d, target %d, %d items)\n", (int)code.as.i32, target, items);
    close(fd);
    return 0;
}
