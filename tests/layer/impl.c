#include "api.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct toy_box { toy_visitor visit; void *user; int item; };
static toy_box remembered;
static int frees, last_answer;

const char *toy_status_text(toy_status status) { return status == TOY_BROKEN ? "it broke" : "something else"; }
toy_status toy_fail(int status) { return status; }
toy_status toy_divide(int a, int b, int *quotient, int *remainder)
{
    if (b == 0) return TOY_BROKEN;
    *quotient = a / b;
    *remainder = a % b;
    return TOY_OK;
}
void toy_double(long *value) { *value *= 2; }
int8_t toy_narrow(int8_t value, bool negate) { return negate ? -value : value; }
double toy_scale(float value) { return value * 2; }
toy_color toy_color_of(int value) { return value; }
toy_mode toy_mode_echo(toy_mode mode) { return mode; }
size_t toy_length(const char *text) { return text ? strlen(text) : 99; }
size_t toy_total_length(size_t count, const char **texts) { return count ? strlen(*texts) + toy_total_length(count - 1, texts + 1) : 0; }
uintptr_t toy_address(const void *pointer) { return (uintptr_t)pointer; }

toy_status toy_sum(size_t count, const int64_t *values, int64_t *sum)
{
    for (*sum = 0; count--;) *sum += values[count];
    return TOY_OK;
}
toy_status toy_ramp(size_t count, int32_t *values)
{
    while (count--) values[count] = 10 * count;
    return TOY_OK;
}
toy_status toy_rampSize(size_t *size) { *size = 3; return TOY_OK; }
toy_status toy_name(size_t size, char *text) { memcpy(text, "t\xc3\xb8y", size); return TOY_OK; }
toy_status toy_nameSize(size_t *size) { *size = 5; return TOY_OK; }
toy_status toy_blob(size_t size, void *data) { memcpy(data, "a\0b\0", size); return TOY_OK; }
toy_status toy_blobSize(size_t *size) { *size = 4; return TOY_OK; }

toy_status toy_id_make(toy_id *id) { id->data[11] = 42; return id->version == 7 ? TOY_OK : TOY_BROKEN; }
int toy_id_last(const toy_id *id) { return id->data[11]; }
toy_value toy_value_negate(toy_value value) { value.whole = -value.whole; return value; }

toy_status toy_box_new(toy_box **box) { *box = calloc(1, sizeof **box); return TOY_OK; }
toy_status toy_box_free(toy_box *box) { free(box); frees++; return TOY_OK; }
int toy_box_frees(void) { return frees; }
void toy_box_watch(toy_box *box, toy_visitor visit, void *user) { box->visit = visit; box->user = user; }
void toy_box_hook(toy_box *box, const toy_hooks *hooks, void *user) { toy_box_watch(box, hooks->visit, user); }
int toy_box_fire(toy_box *box, int item) { return last_answer = box->visit ? box->visit(box->user, item, "label") : -7; }
static void *fire(void *box) { toy_box_fire(box, ((toy_box *)box)->item); return NULL; }
int toy_box_fire_elsewhere(toy_box *box, int item)
{
    pthread_t thread;
    box->item = item;
    pthread_create(&thread, NULL, fire, box);
    pthread_join(thread, NULL);
    return last_answer;
}
int toy_each(int count, toy_visitor visit, void *user)
{
    int total = 0;
    for (int item = 0; item < count; item++) total += last_answer = visit(user, item, NULL);
    return total;
}
void toy_remember(toy_visitor visit, void *user) { toy_box_watch(&remembered, visit, user); }
int toy_recall(void) { return toy_box_fire(&remembered, 1); }
int toy_last_answer(void) { return last_answer; }

static toy_status add(int a, int b, int *sum) { *sum = a + b; return a < 0 ? TOY_BROKEN : TOY_OK; }
toy_table *toy_get_table(void) { static toy_table table = {add, NULL}; return &table; }
