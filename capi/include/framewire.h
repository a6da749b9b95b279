// The C API of framewire, for C99 and C++11. Link with framewire_c. Made by cbindgen: do not edit.
//
// The engine owns the socket, the memory and the clock. `now` is in milliseconds from any start, and never goes back.
//
// - A pointer is null, which is an error, or valid for its type and length. An empty `fw_bytes` may be null.
// - A C string ends in a zero byte.
// - What a function writes overlaps nothing else that it is given. A received body may be sent.
// - A link's memory stays in place and is used for nothing else, and one thread at a time uses the link.

#ifndef FRAMEWIRE_H
#define FRAMEWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The largest number of a protobuf field.
#define FW_MAX_FIELD 536870911

// A deadline that never comes.
#define FW_NEVER 18446744073709551615ull

// The bytes that a link takes beside its buffers and calls. See `FW_LINK_SIZE`.
#define FW_LINK_BASE_SIZE 1024

// The bytes that each pending call takes. See `FW_LINK_SIZE`.
#define FW_CALL_SIZE 64

// The largest input or output buffer.
#define FW_MAX_BUFFER 2147483647

// The most calls that a link can have room for.
#define FW_MAX_CALLS 1048576

// How a function, a call or a link ended. Errors are negative.
enum fw_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It worked.
    FW_OK = 0,
    // There is nothing to give or to do. This is no error.
    FW_NONE = 1,
    // A pointer is null.
    FW_ERROR_NULL = -1,
    // An argument is out of range.
    FW_ERROR_ARGUMENT = -2,
    // The text is no layout, or the layout cannot resync.
    FW_ERROR_LAYOUT = -3,
    // A buffer has too little room.
    FW_ERROR_FULL = -4,
    // A length is negative, too large or too small.
    FW_ERROR_LENGTH = -5,
    // A header value does not fit its field, or a constant is wrong.
    FW_ERROR_HEADER = -6,
    // The body ends inside a value.
    FW_ERROR_SHORT = -7,
    // A tagged value has another type.
    FW_ERROR_TYPE = -8,
    // A string is not UTF-8.
    FW_ERROR_UTF8 = -9,
    // A tag, a varint or a protobuf field is malformed.
    FW_ERROR_MALFORMED = -10,
    // As many calls are pending as the link has room for.
    FW_ERROR_TOO_MANY_CALLS = -11,
    // The peer answered a call with an error code.
    FW_ERROR_REMOTE = -12,
    // No reply came in time.
    FW_ERROR_TIMEOUT = -13,
    // The call was cancelled.
    FW_ERROR_CANCELLED = -14,
    // The link ended before the reply.
    FW_ERROR_LOST = -15,
    // A call without a call id timed out, so later replies cannot be paired.
    FW_ERROR_OUT_OF_STEP = -16,
    // Nothing was received, or nothing was sent, within the heartbeat's limit.
    FW_ERROR_IDLE = -17,
    // The stream ended inside a frame.
    FW_ERROR_CUT_OFF = -18,
    // The link is closed.
    FW_ERROR_CLOSED = -19,
    // The library has a bug. Do not use the link again.
    FW_ERROR_PANIC = -20,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum fw_status fw_status;
#else
typedef int32_t fw_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The kinds of `fw_event`.
enum fw_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A frame that ends no call.
    FW_EVENT_FRAME = 1,
    // The end of a call. Every call has exactly one.
    FW_EVENT_REPLY = 2,
    // Bad bytes were skipped, and the link goes on. Only `resync` gives this.
    FW_EVENT_SKIPPED = 3,
    // The link has ended, and so have all its calls. Nothing follows until `fw_link_reopen`.
    FW_EVENT_CLOSED = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum fw_event_kind fw_event_kind;
#else
typedef uint32_t fw_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One connection, with its buffers, calls and heartbeat.
typedef struct fw_link fw_link;

// A body being written. Set `data` and `size`, and zero the rest.
typedef struct fw_writer {
    // The buffer.
    uint8_t *data;
    // The bytes that the buffer has.
    size_t size;
    // The bytes written.
    size_t len;
    // The first error. Later writes do nothing but return it, so it is enough to check the last.
    fw_status status;
} fw_writer;

// The type of an `fw_value`. Where SimpleRPC has a tag for it, the number is that tag.
typedef uint32_t fw_type;

// Borrowed bytes. A string among them is UTF-8 and has no zero at its end.
typedef struct fw_bytes {
    // The first byte. It may be null if `len` is 0.
    const uint8_t *data;
    // The number of bytes.
    size_t len;
} fw_bytes;

// The contents of an `fw_value`.
typedef union fw_contents {
    bool boolean;
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
    struct fw_bytes bytes;
} fw_contents;

// One value in a body. `fw_i32`, `fw_string` and their kin make one. Strings and bytes are borrowed.
typedef struct fw_value {
    // Which member of `as` is set.
    fw_type type;
    // The value itself.
    union fw_contents as;
} fw_value;

// A plain format: the type of the count before strings and bytes, plus `FW_LITTLE_ENDIAN` or nothing. That type is
// `FW_U8`, `FW_U16`, `FW_I16`, `FW_U32`, `FW_I32`, `FW_U64` or `FW_VARINT`.
typedef uint32_t fw_plain;

// A header's values and a body. A value that the layout has no field for reads as zero, and must be zero to be sent.
typedef struct fw_frame {
    // An opcode or a name hash. A signed id is held as the bits of its field, so -1 in an `i16` is 0xffff.
    uint32_t id;
    // Pairs a reply with its request. `fw_link_call` and `fw_link_reply` set it.
    uint32_t seq;
    // The flags field, or the bits that a masked field leaves over.
    uint32_t flags;
    // Whether it is marked as a reply, as in ET4. Layouts without that bit ignore it.
    bool reply;
    // Further fields in layout order, such as ET6's actor id or a Modbus unit.
    uint64_t extra[2];
    // The bytes after the header.
    struct fw_bytes body;
} fw_frame;

// What a call waits for. The reply is paired by the header's `seq` where the layout has one, else by the protobuf
// fields named here, and else by order. A field number of 0 means that there is no such field.
typedef struct fw_expect {
    // The id of the reply.
    uint32_t reply_id;
    // The field of the request that gets the call id. ET names it `RpcId`, and mostly numbers it 90.
    uint32_t request_field;
    // The field of the reply that holds the call id.
    uint32_t reply_field;
    // The field of the reply that holds an error code. ET names it `Error`, and mostly numbers it 91.
    uint32_t error_field;
    // The field of the reply that holds the error's text. ET names it `Message`, and mostly numbers it 92.
    uint32_t text_field;
} fw_expect;

// Names a call on the link that made it. It may be copied.
typedef struct fw_call {
    // Counts from 1 and is never used again on this link. The call's event has it.
    uint64_t id;
    uint64_t opaque[3];
} fw_call;

// The way back to a caller, on the link that the request came on. It may be copied, and kept to answer later.
typedef struct fw_reply_to {
    uint64_t opaque[8];
} fw_reply_to;

// What happened on a link. What does not apply is zero or empty. Its bytes lie in the input buffer, and last until
// the next `fw_link_space`, `fw_link_feed` or `fw_link_reopen`.
typedef struct fw_event {
    // Which of the fields below apply.
    fw_event_kind kind;
    // Why the call failed, the bytes were skipped or the link ended. `fw_last_error` then has the details.
    fw_status status;
    // The frame, or the reply if `status` is `FW_OK` or `FW_ERROR_REMOTE`.
    struct fw_frame frame;
    // The `id` of the `fw_call` that ended.
    uint64_t call;
    // The peer's code, with `FW_ERROR_REMOTE`.
    int32_t remote_code;
    // The peer's text, with `FW_ERROR_REMOTE`.
    struct fw_bytes remote_text;
} fw_event;

// What `fw_link_init` makes.
typedef struct fw_config {
    // A preset such as "et6", "simplerpc" or "qframework", or a description such as "be id:u32 len:u32 counts=body".
    const char *layout;
    // The bytes of the input buffer. A larger frame closes the link with `FW_ERROR_FULL`.
    size_t input_size;
    // The bytes of the output buffer, which holds all frames not yet written.
    size_t output_size;
    // How many calls may be pending at once. Answering calls needs none.
    size_t max_calls;
    // Whether to scan for the next frame after bad bytes, as on a serial line. The layout needs a constant.
    bool resync;
} fw_config;

// When to ping a peer, and how long a link may be idle. Zero turns each part off.
typedef struct fw_heartbeat {
    // The ping, which is copied. Its body has at most 64 bytes.
    struct fw_frame ping;
    // The time between pings.
    uint32_t ping_ms;
    // Whether the ping is a request. The next one then follows `ping_ms` after the answer, which arrives as a frame.
    bool has_pong;
    // The answer, with `has_pong`.
    struct fw_expect pong;
    // Closes the link when no frame has arrived for this long.
    uint32_t read_idle_ms;
    // Closes the link when no frame has been sent for this long.
    uint32_t write_idle_ms;
} fw_heartbeat;

// Makes a plain format little-endian. C#'s `BinaryWriter` is `FW_LITTLE_ENDIAN | FW_VARINT`.
#define FW_LITTLE_ENDIAN 256

// QFramework's plain format: big-endian, with `FW_I32` counts.
#define FW_QFRAMEWORK FW_I32

// For `fw_read_tagged`: whichever type comes next.
#define FW_ANY 0

// In `as.boolean`.
#define FW_BOOL 3

// A C# `char`, which is one UTF-16 unit, in `as.u16`.
#define FW_CHAR 4

// In `as.i8`.
#define FW_I8 5

// In `as.u8`.
#define FW_U8 6

// In `as.i16`.
#define FW_I16 7

// In `as.u16`.
#define FW_U16 8

// In `as.i32`.
#define FW_I32 9

// In `as.u32`.
#define FW_U32 10

// In `as.i64`.
#define FW_I64 11

// In `as.u64`.
#define FW_U64 12

// In `as.f32`.
#define FW_F32 13

// In `as.f64`.
#define FW_F64 14

// UTF-8, in `as.bytes`. It is checked both ways.
#define FW_STRING 18

// Any bytes, in `as.bytes`. In a tagged body they are a protobuf message.
#define FW_BYTES 19

// A base-128 varint, in `as.u64`. Tagged bodies have none.
#define FW_VARINT 32

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Writes a SimpleRPC argument. A call to the server starts with its role id, as a string.
fw_status fw_write_tagged(struct fw_writer *writer, struct fw_value value);

// Takes a SimpleRPC argument of `type`, which may be `FW_ANY`, from the front of `rest`. After an error `rest` is as
// it was.
fw_status fw_read_tagged(struct fw_bytes *rest, fw_type type, struct fw_value *value);

// Writes a field of a plain body. A list is its count and then its items, and a struct is its fields.
fw_status fw_write_plain(struct fw_writer *writer, fw_plain format, struct fw_value value);

// Takes a plain field of `type` from the front of `rest`. After an error `rest` is as it was.
fw_status fw_read_plain(struct fw_bytes *rest, fw_plain format, fw_type type, struct fw_value *value);

// Writes the protobuf field `field`, even if it is zero. Integers and bools become varints, `FW_F32` and `FW_F64`
// take 4 and 8 bytes, and a nested message is `FW_BYTES`.
fw_status fw_write_proto(struct fw_writer *writer, uint32_t field, struct fw_value value);

// Takes a protobuf field from the front of `rest`, and gives its number. The wire has only four types: `FW_VARINT`,
// `FW_F32` and `FW_F64`, which also stand for fixed integers, and `FW_BYTES`. After an error `rest` is as it was.
fw_status fw_read_proto(struct fw_bytes *rest, uint32_t *field, struct fw_value *value);

// Queues a copy of `request` with a fresh call id. Its end comes as one `FW_EVENT_REPLY`. After an error there is no
// call, and nothing is queued.
fw_status fw_link_call(struct fw_link *link,
                       uint64_t now,
                       const struct fw_frame *request,
                       const struct fw_expect *expect,
                       uint32_t timeout_ms,
                       struct fw_call *call);

// Makes a call end with `FW_ERROR_CANCELLED`, or returns `FW_NONE` if it is no longer waiting.
fw_status fw_link_cancel(struct fw_link *link, const struct fw_call *call);

// Gives the way to answer `request`, which has its call id in the protobuf field `field`, or in none for 0.
fw_status fw_link_reply_to(struct fw_link *link,
                           const struct fw_frame *request,
                           uint32_t field,
                           struct fw_reply_to *to);

// Queues a copy of `response` with the request's `seq` and `extra`, and with its call id in the protobuf field `field`
// unless that is 0. A request from before `fw_link_reopen` gives `FW_ERROR_CLOSED`.
fw_status fw_link_reply(struct fw_link *link,
                        uint64_t now,
                        const struct fw_reply_to *to,
                        const struct fw_frame *response,
                        uint32_t field);

// Takes the next event. Call it until it returns `FW_NONE`, and then write: it may queue a ping.
fw_status fw_link_next(struct fw_link *link, uint64_t now, struct fw_event *event);

// Gives the time at which to call `fw_link_next` again if no bytes arrive. It may have passed, or be `FW_NEVER`.
fw_status fw_link_deadline(const struct fw_link *link, uint64_t *deadline);

// Queues a copy of `frame`. After an error nothing is queued and the link goes on: for `FW_ERROR_FULL`, write some of
// `fw_link_unsent` and try again.
fw_status fw_link_send(struct fw_link *link, uint64_t now, const struct fw_frame *frame);

// Gives the id of the SimpleRPC method `name`.
fw_status fw_hash(const char *name, uint32_t *id);

// Makes a link in `memory`, which needs `FW_LINK_SIZE` bytes of any alignment and content. After an error `*link` is
// null. It keeps nothing of `config`, and owns nothing: to be rid of it, free or reuse the memory.
fw_status fw_link_init(const struct fw_config *config, void *memory, size_t size, struct fw_link **link);

// Starts `heartbeat`. It ends with the link, so set it again after `fw_link_reopen`.
fw_status fw_link_set_heartbeat(struct fw_link *link, uint64_t now, const struct fw_heartbeat *heartbeat);

// Gives the time from the latest answered ping to its answer, or returns `FW_NONE` before the first.
fw_status fw_link_round_trip(const struct fw_link *link, uint64_t *ms);

// Ends the link. Its calls end as lost, and `FW_EVENT_CLOSED` follows. What is queued can still be written.
fw_status fw_link_close(struct fw_link *link);

// Starts clean on a new stream: nothing of the old one is sent, received or answered. It fails until
// `FW_EVENT_CLOSED` has been taken.
fw_status fw_link_reopen(struct fw_link *link);

// The fixed text of an `fw_status`. It is never null.
const char *fw_status_text(int32_t status);

// The cause of this thread's latest error, from a function or in an event, such as "size 9000 exceeds the limit of
// 8184". It is never null, and the thread's next error overwrites it.
const char *fw_last_error(void);

// Lends the room for incoming bytes: read into it, and call `fw_link_received` next. It is empty only while events
// wait to be taken, or once the link has ended.
fw_status fw_link_space(struct fw_link *link, uint8_t **room, size_t *len);

// Takes in the first `len` bytes of the room that `fw_link_space` has just lent.
fw_status fw_link_received(struct fw_link *link, size_t len);

// Copies in as many of the `len` bytes at `data` as fit, and gives that number. If some are left, take the events and
// feed the rest.
fw_status fw_link_feed(struct fw_link *link, const void *data, size_t len, size_t *taken);

// Notes that no more bytes will come. The link closes after the frames that did arrive.
fw_status fw_link_ended(struct fw_link *link);

// Lends the bytes that wait to be written, until the link is next used.
fw_status fw_link_unsent(const struct fw_link *link, struct fw_bytes *bytes);

// Drops the first `len` bytes of `fw_link_unsent`, which have been written.
fw_status fw_link_sent(struct fw_link *link, size_t len);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

// The bytes of memory that `fw_link_init` needs. It is a constant expression if its arguments are.
#define FW_LINK_SIZE(input_size, output_size, max_calls) \
    (FW_LINK_BASE_SIZE + (size_t)(input_size) + (size_t)(output_size) + (size_t)(max_calls) * FW_CALL_SIZE)

// What `writer` has written. Check its status first.
static inline fw_bytes fw_written(fw_writer writer) {
    fw_bytes bytes = {writer.data, writer.len};
    return bytes;
}

#define FW_MAKER(name, c_type, tag, member) \
    static inline fw_value name(c_type contents) { \
        fw_value value; \
        memset(&value, 0, sizeof value); \
        value.type = tag; \
        value.as.member = contents; \
        return value; \
    }

// Each makes an `fw_value` of its type.
FW_MAKER(fw_bool, bool, FW_BOOL, boolean)
FW_MAKER(fw_char, uint16_t, FW_CHAR, u16)
FW_MAKER(fw_i8, int8_t, FW_I8, i8)
FW_MAKER(fw_u8, uint8_t, FW_U8, u8)
FW_MAKER(fw_i16, int16_t, FW_I16, i16)
FW_MAKER(fw_u16, uint16_t, FW_U16, u16)
FW_MAKER(fw_i32, int32_t, FW_I32, i32)
FW_MAKER(fw_u32, uint32_t, FW_U32, u32)
FW_MAKER(fw_i64, int64_t, FW_I64, i64)
FW_MAKER(fw_u64, uint64_t, FW_U64, u64)
FW_MAKER(fw_f32, float, FW_F32, f32)
FW_MAKER(fw_f64, double, FW_F64, f64)
FW_MAKER(fw_varint, uint64_t, FW_VARINT, u64)
FW_MAKER(fw_text, fw_bytes, FW_STRING, bytes)
FW_MAKER(fw_blob, fw_bytes, FW_BYTES, bytes)
#undef FW_MAKER

// Borrows a C string. Null makes a value that fails to be written, with `FW_ERROR_NULL`.
static inline fw_value fw_string(const char *text) {
    fw_bytes bytes = {(const uint8_t *)text, text ? strlen(text) : 1};
    return fw_text(bytes);
}

#endif // FRAMEWIRE_H
