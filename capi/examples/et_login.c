// Logs in to an ET6 server: `et_login [ADDR]`. It asks the realm for a key, and shows that key to the gate.
#include "client.h"

enum { C2R_LOGIN = 10023, R2C_LOGIN = 10024, C2G_LOGIN_GATE = 10025, G2C_LOGIN_GATE = 10026 };
enum { MAX_FRAME = 65537, TIMEOUT_MS = 5000 };

static uint8_t memory[FW_LINK_SIZE(MAX_FRAME, MAX_FRAME, 1)];

// Makes one call on a new connection, and returns the reply's body. That lasts until the next call.
static fw_bytes call(const char *address, uint32_t id, fw_writer body, uint32_t reply_id) {
    fw_config config = {.layout = "et6", .input_size = MAX_FRAME, .output_size = MAX_FRAME, .max_calls = 1};
    fw_link *link;
    check(body.status);
    check(fw_link_init(&config, memory, sizeof memory, &link));
    int fd = dial(address);

    // The link fills in RpcId, and reads RpcId, Error and Message from the reply.
    fw_expect expect = {
        .reply_id = reply_id, .request_field = 90, .reply_field = 90, .error_field = 91, .text_field = 92};
    fw_call made;
    check(fw_link_call(link, now(), &(fw_frame){.id = id, .body = fw_written(body)}, &expect, TIMEOUT_MS, &made));

    // Every call ends, if only by its timeout or with the connection.
    fw_event event;
    do event = next_event(link, fd);
    while (event.call != made.id);
    if (event.status == FW_ERROR_LOST) event = next_event(link, fd); // This one says why.
    check(event.status);
    close(fd); // A game would keep its link to the gate, with `fw_link_set_heartbeat`.
    return event.frame.body;
}

// The last field `number` of `type` in `body`. Protobuf leaves out a field that is zero.
static fw_value field(fw_bytes body, uint32_t number, fw_type type) {
    fw_value value, found = {.type = type, .as.bytes = {0}};
    for (uint32_t at; body.len > 0;) {
        check(fw_read_proto(&body, &at, &value));
        if (at == number && value.type == type) found = value;
    }
    return found;
}

int main(int argc, char **argv) {
    uint8_t buffer[256];
    fw_writer login = {.data = buffer, .size = sizeof buffer};
    fw_write_proto(&login, 1, fw_string("mdzz"));
    fw_write_proto(&login, 2, fw_string("111111"));
    fw_bytes pass = call(argc > 1 ? argv[1] : "127.0.0.1:10002", C2R_LOGIN, login, R2C_LOGIN);

    char gate[32] = "";
    fw_bytes address = field(pass, 1, FW_BYTES).as.bytes;
    if (address.len == 0 || address.len >= sizeof gate) die("the realm named no usable gate");
    memcpy(gate, address.data, address.len);
    if (strspn(gate, "0123456789.:") != address.len) die("the realm named no usable gate");
    printf("realm: the gate is at %s\n", gate);

    fw_writer enter = {.data = buffer, .size = sizeof buffer};
    fw_write_proto(&enter, 1, field(pass, 2, FW_VARINT)); // Key
    fw_write_proto(&enter, 2, field(pass, 3, FW_VARINT)); // GateId
    fw_bytes entered = call(gate, C2G_LOGIN_GATE, enter, G2C_LOGIN_GATE);
    printf("gate: logged in as player %lld\n", (long long)field(entered, 1, FW_VARINT).as.i64);
    return 0;
}
