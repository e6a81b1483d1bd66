#include "api.h"

int stat_like(struct stat_like *out) { return out ? 1 : 0; }
c_int load(c_int type, int bytes) { return type + bytes; }
int backend(void) { return 5; }
int list(int object) { return -object; }
int getValue(void) { return 6; }
int get_value(void) { return 7; }
void pointer_fill(POINTER *out) { out->ptr = 1; out->type = 2; }
int scale(int by) { return 2 * by; }
