/* Defines COMBINE and REDUCE, for floats if SINGLE is true. */
static void COMBINE(const struct pass *pass, struct gpu_grid grid)
{
    const bool scales = pass->program->named == NAMED_SCAL;
    const struct factor zero = {.real = 0}, one = {.real = 1};
    const struct factor alpha = scales ? zero : pass_factor(pass, 0);
    const struct factor beta =
        pass->program->named == NAMED_AXPY ? one : pass_factor(pass, !scales);
    VECTORS_SPLIT(pass, !scales);
    GPU_FACTOR_SPLIT(alpha);
    GPU_FACTOR_SPLIT(beta);
#pragma omp target teams GPU_GRID(pass->device, grid)
#pragma omp parallel default(firstprivate)
    {
        struct vectors vectors = VECTORS_JOIN(SINGLE);
        struct combination how = {.alpha = GPU_FACTOR_VALUE(alpha, SINGLE),
                                  .beta = GPU_FACTOR_VALUE(beta, SINGLE)};
        /* An operand with a factor of zero is not read, so its NaNs do not spread. */
        how.reads_x = how.alpha.re != 0 || how.alpha.im != 0;
        how.reads_y = how.beta.re != 0 || how.beta.im != 0 || scales;
        vectors.conjugates_y |= scales && vectors.conjugates_x;
        combine(&vectors, &how);
    }
}

static void REDUCE(const struct pass *pass, struct gpu_grid grid, const struct outputs *out)
{
    const enum named call = pass->program->named;
    struct partial *const partials = out->partials;
    void *const result = out->result;
    const int32_t chunks = out->chunks, counters = out->counters, result_type = out->result_type;
    VECTORS_SPLIT(pass, call == NAMED_DOT);
#pragma omp target teams GPU_GRID(pass->device, grid) is_device_ptr(partials, result)
    {
        struct lanes lanes;
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const struct vectors vectors = VECTORS_JOIN(SINGLE);
            const struct outputs outputs = {partials, result, chunks, counters, result_type};
            reduce(&vectors, call, &lanes, &outputs);
        }
    }
}

#undef COMBINE
#undef REDUCE
#undef SINGLE
