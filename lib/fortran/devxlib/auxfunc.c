/* The older arithmetic. It takes the device's copy of each array that has one. */
#include "devxlib.h"

#include <inttypes.h>

/* As if it were on the host. The last extent of an assumed size is `assumed`. */
static ferry_view shape_of(const char *routine, const char *name, const CFI_cdesc_t *array,
                           int type, int64_t assumed)
{
    if (!type)
        stop(routine, "%s must be real or complex, of kind real32 or real64", name);
    if (array->rank > FERRY_MAX_RANK)
        stop(routine, "%s has rank %d; the most is %d", name, array->rank, FERRY_MAX_RANK);
    ferry_view view;
    view_start(&view, array->base_addr, FERRY_HOST, type, array->rank);
    for (int axis = 0; axis < view.rank; axis++) {
        const int64_t extent = array->dim[axis].extent;
        const bool is_assumed = extent == -1 && axis == view.rank - 1;
        if (is_assumed && assumed < 0)
            stop(routine, "%s is assumed-size; pass a section such as x(1:n)", name);
        view.extent[axis] = is_assumed ? assumed : extent < 0 ? 0 : extent;
        view.stride[axis] = array->dim[axis].sm;
    }
    return view;
}

/* Moves a view of part of an array to where the array is meant to be. */
static void locate(const char *routine, const CFI_cdesc_t *array, ferry_view *view)
{
    /* Trying takes one look-up where asking first takes three, but a failure is slow. */
    static _Thread_local bool last_was_mapped;
    const int kind = memory_kind(array->base_addr), device = ferry_devxlib_device();
    if (kind == FERRY_MEM_DEVICE || kind == FERRY_MEM_UNIFIED) {
        view->device = kind == FERRY_MEM_DEVICE ? holder_of(array->base_addr) : device;
        return;
    }
    ferry_view copy;
    if (last_was_mapped && ferry_mapped_view(&copy, device, view) == FERRY_OK &&
        copy.data != view->data) {
        *view = copy;
        return;
    }
    last_was_mapped = ferry_devxlib_is_mapped(array);
    if (last_was_mapped)
        require(routine, ferry_mapped_view(view, device, view));
}

static void shorten(const char *routine, const char *name, ferry_view *view, int axis, int n)
{
    if (view->extent[axis] < n)
        stop(routine, "%s has %" PRId64 " elements in dimension %d, but %d are needed", name,
             view->extent[axis], axis + 1, n);
    view->extent[axis] = n;
}

/* The first `n` elements, or all if it is negative. An element is the start of a sequence. */
static ferry_view vector_of(const char *routine, const char *name, const CFI_cdesc_t *array,
                            int type, int n)
{
    ferry_view view = shape_of(routine, name, array, type, n);
    if (view.rank != 1) {
        if (!is_dense(array) || (view.rank == 0 && n < 0))
            stop(routine, "%s must have rank 1, or be a contiguous array", name);
        int64_t count = view.rank ? 1 : n;
        for (int axis = 0; axis < view.rank; axis++)
            count *= view.extent[axis];
        view.rank = 1;
        view.extent[0] = count;
        view.stride[0] = (int64_t)array->elem_len;
    }
    if (n >= 0)
        shorten(routine, name, &view, 0, n);
    locate(routine, array, &view);
    return view;
}

/* Whether an `op` is this letter, in either case. */
static bool is(int op, char letter)
{
    return op == letter || op == letter + ('a' - 'A');
}

static void run(const char *routine, const char *formula, const double scal[2], int count,
                const ferry_view *const views[])
{
    const ferry_scalar factor = {.real = scal[0], .imag = scal[1]};
    ferry_operand operands[4] = {{.view = views[0]}, {.scalar = &factor}};
    for (int i = 1; i < count; i++)
        operands[i + 1].view = views[i];
    require(routine, ferry_eval(formula, count + 1, operands, FERRY_NOW));
}

void ferry_devxlib_add_scaled(const CFI_cdesc_t *out, const CFI_cdesc_t *in, const double *scal,
                              BOX_PARAMETERS)
{
    const char *const routine = "dev_mem_addscal";
    const struct box *const box = BOX;
    ferry_view views[] = {shape_of(routine, "out", out, floating_type(out), -1),
                          shape_of(routine, "in", in, floating_type(in), -1)};
    if (out->rank != in->rank)
        stop(routine, "out has rank %d, but in has rank %d", out->rank, in->rank);
    for (int axis = 0; axis < BOX_RANK; axis++) {
        if (box->range[axis] && axis >= out->rank)
            stop(routine, "range%d is given, but out has rank %d", axis + 1, out->rank);
        if (box->range[axis] && box->range[axis][1] < box->range[axis][0])
            return;
    }
    for (int axis = 0; axis < out->rank; axis++)
        if (views[0].extent[axis] == 0 && (axis >= BOX_RANK || !box->range[axis]))
            return;

    for (int axis = 0; axis < out->rank; axis++) {
        const int *const range = axis < BOX_RANK ? box->range[axis] : NULL;
        const int64_t lower = range && box->lbound[axis] ? *box->lbound[axis] : 1;
        const int64_t first = range ? range[0] : 1, last = range ? range[1] : views[0].extent[axis];
        for (int i = 0; i < 2; i++) {
            const int64_t upper = lower + views[i].extent[axis] - 1;
            if (first < lower || last > upper)
                stop(routine,
                     "range%d is %" PRId64 ":%" PRId64 ", outside the bounds %" PRId64 ":%" PRId64
                     " of %s",
                     axis + 1, first, last, lower, upper, i ? "in" : "out");
            require(routine, ferry_view_slice(&views[i], &views[i], axis, first - lower,
                                              last - first + 1, 1));
        }
    }
    ferry_devxlib_wait();
    locate(routine, out, &views[0]);
    locate(routine, in, &views[1]);
    run(routine, "out += scal*in", scal, 2, (const ferry_view *[]){&views[0], &views[1]});
}

void ferry_devxlib_remap(int n, const CFI_cdesc_t *out_given, const CFI_cdesc_t *v1_given, int op1,
                         const CFI_cdesc_t *map_given, const CFI_cdesc_t *v2_given, int op2,
                         const double *scal)
{
    const char *const routine = op2 ? "dev_vec_upd_v_remap_v" : "dev_vec_upd_remap";
    if (!(is(op1, 'N') || is(op1, 'C')) || !(!op2 || is(op2, 'N') || is(op2, 'C')))
        stop(routine, "op1 is '%c' and op2 is '%c', but each must be 'N' or 'C'", op1, op2);
    if (n <= 0)
        return;
    ferry_devxlib_wait();
    const ferry_view out = vector_of(routine, "out", out_given, floating_type(out_given), n);
    const ferry_view v1 = vector_of(routine, "v1", v1_given, floating_type(v1_given), -1);
    const ferry_view map = vector_of(routine, "map1", map_given, FERRY_I32, n);
    if (!op2) {
        const ferry_scalar factor = {.real = scal[0], .imag = scal[1]};
        require(routine, ferry_gather(&out, &v1, 0, &map, 1, &factor, 0, FERRY_NOW));
        return;
    }

    /* Not into `out`, which may be `v2`. */
    const ferry_view v2 = vector_of(routine, "v2", v2_given, floating_type(v2_given), n);
    ferry_view gathered = {.device = out.device,
                           .type = v1.type,
                           .rank = 1,
                           .extent = {n},
                           .stride = {(int64_t)v1_given->elem_len}};
    require(routine, ferry_pool_alloc(out.device, FERRY_MEM_DEVICE, (size_t)n * v1_given->elem_len,
                                      &gathered.data, FERRY_NOW));
    require(routine, ferry_gather(&gathered, &v1, 0, &map, 1, NULL, is(op1, 'C') ? FERRY_CONJ_X : 0,
                                  FERRY_NOW));
    run(routine, is(op2, 'C') ? "out = scal*v1*conj(v2)" : "out = scal*v1*v2", scal, 3,
        (const ferry_view *[]){&out, &gathered, &v2});
    require(routine, ferry_pool_free(gathered.data, FERRY_NOW));
}

void ferry_devxlib_scale_matrix(int n1, int n2, const CFI_cdesc_t *mat_given,
                                const CFI_cdesc_t *v1_given, int op1, const CFI_cdesc_t *v2_given,
                                int op2, const double *scal)
{
    const char *const routine = "dev_mat_upd_dMd";
    const char *const formula =
        is(op1, 'N') && is(op2, 'N')   ? "mat(i,j) *= scal*v1(i)*v2(j)"
        : is(op1, 'R') && is(op2, 'R') ? "mat(i,j) = mat(i,j)*scal/v1(i)/v2(j)"
        : is(op1, 'C') && is(op2, 'C') ? "mat(i,j) *= scal*conj(v1(i))*conj(v2(j))"
                                       : NULL;
    if (!formula)
        stop(routine, "op1 is '%c' and op2 is '%c', but both must be 'N', 'R' or 'C'", op1, op2);
    if (n1 <= 0 || n2 <= 0)
        return;
    ferry_view mat = shape_of(routine, "mat", mat_given, floating_type(mat_given), n2);
    if (mat.rank != 2)
        stop(routine, "mat has rank %d, but must have rank 2", mat.rank);
    shorten(routine, "mat", &mat, 0, n1);
    shorten(routine, "mat", &mat, 1, n2);
    ferry_devxlib_wait();
    locate(routine, mat_given, &mat);
    const ferry_view v1 = vector_of(routine, "v1", v1_given, floating_type(v1_given), n1);
    const ferry_view v2 = vector_of(routine, "v2", v2_given, floating_type(v2_given), n2);
    run(routine, formula, scal, 3, (const ferry_view *[]){&mat, &v1, &v2});
}
