#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int word __attribute__((mode(DI)));
typedef uint64_t loose __attribute__((aligned(4)));

struct __attribute__((aligned(16))) block { char tag; };
typedef struct { char first; _Alignas(8) char second; struct block inner; } spaced;
typedef struct { uint32_t low; loose wide; word big; } shifted;
struct message { uint16_t length; bool urgent : 1; double items[]; };

static const uint64_t TOP_BIT = 1ULL << 63;
static const char *const GREETING = "say \"hi\"\n" "\x41" "B";
#define ITEMS_AT offsetof(struct message, items)
#define INNER_SIZE sizeof(((spaced *)0)->inner)
#define LAZY (0 && 1 / 0)
#define AREA area_v2

int area_v2(int side);
void spaced_fill(spaced *out);
void shifted_fill(shifted *out);
