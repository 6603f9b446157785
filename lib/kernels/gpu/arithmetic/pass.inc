/* Defines LAUNCH_PASS, for programs in floats if SINGLE is true, and with reductions if REDUCES.
   Only a kernel that is EXTENDED has functions, positions and fetches. Its threads call RUN_TEAM.
 */
#if GPU_CODE
#pragma omp begin declare target device_type(nohost)
static __attribute__((address_space(3),
                      loader_uninitialized)) struct pass_memory MEMORY_OF(LAUNCH_PASS);
#pragma omp end declare target
#endif

static void LAUNCH_PASS(int device, struct gpu_grid grid, const struct delivery *delivery)
{
    const uint64_t *const later_entries = delivery->later_entries;
    const union cell *const cells = delivery->cells;
    __attribute__((unused)) const uintptr_t code = (uintptr_t)delivery->code;
    EACH_ARGUMENT(ARGUMENT_SPLIT)
    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(device, grid) REGISTER_BUDGET is_device_ptr(later_entries, cells)
    {
        DECLARE_TEAM_MEMORY
#pragma omp parallel default(firstprivate) GPU_SHARES(memory)
        {
            const struct gpu_thread self = gpu_this_thread();
            const union pass_arguments arguments = {.entry = {EACH_ARGUMENT(ARGUMENT_JOIN)}};
            const struct team team = {
                arguments.schedule, TEAM_MEMORY, later_entries, cells,   self.thread,
                self.threads,       SINGLE,      REDUCES,       EXTENDED};
            if (self.thread == 0)
                share_arguments(&team, &arguments);
            receive_message(&team);
            RUN_TEAM(&team, self.team, self.teams);
        }
    }
}

#undef LAUNCH_PASS
#undef SINGLE
#undef REDUCES
#undef EXTENDED
