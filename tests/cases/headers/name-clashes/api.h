/* C names that ctypes, Cython or the generated package also use. */
struct stat_like { int bytes; char *str; int from_param; };
int stat_like(struct stat_like *out);

typedef struct { int ptr; int type; } POINTER;
typedef long c_int;
enum { Structure = 3, cast = 4 };

c_int load(c_int type, int bytes);
int backend(void);
int list(int object);
int getValue(void);
int get_value(void);
void pointer_fill(POINTER *POINTER);
int scale(int scale);
