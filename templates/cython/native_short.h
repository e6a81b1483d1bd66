/* The short paths of the hottest kinds of memory. They are in C, so that they are inlined and count no references.
   Each gives 1 if it takes the value, 0 if that needs a closer look, and -1 with an exception. */

/* The kinds of item, in the order of `_KINDS`. An item has 1, 2, 4, 8 or 16 bytes. */
enum { BINDLOCK_SIGNED, BINDLOCK_UNSIGNED, BINDLOCK_REAL, BINDLOCK_COMPLEX, BINDLOCK_OPAQUE, BINDLOCK_NO_KIND };
enum { BINDLOCK_SIZES = 5, BINDLOCK_DATA_TYPES = 16 };

/* What one kind of parameter takes: a bit for each kind and size of item, and one for each type of DLPack device. */
typedef struct {
    uintptr_t items;
    unsigned long long devices;
    Py_ssize_t size, align;
    int is_read;
} bindlock_Wanted;

/* DLPack's `DLTensor`. */
typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} bindlock_Tensor;
typedef int (*bindlock_Describer)(PyObject *, bindlock_Tensor *);

/* These are filled in when a framework is first met, and the types last. */
typedef struct {
    uintptr_t array_type, get_data_type, data_types[BINDLOCK_DATA_TYPES], bits[BINDLOCK_DATA_TYPES];
} bindlock_NumPy;
typedef struct {
    uintptr_t tensor_type, parameter_type, describe, is_neg, is_conj, storage_offset, surely_an_address;
} bindlock_Torch;

static bindlock_NumPy bindlock_numpy;
static bindlock_Torch bindlock_torch;
static unsigned char bindlock_kind_of_code[256];

/* Drops the error that a short path has met, since the whole check says why. */
static int bindlock_decline(void) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
        return -1;
    PyErr_Clear();
    return 0;
}

/* It is 0 unless both are positive and it fits. */
static inline long long bindlock_product(long long a, long long b) {
    return !((a | b) >> 31) || (a > 0 && b > 0 && a <= LLONG_MAX / b) ? a * b : 0;
}

static inline uintptr_t bindlock_bit_of(int kind, Py_ssize_t size) {
    int is_usual = kind != BINDLOCK_NO_KIND && (size_t)size < 1 << BINDLOCK_SIZES && !(size & (size - 1));
    return is_usual ? (uintptr_t)size << (kind * BINDLOCK_SIZES) : 0;
}

static inline int bindlock_fits(bindlock_Wanted *wanted, uintptr_t bit, void *start, long long room, long long count) {
    long long least = bindlock_product(count ? count : 1, wanted->size);
    return bindlock_load(&wanted->items) & bit && !((uintptr_t)start & (wanted->align - 1)) && least && least <= room;
}

/* NumPy takes longer to spell an array's format than all the rest of a check takes. Its data types for plain numbers
   are singletons, so they are told by their addresses. */
static inline int bindlock_takes_array(bindlock_Wanted *wanted, PyObject *array, long long count, void **address) {
    PyObject *getter = (PyObject *)bindlock_load(&bindlock_numpy.get_data_type);
    PyObject *data_type = Py_TYPE(getter)->tp_descr_get(getter, array, NULL);
    Py_buffer buffer;
    Py_ssize_t room;
    int place = 0;
    if (!data_type)
        return -1;
    while (place < BINDLOCK_DATA_TYPES && bindlock_load(&bindlock_numpy.data_types[place]) != (uintptr_t)data_type)
        place++;
    Py_DECREF(data_type);
    if (place == BINDLOCK_DATA_TYPES || PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS))
        return bindlock_decline();
    *address = buffer.buf;
    room = wanted->is_read || !buffer.readonly ? buffer.len : 0;
    PyBuffer_Release(&buffer); /* To NumPy, an export is no more than a reference. */
    return bindlock_fits(wanted, bindlock_load(&bindlock_numpy.bits[place]), *address, room, count);
}

/* Its items must be contiguous, and in row-major order. */
static inline int bindlock_takes_tensor(
    bindlock_Wanted *wanted, bindlock_Tensor *tensor, long long count, void **address
) {
    long long items = 1;
    int axis, size = tensor->bits >> 3;
    if ((uint32_t)tensor->device_type > 63 || !(wanted->devices >> tensor->device_type & 1))
        return 0;
    if (!tensor->data || tensor->lanes != 1 || tensor->bits & 7)
        return 0;
    for (axis = tensor->ndim - 1; axis >= 0; axis--) {
        if (tensor->strides && tensor->shape[axis] > 1 && tensor->strides[axis] != items)
            return 0;
        items = bindlock_product(items, tensor->shape[axis]);
    }
    *address = tensor->data + tensor->byte_offset;
    uintptr_t bit = bindlock_bit_of(bindlock_kind_of_code[tensor->code], size);
    return bindlock_fits(wanted, bit, *address, bindlock_product(items, size), count);
}

/* What a method of the tensor's class says, as a number that is not negative, or else -1. */
static inline Py_ssize_t bindlock_ask(uintptr_t *slot, PyObject *tensor) {
    PyObject *method = (PyObject *)bindlock_load(slot), *answer;
    PyMethodDef *in_c = Py_IS_TYPE(method, &PyMethodDescr_Type) ? ((PyMethodDescrObject *)method)->d_method : NULL;
    Py_ssize_t number;
    answer = in_c && in_c->ml_flags == METH_NOARGS ? in_c->ml_meth(tensor, NULL) : PyObject_CallOneArg(method, tensor);
    number = answer == Py_False ? 0 : answer ? PyLong_AsSsize_t(answer) : -1;
    Py_XDECREF(answer);
    return number;
}

/* A torch tensor is never read-only, and an export would hold no more than the tensor does. So the table's quicker
   function will do. What the table doesn't say is asked of the tensor. */
static inline int bindlock_takes_torch(bindlock_Wanted *wanted, PyObject *value, long long count, void **address) {
    bindlock_Describer describe = (bindlock_Describer)bindlock_load(&bindlock_torch.describe);
    bindlock_Tensor tensor;
    Py_ssize_t offset;
    if (describe(value, &tensor) || !bindlock_takes_tensor(wanted, &tensor, count, address))
        return bindlock_decline();
    if (bindlock_ask(&bindlock_torch.is_neg, value))
        return bindlock_decline();
    if (bindlock_kind_of_code[tensor.code] == BINDLOCK_COMPLEX && bindlock_ask(&bindlock_torch.is_conj, value))
        return bindlock_decline();
    if ((uintptr_t)*address > bindlock_torch.surely_an_address)
        return 1;
    offset = bindlock_ask(&bindlock_torch.storage_offset, value);
    return offset < 0 ? bindlock_decline() : (uintptr_t)*address != (uintptr_t)offset * (tensor.bits >> 3);
}

/* For the types whose memory the caller's own reference holds. */
static int bindlock_takes_as_it_is(bindlock_Wanted *wanted, PyObject *value, long long count, void **address) {
    uintptr_t type = (uintptr_t)Py_TYPE(value);
    if (type == bindlock_load(&bindlock_torch.tensor_type) || type == bindlock_load(&bindlock_torch.parameter_type))
        return bindlock_takes_torch(wanted, value, count, address);
    if (type == bindlock_load(&bindlock_numpy.array_type))
        return bindlock_takes_array(wanted, value, count, address);
    if (!PyBytes_CheckExact(value) || !wanted->is_read)
        return 0;
    *address = PyBytes_AS_STRING(value);
    return bindlock_fits(wanted, bindlock_bit_of(BINDLOCK_UNSIGNED, 1), *address, PyBytes_GET_SIZE(value), count);
}
